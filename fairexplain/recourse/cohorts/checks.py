"""The report's checks on recourse."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from fairexplain.fairness.findings import Check, Measurement
from fairexplain.recourse.cohorts import wording
from fairexplain.recourse.cohorts.results import Results


def _compared(results: Results, measure: str) -> list[tuple[Any, Any, int]]:
    """Each group's row, that of its reference, and the number of attributes."""
    rows = {(row.attribute, row.group): row for row in results.groups.itertuples()}
    compared = []
    for (attribute, group), row in rows.items():
        reference = getattr(row, f"{measure}_reference")
        if attribute in results.labels and reference != group:
            compared.append((row, rows[attribute, reference], results.labels.shape[1]))
    return compared


def _ways_out(results: Results | str) -> Iterable[Measurement] | str:
    if isinstance(results, str):
        return results
    if not results.summary["way_out"] > 0:
        return wording.headline(results)
    return [
        Measurement(
            row.way_out_ratio,
            row.way_out_p_value * tests,
            f"{wording.headline(results)} By {results.label(row.attribute)}, {row.way_out:.1%} "
            f'have one in "{row.group}", and {base.way_out:.1%} in "{base.group}".',
            row.small,
        )
        for row, base, tests in _compared(results, "way_out")
    ] or f"{wording.headline(results)} There are no groups to compare."


def _effort(results: Results | str) -> Iterable[Measurement] | str:
    if isinstance(results, str):
        return results
    caveat = wording.upper_bounds(results.summary["least_unproved"])
    return [
        Measurement(
            row.effort_smd,
            row.effort_p_value * tests,
            f"{wording.in_sample(results, 'by')} {results.label(row.attribute)}, the mean least "
            f'effort is {row.effort_mean:.3g} in "{row.group}", and {base.effort_mean:.3g} in '
            f'"{base.group}". {caveat}'.rstrip(),
            row.small,
        )
        for row, base, tests in _compared(results, "effort")
    ]


#: Each is given the results, or the reason that there are none.
CHECKS: list[Check[Results | str]] = [
    Check("ways_out", "Ways out", "impact_ratio", "recourse-tests", _ways_out),
    Check("effort", "Effort to turn a refusal", "score_smd", "recourse-tests", _effort),
]
