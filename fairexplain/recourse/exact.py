"""Exact arithmetic: converting between the floats of rows and the fractions of the grid."""

from __future__ import annotations

import math
from collections.abc import Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np

from fairexplain.datasets.schema import numpy_dtype

#: Up to here, a float64 holds every whole number.
WHOLE_FLOATS = 2**53
_SIMPLE_DENOMINATOR = 1000


def as_written(number: Any) -> Fraction:
    """The number that a float stands for, such as 1/10 for ``0.1`` and 1/3 for ``1 / 3``.

    It always rounds back to that float, so different floats stay different, and in order.
    """
    is_whole = isinstance(number, float) and number.is_integer() and abs(number) < WHOLE_FLOATS
    if is_whole or isinstance(number, int | np.integer):
        return Fraction(int(number))
    if isinstance(number, Rational):
        return Fraction(int(number.numerator), int(number.denominator))
    shortest = Decimal(np.format_float_scientific(number, trim="-"))  # that tells it apart
    decimal, (_, digits, exponent) = Fraction(*shortest.as_integer_ratio()), shortest.as_tuple()
    if len(digits) <= np.finfo(type(number)).precision:
        return decimal
    if float(number).is_integer():
        return Fraction(int(number))
    simple = decimal.limit_denominator(_SIMPLE_DENOMINATOR) if int(exponent) < -9 else decimal
    return simple if float(simple) == float(number) else decimal


def as_held(number: Any, dtype: Any) -> Fraction:
    """A number as written, once a column of floats has rounded it to its own precision."""
    if dtype.kind != "f":
        return as_written(number)
    largest = float(np.finfo(numpy_dtype(dtype)).max)
    return as_written(numpy_dtype(dtype).type(min(max(float(number), -largest), largest)))


def in_one_scale(origin: Fraction, step: Fraction) -> tuple[int, int, int]:
    """The numerators of two fractions over their least common denominator, and then that."""
    (start, first), (unit, second) = origin.as_integer_ratio(), step.as_integer_ratio()
    scale = math.lcm(first, second)
    return start * (scale // first), unit * (scale // second), scale


def stepped(start: Any, unit: Any, scale: Any, offsets: np.ndarray, dtype: Any) -> np.ndarray:
    """``(start + offsets * unit) / scale``, computed in whole numbers and rounded to ``dtype``.

    The first three are whole numbers, or arrays with one for each offset. Where floats lie farther
    apart than the steps, a value is rounded toward the start. So the first offset that gives a
    float is also its distance.
    """
    dtype = numpy_dtype(dtype)
    largest = _most(abs(start)) + _most(unit) * max(_most(np.abs(offsets)), 1)
    is_coarse = dtype.kind == "f" and largest > -_most(-unit) << np.finfo(dtype).nmant
    if max(largest, _most(scale)) < WHOLE_FLOATS and not is_coarse:
        return ((start + offsets * unit) / scale).astype(dtype)
    start, unit, scale, offsets = (np.asarray(x, object) for x in (start, unit, scale, offsets))
    scaled = start + offsets * unit
    values = (scaled / scale if dtype.kind == "f" else scaled).astype(dtype)
    if is_coarse:
        start, unit, scale, offsets = np.broadcast_arrays(start, unit, scale, offsets)
        for k in np.flatnonzero(np.spacing(np.abs(values)) > (unit / scale).astype(float)):
            origin, step = Fraction(start[k], scale[k]), Fraction(unit[k], scale[k])
            if abs(as_written(values[k]) - origin) > abs(offsets[k]) * step:
                values[k] = np.nextafter(values[k], dtype.type(origin))
    return values


def _most(numbers: Any) -> int:
    if isinstance(numbers, np.ndarray):
        return int(numbers.max()) if len(numbers) else 0
    return numbers


def skips_steps(size: Fraction, step: Fraction, dtype: Any) -> bool:
    """Whether the floats of ``dtype`` lie farther apart than ``step``, for numbers of this size."""
    if dtype.kind != "f":
        return False
    return float(size) * float(np.finfo(numpy_dtype(dtype)).eps) > step


def ordered_floats(numbers: Sequence[Fraction]) -> np.ndarray:
    """The nearest floats, but parted where different numbers would round to the same one."""
    nearest = [number.numerator / number.denominator for number in numbers]
    ratios = [number.as_integer_ratio() for number in numbers]  # a Fraction is slow to hash
    if len(set(nearest)) == len(set(ratios)):
        return np.array(nearest)
    floats, last = {}, -math.inf
    for number in sorted(set(numbers)):
        floats[number] = last = max(float(number), math.nextafter(last, math.inf))
    return np.array([floats[number] for number in numbers])
