"""The result of an audit. Each part is computed when it is first read, and then kept."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral

import numpy as np
import pandas as pd

from fairexplain.datasets.groups import band_notes, gap_groupings, group_labels
from fairexplain.datasets.variants import Variants
from fairexplain.errors import FairexplainError, require_known
from fairexplain.fairness import intervals
from fairexplain.fairness.consistency import CELLS, cells
from fairexplain.fairness.decisions import RANDOM, Decisions
from fairexplain.fairness.direction import Direction
from fairexplain.fairness.groups import (
    Cases,
    calibration_table,
    gaps,
    group_table,
    groupings,
    joined,
)
from fairexplain.fairness.notes import left_out_notes
from fairexplain.fairness.proxies import column_strengths, joint_strengths


@dataclass(frozen=True, eq=False)
class Audit:
    """How decisions treat people and groups. Make one with :func:`fairexplain.audit`.

    A figure that needs true outcomes, or a model to ask, is ``None`` where there are none. So is
    the consistency of a model that decides by chance.
    """

    frame: pd.DataFrame = field(repr=False)
    sensitive: tuple[str, ...]
    seed: int
    #: What is wrong with the rows or the model, as far as the caller knows.
    _cautions: tuple[str, ...] = field(repr=False)
    #: The lesser notes that are known before any table is computed.
    _notes: tuple[str, ...] = field(repr=False)
    _cases: Cases = field(repr=False)
    _direction: Direction = field(repr=False)
    #: The columns that hold outcomes or past decisions.
    _results: tuple[str, ...] = field(repr=False)
    #: The model's answers and the variants to try. ``None`` for a file of past decisions.
    _asked: tuple[Decisions, Variants] | None = field(repr=False)

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader must know to take the figures rightly, the gravest first."""
        bands = band_notes(self._labels)
        return (*self._warnings, *self._notes, *bands, *left_out_notes(self.gaps))

    @property
    def accuracy(self) -> float | None:
        return float(self._correct.mean()) if len(self._correct) else None

    @property
    def balanced_accuracy(self) -> float | None:
        """(true positive rate + true negative rate) / 2. It needs both outcomes to occur."""
        if len(np.unique(self._cases.truth[self._cases.known])) < 2:
            return None
        return self._cases.confusion(self._compared[0]).balanced_accuracy

    @property
    def consistency(self) -> float | None:
        """The mean, over people and their other variants, of "the decision stays the same"."""
        return self._mean("consistency")

    @property
    def strict_consistency(self) -> float | None:
        """The share of people for whom no variant changes the decision."""
        return self._mean("strict_consistency")

    @property
    def affected_consistency(self) -> float | None:
        """In a proxy swap, consistency among the people who hold one of the two levels."""
        return self._mean("affected_consistency")

    @property
    def by_construction(self) -> bool:
        """Whether consistency is 100% whatever the data, which says nothing of proxies."""
        return self._varied is not None and bool(self._varied[0].by_construction(self._varied[1]))

    @property
    def matrix(self) -> dict[str, float] | None:
        """Shares of the people with a known outcome, by correctness and strict consistency."""
        if self._varied is None or not self._cases.known.any():
            return None
        cell = self.people["cell"].dropna()
        return {name: float((cell == name).mean()) for name in CELLS}

    @cached_property
    def people(self) -> pd.DataFrame:
        """One row a person, in the order and with the index of the data."""
        cases = self._cases
        table = pd.DataFrame({"favored": cases.favored})
        correct = cases.favored == cases.truth
        if cases.known.any():
            table["correct"] = pd.arrays.BooleanArray(correct, mask=~cases.known)
        if self._agreement is not None:
            table["consistency"] = self._agreement
            if cases.known.any():
                codes = np.argmax([*cells(correct, self._agreement == 1).values()], axis=0)
                table["cell"] = pd.Categorical.from_codes(
                    np.where(cases.known, codes, -1), [*CELLS]
                )
        return table.set_axis(self.frame.index)

    def people_in(self, cell: str) -> pd.DataFrame:
        """The rows of the data behind one cell of ``matrix``."""
        require_known([cell], CELLS, "cell")
        if self._is_random:
            raise FairexplainError(RANDOM)
        if "cell" not in self.people:
            raise FairexplainError("The matrix needs a model and true outcomes. Give both.")
        return self.frame[(self.people["cell"] == cell).to_numpy()]

    def variants_of(self, position: int) -> pd.DataFrame:
        """The decision for the person at ``position``: as they are, then under each variant."""
        if self._asked is None:
            raise FairexplainError("Past decisions cannot be asked again. Give the model.")
        if self._is_random:
            raise FairexplainError(RANDOM)
        if not (isinstance(position, Integral) and 0 <= position < len(self.frame)):
            raise FairexplainError(
                f"There is no person at {position!r}. Give a position from 0 to "
                f"{len(self.frame) - 1:,}."
            )
        decisions, variants = self._asked
        return decisions.variants_of(position, variants)

    @cached_property
    def attributes(self) -> pd.DataFrame | None:
        """Consistency with each attribute changed alone and, last, with all changed at once."""
        if self._varied is None:
            return None
        decisions, variants = self._varied
        rows = []
        for tried in _alone_and_together(variants):
            shares = self._agreement if tried is variants else decisions.agreement(tried)
            assert shares is not None
            rows.append(
                {
                    "attribute": joined(tried.columns),
                    "consistency": shares.mean(),
                    "strict_consistency": (shares == 1).mean(),
                    "changed": (shares < 1).sum(),
                    "by_construction": decisions.by_construction(tried) or "",
                    "tried": _in_words(tried),
                }
            )
        return pd.DataFrame(rows)

    @cached_property
    def groups(self) -> pd.DataFrame:
        """One row a group of each attribute, and then one row an intersection."""
        tables = {
            name: group_table(groups, self._cases, self._score, self._agreement)
            for name, groups in self._groupings.items()
        }
        return _stacked(tables)

    @cached_property
    def gaps(self) -> pd.DataFrame:
        """How far apart the groups lie: one row an attribute, and then one for intersections."""
        return pd.DataFrame(
            {
                "attribute": name,
                **gaps(groups, self._cases),
                "in_headline": str(name) in self._in_headline,
            }
            for name, groups in self._groupings.items()
        )

    @cached_property
    def calibration(self) -> pd.DataFrame | None:
        """Mean probability against observed rate, for each group and tenth of the scale."""
        if not self._cases.known.any() or self._score is None:
            return None
        return _stacked(
            {
                name: calibration_table(self._groupings[name], self._cases, self._score)
                for name in self.sensitive
            }
        )

    @cached_property
    def proxies(self) -> pd.DataFrame:
        """How well the model's other inputs predict each attribute: together, and each alone."""
        read = self.frame.columns if self._asked is None else self._asked[0].features
        unread = [name for name in self.frame if name not in read or name in self._results]
        arguments = self.frame, self.sensitive, unread, self.seed
        together = joint_strengths(*arguments).reset_index().assign(column=None)
        table = pd.concat([together, column_strengths(*arguments)], ignore_index=True)
        return table[["attribute", "column", "strength"]]

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The headline figures by name, each with a 95% interval."""
        cases, generator = self._cases, np.random.default_rng(self.seed)
        rows = {}
        if self.balanced_accuracy is not None:
            known = cases.truth[cases.known], cases.favored[cases.known]
            bounds = intervals.balanced_accuracy_interval(*known, generator)
            rows["balanced_accuracy"] = self.balanced_accuracy, *bounds
        for name, values in self._averaged.items():
            rows[name] = values.mean(), *intervals.mean_interval(values, generator)
        rows["demographic_parity_gap"] = _widest(
            (each.demographic_parity_gap, *intervals.parity_interval(each, generator))
            for each in map(cases.selection, self._compared)
        )
        if cases.known.any():
            rows["equalized_odds_gap"] = _widest(
                (each.equalized_odds_gap, *intervals.odds_interval(each, generator))
                for each in map(cases.confusion, self._compared)
            )
        table = pd.DataFrame.from_dict(rows, orient="index", columns=["value", "low", "high"])
        return table.rename_axis("figure")

    @cached_property
    def _warnings(self) -> tuple[str, ...]:
        """The notes without which the headline figures mislead."""
        reversal = self._direction.reversal_notes(self._cases, self._score)
        return (*reversal, *self._cautions, *([RANDOM] if self._is_random else []))

    @property
    def _is_random(self) -> bool:
        return self._asked is not None and self._asked[0].is_random

    @property
    def _varied(self) -> tuple[Decisions, Variants] | None:
        """``_asked``, where a variant's decision can be compared with the person's own."""
        return None if self._is_random else self._asked

    def _mean(self, name: str) -> float | None:
        return float(self._averaged[name].mean()) if name in self._averaged else None

    @cached_property
    def _averaged(self) -> dict[str, np.ndarray]:
        """The values, one a person, of each figure that is a plain mean."""
        found = {"accuracy": self._correct}
        if self._asked is not None and (shares := self._agreement) is not None:
            found |= {"consistency": shares, "strict_consistency": shares == 1}
            if self._asked[1].swap:
                found["affected_consistency"] = shares[self._asked[1].affected(self.frame)]
        found["selection_rate"] = self._cases.favored
        return {name: values for name, values in found.items() if len(values)}

    @cached_property
    def _correct(self) -> np.ndarray:
        return (self._cases.favored == self._cases.truth)[self._cases.known]

    @cached_property
    def _agreement(self) -> np.ndarray | None:
        return None if self._varied is None else self._varied[0].agreement(self._varied[1])

    @property
    def _score(self) -> np.ndarray | None:
        return None if self._asked is None else self._asked[0].probability

    @cached_property
    def _labels(self) -> pd.DataFrame:
        return group_labels(self.frame, self.sensitive)

    @cached_property
    def _groupings(self) -> dict[str, pd.Categorical]:
        return groupings(self._labels)

    @cached_property
    def _in_headline(self) -> dict[str, np.ndarray]:
        return {
            joined(by): codes for by, codes in gap_groupings(self.frame, self.sensitive).items()
        }

    @property
    def _compared(self) -> list[np.ndarray]:
        return list(self._in_headline.values())


def _alone_and_together(variants: Variants) -> list[Variants]:
    if len(variants.columns) == 1:
        return [variants]
    alone = [
        Variants((name,), (levels,), weights=(1 / len(levels),) * len(levels))
        for name, levels in zip(variants.columns, variants.values, strict=True)
    ]
    return [*alone, variants]


def _in_words(variants: Variants) -> str:
    if len(variants.columns) > 1:
        return f"All {len(variants)} combinations"
    return "; ".join(map(str, variants.values[0]))


def _widest(gaps: Iterable[tuple[float, float, float]]) -> tuple[float, float, float]:
    value, low, high = map(max, zip(*gaps, strict=True))
    return value, low, high


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["attribute"]).reset_index(level=0).reset_index(drop=True)
