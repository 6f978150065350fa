"""Small random tables whose numbers are known exactly, leaning toward a named corner."""

import random
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np
import pandas as pd

LIBRARIES = ("lightgbm", "xgboost", "catboost")
SCORECARDS = ("tables of points", "optbinning", "encoders and samplers")
CORNERS = (
    "anything",
    "missing categories",
    "missing numbers",
    "ties",
    "computed limits",
    "undefined functions",
    "rules on large values",
    "listed values",
    "extreme outputs",
    "totals",
    "round efforts",
    *LIBRARIES,
    "relu networks",
    "linked columns",
    "catboost combinations",
    "ebm",
    "calibrated",
    *SCORECARDS,
    "onnx",
)
ROWS = 100  # so that a span leaves out a value at each end

#: A dtype, a least value and a unit.
ORDINARY = [
    ("int64", "0", "1"),
    ("int64", "-3", "1"),
    ("uint8", "1", "1"),
    ("Int64", "18", "1"),
    ("float64", "-2", "1"),
    ("float64", "0.1", "0.1"),
    ("Float64", "19.98", "0.01"),
]
SINGLE = [("float32", "0.2", "0.1"), ("float32", "-1", "0.25"), ("float32", "70.5", "0.01")]
LARGE = [
    ("int64", "1700000000000", "1"),
    ("float64", "1700000000000", "1"),
    ("float64", "10000000.2", "0.1"),
    ("float64", "-123456789012.34", "0.01"),
    ("float32", "200000.1", "0.1"),
    ("int64", "1700000000000000001", "1"),  # more than a float64 holds
    ("float32", "16777212", "2"),  # from here on, floats skip whole numbers
    ("float64", "9007199254740988", "2"),
]
EXTREME = [
    ("float64", "1e-12", "1e-12"),
    ("float64", "-2e-30", "1e-30"),
    ("float32", "3e-20", "1e-20"),
    ("float64", "-2e-35", "5e-36"),  # LightGBM takes the middle ones as 0
    ("float64", "1e25", "1e24"),
    ("float64", "0.12345678901234566", "0.1234567890123457"),  # continuous
]


class Dice(random.Random):
    """Draws that favor one corner."""

    def __init__(self, seed):
        super().__init__(seed)
        self.corner = CORNERS[seed % len(CORNERS)]

    def chance(self, usually, *corners):
        return self.random() < (0.9 if self.corner in corners else usually)


@dataclass
class Column:
    name: str
    dtype: object
    #: Fractions or levels, from low to high.
    levels: list
    #: For each row, its place in ``levels``, or -1 for a missing value.
    places: np.ndarray
    #: For a number, the distance between neighboring levels.
    unit: Fraction | None = None
    #: Special codes: one that is written in place of a missing value, and one of the levels.
    code: Fraction | None = None
    hole: Fraction | None = None

    @property
    def is_ordered(self):
        return self.unit is not None or bool(getattr(self.dtype, "ordered", False))

    @cached_property
    def known(self):
        return [self.levels[place] for place in sorted(self.places) if place >= 0]

    def series(self, values, dtype=None):
        dtype = self.dtype if dtype is None else dtype
        if self.unit is not None:
            plain = float if dtype.kind == "f" else int
            values = [self.code if value is None else value for value in values]
            values = [None if value is None else plain(value) for value in values]
        return pd.Series(values, dtype=dtype, name=self.name)

    def at(self, row):
        return None if self.places[row] < 0 else self.levels[self.places[row]]


def table(dice):
    """Two to four columns. Only the first can be too long for a solver to list."""
    if dice.corner == "round efforts":
        return _alike(dice)
    long = ("missing categories", "computed limits", "undefined functions")
    is_long = dice.chance(
        0.25 if dice.corner in (*LIBRARIES, *SCORECARDS, "linked columns") else 0.1, *long
    )
    columns = [number(dice, "a", dice.randint(1100, 1600) if is_long else 9)]
    for name in "bcd"[: dice.randint(1 + (dice.corner == "catboost combinations"), 3)]:
        wants_numbers = dice.chance(0.3, "ties", "rules on large values", "totals")
        wants_numbers |= dice.corner == "linked columns" and name != "c"
        if dice.corner == "missing categories" or (not wants_numbers and dice.chance(0.7)):
            columns.append(category(dice, name))
        elif dice.chance(0.2, "rules on large values"):  # fit for a rule that compares the two
            first = columns[0]
            places = _places(dice, min(len(first.levels), 6), has_missing=False)
            columns.append(Column(name, first.dtype, first.levels[:6], places, first.unit))
        else:
            columns.append(number(dice, name, dice.randint(2, 6)))
    return columns


def _alike(dice):
    """Three counts with one range, so that efforts tie."""
    levels = [*map(Fraction, range(1 + dice.choice([20, 28, 40, 52, 56])))]
    places = {name: _places(dice, len(levels), has_missing=False) for name in "abc"}
    return [Column(name, np.dtype(int), levels, places[name], Fraction(1)) for name in places]


def frame_of(columns):
    return pd.concat([c.series([c.at(row) for row in range(ROWS)]) for c in columns], axis=1)


def number(dice, name, count):
    if dice.chance(0.1, "rules on large values", "listed values"):
        scales = LARGE
    elif dice.chance(0.15, "missing numbers"):
        scales = SINGLE
    else:
        scales = EXTREME if dice.chance(0.12) else ORDINARY
    dtype, least, unit = dice.choice(scales)
    has_missing = dice.chance(0.3 if dice.corner in LIBRARIES else 0.1, "missing numbers")
    if dtype == "uint8" and count > 200:
        dtype = "int16"
    if has_missing and dtype.startswith(("int", "uint")):
        dtype = "Int64"
    least, unit = Fraction(least), Fraction(unit)
    is_around_0 = dice.chance(0.4 * (dice.corner in LIBRARIES), "undefined functions")
    if is_around_0 and abs(least) < 100 and dtype != "uint8":
        least = -unit * (count * 9 // 20)
    levels = [least + unit * place for place in range(count)]
    if unit.denominator > 10**15 and unit > 0.1:  # too many digits to come back from a float
        levels = [Fraction(repr(float(level))) for level in levels]
    places = _places(dice, count, has_missing)
    return Column(name, pd.api.types.pandas_dtype(dtype), levels, places, unit)


def category(dice, name):
    levels = dice.choice([["low", "mid", "top"], ["p", "q", "r", "s"], [1, 2, 7], [False, True]])
    has_missing = dice.chance(0.15, "missing categories")
    dtype = pd.CategoricalDtype(levels, ordered=dice.chance(0.4))
    if dice.chance(0.3) and not has_missing and levels != [1, 2, 7]:
        dtype = pd.Series(levels).dtype
    return Column(name, dtype, levels, _places(dice, len(levels), has_missing))


def _places(dice, count, has_missing):
    """Each end occurs, and so do a few neighbors, which let a tree learn a narrow window."""
    middle = count // 2
    pool = sorted({0, 1, count - 1, *dice.choices(range(count), k=3)})
    pool += range(max(middle - 4, 0), min(middle + 5, count))
    places = [*pool, *dice.choices([*pool, *[-1] * (4 * has_missing)], k=ROWS - len(pool))]
    dice.shuffle(places)
    return np.array(places)
