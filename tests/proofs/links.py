"""One-hot sets, derived columns and special codes, laid over a random table without the package."""

from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
import pandas as pd

from tests.proofs.tables import Column

CORNER = "linked columns"
#: Over two columns. The second may be frozen, or the same as the first.
FORMULAS = {
    "{x} / {y}": lambda x, y: x / y,
    "{y} / {x}": lambda x, y: y / x,
    "{x} * {y}": lambda x, y: x * y,
    "{x} - 2 * {y}": lambda x, y: x - 2 * y,
    "({x} - {y}) / ({y} + 1)": lambda x, y: (x - y) / (y + 1),
    "3 / ({x} - {y})": lambda x, y: 3 / (x - y),
    "max({x}, {y}) - abs({x})": lambda x, y: np.maximum(x, y) - np.abs(x),
    "min({x} ** 2, 9) + {y}": lambda x, y: np.minimum(x * x, 9) + y,
    "sqrt({x}) * {y}": lambda x, y: np.sqrt(x) * y,
}


@dataclass
class Formula:
    name: str
    text: str
    inputs: list
    decimals: int | None = None
    dtype: str = "float64"
    #: What the table holds where it is undefined.
    blank: float = np.nan

    def exact(self, rows):
        numbers = [rows[c.name].to_numpy(float, na_value=np.nan) for c in self.inputs]
        x, y = (
            np.where(n == float(c.code or "nan"), np.nan, n)
            for n, c in zip(numbers, self.inputs, strict=True)
        )
        with np.errstate(all="ignore"):
            values = FORMULAS[self.text](x, y)
        return np.where(np.abs(values) < 1e18, values, np.nan)

    def values(self, rows):
        values = self.exact(rows)
        return (values if self.decimals is None else values.round(self.decimals)).astype(self.dtype)


@dataclass
class Links:
    columns: list
    formulas: list = field(default_factory=list)
    #: The column that the model reads as one-hot, and the dtype of those columns.
    spread: object = None
    dummies: str = "int64"

    @property
    def review(self):
        codes = {
            c.name: [float(v) for v in (c.code, c.hole) if v is not None] for c in self.columns
        }
        texts = {
            f.name: f.text.format(x=f.inputs[0].name, y=f.inputs[1].name) for f in self.formulas
        }
        return {
            "special": {name: each for name, each in codes.items() if each},
            "derived": texts,
            "one_hot": {self.spread.name: [*self._dummies]} if self.spread else {},
        }

    def own_columns(self, rows):
        """The rows as the model takes them. Derived columns come second, and dummies first."""
        rows = rows.copy()
        for each in self.formulas:
            rows.insert(1, each.name, np.nan_to_num(each.values(rows), nan=each.blank))
        for name, level in reversed(self._dummies.items()):
            rows.insert(0, name, (rows[self.spread.name] == level).astype(self.dummies))
        return rows.drop(columns=self.spread.name) if self.spread else rows

    def exist(self, rows, changed):
        """A row cannot exist if it changes an input of a formula that is then undefined."""
        exists = np.ones(len(rows), dtype=bool)
        for each in self.formulas:
            moves = np.any([changed.get(c.name, 0 * exists) for c in each.inputs], axis=0)
            exists &= ~(moves & np.isnan(each.exact(rows)))
        return exists

    def as_columns(self, frame):
        """What the generators of models need to know of ``frame``."""
        known = {column.name: column for column in self.columns}
        for name in frame.columns.difference([*known]):
            places, levels = pd.factorize(frame[name].astype(float), sort=True)
            levels = [*map(Fraction, levels), Fraction(10**6)]
            known[name] = Column(name, frame[name].dtype, levels, places, Fraction(1, 7))
        return [known[name] for name in frame]

    @property
    def _dummies(self):
        levels = self.spread.levels if self.spread else ()
        return {f"{self.spread.name}_{level}": level for level in levels}


def links_for(dice, columns, frame_of):
    links = Links(columns)
    if dice.corner == "round efforts" or not dice.chance(0.15, CORNER):
        return links
    plain = [c for c in columns if c.unit and c.unit >= 0.01 and max(map(abs, c.levels)) < 10**4]
    for column in plain:
        if column.dtype != "uint8" and (column.places < 0).any() and dice.chance(0.6):
            column.code = Fraction(dice.choice([-9999, 9999]))
        if len(column.levels) > 4 and dice.chance(0.25):
            place = len(column.levels) // 2 + dice.choice([-2, -1, 1, 2])
            if 1 < place < len(column.levels) - 1:
                column.hole, column.places[column.places == place] = column.levels[place], 1
    for name in "rs"[: dice.choice([0, 1, 1, 1, 2]) * bool(plain)]:
        inputs = dice.sample(plain, 2) if len(plain) > 1 else plain * 2
        each = Formula(name, dice.choice([*FORMULAS]), inputs, blank=dice.choice([np.nan, 0.0]))
        exact = each.exact(frame_of(columns))
        rounded = exact[~np.isnan(exact)].round(2)
        is_telling = np.abs(rounded - exact[~np.isnan(exact)]).max(initial=0) > 1e-4
        if is_telling and np.abs(rounded - rounded.round(1)).max() > 1e-4 and dice.chance(0.3):
            each.decimals = 2
        elif dice.chance(0.2):
            each.dtype = "float32"
        links.formulas += [each] * (len(set(rounded)) > 1)
    nominal = [c for c in columns if not c.is_ordered and isinstance(c.levels[0], str)]
    if whole := [c for c in nominal if (c.places >= 0).all() and dice.chance(0.8)]:
        links.spread, links.dummies = whole[0], dice.choice(["int64", "uint8", "float64"])
    return links
