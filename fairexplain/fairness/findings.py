"""A finding: one check of an audit, as passed, flagged, or not applicable with a reason.

It is flagged only where a figure misses its threshold and is beyond chance too, so with nothing to
find, each kind is flagged no more often than the significance level.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Generic, Literal, TypeVar

import pandas as pd

from fairexplain.fairness.criteria import CRITERIA

Status = Literal["flagged", "passed", "not applicable"]
STATUSES: tuple[Status, ...] = ("flagged", "passed", "not applicable")
T = TypeVar("T")


@dataclass(frozen=True)
class Measurement:
    """One figure that a check judges, such as one group's."""

    figure: float
    #: The p-value, adjusted for all the figures that the check judges.
    p_value: float
    words: str
    #: A small group can flag a check, and otherwise does not speak for it.
    is_small: bool = False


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

    def finding(self, subject: T, criteria: Mapping[str, float]) -> AuditFinding:
        status, figure, words = self._verdict(self.read(subject), criteria)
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
        known = (each for each in measurements if not math.isnan(each.figure))
        worst = sorted(known, key=lambda each: each.figure, reverse=not criterion.is_least)
        missed = [each for each in worst if criterion.is_missed(each.figure, threshold)]
        if clear := [each for each in missed if each.p_value <= criteria["significance"]]:
            more = f" It is the worst of {len(clear):,} flagged." if len(clear) > 1 else ""
            return "flagged", clear[0].figure, clear[0].words + more
        large = [each for each in worst if not each.is_small]
        if not large:
            return "not applicable", math.nan, "There are too few people to compare."
        if large[0] in missed:
            doubt = (
                "That misses the threshold, but these people are too few to tell it from chance."
            )
            return "not applicable", large[0].figure, f"{large[0].words} {doubt}"
        return "passed", large[0].figure, large[0].words


def tabulate_findings(findings: Iterable[AuditFinding]) -> pd.DataFrame:
    """Tabulate findings, the flagged ones first, and within a status in the order given."""
    ordered = sorted(findings, key=lambda each: STATUSES.index(each.status))
    return pd.DataFrame(map(asdict, ordered), columns=[each.name for each in fields(AuditFinding)])
