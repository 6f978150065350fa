"""Training, validation and test rows, and the folds that a search scores on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import kind_of
from fairexplain.errors import FairexplainError, require_known

PARTS = ("train", "validation", "test")
_LEAST_IN_A_CLASS = 5


@dataclass(frozen=True, eq=False)
class Split:
    """Each row's part, and the fold in which it is scored during a search.

    A plain split has one fold, the validation rows. With cross-validation, the folds cover the
    training and validation rows together, and the final model is fitted on both.
    """

    #: A position in ``PARTS``.
    part: np.ndarray
    #: The fold's number from 0, or -1 for a row that is never scored.
    fold: np.ndarray
    #: In a split by time, a fold is scored by a model fitted on earlier rows alone.
    forward: bool = False

    @property
    def folds(self) -> int:
        return int(self.fold.max()) + 1

    def rows(self, part: str) -> np.ndarray:
        require_known([part], PARTS, "part")
        return np.flatnonzero(self.part == PARTS.index(part))

    def scored(self) -> np.ndarray:
        """The rows of each fold in turn."""
        return np.concatenate([self.scored_in(fold) for fold in range(self.folds)])

    def scored_in(self, fold: int) -> np.ndarray:
        return np.flatnonzero(self.fold == fold)

    def fitted_for(self, fold: int) -> np.ndarray:
        apart = self.fold < fold if self.forward else self.fold != fold
        return np.flatnonzero(apart & (self.part != PARTS.index("test")))

    def fitted_finally(self) -> np.ndarray:
        return self.fitted_for(0 if self.folds == 1 else self.folds)


def make_split(
    frame: pd.DataFrame,
    truth: np.ndarray,
    known: np.ndarray | None = None,
    *,
    seed: int,
    time: str | None = None,
    group: str | None = None,
    folds: int | None = None,
) -> Split:
    """Split 60/20/20: stratified, or in the order of ``time``, or keeping each ``group`` whole.

    Rows whose outcome is not ``known`` are shared out like the others.
    """
    known = np.ones(len(truth), dtype=bool) if known is None else known
    if time is not None and group is not None:
        raise FairexplainError("Split by time or by group, not by both.")
    if time is not None:
        part, place = _in_order(_time_order(_split_column(frame, time)))
    elif group is not None:
        codes, names = pd.factorize(_split_column(frame, group))
        part, place = _in_order(np.random.default_rng(seed).permutation(len(names))[codes])
    else:
        part, place = np.zeros(len(truth), dtype=int), np.zeros(len(truth))
        part[known], place[known] = _stratified(truth[known], seed)
        if unknown := int((~known).sum()):
            part[~known], place[~known] = _in_order(
                np.random.default_rng(seed).permutation(unknown)
            )
    if folds is None:
        fold = np.where(part == 1, 0, -1)
    else:
        unscored = time is not None  # the earliest block has nothing before it to be fitted on
        fold = np.where(part == 2, -1, (place * (folds + unscored)).astype(int) - unscored)
    split = Split(part.astype(np.int8), fold.astype(np.int8), forward=time is not None)
    _require_both_classes(split, truth, known, folds or 1, time or group)
    return split


def holdout_split(truth: np.ndarray, known: np.ndarray, first: int, seed: int) -> Split:
    """The rows before ``first`` train. Of each outcome after them, a random half validates."""
    held = first + np.random.default_rng(seed).permutation(len(truth) - first)
    part = np.zeros(len(truth), np.int8)
    strata = np.where(known, truth, 2)
    part[held[np.argsort(strata[held], kind="stable")]] = 1 + np.arange(len(held)) % 2
    split = Split(part, np.where(part == 1, 0, -1).astype(np.int8))
    _require_both_classes(split, truth, known, 1, None)
    return split


def _stratified(truth: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's part and, from 0 to 1, its place among the rows of its class that are not test."""
    from sklearn.model_selection import train_test_split

    rarer = min(truth.sum(), (~truth).sum())
    if rarer < _LEAST_IN_A_CLASS:
        raise FairexplainError(
            f"Only {rarer} of {len(truth):,} rows have the rarer outcome, and a split into three "
            f"parts needs at least {_LEAST_IN_A_CLASS}. Add rows, or choose another outcome."
        )
    rows = np.arange(len(truth))
    train, rest = train_test_split(rows, test_size=0.4, stratify=truth, random_state=seed)
    validation, test = train_test_split(
        rest, test_size=0.5, stratify=truth[rest], random_state=seed
    )
    part, place = np.zeros(len(truth), dtype=int), np.zeros(len(truth))
    part[validation], part[test] = 1, 2
    shuffled = np.concatenate([train, validation])
    for members in (shuffled[truth[shuffled]], shuffled[~truth[shuffled]]):
        place[members] = np.arange(len(members)) / len(members)
    return part, place


def _in_order(order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's part and, from 0 to 1, its place among the rows that are not test.

    The parts follow ``order``, and rows that tie in it stay together.
    """
    share_before = (pd.Series(order).rank(method="average").to_numpy() - 0.5) / len(order)
    return np.searchsorted([0.6, 0.8], share_before, side="right"), share_before / 0.8


def _split_column(frame: pd.DataFrame, name: str) -> pd.Series:
    require_known([name], frame.columns, "column to split by")
    if missing := int(frame[name].isna().sum()):
        raise FairexplainError(
            f"{name!r} is empty in {missing:,} rows, which then belong to no part of the split. "
            "Fill or drop those rows, or split by another column."
        )
    return frame[name]


def _time_order(values: pd.Series) -> np.ndarray:
    kind = kind_of(values)
    if kind != "nominal":
        return (values.cat.codes if kind == "ordinal" else values).to_numpy()
    moments = pd.to_datetime(values.astype(str), format="ISO8601", errors="coerce", utc=True)
    if moments.isna().any():
        raise FairexplainError(
            f"Cannot put {values.name!r} in time order: {values[moments.isna()].iloc[0]!r} is not "
            "a number or a date such as 2024-01-31. Write the dates year first."
        )
    return moments.astype("int64").to_numpy()


def _require_both_classes(
    split: Split, truth: np.ndarray, known: np.ndarray, folds: int, by: str | None
) -> None:
    checked = {f"The {part} rows": split.rows(part) for part in PARTS}
    for fold in range(folds):
        checked[f"The rows of fold {fold + 1}"] = split.scored_in(fold)
        checked[f"The rows that fold {fold + 1} is fitted on"] = split.fitted_for(fold)
    for name, rows in checked.items():
        if len(np.unique(truth[rows[known[rows]]])) < 2:
            remedy = f"do not split by {by!r}" if by else "choose a more common outcome"
            raise FairexplainError(
                f"{name} would not hold both outcomes: {truth.sum():,} of {known.sum():,} rows are "
                f"favorable. Add rows, or {remedy}."
            )
