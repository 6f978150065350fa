"""``fairexplain.compare``: a champion beside a challenger."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.api.audits.arguments import Arguments
from fairexplain.api.audits.audit import evidence_of
from fairexplain.api.audits.result import Audit
from fairexplain.api.audits.sources import source_of
from fairexplain.api.records.arguments import as_record
from fairexplain.api.records.record import Record
from fairexplain.api.records.storage import is_record_id, open_record
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError, require_known
from fairexplain.fairness import summary
from fairexplain.fairness.challenger import Contest
from fairexplain.fairness.direction import Direction
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.scores import Side
from fairexplain.models.base import ModelHolder, bare
from fairexplain.models.one_hot import collapsed_for
from fairexplain.models.wrapped import WrappedModel, wrap
from fairexplain.present import challenger as present
from fairexplain.present import html
from fairexplain.present.blocks import Section


class ModelComparison:
    """Two models on the same people. Make one with :func:`fairexplain.compare`."""

    def __init__(self, contest: Contest) -> None:
        self._contest = contest

    def __repr__(self) -> str:
        return "ModelComparison({!r}, {!r})".format(*self._contest.names)

    def _repr_html_(self) -> str:
        return html.notebook("Champion and challenger", self.sections())

    @property
    def differences(self) -> pd.DataFrame:
        """By metric: both figures, and the challenger's lead with its paired 95% interval."""
        return self._contest.differences

    @property
    def swaps(self) -> pd.DataFrame:
        """One row a group: how many only the challenger approves, and how many only it refuses."""
        return self._contest.swaps

    @property
    def notes(self) -> tuple[str, ...]:
        """What the figures mislead without."""
        return self._contest.warnings

    def sections(self) -> list[Section]:
        return [Section("Challenger", partial(present.blocks, self._contest))]


def compare(
    champion: Any,
    challenger: Any = None,
    data: Dataset | pd.DataFrame | None = None,
    *,
    target: str | None = None,
    favorable: Level | None = None,
    sensitive: Sequence[str] | None = None,
    weights: str | None = None,
    bands: Mapping[str, Sequence[float]] | None = None,
    reference: Mapping[str, Level] | None = None,
    decision: str | None = None,
    favorable_decision: Level | None = None,
    score: str | None = None,
    threshold: float | None = None,
    favorable_side: Side | None = None,
    challenger_threshold: float | None = None,
    seed: int = 0,
) -> ModelComparison:
    """Set a challenger beside the champion: paired differences, and who is swapped in and out.

    The arguments not listed here are those of :func:`fairexplain.audit` for the champion.

    Args:
        challenger: A model with its cut-off, a saved model or its id, or a column. That holds
            scores on the champion's side if there is a ``challenger_threshold``, and otherwise
            decisions that are spelled as the champion's. By default, a saved champion's own.
        challenger_threshold: The cut-off of that column, or one in place of the model's own.
    """
    stated = {name: value for name, value in locals().items() if hasattr(Arguments, name)}
    record = as_record(champion) if data is None else None
    if challenger is None and (record is None or record.settings.challenger is None):
        raise FairexplainError("Give a challenger: a model, a saved one, or a column.")
    name = _name(champion) if champion is not None else str(score or decision or "Past decisions")
    rival = _or_on_record(record, challenger, challenger_threshold)
    return _beside(evidence_of(champion, data, stated), name, *rival)


def with_challenger(
    record: Record, audit: Audit, challenger: Any = None, threshold: float | None = None
) -> ModelComparison | None:
    """``audit`` is of the record, whose own challenger is the default."""
    challenger, threshold = _or_on_record(record, challenger, threshold)
    return (
        None
        if challenger is None
        else _beside(audit._evidence, record.title, challenger, threshold)
    )


def _or_on_record(
    record: Record | None, challenger: Any, threshold: float | None
) -> tuple[Any, float | None]:
    if challenger is not None or record is None:
        return challenger, threshold
    settings = record.settings
    return settings.challenger, settings.challenger_threshold if threshold is None else threshold


def _beside(
    evidence: Evidence, name: str, challenger: Any, threshold: float | None
) -> ModelComparison:
    frame, direction = evidence.frame, evidence.direction
    good = direction.decision if direction.outcome is None else direction.outcome
    asked = Arguments(target=direction.target, favorable=good, weights=evidence.weights)
    if isinstance(challenger, str) and challenger not in frame and is_record_id(challenger):
        challenger = open_record(challenger)
    if isinstance(challenger, str):
        model, asked = None, _of_column(evidence, asked, challenger, threshold)
    elif (model := bare(challenger)) is None:
        raise FairexplainError("A file is a challenger only as a column of the champion's rows.")
    elif threshold is not None:
        own = getattr(model, "favorable", None)
        model = wrap(model, favorable=good if own is None else own, threshold=threshold)
    source = source_of(model, collapsed_for(evidence.data, [model]), asked)
    sample = replace(evidence.by_attribute, decisions=source.favored, scores=np.empty(0))
    if source.score_column is not None:
        sample = source.score_column.added_to(sample, frame)
    elif source.answers is not None and source.answers.probability is not None:
        sample = replace(sample, scores=source.answers.probability, is_probability=True)
    remedy = "Give the challenger its own favorable decision."
    reversal = Direction(source.wanted, direction.target, source.good, remedy).reversal_notes(
        sample
    )
    warnings = (*summary.warnings(evidence), *(f"Of the challenger: {each}" for each in reversal))
    names = name, _name(challenger)
    return ModelComparison(Contest(evidence, sample, names, (*warnings, *_seen(challenger, frame))))


def _of_column(
    evidence: Evidence, asked: Arguments, name: str, threshold: float | None
) -> Arguments:
    require_known([name], evidence.frame.columns, "challenger's column")
    if missing := evidence.frame[name].isna().sum():
        raise FairexplainError(
            f"{name!r} is missing for {missing:,} of the champion's people. Both must have decided "
            "about everyone: leave those rows out."
        )
    if threshold is not None:
        side = "above" if evidence.score_column is None else evidence.score_column.side
        return replace(asked, score=name, threshold=threshold, favorable_side=side)
    if evidence.direction.rule:
        raise FairexplainError(f"Give the challenger's threshold: the cut-off on {name!r}.")
    return replace(asked, decision=name, favorable_decision=evidence.direction.decision)


def _name(side: Any) -> str:
    if isinstance(side, ModelHolder):
        return as_record(side).title
    estimator = side.estimator if isinstance(side, WrappedModel) else side
    return (
        side if isinstance(side, str) else getattr(estimator, "__name__", type(estimator).__name__)
    )


def _seen(challenger: Any, people: pd.DataFrame) -> Iterator[str]:
    """A warning if these are the people on whom a study's candidate was fitted or picked."""
    if not isinstance(challenger, ModelHolder) or (study := as_record(challenger).study) is None:
        return
    shared = [name for name in study.data.frame if name in people]
    hashes = partial(pd.util.hash_pandas_object, index=False)
    used = hashes(pd.concat([study.rows("train"), study.rows("validation")])[shared])
    if (share := hashes(people[shared]).isin(used).mean()) > 0.05:
        yield (
            f"{share:.0%} of these rows are among those on which the challenger was fitted or "
            "picked, which flatters it. Its own study tests it on other people."
        )
