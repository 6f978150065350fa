"""statsmodels results, whose ``predict`` gives the mean outcome: the chance of class 1."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import kind_of
from fairexplain.errors import FairexplainError
from fairexplain.models.adapters.adapter import Adapter
from fairexplain.models.dtypes import Fitted, Levels, Numbers
from fairexplain.models.ranges import Range, ranges_between

#: A quoted name, or a bare one that is neither an attribute nor called.
_NAME = re.compile(r"""(["'`])(.*?)\1|(?<![\w.])([^\W\d]\w*)(?!\w|\s*\()""")


class _Results(Adapter):
    is_known = gives_chance = True

    def predict(self, rows: Any, **groups: Any) -> Any:
        if isinstance(rows, pd.DataFrame):  # it puts incomplete rows back by their labels
            rows = rows.reset_index(drop=True)
        return np.asarray(self.estimator.predict(rows))

    def chance(self, outputs: np.ndarray) -> np.ndarray:
        if np.any(getattr(self.estimator.model, "offset", None)):
            raise FairexplainError(
                "The model was fitted with an offset, which statsmodels leaves out for new rows. "
                "Hand in a function that calls predict(rows, offset=...), and returns the "
                "probability of the favorable outcome."
            )
        return outputs


class FormulaResults(_Results):
    """A model fitted with a formula. It reads the columns that the right side names."""

    def __init__(self, results: Any) -> None:
        super().__init__(results)
        self._training: Any = getattr(results.model.data, "frame", None)
        if isinstance(self._training, pd.DataFrame):
            terms = str(results.model.formula).partition("~")[2]
            named = {quoted or bare for _, quoted, bare in _NAME.findall(terms)}
            self.names = [name for name in self._training if name in named]

    def fitted_types(self, columns: Sequence[Any]) -> dict[int, Fitted]:
        return {place: _fitted(self._training[name]) for place, name in enumerate(self.names or ())}

    def fitted_ranges(self, width: int) -> dict[int, Range]:
        columns = [self._training[name] for name in self.names or ()]
        ends = [(c.min(), c.max()) if kind_of(c) == "numeric" else (0, 0) for c in columns]
        return ranges_between([low for low, _ in ends], [high for _, high in ends])

    def is_class_0(self, label: Any) -> bool:
        """Given an outcome of text or truth values, a GLM scores its first level, such as False."""
        outcomes = self.estimator.model.endog_names
        if isinstance(outcomes, list) and len(outcomes) == 2:
            spelled = {"0": "False", "1": "True"}.get(str(label), label)
            for place, outcome in enumerate(outcomes):
                if outcome.endswith((f"[{label}]", f"[{spelled}]")):
                    return place == 1
        return super().is_class_0(label)

    def prepared(self, rows: pd.DataFrame) -> Any:
        # A formula refuses a categorical unless it has exactly the training rows' categories.
        coded = [name for name, dtype in rows.dtypes.items() if dtype == "category"]
        return rows.astype(dict.fromkeys(coded, object)) if coded else rows


class ArrayResults(_Results):
    """A model fitted on an array. It reads numbers by position, and its constant is added."""

    def __init__(self, results: Any) -> None:
        super().__init__(results)
        model = results.model
        self._constant: int | None = model.data.const_idx
        self._one = 1.0
        if self._constant is not None and model.exog is not None:
            self._one = model.exog[0, self._constant]
        terms = model.data.xnames or ["x1"] * len(results.params)  # remove_data takes the names
        names = [name for place, name in enumerate(terms) if place != self._constant]
        is_made_up = all(re.fullmatch(r"x\d+", str(name)) for name in names)
        if is_made_up and not isinstance(model.data.orig_exog, pd.DataFrame | pd.Series):
            self.array_width = len(names)
        else:
            self.names = names

    def fitted_types(self, columns: Sequence[Any]) -> dict[int, Fitted]:
        fits = len(columns) == (self.array_width or len(self.names or ()))
        return dict.fromkeys(range(len(columns)), Numbers()) if fits else {}

    def fitted_ranges(self, width: int) -> dict[int, Range]:
        exog = self.estimator.model.exog  # remove_data takes it
        if exog is None or exog.shape[1] != width + (self._constant is not None):
            return {}
        ends = np.array([exog.min(axis=0), exog.max(axis=0)])
        return ranges_between(*np.delete(ends, [] if self._constant is None else self._constant, 1))

    def prepared(self, rows: pd.DataFrame) -> Any:
        place = self._constant
        if place is None:
            return np.asarray(super().prepared(rows), dtype=float)
        is_wider = np.shape(rows)[-1] - 1 == self.array_width
        if is_wider and (np.asarray(rows)[:, place] == self._one).all():  # the data has it too
            return np.asarray(rows, dtype=float)
        return np.insert(np.asarray(super().prepared(rows), dtype=float), place, self._one, axis=1)


def _fitted(column: pd.Series) -> Fitted:
    if kind_of(column) == "numeric":
        return Numbers()
    return Levels(np.asarray(column.dropna().unique()))
