"""An audit's proofs: what any other sensitive value can do, and whether doing better can hurt."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.verification.results import (
    Influence,
    Monotonicity,
    monotone_table,
    sensitive_table,
)

if TYPE_CHECKING:
    from fairexplain.verification.domain import Direction
    from fairexplain.verification.verifier import Verifier


#: A black box may be slow in ways that nothing here can tell, so it gets this share of the work.
_BLACK_BOX_SHARE = 0.25
#: No finding rests on the most that a score can move, so the search for that gets this share.
_EXTREME_SHARE = 0.2
_FEWEST_PEOPLE = 300


@analysis
def influences(evidence: Evidence) -> list[Influence] | None:
    """What each sensitive attribute can do. ``None`` with no model, or a random one."""
    everyone = np.ones(len(evidence.frame), dtype=bool)
    return _run_checks(evidence, dict.fromkeys(evidence.sensitive), everyone)


@analysis
def monotonicities(evidence: Evidence) -> list[Monotonicity] | None:
    """Whether doing better can hurt, for each column with a direction."""
    return _run_checks(evidence, evidence.monotone, evidence.decided.decisions)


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


def _run_checks(
    evidence: Evidence, directions: Mapping[str, Direction | None], among: np.ndarray
) -> list[Any] | None:
    """Check these columns within the usual work for one, on a sample if everyone would cost more.

    A column with no direction is a sensitive attribute. Shares are ``among`` the marked people.
    """
    verifier, everyone = _verifier(evidence), np.arange(len(evidence.frame))
    if verifier is None:
        return None
    costs = {name: verifier.estimate_work(name, way) for name, way in directions.items()}
    total, work = sum(costs.values()), verifier.work
    if total and verifier.is_black_box:
        work = round(work * _BLACK_BOX_SHARE)
    size = max(_FEWEST_PEOPLE, work // max(total, 1))
    positions, sample = everyone, None
    if size < len(everyone):
        positions = np.sort(np.random.default_rng(evidence.seed).permutation(everyone)[:size])
        verifier, sample = verifier.among(positions), np.isin(everyone, positions)
        among = among & sample
    results: list[Any] = []
    found: Influence | Monotonicity
    for name, way in directions.items():
        own = work * costs[name] // max(total, 1)
        if way is None:
            found = verifier.with_work(own, round(own * _EXTREME_SHARE)).check_sensitive(name)
        else:
            found = verifier.with_work(own, own).check_monotone(name, way)
        marks = np.isin(everyone, positions[found.affected])
        share = evidence.decided.mean(marks, among)
        examined = None if found.is_ruled_out else sample
        results.append(replace(found, affected=marks, share=share, sample=examined))
    return results


@analysis
def _verifier(evidence: Evidence) -> Verifier | None:
    from fairexplain.verification.verifier import Verifier  # the headline has no need of it

    if evidence.asked is None or evidence.is_random:
        return None
    model, favorable = evidence.asked[0].model, evidence.asked[0].favorable
    return Verifier(
        model, evidence.data, favorable, evidence.reference_rows, orders=evidence.orders
    )
