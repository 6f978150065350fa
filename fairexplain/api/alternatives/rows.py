"""The rows of a search for alternatives, and whether the champion has seen them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from fairexplain.case.case import Case
from fairexplain.datasets.dataset import Dataset, Outcome
from fairexplain.datasets.loading import load
from fairexplain.datasets.overlap import find_overlap, stack_rows
from fairexplain.datasets.splits import Split, holdout_split, make_split
from fairexplain.datasets.table import counted
from fairexplain.errors import FairexplainError, listing
from fairexplain.models.wrapped import as_model
from fairexplain.search.alternatives.spec import Exposure
from fairexplain.search.spec import DEFAULT_MODELS, Spec

#: A holdout that repeats more than this share of the data's people is none.
_MOST_REPEATED = 0.02


@dataclass(frozen=True)
class Splitting:
    seed: int
    folds: int | None
    split_time: str | None
    split_group: str | None

    @classmethod
    def checked(
        cls, seed: int, folds: int | None, time: str | None, group: str | None
    ) -> Splitting:
        """By a study's own rules, since the split comes before its specification."""
        spec = Spec.checked(sensitive=(), models=DEFAULT_MODELS["wide"], seed=seed, folds=folds)
        return cls(spec.seed, spec.folds, time, group)


@dataclass(frozen=True, eq=False)
class Rows:
    data: Dataset
    split: Split
    splitting: Splitting
    #: What the validation and test rows are to the champion.
    to_champion: Exposure
    has_unused_holdout: bool = False


def rows_of(case: Case, splitting: Splitting) -> Rows:
    """A holdout's halves validate and test. A study's candidate keeps that study's split."""
    settings = case.settings
    if case.holdout is not None:
        _require_columns(case, case.holdout)
    if case.search is not None:
        spec = case.search.spec
        own = replace(splitting, folds=spec.folds, split_time=spec.split_time)
        own = replace(own, split_group=spec.split_group)
        whole = replace(case.described, sensitive=settings.sensitive)
        return Rows(whole, case.search.evaluator.split, own, "unknown" if spec.folds else "shared")
    data, holdout = (_with_outcomes(each, case) for each in (case.dataset, case.holdout))
    if case.extends_data:
        data, holdout = holdout, None
    if data is not None and holdout is not None:
        if splitting != Splitting(splitting.seed, None, None, None):
            raise FairexplainError(
                "The holdout already splits the rows: the data trains, and the holdout's halves "
                "validate and test. Leave out the folds and the column to split by."
            )
        joined = _joined(data, _without_seen_rows(case, holdout), settings.weights)
        split = holdout_split(*_outcomes(joined), len(data.frame), splitting.seed)
        return Rows(joined, split, splitting, "unseen")
    if holdout is not None and settings.training_rows is not False:
        holdout = _without_seen_rows(case, holdout)
    only = holdout or data
    if only is None:
        raise FairexplainError(
            "Alternatives are fitted to outcomes, and these rows have none. Name the target column."
        )
    by = {"time": splitting.split_time, "group": splitting.split_group}
    truth, known = _outcomes(only)
    split = make_split(only.frame, truth, known, seed=splitting.seed, folds=splitting.folds, **by)
    if holdout is not None:
        return Rows(only, split, splitting, "unseen")
    exposure: Exposure = "stated" if settings.training_rows is False else "unknown"
    is_unused = case.holdout is not None and not case.extends_data
    return Rows(only, split, splitting, exposure, has_unused_holdout=is_unused)


def _outcomes(data: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """Who had the favorable outcome, and whose outcome is known."""
    outcome = Outcome.of(data)
    return outcome.truth(data.frame), outcome.known(data.frame)


def _with_outcomes(rows: Dataset | None, case: Case) -> Dataset | None:
    """The rows with the case's roles and identifier, unless none of them has an outcome."""
    settings = case.settings
    if rows is None or settings.target not in rows.frame:
        return None
    if rows.frame[settings.target].isna().all():
        return None
    frame = case.identified(rows.frame)
    notes = rows.notes
    model = as_model(case.require_model(), [name for name in frame if name != settings.target])
    if (is_unscorable := model.find_unscorable(frame)).any():  # so that all AUCs are of one set
        frame = frame.copy(deep=False)
        frame[settings.target] = frame[settings.target].mask(is_unscorable)
        count = counted(is_unscorable.sum(), "row")
        notes = (
            *notes,
            f"Left out the outcomes of {count} that a knock-out refuses with no score.",
        )
    data = replace(case.described, frame=frame, notes=notes, _reading=rows._reading)
    return load(
        data, target=settings.target, favorable=settings.favorable, sensitive=settings.sensitive
    )


def _joined(data: Dataset, holdout: Dataset, weights: str | None) -> Dataset:
    first = data.frame
    if weights is not None and weights not in first:  # only the holdout is a weighted sample
        first = first.assign(**{weights: 1.0})
    frame = stack_rows(first, holdout.frame)
    notes = [*data.notes, *holdout.notes]
    if frame.index.name is None and not (frame.index.is_unique and frame.index.dtype.kind in "iu"):
        frame = frame.reset_index(drop=True)
        notes.append(f"Numbered the rows again: the holdout's begin at {len(data.frame)}.")
    return replace(data, frame=frame, notes=tuple(notes))


def _require_columns(case: Case, holdout: Dataset) -> None:
    read = case.require_model().feature_names_in_
    needed = [*case.data.sets.columns(case.settings.sensitive), *(() if read is None else read)]
    for name in case.settings.sensitive:
        needed += filter(None, case.settings.estimated.get(name, {}).values())
    if case.settings.weights is not None:
        needed.append(case.settings.weights)
    if absent := [n for n in needed if n in case.dataset.frame and n not in holdout.frame]:
        raise FairexplainError(f"The holdout lacks {listing(absent)}. Add those columns.")


def _without_seen_rows(case: Case, holdout: Dataset) -> Dataset:
    """The holdout, less the few rows that are in the data too. If they are many, it is refused."""
    read = case.require_model().feature_names_in_
    overlap = find_overlap(case.dataset.frame, holdout.frame, () if read is None else read)
    is_repeated = overlap.is_repeated
    if overlap.excess > _MOST_REPEATED:
        raise FairexplainError(
            f"{is_repeated.mean():.0%} of the holdout's rows are in the data too, so models would "
            "be tested on rows that they were fitted on. Take those people out of the holdout."
        )
    if overlap.excess <= 0 or not overlap.tells_people_apart:
        return holdout
    note = f"Left out {counted(is_repeated.sum(), 'row')} of the holdout that the data has too."
    return replace(holdout, frame=holdout.frame[~is_repeated], notes=(*holdout.notes, note))
