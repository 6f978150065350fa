"""``fairexplain.compare``: a champion beside a challenger."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

import pandas as pd

from fairexplain.api.audit import Audit
from fairexplain.case.case import Case
from fairexplain.case.challenger import contest
from fairexplain.case.evidence import gather
from fairexplain.case.resolve import resolve_on, saved_case
from fairexplain.datasets.loading import Source
from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError
from fairexplain.fairness.challenger import Contest
from fairexplain.models.decision import Side
from fairexplain.models.knockouts import Knockout
from fairexplain.present import challenger as present
from fairexplain.present import html
from fairexplain.present.blocks import Section, Table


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
        """One row a group: how many only the challenger approves, or only the champion."""
        return self._contest.swaps

    @property
    def swapped(self) -> pd.DataFrame:
        """One row a person whom only one of the two approves, indexed as the people are.

        ``swap`` is "in" if that is the challenger, and otherwise "out". Both decisions follow, then
        the outcome, and a column such as ``age_group`` for each known attribute.
        """
        return self._contest.swapped

    @property
    def notes(self) -> tuple[str, ...]:
        """Cautions about the figures, a sentence each."""
        return self._contest.warnings

    def sections(self) -> list[Section]:
        return [Section("Challenger", partial(present.blocks, self._contest))]


def compare(
    champion: Any,
    challenger: Any = None,
    data: Source | None = None,
    *,
    target: str | None = None,
    favorable: Level | Sequence[Level] | None = None,
    sensitive: Sequence[str] | None = None,
    weights: str | None = None,
    bands: Mapping[str, Sequence[float]] | None = None,
    reference: Mapping[str, Level] | None = None,
    decision: str | None = None,
    favorable_decision: Level | Sequence[Level] | None = None,
    score: str | None = None,
    threshold: float | None = None,
    favorable_side: Side | None = None,
    score_of: Level | None = None,
    refer: float | Literal[False] | None = None,
    knockouts: Sequence[Knockout] | None = None,
    allow_reversed: bool | None = None,
    challenger_threshold: float | None = None,
    challenger_side: Side | None = None,
    seed: int | None = None,
) -> ModelComparison:
    """Compare the model in use, the champion, with a challenger on the same people.

    Both decide about the champion's people. The arguments not listed here are those of
    :func:`fairexplain.audit` for the champion.

    Args:
        challenger: A model with its rule, a saved model or its id, or a column. That holds scores
            if there is a ``challenger_threshold``, and otherwise decisions that are spelled as the
            champion's. By default, a saved champion's own. A model has its own knock-outs, and a
            column of scores gets the champion's.
        challenger_threshold: The cut-off of that column, or one in place of the model's own.
        challenger_side: The favorable side of that cut-off. For a challenger with no rule of its
            own, it is by default the champion's, and is refused if the people show it to be wrong.
    """
    arguments = locals() | {"challenger": _setting_for(challenger)}
    case = resolve_on(champion, data, arguments)
    if case.settings.challenger is None:
        raise FairexplainError("Give a challenger: a model, a saved one, or a column.")
    return ModelComparison(contest(case, gather(case), challenger))


def with_challenger(case: Case, audit: Audit, challenger: Any = None) -> ModelComparison | None:
    """The audited case beside a challenger: by default its own, if it has one."""
    if challenger is None and case.settings.challenger is None:
        return None
    return ModelComparison(contest(case, audit._evidence, challenger))


def swapped_table(comparison: ModelComparison) -> Table:
    """For a page, which unlike a report may list people."""
    return present.swapped_table(comparison._contest)


def _setting_for(challenger: Any) -> str | None:
    """A model is no setting, but the stored challenger's rule must not be applied to it."""
    if challenger is None or isinstance(challenger, str):
        return challenger
    saved = saved_case(challenger)
    return saved.id if saved is not None and saved.id else "(a model)"
