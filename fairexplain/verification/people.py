"""Who in the data is decided otherwise at another value of a column. The model is always asked."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.schema import Labels, is_among
from fairexplain.models.base import Model
from fairexplain.models.decision import REFERRED
from fairexplain.verification.domain import Domain, Variable

APPROVED = 2
_ROWS_AT_ONCE, _CELLS_AT_ONCE = 50_000, 4_000_000
_EXAMPLES = 3

#: For some people's rows, how much each value raises their margin.
Profile = Callable[[pd.DataFrame], np.ndarray]


@dataclass(frozen=True, eq=False)
class Sweep:
    """What trying other values for the data's people found."""

    affected: np.ndarray
    #: Pairs of rows that may serve as the example, the most telling first.
    pairs: list[pd.DataFrame]


class People:
    """Some people of a domain, before a model."""

    def __init__(
        self, model: Model, favorable: Labels, domain: Domain, frame: pd.DataFrame
    ) -> None:
        self._model, self._favorable, self._domain = model, favorable, domain
        self._frame = frame

    def __len__(self) -> int:
        return len(self._frame)

    @cached_property
    def own_grades(self) -> np.ndarray:
        return self.grade(self._frame)

    @cached_property
    def _scored(self) -> np.ndarray:
        """The positions of all but those whom a knock-out refuses with no score."""
        return np.flatnonzero(~self._model.find_unscorable(self._frame))

    def grade(self, rows: pd.DataFrame) -> np.ndarray:
        """Each row's decision: 2 if it is approved, 1 if it is referred, and else 0."""
        labels, rule = self._model.predict(rows), self._model.rule
        is_referred = rule is not None and rule.refer is not None and is_among(labels, REFERRED)
        return APPROVED * is_among(labels, self._favorable) + is_referred

    def merit(self, rows: pd.DataFrame) -> np.ndarray | None:
        return self._model.merit_for(self._favorable, rows)

    def try_extremes(self, variable: Variable, sign: int, profile: Profile) -> Sweep:
        """Ask about each person at the values where their profile is lowest and highest.

        With a ``sign``, only the values on that side of their own count, and only the lowest.
        """
        affected = np.zeros(len(self._frame), dtype=bool)
        spans, ends = np.full(len(affected), -np.inf), np.zeros((len(affected), 2), dtype=int)
        for people, is_open in self._find_open(variable, sign, _CELLS_AT_ONCE, self._scored):
            scores = profile(self._frame.take(people))
            lows = np.where(is_open, scores, np.inf)
            ends[people] = np.column_stack([lows.argmin(axis=1), scores.argmax(axis=1)])
            spans[people] = (0 if sign else scores.max(axis=1)) - lows.min(axis=1)
        grades = self.own_grades
        for end, is_asked in enumerate([grades > 0, (grades < APPROVED) & (sign == 0)]):
            people = np.flatnonzero(is_asked & (spans > 0))
            if len(people):
                rows = self._change(people, variable, ends[people, end])
                affected[people] |= self._turns(people, self.grade(rows), sign)
        return Sweep(affected, self._make_pairs(variable, sign, affected, spans, ends))

    def try_all(self, variable: Variable, sign: int) -> Sweep:
        """Ask about each person at every value or, with a ``sign``, every one on that side."""
        affected = np.zeros(len(self._frame), dtype=bool)
        spans, ends = np.full(len(affected), -np.inf), np.zeros((len(affected), 2), dtype=int)
        own = self._score(self._frame, self.own_grades)
        everyone = np.arange(len(affected))
        for people, is_open in self._find_open(variable, sign, _ROWS_AT_ONCE, everyone):
            owners, places = np.nonzero(is_open)
            rows = self._change(people[owners], variable, places)
            grades, turned = self.grade(rows), np.zeros_like(is_open)
            turned[is_open] = self._turns(people[owners], grades, sign)
            scores = np.full(is_open.shape, np.nan)  # so is the score of one who has none
            scores[is_open] = self._score(rows, grades)
            lows, highs = (np.where(np.isnan(scores), end, scores) for end in (np.inf, -np.inf))
            affected[people] = turned.any(axis=1)
            spans[people] = (own[people] if sign else highs.max(axis=1)) - lows.min(axis=1)
            if sign:  # a knock-out turns a person whatever the score
                lows[turned & np.isnan(scores)] = -np.inf
                lows[affected[people, None] & ~turned] = np.inf
            ends[people] = np.column_stack([lows.argmin(axis=1), highs.argmax(axis=1)])
        return Sweep(affected, self._make_pairs(variable, sign, affected, spans, ends))

    def _score(self, rows: pd.DataFrame, grades: np.ndarray) -> np.ndarray:
        merit = self.merit(rows)
        return grades.astype(float) if merit is None else merit.astype(float)

    def _find_open(
        self, variable: Variable, sign: int, at_once: int, among: np.ndarray
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """In batches, the people who have any value to try, and which values those are."""
        whole, values = self._domain[variable.name], variable.values
        own, places = whole.places(self._frame[variable.name]), whole.places(values)
        size = max(1, at_once // len(values))
        for start in range(0, len(among), size):
            people = among[start : start + size]
            is_open = np.ones((len(people), len(values)), dtype=bool)
            if sign:
                is_open = sign * places > sign * own[people, None]
            has_any = is_open.any(axis=1)
            if has_any.any():
                yield people[has_any], is_open[has_any]

    def _change(self, people: np.ndarray, variable: Variable, places: np.ndarray) -> pd.DataFrame:
        rows, values = self._frame.take(people), variable.values.take(places)
        return self._domain.changed(rows, variable.name, values)

    def _turns(self, people: np.ndarray, grades: np.ndarray, sign: int) -> np.ndarray:
        own = self.own_grades[people]
        return (own == APPROVED) & (grades < APPROVED) if sign else grades != own

    def _make_pairs(
        self,
        variable: Variable,
        sign: int,
        affected: np.ndarray,
        spans: np.ndarray,
        ends: np.ndarray,
    ) -> list[pd.DataFrame]:
        """For an attribute, the widest spans. For a direction, those who are turned come first."""
        is_turned = affected & (sign != 0)
        order = np.lexsort([-spans, ~is_turned])[:_EXAMPLES]
        pairs = []
        for person in order[is_turned[order] | (spans[order] > 0)].tolist():
            rows = self._change(np.array([person, person]), variable, ends[person])
            pairs.append(pd.concat([self._frame.take([person]), rows[:1]]) if sign else rows)
        return pairs
