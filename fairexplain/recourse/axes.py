"""The axes of people's grids: the values that each actionable variable may take.

Solvers never see values. They work on *points*: rows of indices, one index an axis. Because
every point is on the grid, no rounding afterward can undo an answer.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from fairexplain.concurrency import cached_property
from fairexplain.datasets.arrays import Array, concatenated, held_in
from fairexplain.datasets.schema import numpy_dtype
from fairexplain.errors import FairexplainError
from fairexplain.recourse.exact import (
    WHOLE_FLOATS,
    as_written,
    in_one_scale,
    ordered_floats,
    stepped,
)

MOST_STEPS = 2**50  # beyond this, neighboring distances would be the same float
_MOST_CUTS = 8

#: One person of a table by their number or, for each of some points, the person whose it is.
People = int | np.ndarray


class Lattice(NamedTuple):
    """Where the values of a stepped axis lie.

    For the axes of many people at once, each field is an array with an entry for each index.
    """

    #: The index of the person's own value, and that value as their row holds it.
    own: Any
    value: Any
    #: The steps from one value to the next.
    stride: Any
    #: How many more steps than that it is from the person's own value to the next lower one, and to
    #: the next higher: more where the range begins farther off, and fewer beside a round amount.
    skipped_below: Any
    skipped_above: Any
    #: The value so many steps away is ``(start + steps * unit) / scale``, in whole numbers.
    start: Any
    unit: Any
    scale: Any
    #: A step as a ratio of two floats, so that three steps of 0.1 make a distance of 0.3.
    numerator: Any
    denominator: Any

    @classmethod
    def stacked(cls, lattices: Sequence[Lattice]) -> Lattice:
        fields = cls(*zip(*lattices, strict=True))
        exact = fields.start, fields.unit, fields.scale
        dtype = np.int64 if max(max(map(abs, each)) for each in exact) < WHOLE_FLOATS else object
        return cls(*(np.array(f, dtype if any(f is e for e in exact) else None) for f in fields))

    def take(self, places: Any) -> Lattice:
        return Lattice(*(field[places] for field in self))

    def offsets(self, indices: np.ndarray) -> np.ndarray:
        """The signed number of steps from the person's own value."""
        away = indices - self.own
        skipped = (away > 0) * self.skipped_above - (away < 0) * self.skipped_below
        return away * self.stride + skipped

    def steps_to(self, numbers: Any) -> np.ndarray:
        """About how many steps it is from the person's own value to these numbers."""
        origin = np.asarray(self.start / self.scale, dtype=float)
        return (numbers - origin) * (self.denominator / self.numerator)

    def count_up_to(self, offsets: np.ndarray) -> np.ndarray:
        """How many indices, from 0 and without an end, have an offset of at most these floats."""
        above = np.floor((offsets - self.skipped_above) / self.stride)
        below = np.floor((offsets + self.skipped_below) / self.stride)
        return self.own + 1 + np.where(offsets >= 0, np.maximum(above, 0), np.minimum(below, -1))

    def numbers(self, indices: np.ndarray, dtype: Any) -> np.ndarray:
        numbers = stepped(self.start, self.unit, self.scale, self.offsets(indices), dtype)
        np.copyto(numbers, self.value, casting="unsafe", where=indices == self.own)
        return numbers

    def values(self, indices: np.ndarray, dtype: Any) -> Array:
        return held_in(self.numbers(indices, dtype), dtype)

    def distances(self, indices: np.ndarray) -> np.ndarray:
        """The distances from the person, as floats that tie and differ as the true ones do."""
        return np.abs(self.offsets(indices)) * self.numerator / self.denominator


@dataclass(eq=False)
class StepAxis:
    """A numeric axis: values a whole number of steps from the person's own, in rising order.

    Nothing is listed, so an amount in cents costs no more than an age in years.
    """

    name: str
    #: The person's own value as the number that steps count from.
    origin: Fraction
    step: Fraction
    dtype: Any
    size: int
    own: int
    lattice: Lattice
    #: The indices of special codes, which are no options.
    holes: tuple[int, ...] = ()

    @classmethod
    def over(
        cls, name: str, value: Any, origin: Fraction, step: Fraction, reach: range, dtype: Any
    ) -> StepAxis:
        """Build an axis from ``reach``, the numbers of steps that the limits allow."""
        stride, numerator, denominator = reach.step, *step.as_integer_ratio()
        below = range(reach.start, min(reach.stop, 0), stride)
        above = reach[len(below) + (0 in reach) :]
        skipped = -below[-1] - stride if below else 0, above[0] - stride if above else 0
        if max(numerator, denominator) >= WHOLE_FLOATS:
            numerator, denominator = float(step), 1  # type: ignore[assignment]
        own, exact = len(below), in_one_scale(origin, step)
        lattice = Lattice(own, value, stride, *skipped, *exact, float(numerator), denominator)
        return cls(name, origin, step, dtype, own + 1 + len(above), own, lattice)

    @cached_property
    def width(self) -> int:
        """The steps from its least value to its greatest."""
        return int(np.ptp(self.offsets(np.array([0, self.size - 1]))))

    @cached_property
    def largest(self) -> Fraction:
        """The largest absolute value."""
        ends = self.offsets(np.array([0, self.size - 1])).tolist()
        return max(abs(self.origin + end * self.step) for end in ends)

    def offsets(self, indices: np.ndarray) -> np.ndarray:
        return self.lattice.offsets(indices)

    def place_of(self, number: float) -> int:
        """The first index whose value is at least this, or ``size``."""
        # No offset is more than a step off, unless floats lie farther apart than the steps.
        guess = int(self.lattice.count_up_to(self.lattice.steps_to(number)).clip(0, self.size))
        low, high = max(guess - 2, 0), min(guess + 1, self.size - 1)
        near = self.numbers(np.arange(low, high + 1)).tolist()
        if (low == 0 or near[0] < number) and (high == self.size - 1 or near[-1] >= number):
            return low + bisect_left(near, number)
        return bisect_left(range(self.size), number, key=self._number)

    def without(self, codes: Iterable[float]) -> StepAxis:
        """Copy the axis, with a hole at each of these special codes."""
        if not codes:
            return self
        held = [numpy_dtype(self.dtype).type(c) if self.dtype.kind == "f" else c for c in codes]
        low, high = self.numbers(np.array([0, self.size - 1])).tolist()
        places = {self.place_of(code): code for code in held if low <= code <= high}
        holes = sorted(place for place in places if self._number(place) in held)
        return replace(self, holes=tuple(holes)) if holes else self

    def numbers(self, indices: np.ndarray) -> np.ndarray:
        return self.lattice.numbers(indices, self.dtype)

    def values(self, indices: np.ndarray) -> Array:
        return self.lattice.values(indices, self.dtype)

    def distances(self, indices: np.ndarray) -> np.ndarray:
        return self.lattice.distances(indices)

    def exact_distances(self, indices: np.ndarray) -> np.ndarray:
        return np.abs(self.offsets(indices)).astype(object) * self.step

    def cuts(self, indices: np.ndarray) -> np.ndarray:
        """The indices nearer to the person to try: the change dropped, and cut by one step."""
        inward = indices - np.sign(indices - self.own)
        for _ in self.holes:
            inward -= np.sign(inward - self.own) * np.isin(inward, self.holes)
        return np.column_stack([np.full(len(indices), self.own), inward])

    def _number(self, index: int) -> float:
        return self.numbers(np.array([index]))[0].item()


@dataclass(frozen=True, eq=False)
class LevelAxis:
    """An axis of listed values, each with its distance from the person's own."""

    name: str
    listed: Array
    exact: Sequence[Fraction]
    #: What rules compare: a number or a rank. A missing value has none.
    positions: Sequence[Fraction | None]
    own: int = 0
    #: Whether a change has a direction, in which the person could go further.
    is_ordered: bool = True

    @property
    def size(self) -> int:
        return len(self.exact)

    @property
    def dtype(self) -> Any:
        return self.listed.dtype

    @property
    def origin(self) -> Fraction | None:
        return self.positions[self.own]

    @cached_property
    def distance(self) -> np.ndarray:
        return ordered_floats(self.exact)

    @cached_property
    def by_slot(self) -> np.ndarray:
        """Its indices in an order in which distance grows to both sides of the person's own.

        Lower values stand on the left, so that a split by threshold cuts few runs of slots.
        """
        nearest_first = np.lexsort((np.arange(self.size) != self.own, self.distance))
        positions = [self.positions[index] for index in nearest_first]
        middle = next((position for position in positions if position is not None), 0)
        is_lower = np.array([position is not None and position < middle for position in positions])
        return np.concatenate([nearest_first[is_lower][::-1], nearest_first[~is_lower]])

    @cached_property
    def slot_of(self) -> np.ndarray:
        return np.argsort(self.by_slot)

    def values(self, indices: np.ndarray) -> Array:
        return self.listed.take(indices)

    def distances(self, indices: np.ndarray) -> np.ndarray:
        return self.distance[indices]

    def exact_distances(self, indices: np.ndarray) -> np.ndarray:
        return np.array(self.exact, dtype=object)[indices]

    def cuts(self, indices: np.ndarray) -> np.ndarray:
        """The indices nearer to the person to try: the change dropped, and the next values.

        Rows with fewer nearer values are padded with the drop.
        """
        return self._cuts[indices]

    @cached_property
    def _cuts(self) -> np.ndarray:
        order = np.lexsort((np.arange(self.size) != self.own, self.distance))
        nearer = np.searchsorted(self.distance[order], self.distance)
        back = np.arange(min(_MOST_CUTS, max(nearer.max() - 1, 0)), 0, -1)
        places = np.column_stack([np.zeros_like(nearer), (nearer[:, None] - back).clip(0)])
        return order[places]


Axis = StepAxis | LevelAxis


@dataclass(frozen=True, eq=False)
class Axes:
    """One variable's axis for each person of a table. People with the same value share one.

    All have the same dtype, but some may be stepped and others listed, as for a missing value.
    """

    distinct: Sequence[Axis]
    #: For each person, the place of their axis among ``distinct``.
    which: np.ndarray

    def __getitem__(self, person: int) -> Axis:
        return self.distinct[self.which[person]]

    @property
    def name(self) -> str:
        return self.distinct[0].name

    @property
    def dtype(self) -> Any:
        return self.distinct[0].dtype

    @cached_property
    def own(self) -> np.ndarray:
        return np.array([axis.own for axis in self.distinct])[self.which]

    @cached_property
    def size(self) -> np.ndarray:
        return np.array([axis.size for axis in self.distinct])[self.which]

    @cached_property
    def is_stepped(self) -> np.ndarray:
        return np.array([isinstance(axis, StepAxis) for axis in self.distinct])[self.which]

    def take(self, people: np.ndarray) -> Axes:
        used, which = np.unique(self.which[people], return_inverse=True)
        return Axes([self.distinct[place] for place in used], which)

    def lattice(self, people: People) -> Lattice:
        """The lattices of these people, whose axes must be stepped."""
        if len(self.distinct) == 1:
            return self.distinct[0].lattice  # type: ignore[union-attr]
        return self._lattices.take(self._places[people])

    def values(self, people: People, indices: np.ndarray) -> Array:
        if isinstance(people, int) or len(self.distinct) == 1:
            return self[people if isinstance(people, int) else 0].values(indices)
        if self.is_stepped.all():
            return self.lattice(people).values(indices, self.dtype)
        listed, places = self._listed, self._places[people] + indices
        stepped = np.flatnonzero(self.is_stepped[people])
        if len(stepped):
            places[stepped] = len(listed) + np.arange(len(stepped))
            numbers = self.lattice(people[stepped]).values(indices[stepped], self.dtype)
            listed = concatenated([listed, numbers])
        return listed.take(places)

    def distances(self, people: People, indices: np.ndarray) -> np.ndarray:
        if isinstance(people, int) or len(self.distinct) == 1:
            return self[people if isinstance(people, int) else 0].distances(indices)
        distances, stepped = np.empty(len(people)), self.is_stepped[people]
        if stepped.any():
            distances[stepped] = self.lattice(people[stepped]).distances(indices[stepped])
        if not stepped.all():
            listed = np.concatenate([axis.distance for axis in self._level_axes])
            distances[~stepped] = listed[self._places[people[~stepped]] + indices[~stepped]]
        return distances

    @cached_property
    def _level_axes(self) -> list[LevelAxis]:
        return [axis for axis in self.distinct if isinstance(axis, LevelAxis)]

    @cached_property
    def _listed(self) -> Array:
        return concatenated([axis.listed for axis in self._level_axes])

    @cached_property
    def _lattices(self) -> Lattice:
        return Lattice.stacked([a.lattice for a in self.distinct if isinstance(a, StepAxis)])

    @cached_property
    def _places(self) -> np.ndarray:
        """For each person, their place in ``_lattices``, or where they start in ``_listed``."""
        is_stepped = np.array([isinstance(axis, StepAxis) for axis in self.distinct])
        sizes = np.array([axis.size for axis in self.distinct]) * ~is_stepped
        return np.where(is_stepped, is_stepped.cumsum() - 1, sizes.cumsum() - sizes)[self.which]


def steps_within(
    name: str, origin: Fraction, step: Fraction, low: Fraction, high: Fraction, dtype: Any
) -> range:
    """The numbers of steps from ``origin`` whose values lie from ``low`` to ``high``."""
    exact = start, unit, scale = in_one_scale(origin, step)

    def steps_to(limit: Fraction) -> tuple[int, int]:
        """Rounded down, with the remainder. Fractions would take ten times as long."""
        numerator, denominator = limit.as_integer_ratio()
        return divmod(numerator * scale - start * denominator, unit * denominator)

    (first, below_low), (last, below_high) = steps_to(low), steps_to(high)
    first += below_low > 0
    if max(last - first, last, -first) > MOST_STEPS:
        raise FairexplainError(
            f"{name!r} has too many steps of {float(step):g}. Give a larger step."
        )
    if dtype.kind == "f":
        # It is the float in the row that keeps to a limit, and one more may round onto it.
        if below_low and _may_round_onto(low, first - 1, exact):
            first -= as_written(stepped(*exact, np.array([first - 1]), dtype)[0]) >= low
        if below_high and _may_round_onto(high, last + 1, exact):
            last += as_written(stepped(*exact, np.array([last + 1]), dtype)[0]) <= high
    return range(first, last + 1)


def _may_round_onto(limit: Fraction, steps: int, exact: tuple[int, int, int]) -> bool:
    """Whether the value so many steps away is near enough to the limit, in any kind of float.

    No float rounds by as much as 2**-8 of its size or, near 0, by 2**-20.
    """
    (start, unit, scale), (numerator, denominator) = exact, limit.as_integer_ratio()
    apart = abs((start + steps * unit) * denominator - numerator * scale)
    return apart <= (abs(numerator) * scale >> 8) + (denominator * scale >> 20)
