"""Fixing the bands that were cut at fifths, so that a later review compares the same groups."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import pandas as pd

from fairexplain.case.case import Case
from fairexplain.case.evidence import decide
from fairexplain.datasets.codebook import is_code
from fairexplain.datasets.codes import require_stated_bands
from fairexplain.datasets.disclosure import ColumnValues, index_by_person
from fairexplain.datasets.groups import group_labels
from fairexplain.datasets.special import with_found_codes
from fairexplain.errors import FairexplainError


def fix_bands(case: Case) -> dict[str, Any]:
    """The settings ``bands`` and ``reference``, where stating the fifths in use changes them."""
    settings, people = case.settings, case.people
    if case.model is None:
        with suppress(FairexplainError):  # an audit leaves out those with no past decision
            people = decide(case, people).frame
    people = index_by_person(people, settings.sensitive)
    bands, reference = dict(settings.bands), dict(settings.reference)
    for name in case.whole.codebook.known(settings.sensitive):
        if name not in people or bands.get(name, "fifths") != "fifths":
            continue
        fifths = _split_into_fifths(case, people, name)
        if starts := _find_starts(fifths):
            edges = bands[name] = tuple(sorted(set(starts.values())))
            if (stated := reference.get(name)) in fifths:  # its name changes, so give a value in it
                is_low = fifths[str(stated)].min() < edges[0]
                reference[name] = starts.get(str(stated), edges[0] - 0.5 if is_low else edges[-1])
    fixed = {"bands": bands, "reference": reference}
    return {name: value for name, value in fixed.items() if value != getattr(settings, name)}


def _split_into_fifths(case: Case, people: pd.DataFrame, name: str) -> dict[str, pd.Series]:
    """The numbers in each band, from low to high. Empty if it is not known to be a quantity."""
    bands, codebook = case.settings.bands, case.whole.codebook
    try:
        require_stated_bands(people, [name], bands, codebook, case.whole.frame)
        codebook = with_found_codes(codebook, people, [name], bands)
        labels = group_labels(people, [name], bands, codebook)[name]
    except FairexplainError:  # the audit asks about it, and edges would pass for an answer
        return {}
    if not labels.cat.ordered:
        return {}
    is_quantity = (people[name].notna() & ~is_code(people[name], codebook)).to_numpy(bool)
    grouped = people[name][is_quantity].groupby(labels.array[is_quantity], observed=True)
    return {str(band): numbers for band, numbers in grouped}


def _find_starts(fifths: dict[str, pd.Series]) -> dict[str, float]:
    """Where each band but the first begins.

    A report shows these numbers, so a rare one is rounded and an extreme one is left out.
    """
    if len(fifths) < 2:
        return {}
    values = ColumnValues([pd.concat(fifths.values())])
    starts = {band: values.blur(float(fifths[band].min())) for band in list(fifths)[1:]}
    return {band: float(start) for band, start in starts.items() if start is not None}
