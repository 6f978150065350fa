"""The report's checks on recourse."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from fairexplain.fairness.estimated import ASSUMES
from fairexplain.fairness.findings import Check, Measurement
from fairexplain.recourse.cohorts import wording
from fairexplain.recourse.cohorts.results import Results

_NO_GROUPS = "There are no groups of refused people to compare."


def _compared(results: Results, measure: str) -> list[tuple[Any, Any, int]]:
    """Each group with refused people, its reference group, and the number of attributes."""
    rows = {(row.attribute, row.group): row for row in results.groups.itertuples()}
    compared = []
    for (attribute, group), row in rows.items():
        reference = getattr(row, f"{measure}_reference")
        if attribute in results.attributes and row.refused and reference != group:
            compared.append((row, rows[attribute, reference], len(results.attributes)))
    return compared


def _range(*ends: float) -> tuple[float, ...]:
    """The least and the most of a figure's possible values, or nothing if they are all the same.

    One that cannot be worked out could be anything.
    """
    if np.isnan(ends).any():
        return -np.inf, np.inf
    return () if np.ptp(ends) < 1e-9 else (min(ends), max(ends))


def _span(ends: tuple[float, ...], unit: str = "") -> str:
    return f"from {ends[0]:.2f} to {ends[1]:.2f}{unit}" if np.isfinite(ends).all() else "open"


def _ways_out(results: Results | str) -> Iterable[Measurement] | str:
    if isinstance(results, str):
        return results
    headline, found = wording.headline(results), []
    if not results.summary["way_out"] > 0:
        return [Measurement.unknown(headline)] if results.summary["unknown"] > 0 else headline
    for row, base, tests in _compared(results, "way_out"):
        words = f"{headline} By {results.label(row.attribute)}, "
        if np.isnan(row.way_out_ratio):
            found.append(
                Measurement.unknown(f'{words}"{row.group}" has no ratio to "{base.group}".')
            )
            continue
        words += f'{row.way_out:.1%} have one in "{row.group}", '
        words += f'and {base.way_out:.1%} in "{base.group}".'
        # At worst, the reference group is itself the one that fares badly.
        ends = _range(row.way_out_best, np.fmin(row.way_out_worst, base.way_out_worst))
        if row.attribute in results.policy.estimated:
            words += f" {ASSUMES} The ratio may be as low as {row.way_out_worst:.2f}."
        elif ends:
            words += f" With the unknown people, the ratio's range is {_span(ends)}."
        is_small = row.small or base.small
        found.append(
            Measurement(row.way_out_ratio, row.way_out_p_value * tests, words, is_small, ends)
        )
    return found or f"{headline} {_NO_GROUPS}"


def _effort(results: Results | str) -> Iterable[Measurement] | str:
    if isinstance(results, str):
        return results
    found = []
    for row, base, tests in _compared(results, "effort"):
        if row.no_way == 1 or base.no_way == 1:  # nobody has an effort, which the ways out show
            continue
        by = f"{wording.in_sample(results, 'by')} {results.label(row.attribute)}"
        if np.isnan(row.effort_smd):
            why = f'{by}, too few efforts are known to compare "{row.group}" with "{base.group}".'
            found.append(Measurement.unknown(why))
            continue
        words = (
            f'{by}, the mean least effort is {row.effort_mean:.3g} in "{row.group}", and '
            f'{base.effort_mean:.3g} in "{base.group}".'
        )
        ends = _range(row.effort_best, np.fmax(row.effort_worst, base.effort_worst))
        if row.attribute in results.policy.estimated:
            words += f" {ASSUMES} The gap may be {row.effort_worst:.2f} standard deviations."
        elif ends:
            span = _span(ends, " standard deviations")
            words += f" Not every effort is proved, so the gap's range is {span}."
        is_small = row.small or base.small
        found.append(Measurement(row.effort_smd, row.effort_p_value * tests, words, is_small, ends))
    return found or _NO_GROUPS


#: Each is given the results, or the reason that there are none.
CHECKS: list[Check[Results | str]] = [
    Check("ways_out", "Ways out", "impact_ratio", "recourse-tests", _ways_out),
    Check("effort", "Effort to turn a refusal", "score_smd", "recourse-tests", _effort),
]
