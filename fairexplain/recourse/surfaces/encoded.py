"""A person and their axes, encoded as the model's final estimator receives them."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import numpy_dtype
from fairexplain.models.forms import TreeSum
from fairexplain.models.structure.columns import Opaque, Shape
from fairexplain.models.structure.whole import Structure
from fairexplain.recourse.axes import Axis, StepAxis
from fairexplain.recourse.exact import WHOLE_FLOATS
from fairexplain.recourse.grid import Grid

ALWAYS_LISTED = 1024  # fewer values than this cost less than a second call
MOST_LISTED = 50_000
#: Past this, numbers are near the end of float32, where they are clipped or overflow.
LARGEST = 1e30
LEAST_NOISE = 1e-12

#: For each derived column that follows one axis: that axis's name, and how it follows.
Followers = Mapping[str, tuple[str, Shape]]


def sampled_shape(structure: Structure) -> Shape:
    """The least regular that an axis's features may be, if only some of its values are encoded."""
    return Shape.MONOTONE if isinstance(structure.form, TreeSum) else Shape.AFFINE


class Encoded:
    """Each axis's values, pushed through the model's own preprocessor.

    The preprocessor acts column by column, so all axes go through side by side, in one call. A
    long axis is only sampled, if its outputs are regular enough to tell what lies between.
    """

    def __init__(self, structure: Structure, grid: Grid, followers: Followers) -> None:
        self._structure, self.grid = structure, grid
        blended = structure.variants.columns if structure.variants else ()
        if any(name in blended for name in (*(axis.name for axis in grid.axes), *followers)):
            raise Opaque("it averages over a variable that may change")
        if any(_rounds_twice(axis) for axis in grid.axes):
            raise Opaque("a variable holds whole numbers too large for floats")
        sources = [followers.get(x.column, (x.column, Shape.AFFINE)) for x in structure.outputs]
        pairs = zip(structure.outputs, sources, strict=True)
        self._shapes = [max(output.shape, shape) for output, (_, shape) in pairs]
        columns = np.array([column for column, _ in sources], dtype=object)
        #: For each axis, the encoded features that it moves.
        self.outputs = [np.flatnonzero(columns == axis.name) for axis in grid.axes]
        #: For each axis, the indices encoded so far, in order, and one row of features for each.
        self.indices = [self._first_sample(place) for place in range(len(grid.axes))]
        x = self._push(self.indices)
        self.tables = self._split(x, self.indices)
        #: One row for each version of the person whose scores are averaged with ``weights``.
        self.base, self.weights = structure.versions(grid.person, x[-1:])
        floats = [x.dtype, *(dtype for dtype in grid.person.dtypes if dtype.kind == "f")]
        #: The relative rounding error of an encoded value.
        self.noise = max(float(np.finfo(numpy_dtype(d)).eps) for d in floats)

    def is_listed(self, place: int) -> bool:
        return len(self.indices[place]) == self.grid.axes[place].size

    def extend(self, more: Sequence[np.ndarray]) -> None:
        """Encode some more indices of each axis."""
        for place, table in enumerate(self._split(self._push(more), more)):
            joined = np.concatenate([self.indices[place], more[place]])
            self.indices[place], first = np.unique(joined, return_index=True)
            self.tables[place] = np.vstack([self.tables[place], table])[first]

    def _first_sample(self, place: int) -> np.ndarray:
        axis = self.grid.axes[place]
        shape = max((self._shapes[k] for k in self.outputs[place].tolist()), default=Shape.AFFINE)
        is_regular = shape <= sampled_shape(self._structure)
        if isinstance(axis, StepAxis) and axis.size > ALWAYS_LISTED and is_regular:
            landmarks = np.array([0, axis.own - 1, axis.own, axis.own + 1, axis.size - 1])
            return np.unique(landmarks.clip(0, axis.size - 1))
        if axis.size > MOST_LISTED:
            raise Opaque(f"it bends {axis.name}, which has over {MOST_LISTED:,} steps to try")
        return np.arange(axis.size)

    def _push(self, indices: Sequence[np.ndarray]) -> np.ndarray:
        """Encode the indices side by side. The last row is the person as they are."""
        points = np.tile(self.grid.own, (max(map(len, indices)) + 1, 1))
        for place, chosen in enumerate(indices):
            points[: len(chosen), place] = chosen
        x = self._encode(self.grid.rows(points))
        # What the trace promised, checked: no other feature has moved.
        frozen = np.delete(x, np.concatenate(self.outputs), axis=1)
        if not ((frozen == frozen[-1]) | np.isnan(frozen[-1])).all():
            raise Opaque("its preprocessing mixes columns")
        return x

    def _split(self, x: np.ndarray, indices: Sequence[np.ndarray]) -> list[np.ndarray]:
        tables = [x[: len(i), outputs] for i, outputs in zip(indices, self.outputs, strict=True)]
        for axis, table in zip(self.grid.axes, tables, strict=True):
            has_nan = isinstance(axis, StepAxis) and np.isnan(table).any()
            if has_nan or (np.abs(table) >= LARGEST).any():
                raise Opaque(f"it turns some values of {axis.name} into no number, or a huge one")
        return tables

    def _encode(self, rows: pd.DataFrame) -> np.ndarray:
        # Whatever is wrong with these rows, the model itself will report when it is asked.
        try:
            with warnings.catch_warnings(action="ignore"):
                x = self._structure.encode(rows)
        except Opaque:
            raise
        except Exception as error:
            raise Opaque("its preprocessing refuses some allowed values") from error
        if x.shape != (len(rows), len(self._structure.outputs)):
            raise Opaque("its preprocessing gives other columns than were traced")
        return x


def _rounds_twice(axis: Axis) -> bool:
    """Whether float64 would round its integers, on their way to a model that takes them whole."""
    return isinstance(axis, StepAxis) and axis.dtype.kind in "iu" and axis.largest > WHOLE_FLOATS
