"""The rows of a search for alternatives, and whether the champion has seen them."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from fairexplain.api.records.record import Record
from fairexplain.datasets.dataset import Dataset, Outcome
from fairexplain.datasets.loading import load
from fairexplain.datasets.splits import Split, holdout_split, make_split
from fairexplain.errors import FairexplainError, listing
from fairexplain.search.alternatives.spec import Exposure
from fairexplain.search.spec import DEFAULT_MODELS, Spec

UNUSED_HOLDOUT = "The holdout has no outcomes, so the search could not use it."
UNWEIGHTED = "The search counts each row once. Audit a candidate to see it under the weights."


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


def rows_of(record: Record, splitting: Splitting) -> Rows:
    """A holdout's halves validate and test. A study's candidate keeps that study's split."""
    settings = record.settings
    if record.holdout is not None:
        _require_columns(record, record.holdout)
    if record.study is not None:
        spec = record.study.spec
        own = replace(splitting, folds=spec.folds, split_time=spec.split_time)
        own = replace(own, split_group=spec.split_group)
        whole = replace(record.described, sensitive=settings.sensitive)
        return Rows(
            whole, record.study._evaluator.split, own, "unknown" if spec.folds else "shared"
        )
    data, holdout = (_with_outcomes(each, record) for each in (record.dataset, record.holdout))
    if data is not None and holdout is not None:
        if splitting != Splitting(splitting.seed, None, None, None):
            raise FairexplainError(
                "The holdout already splits the rows: the data trains, and the holdout's halves "
                "validate and test. Leave out the folds and the column to split by."
            )
        joined = _joined(data, holdout)
        truth = Outcome.of(joined).truth(joined.frame)
        return Rows(
            joined, holdout_split(truth, len(data.frame), splitting.seed), splitting, "unseen"
        )
    if (only := holdout or data) is None:
        raise FairexplainError(
            "Alternatives are fitted to outcomes, and these rows have none. Name the target column."
        )
    by = {"time": splitting.split_time, "group": splitting.split_group}
    truth = Outcome.of(only).truth(only.frame)
    split = make_split(only.frame, truth, seed=splitting.seed, folds=splitting.folds, **by)
    if record.holdout is not None and holdout is None:
        only = replace(only, notes=(*only.notes, UNUSED_HOLDOUT))
    return Rows(only, split, splitting, "unknown" if holdout is None else "unseen")


def _with_outcomes(rows: Dataset | None, record: Record) -> Dataset | None:
    """Those whose outcome is known, with the record's roles. The notes count the rest."""
    settings, whole = record.settings, record.described
    if rows is None or settings.target not in rows.frame:
        return None
    if rows.frame[settings.target].isna().all():
        return None
    data = replace(whole, frame=rows.frame, notes=rows.notes)
    return load(
        data, target=settings.target, favorable=settings.favorable, sensitive=settings.sensitive
    )


def _joined(data: Dataset, holdout: Dataset) -> Dataset:
    """The data's rows and then the holdout's, whose categories include the data's."""
    shared = [name for name in data.frame if name in holdout.frame]
    levels = holdout.frame[shared].select_dtypes("category").dtypes.to_dict()
    frame = pd.concat([data.frame[shared].astype(levels), holdout.frame[shared]])
    _require_other_people(frame, len(data.frame))
    notes = [*data.notes, *holdout.notes]
    if not frame.index.is_unique:
        frame = frame.reset_index(drop=True)
        notes.append(f"Numbered the rows again: the holdout's begin at {len(data.frame)}.")
    return replace(data, frame=frame, notes=tuple(notes))


def _require_columns(record: Record, holdout: Dataset) -> None:
    read = record.require_model().feature_names_in_
    needed = [*record.data.sets.columns(record.settings.sensitive), *(() if read is None else read)]
    if absent := [n for n in needed if n in record.dataset.frame and n not in holdout.frame]:
        raise FairexplainError(f"The holdout lacks {listing(absent)}. Add those columns.")


def _require_other_people(frame: pd.DataFrame, first: int) -> None:
    """In coarse data strangers are alike too, as often as the data's own rows have a twin."""
    rows = pd.util.hash_pandas_object(frame, index=False)
    known, held = rows.iloc[:first], rows.iloc[first:]
    by_chance, repeated = known.duplicated(keep=False).mean(), held.isin(known).mean()
    if repeated > by_chance + 0.02 + 4 * np.sqrt(by_chance * (1 - by_chance) / len(held)):
        raise FairexplainError(
            f"{repeated:.0%} of the holdout's rows are in the data too, so candidates would be "
            "tested on rows that they were fitted on. Take those people out of the data."
        )
