"""ONNX graphs: the columns that they take, and the cells that their steps were fitted on."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import levels_in
from fairexplain.errors import Unstated
from fairexplain.models.adapters.adapter import Adapter
from fairexplain.models.adapters.boosters import ask_for_levels, holds_words, stated_by_place
from fairexplain.models.dtypes import Categories, Fitted, Levels, Numbers, is_nan
from fairexplain.models.onnx.model import MISSING_TEXT, OnnxModel
from fairexplain.models.ranges import Range, ranges_from_steps


class OnnxGraph(Adapter):
    """A graph names its columns only if each is an input of its own."""

    is_known = takes_frames = True

    def __init__(self, model: OnnxModel) -> None:
        super().__init__(model)
        graph, answers = model.graph, model.answers
        if graph.width == len(graph.inputs):
            self.names = [each.name for each in graph.inputs]
        else:
            self.array_width, self.needs_features = graph.width, True
        self.has_proba = answers.probabilities is not None
        last = graph.producers.get(graph.find_origin(answers.prediction or ""))
        self.gives_chance = self.classes is None and last is not None and last.op == "Sigmoid"

    def dropped(self) -> set[int]:
        graph = self.estimator.graph
        read = {place for each in graph.find_inputs(graph.outputs) for place in each.places}
        return set(range(graph.width)) - read

    def fitted_types(self, columns: Sequence[Any]) -> dict[int, Fitted]:
        graph = self.estimator.graph
        if len(columns) != graph.width:
            return {}
        named, types = stated_by_place(self.levels, columns), dict[int, Fitted]()
        for given in graph.find_inputs(graph.outputs):
            for place in given.places:
                is_text = given.dtype.kind == "O"
                if (levels := self._read_levels(place, is_text)) is not None:
                    types[place] = levels
                elif not is_text:
                    types[place] = self._read_numbers(place, columns[place], named.get(place))
        return types

    def fitted_ranges(self, width: int) -> dict[int, Range]:
        trace = self.estimator.trace
        is_own = width == self.estimator.graph.width
        return ranges_from_steps(trace.scalings, trace.thresholds) if is_own else {}

    def questions(self, columns: Sequence[pd.Series]) -> Iterator[Unstated]:
        """Ask about numbers that trees take as codes, unless they are 0, 1, 2 and so on.

        The file does not say whether those were the numbers themselves, or their places in order.
        """
        for place, fitted in self.fitted_types(columns).items():
            codes = self.estimator.trace.codes.get(place, ())
            are_codes = len(codes) and all(code >= 0 and code % 1 == 0 for code in codes)
            if isinstance(fitted, Numbers) and are_codes:
                values = {*levels_in(fitted.converted(columns[place]))}
                if values != {*range(len(values))}:
                    yield ask_for_levels(columns[place], _round_up(codes), self.levels)

    def prepared(self, rows: pd.DataFrame) -> Any:
        return pd.DataFrame(super().prepared(rows), copy=False)

    def _read_levels(self, place: int, is_text: bool) -> Levels | None:
        trace = self.estimator.trace
        keys = [k for k in trace.levels.get(place, ()) if isinstance(k, str) == is_text]
        gaps = [*trace.gaps.get(place, ()), *(k for k in keys if is_nan(k) or k == MISSING_TEXT)]
        known = [key for key in dict.fromkeys(keys) if key not in gaps]
        if not known:
            return None
        return Levels(np.array(known, dtype=object if is_text else None), tuple(gaps[:1]))

    def _read_numbers(self, place: int, column: pd.Series | None, stated: Any) -> Fitted:
        trace = self.estimator.trace
        thresholds = trace.thresholds.get(place, np.empty(0))
        if stated is not None:
            # Only a code of -1, which pandas gives a gap, lies below such a split.
            gap = -1 if place in trace.split_below_zero else np.nan
            return Categories(pd.Index(stated), as_codes=True, missing_code=gap)
        if column is not None and place in trace.thresholds and holds_words(column):
            most = 2 * column.nunique()  # beyond which they are amounts, and no codes
            if ((thresholds > -1) & (thresholds <= most)).all():
                highest = _round_up(np.append(thresholds, trace.codes[place]))
                raise ask_for_levels(column, highest, self.levels)
        return Numbers(*trace.gaps.get(place, ())[:1])


def _round_up(codes: np.ndarray) -> int:
    """The highest code that these splits show."""
    return math.ceil(codes[np.abs(codes) < 1e6].max(initial=0))
