"""Telling whole numbers that are codes from quantities, before they are cut into bands."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fairexplain.datasets.codebook import Codebook, without_codes
from fairexplain.datasets.groups import Bands, is_banded
from fairexplain.errors import Unstated, listing

#: So few values look like codes wherever they lie, and so many are too many to be groups.
_FEW, _TOO_MANY = 15, 500
#: A list that is numbered from 0 or 1 seldom goes further, and ages that begin there do.
_LONGEST_LIST = 65
_PEOPLE_PER_CODE = 3
_ADULT, _OLDEST = 16, 120
_AGE = re.compile(r"(?<![a-z])(ages?|alter|edad|idade|leeftijd)(?![a-z])")


def require_stated_bands(
    people: pd.DataFrame,
    sensitive: Sequence[str],
    bands: Bands,
    codebook: Codebook,
    data: pd.DataFrame | None = None,
) -> None:
    """Ask about the first attribute that looks like codes, and would be cut into bands unasked.

    A batch of ``people`` may be too small to show that, so a larger table of ``data`` is read.
    """
    for name in sensitive:
        if name in bands or name not in people or not is_banded(people[name]):
            continue
        rows = data if data is not None and name in data and len(data) > len(people) else people
        values = without_codes(rows[[name]], codebook)[name]
        if looks_like_codes(values, is_labeled=_has_labels(values, codebook)):
            distinct = [int(each) for each in np.unique(values.dropna())]
            choices = {"Each value is a group": "each", "A quantity, in bands": "fifths"}
            raise Unstated(
                f"{codebook.label(name)!r} holds whole numbers that may be codes: "
                f"{listing(distinct)}. Is each value a group, or are they a quantity to cut into "
                "bands?",
                {words: {"bands": {**bands, name: how}} for words, how in choices.items()},
                f'Give `bands`, or in a command --bands "{name}=each" or --bands "{name}=fifths".',
            )


def looks_like_codes(values: pd.Series, *, is_labeled: bool = False) -> bool:
    """Whether numbers that would be cut into bands are whole, and few or far apart.

    ``is_labeled`` says that a codebook has words for some of them.
    """
    if not is_banded(values):
        return False
    numbers, people = np.unique(values.dropna().to_numpy(float), return_counts=True)
    if len(numbers) > _TOO_MANY or not np.isfinite(numbers).all() or (numbers % 1).any():
        return False
    if _are_ages(str(values.name), numbers):
        return False
    if is_labeled:
        return True
    if people.sum() < _PEOPLE_PER_CODE * len(numbers):  # as any quantity does in a small table
        return False
    is_list = numbers[0] in (0, 1) and numbers[-1] <= _LONGEST_LIST
    return bool(len(numbers) <= _FEW or is_list or _are_far_apart(numbers, people))


def _has_labels(values: pd.Series, codebook: Codebook) -> bool:
    labeled = codebook.level_labels.get(str(values.name), {})
    return sum(not codebook.is_special(values.name, level) for level in labeled) > 1


def _are_ages(name: str, numbers: np.ndarray) -> bool:
    """Whether they lie where ages do, and are either called so or rounded to five years."""
    if numbers[0] < 0 or not _ADULT <= numbers[-1] <= _OLDEST:
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return bool(_AGE.search(words) or np.median(np.diff(numbers)) == 5)


def _are_far_apart(numbers: np.ndarray, people: np.ndarray) -> bool:
    """Whether the middle nine tenths of the people fail to spread along an even scale."""
    first, last = np.searchsorted(people.cumsum() / people.sum(), [0.05, 0.95])
    steps = np.diff(numbers[first : last + 1])
    if 2 * people.max() > people.sum():
        return True
    return bool(steps.mean() > 1.5 * steps.min())
