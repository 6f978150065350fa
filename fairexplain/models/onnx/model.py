"""A checked ONNX file as an estimator."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import array_in, dtypes_of
from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError, listing
from fairexplain.models.onnx.graph import Graph, Input, extract_part, parse
from fairexplain.models.onnx.runtime import run_apart
from fairexplain.models.onnx.tracing import Trace

#: The key of a checked file's one entry of metadata, which holds its ``Answers``.
ANSWERS_KEY = "fairexplain answers"
#: What a gap in a column of text is given as. skl2onnx writes the level NaN so.
MISSING_TEXT = "nan"
#: How far a float32 sum over many trees can put probabilities from adding up to 1.
_ROUNDING = 1e-3
_MOST_ROWS_AT_ONCE, _MOST_CELLS_AT_ONCE = 4096, 4_000_000


@dataclass(frozen=True)
class Answers:
    """Which of a graph's tensors answer for a person. Stored files hold these fields."""

    #: Its decision or its one number. Without that, the likeliest class is the decision.
    prediction: str | None = None
    probabilities: str | None = None
    classes: Sequence[Level] | None = None


class OnnxModel:
    """It takes a frame of the graph's columns by position. It cannot be patched."""

    __slots__ = ("__weakref__", "_inputs", "_key", "answers", "content", "graph", "trace")

    def __init__(self, content: bytes) -> None:
        proto = parse(content)
        self.content, self.graph, self._key = content, Graph(proto), sha256(content).digest()
        self.trace = Trace(self.graph)
        (entry,) = proto.metadata_props
        self.answers = Answers(**json.loads(entry.value))
        self._inputs: dict[str, list[Input]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxModel, (self.content,)

    @property
    def classes_(self) -> np.ndarray | None:
        classes = self.answers.classes
        return None if classes is None else np.asarray(pd.Index(classes))

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        classes = self.classes_
        if self.answers.prediction is None:
            assert classes is not None
            return classes[self.predict_proba(rows).argmax(axis=1)]
        outputs = self.compute(self.answers.prediction, rows).ravel()
        if classes is None:
            return outputs.astype(float) if outputs.dtype.kind == "f" else outputs
        places = pd.Index(classes).get_indexer(pd.Index(outputs))
        if (places < 0).any():
            raise FairexplainError(
                f"The ONNX graph gives the label {listing(outputs[places < 0][:1].tolist())}, "
                f"and its classes are {listing(classes.tolist())}. State its cut-off, so that "
                "its probabilities decide."
            )
        return classes[places]

    def predict_proba(self, rows: pd.DataFrame) -> np.ndarray:
        assert self.answers.probabilities is not None
        chances = self.compute(self.answers.probabilities, rows).astype(float)
        if not are_chances(chances):
            raise FairexplainError(
                "For some of these rows, the ONNX graph's scores are no probabilities: they do "
                "not lie between 0 and 1, or do not add up to 1. Convert the model again, "
                "without raw scores."
            )
        return chances.clip(0, 1)

    def compute(self, name: str, rows: pd.DataFrame) -> np.ndarray:
        """One of the graph's tensors, with one row a person."""
        if name not in self._inputs:
            self._inputs[name] = self.graph.find_inputs([name])
        with np.errstate(over="ignore", invalid="ignore"):
            feeds = _fill(self._inputs[name], rows)
        if name in feeds:
            return feeds[name].reshape(len(rows), -1)
        make_file = partial(extract_part, self.content, self.graph, [name])
        step, parts = min(_MOST_ROWS_AT_ONCE, _MOST_CELLS_AT_ONCE // self.graph.width), []
        for start in range(0, len(rows), step):
            batch = {key: x[start : start + step] for key, x in feeds.items()}
            parts += run_apart((self._key, name), make_file, len(self.content), batch)
        return np.concatenate(parts)


def are_chances(scores: np.ndarray) -> bool:
    """Whether each row that is not missing is a probability for each class."""
    scores = scores[~np.isnan(scores).any(axis=1)]
    return bool((scores >= -_ROUNDING).all() and (abs(scores.sum(axis=1) - 1) <= _ROUNDING).all())


def _fill(inputs: Sequence[Input], rows: pd.DataFrame) -> dict[str, np.ndarray]:
    """The inputs' tensors. Each column is cast alone, so none is rounded for another's sake."""
    first = inputs[0]
    is_plain = all(isinstance(each, np.dtype) and each.kind in "fiub" for each in dtypes_of(rows))
    if is_plain and first.dtype.kind == "f" and len(first.places) == rows.shape[1] > 1:
        return {first.name: np.ascontiguousarray(rows.to_numpy(first.dtype))}
    columns, feeds = [column for _, column in rows.items()], {}
    for each in inputs:
        x = np.column_stack([_convert(columns[place], each.dtype) for place in each.places])
        feeds[each.name] = x[:, 0] if each.is_vector else x
    return feeds


def _convert(column: pd.Series, dtype: np.dtype) -> np.ndarray:
    if dtype.kind == "O":
        codes, values = pd.factorize(array_in(column))
        return np.array([*map(str, values.tolist()), MISSING_TEXT], dtype=object)[codes]
    if dtype.kind == "f":
        return column.to_numpy(dtype, na_value=np.nan)
    numbers = column.to_numpy()
    whole = numbers.astype(dtype)
    if (is_changed := whole != numbers).any():
        found = "gaps" if column.hasnans else listing(numbers[is_changed][:1].tolist())
        raise FairexplainError(
            f"The ONNX graph takes {column.name!r} as {dtype.name}, which cannot hold the "
            f"data's {found}. Change those cells, or convert the model with an input of floats."
        )
    return whole
