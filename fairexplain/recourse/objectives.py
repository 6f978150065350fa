"""What is minimized: each variable's distance or one total, and the optional extras."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import Array
from fairexplain.datasets.codebook import Codebook, is_code, without_codes
from fairexplain.datasets.schema import kind_of, numpy_dtype
from fairexplain.datasets.variants import positions
from fairexplain.errors import require_known
from fairexplain.recourse.actions import require_positive
from fairexplain.recourse.exact import as_written

NEIGHBORS = 5
MOST_REFERENCE_ROWS = 1000
_PAIRS_AT_ONCE = 250_000


def effort(
    distances: np.ndarray,
    spans: Mapping[str, float],
    costs: Mapping[str, float],
    distance: str = "weighted",
) -> np.ndarray:
    """Each row's total effort. With ``s = cost * distance / span``, the sum or norm of ``s``."""
    require_known([distance], ("weighted", "euclidean"), "distance")
    require_known(costs, spans, "actionable variable in `costs`")
    for name, cost in costs.items():
        require_positive(cost, f"The cost of {name!r}")
    shares = distances * np.array([costs.get(name, 1.0) / span for name, span in spans.items()])
    total = shares.sum(axis=1) if distance == "weighted" else np.linalg.norm(shares, axis=1)
    # Rounded to 40 bits, so that equal totals read as equal. Proofs compare them as fractions.
    fraction, exponent = np.frexp(total)
    return np.ldexp(np.round(fraction * 2.0**40), exponent - 40)


@dataclass(frozen=True, eq=False)
class Gower:
    """Closeness to the data: the mean Gower distance to the nearest observed rows.

    The Gower distance of two rows is the mean over columns of a difference from 0 to 1: a share
    of the range for numbers and ranks, and 0 or 1 for other levels and missing values. Closeness
    is measured to 12 decimals.
    """

    reference: pd.DataFrame
    #: For each number or rank: its least value and its range, and the reference as shares of that.
    ranges: Mapping[str, tuple[Fraction, Fraction]]
    shares: Mapping[str, np.ndarray]
    #: A special code counts as a missing value.
    codebook: Codebook

    @classmethod
    def of(cls, data: pd.DataFrame, codebook: Codebook, seed: int) -> Gower:
        data = without_codes(data, codebook)
        reference = data.sample(min(len(data), MOST_REFERENCE_ROWS), random_state=seed)
        ranges = {name: _range(data[name]) for name in data if kind_of(data[name]) != "nominal"}
        shares = {name: _shares(reference[name], *ends) for name, ends in ranges.items()}
        return cls(reference, ranges, shares, codebook)

    def distances(self, person: pd.DataFrame, changed: Mapping[str, Array]) -> np.ndarray:
        """The closeness of the person with each set of ``changed`` values."""
        names: Sequence[str] = [name for name in self.reference if name in person]
        count = len(next(iter(changed.values())))
        frozen = sum(
            (self._differences(name, person[name]) for name in names if name not in changed),
            np.zeros((1, len(self.reference))),
        )
        nearest = min(NEIGHBORS, len(self.reference))
        result = np.empty(count)
        at_once = _PAIRS_AT_ONCE // len(self.reference)
        for start in range(0, count, at_once):
            part = slice(start, start + at_once)
            total = np.repeat(frozen, len(result[part]), axis=0)
            for name in (name for name in names if name in changed):
                total += self._differences(name, changed[name][part])
            result[part] = np.partition(total, nearest - 1, axis=1)[:, :nearest].mean(axis=1)
        return (result / len(names)).round(12)

    def _differences(self, name: str, values: pd.Series | Array) -> np.ndarray:
        codes, distinct = pd.factorize(pd.Series(values, dtype=values.dtype), use_na_sentinel=False)
        ours, theirs = pd.Series(distinct, name=name), self.reference[name]
        ours = ours.mask(is_code(ours, self.codebook)) if name in self.codebook.special else ours
        both_missing = ours.isna().to_numpy()[:, None] & theirs.isna().to_numpy()
        if name in self.ranges:
            apart = np.abs(_shares(ours, *self.ranges[name])[:, None] - self.shares[name])
        else:
            apart = np.arange(len(ours))[:, None] != positions(theirs, ours.tolist())
        return np.where(both_missing, 0.0, np.fmin(apart, 1.0))[codes]


def _numbers(values: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """Which values are finite, and their numbers or ranks."""
    known = values.notna().to_numpy(copy=True)
    numbers = values[known].cat.codes if kind_of(values) == "ordinal" else values[known]
    array = numbers.to_numpy(numpy_dtype(numbers.dtype))
    known[known] = np.isfinite(array)
    return known, array[np.isfinite(array)]


def _range(values: pd.Series) -> tuple[Fraction, Fraction]:
    _, numbers = _numbers(values)
    low, high = map(as_written, (numbers.min(), numbers.max()) if len(numbers) else (0, 0))
    return low, high - low or Fraction(1)


def _shares(values: pd.Series, low: Fraction, span: Fraction) -> np.ndarray:
    """Each value as a share of a range.

    It goes by way of fractions, since subtracting large floats leaves noise that breaks ties.
    """
    known, numbers = _numbers(values)
    distinct, places = np.unique(numbers, return_inverse=True)
    shares = np.full(len(values), np.nan)
    shares[known] = np.array([float((as_written(n) - low) / span) for n in distinct])[places]
    return shares
