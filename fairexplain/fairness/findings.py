"""A finding: one check of an audit, as flagged, inconclusive, passed or not applicable.

It is flagged only where a figure misses its threshold and is beyond chance too, so with nothing to
find, each kind is flagged no more often than the significance level. It is passed only where every
figure is known and meets the threshold. Whatever lies between is inconclusive.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Generic, Literal, TypeVar

import pandas as pd

from fairexplain.fairness.criteria import CRITERIA

Status = Literal["flagged", "inconclusive", "passed", "not applicable"]
STATUSES: tuple[Status, ...] = ("flagged", "inconclusive", "passed", "not applicable")
T = TypeVar("T")

_WITHIN_CHANCE = (
    "The figure misses the threshold, but these people are too few to tell it from chance."
)
_ENDS_DISAGREE = "The threshold lies within that range."


@dataclass(frozen=True)
class Measurement:
    """One figure that a check judges, such as one group's."""

    #: NaN if it cannot be known, and then ``words`` say why.
    figure: float
    #: The p-value, adjusted for all the figures that the check judges.
    p_value: float
    words: str
    #: Whether it rests on too few people to pass a check by itself.
    is_small: bool = False
    #: The least and the most that the figure could be, where some of its people are unsettled.
    ends: tuple[float, ...] = ()

    @classmethod
    def unknown(cls, why: str) -> Measurement:
        return cls(math.nan, math.nan, why)

    def is_flagged(self, criterion: str, criteria: Mapping[str, float]) -> bool:
        """Whether the figure, at both its ends, misses the threshold and is beyond chance."""
        is_missed, threshold = CRITERIA[criterion].is_missed, criteria[criterion]
        is_clear = self.p_value <= criteria["significance"]
        return is_clear and all(is_missed(end, threshold) for end in (self.figure, *self.ends))


@dataclass(frozen=True)
class AuditFinding:
    finding: str
    title: str
    status: Status
    figure: float
    criterion: str
    threshold: float
    words: str
    #: The name of the table that it comes from.
    table: str


@dataclass(frozen=True)
class Check(Generic[T]):
    name: str
    title: str
    criterion: str
    table: str
    #: Gives the measurements, or the reason that there are none.
    read: Callable[[T], Iterable[Measurement] | str]
    #: Gives the reason, if there is one, that no figure of this check can settle it.
    doubt: Callable[[T], str | None] = lambda _: None

    def finding(self, subject: T, criteria: Mapping[str, float]) -> AuditFinding:
        status, figure, words = self._verdict(self.read(subject), criteria)
        if status != "not applicable" and (doubt := self.doubt(subject)):
            status, words = "inconclusive", f"{words} {doubt}"
        threshold = criteria[self.criterion]
        return AuditFinding(
            self.name, self.title, status, figure, self.criterion, threshold, words, self.table
        )

    def _verdict(
        self, measurements: Iterable[Measurement] | str, criteria: Mapping[str, float]
    ) -> tuple[Status, float, str]:
        if isinstance(measurements, str):
            return "not applicable", math.nan, measurements
        criterion, threshold = CRITERIA[self.criterion], criteria[self.criterion]
        measurements = list(measurements)
        known = (each for each in measurements if not math.isnan(each.figure))
        worst = sorted(known, key=lambda each: each.figure, reverse=not criterion.is_least)

        def misses(each: Measurement) -> list[bool]:
            return [criterion.is_missed(end, threshold) for end in (each.figure, *each.ends)]

        if clear := [each for each in worst if each.is_flagged(self.criterion, criteria)]:
            more = f" It is the worst of {len(clear):,} flagged." if len(clear) > 1 else ""
            return "flagged", clear[0].figure, clear[0].words + more
        if doubtful := [each for each in worst if any(misses(each))]:
            first = min(doubtful, key=lambda each: each.is_small)
            why = _WITHIN_CHANCE if all(misses(first)) else _ENDS_DISAGREE
            return "inconclusive", first.figure, f"{first.words} {why}"
        if unknown := [each for each in measurements if math.isnan(each.figure)]:
            return "inconclusive", math.nan, unknown[0].words
        large = [each for each in worst if not each.is_small]
        if not large:
            return "inconclusive", math.nan, "There are too few people to judge by."
        return "passed", large[0].figure, large[0].words


def tabulate_findings(findings: Iterable[AuditFinding]) -> pd.DataFrame:
    """Tabulate findings in the order of ``STATUSES``, and within a status in the order given."""
    ordered = sorted(findings, key=lambda each: STATUSES.index(each.status))
    return pd.DataFrame(map(asdict, ordered), columns=[each.name for each in fields(AuditFinding)])
