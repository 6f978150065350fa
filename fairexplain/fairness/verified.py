"""An audit's proofs: what any other sensitive value can do, and whether doing better can hurt."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import pandas as pd

from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.verification.results import (
    Influence,
    Monotonicity,
    monotone_table,
    sensitive_table,
)

if TYPE_CHECKING:
    from fairexplain.verification.verifier import Verifier


#: However many attributes and directions an audit has, they share the work of this many.
_FULL_CHECKS = 6


def share_budget(checks: int) -> float:
    """The share of the usual work that each of so many checks gets, so that the sum is bounded."""
    return _FULL_CHECKS / max(checks, _FULL_CHECKS)


@analysis
def influences(evidence: Evidence) -> list[Influence] | None:
    """What each sensitive attribute can do. ``None`` with no model, or a random one."""
    verifier = _verifier(evidence)
    if verifier is None:
        return None
    found = map(verifier.check_sensitive, evidence.sensitive)
    return [replace(each, share=evidence.decided.mean(each.affected)) for each in found]


@analysis
def monotonicities(evidence: Evidence) -> list[Monotonicity] | None:
    """Whether doing better can hurt, for each column with a direction."""
    verifier, sample = _verifier(evidence), evidence.decided
    if verifier is None:
        return None
    found = (verifier.check_monotone(*each) for each in evidence.monotone.items())
    return [replace(each, share=sample.mean(each.affected, sample.decisions)) for each in found]


def influence(evidence: Evidence) -> pd.DataFrame | None:
    """By attribute: the most that it can move the score, and how many it decides otherwise."""
    found = influences(evidence)
    return sensitive_table(found).drop(columns="example").reset_index() if found else None


def monotone(evidence: Evidence) -> pd.DataFrame | None:
    """By column: whether doing better can hurt, and how many of the approved it would turn."""
    found = monotonicities(evidence)
    return monotone_table(found).drop(columns="example").reset_index() if found else None


@analysis
def affected(evidence: Evidence) -> pd.DataFrame | None:
    """Whom each attribute decides otherwise, and each direction hurts, indexed as the data is."""
    by_attribute, by_column = influences(evidence), monotonicities(evidence)
    if by_attribute is None or by_column is None:
        return None
    marks = {each.attribute: each.affected for each in by_attribute}
    marks |= {f"{each.column} {each.direction}": each.affected for each in by_column}
    return pd.DataFrame(marks, evidence.frame.index)


@analysis
def _verifier(evidence: Evidence) -> Verifier | None:
    from fairexplain.verification.verifier import WORK, Verifier  # the headline has no need of it

    if evidence.asked is None or evidence.is_random:
        return None
    model, favorable = evidence.asked[0].model, evidence.asked[0].favorable
    work = round(WORK * share_budget(len(evidence.sensitive) + len(evidence.monotone)))
    return Verifier(model, evidence.data, favorable, evidence.reference_rows, work, evidence.orders)
