"""Finding special codes among numbers, such as 999 or -1 for an age that was not given."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import pandas as pd

from fairexplain.datasets.codebook import Codebook, numeric_codes
from fairexplain.datasets.groups import MOST_DISTINCT, Bands
from fairexplain.datasets.schema import kind_of

_FEW_VALUES = 10
_NEGATIVE_CODES = {*range(-9, 0), -97, -98, -99, -998, -999, -9998, -9999, -99999}
_HIGH_CODES = {nines - less for nines in (99, 999, 9999, 99999, 999999) for less in range(4)}
_HIGH_CODES |= {777, 888, 7777, 8888}
_REPEATED_DIGITS = [int(str(digit) * length) for digit in range(1, 10) for length in range(4, 9)]
#: A code is held by this many people and this share, and lies this many ranges from the rest.
_LEAST_CODED, _LEAST_SHARE, _GAP_IN_WIDTHS = 5, 0.005, 3
_MOST_CODES = 5


def with_found_codes(
    codebook: Codebook, frame: pd.DataFrame, sensitive: Iterable[str], bands: Bands
) -> Codebook:
    """Copy the codebook, adding the special codes of the attributes that are cut into bands.

    Each is then a group of its own, and no part of the lowest or the highest band.
    """
    special = dict(codebook.special)
    for name in sensitive:
        if name not in frame or kind_of(frame[name]) != "numeric" or bands.get(name) == "each":
            continue
        distinct, counts = count_numbers(frame[name])
        if name in bands or len(distinct) > MOST_DISTINCT:
            is_open = ~np.isin(distinct, numeric_codes(codebook, name))
            if found := find_special_codes(distinct[is_open], counts[is_open]):
                special[str(name)] = (*special.get(str(name), ()), *found)
    return codebook.model_copy(update={"special": special})


def count_numbers(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """The distinct numbers in rising order, and the people with each."""
    return np.unique(values.dropna().to_numpy(float), return_counts=True)


def find_special_codes(distinct: np.ndarray, counts: np.ndarray) -> list[int]:
    """The customary or frequent values that lie apart from the rest."""
    codes = _frequent_codes(distinct, counts)
    codes += _customary_codes(distinct[~np.isin(distinct, codes)])
    return sorted(int(code) for code in codes)


def _customary_codes(distinct: np.ndarray) -> list[float]:
    """Such as -9 or 999, in a column that is otherwise neither negative nor near as large."""
    rest = distinct[~np.isin(distinct, [*_NEGATIVE_CODES, *_HIGH_CODES])]
    if len(rest) < 2 or rest.min() < 0:
        return []
    low = distinct[distinct < 0]
    is_scale = len(low) > 1 and low[-1] == -1 and (np.diff(low) == 1).all()  # such as -2, -1, 0
    high = distinct[distinct > 2 * rest.max()]
    return [*high] if is_scale else [*low, *high]


def _frequent_codes(distinct: np.ndarray, counts: np.ndarray) -> list[float]:
    """Whole numbers that many people share, far beyond all others, such as 365243 days.

    One of a repeated digit, such as 1111, need only stand out in how often it occurs.
    """
    is_frequent = (counts >= max(_LEAST_CODED, _LEAST_SHARE * counts.sum())) & (distinct % 1 == 0)
    is_repeated = np.isin(distinct, _REPEATED_DIGITS)
    may_be_code = is_frequent | np.isin(distinct, [*_NEGATIVE_CODES, *_HIGH_CODES])
    codes = []
    for order in (slice(None), slice(None, None, -1)):
        ranked, frequent, possible = distinct[order], is_frequent[order], may_be_code[order]
        for count in range(min(_MOST_CODES, len(ranked) - 2), 0, -1):
            gap, width = abs(ranked[count] - ranked[count - 1]), abs(ranked[-1] - ranked[count])
            is_telling = len(ranked) - count >= _FEW_VALUES or is_repeated[order][count - 1]
            are_codes = possible[:count].all() and frequent[:count].any() and ranked[count - 1] != 0
            if are_codes and is_telling and gap > _GAP_IN_WIDTHS * width:
                codes += ranked[:count].tolist()
                break
    for place in np.flatnonzero(is_frequent & is_repeated):
        around = np.delete(counts, place)[max(0, place - _FEW_VALUES) : place + _FEW_VALUES]
        if len(around) >= _FEW_VALUES and counts[place] > _FEW_VALUES * np.median(around):
            codes.append(float(distinct[place]))
    return list(dict.fromkeys(codes))
