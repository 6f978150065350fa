"""A traced ``ColumnTransformer``'s outputs, from its own fitted parts and without its overhead.

For a few rows, its ``transform`` spends milliseconds on frames and checks. Here its parts are given
bare arrays, and a level's outputs are looked up in a table that its part has filled. Whatever is
unusual goes to ``transform`` itself.
"""

from __future__ import annotations

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fairexplain.concurrency import cached_property
from fairexplain.datasets.arrays import dtypes_of, listed
from fairexplain.models.forms import library_name
from fairexplain.models.parts import places_read
from fairexplain.models.structure.columns import Output, trace

_MOST_LOOKED_UP = 1_000_000  # numbers in one part's table


class DirectTransform:
    """Gives what a ``ColumnTransformer`` does, but a sparse matrix may come as a dense array."""

    def __init__(self, transformer: Any) -> None:
        self._transformer = transformer
        self._names = list(getattr(transformer, "feature_names_in_", ()))
        self._parts = [
            _Part(part, places_read(transformer, columns), self._names)
            for name, part, columns in transformer.transformers_
            if transformer.output_indices_[name].stop > transformer.output_indices_[name].start
        ]

    def __call__(self, rows: Any) -> Any:
        is_as_fitted = isinstance(rows, pd.DataFrame) and listed(rows.columns) == self._names
        if is_as_fitted and self._parts and len(rows) and not self._transformer.transformer_weights:
            dtypes = dtypes_of(rows)
            outputs = [part.transform(rows, dtypes) for part in self._parts]
            if all(isinstance(each, np.ndarray) and each.dtype.kind in "fiu" for each in outputs):
                return np.hstack(outputs)
        return self._transformer.transform(rows)


class _Part:
    """One of its fitted transformers, with the places of the columns that it reads."""

    def __init__(self, part: Any, places: list[int], names: Sequence[Any]) -> None:
        self._part, self._places, self._names = part, places, names
        self._steps = _unnest(part)

    def transform(self, rows: pd.DataFrame, dtypes: Sequence[Any]) -> Any:
        """Its outputs, as an array unless the part itself gives a frame."""
        columns, own = rows.take(self._places, axis=1), {dtypes[place] for place in self._places}
        if all(isinstance(dtype, np.dtype) and dtype.kind in "fiu" for dtype in own):
            # An encoder reads each column in its own dtype, and any other step in a common one.
            if self._nameless is not None and (len(own) == 1 or self._encoder is None):
                return _apply(self._nameless, columns.to_numpy(copy=True))
        elif (outputs := self._look_up(columns)) is not None:
            return outputs
        return _apply(self._steps, columns)

    def _look_up(self, columns: pd.DataFrame) -> np.ndarray | None:
        """The outputs from the table, or ``None`` if a cell is none of the fitted texts."""
        if self._table is None:
            return None
        outputs, sources, row_by_level = self._table
        cells = zip(row_by_level, columns.to_numpy(object).T.tolist(), strict=True)
        try:
            codes = np.array([[*map(row_of.__getitem__, column)] for row_of, column in cells])
        except (KeyError, TypeError):
            return None
        return outputs[codes[sources].T, np.arange(len(sources))]

    @cached_property
    def _table(self) -> tuple[np.ndarray, np.ndarray, list[dict[str, int]]] | None:
        """The outputs for rows that hold every text, each output's column, and each text's row."""
        categories = getattr(self._encoder, "categories_", ())
        texts = [[level for level in each if isinstance(level, str)] for each in categories]
        if len(texts) != len(self._places) or not all(texts):
            return None
        traced = trace(self._part, [Output(str(place)) for place in range(len(texts))])
        count = max(map(len, texts))
        if count * len(traced) > _MOST_LOOKED_UP:
            return None
        cells = np.column_stack([np.resize(np.array(each, object), count) for each in texts])
        names = [self._names[place] for place in self._places]
        try:
            outputs = _apply(self._steps, pd.DataFrame(cells, columns=names, dtype=object))
        except (TypeError, ValueError):  # an earlier step may not take the encoder's levels
            return None
        if not isinstance(outputs, np.ndarray):
            return None
        sources = np.array([int(each.column) for each in traced])
        return outputs, sources, [{text: row for row, text in enumerate(each)} for each in texts]

    @cached_property
    def _encoder(self) -> Any:
        return next((step for step in self._steps if hasattr(step, "categories_")), None)

    @cached_property
    def _nameless(self) -> list[Any] | None:
        """Copies of its steps that take an array without a warning, unless one needs its names."""
        if any(library_name(step) in (None, "ColumnTransformer") for step in self._steps):
            return None
        if any(hasattr(step, "feature_names_in_") for step in self._steps[1:]):
            return None
        steps = [copy(step) for step in self._steps]
        for step in steps:
            vars(step).pop("feature_names_in_", None)
        return steps


def _unnest(step: Any) -> list[Any]:
    """The transformers that a step applies in turn."""
    if step is None or isinstance(step, str):
        return []
    if library_name(step) == "Pipeline":
        return [each for _, inner in step.steps for each in _unnest(inner)]
    return [step]


def _apply(steps: Sequence[Any], x: Any) -> Any:
    for step in steps:
        x = step.transform(x)
    return x.toarray() if sparse.issparse(x) else x
