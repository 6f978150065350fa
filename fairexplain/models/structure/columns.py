"""Tracing a fitted preprocessor: which one column each output comes from, and how."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.models.binning import read_bins
from fairexplain.models.forms import library_name
from fairexplain.models.parts import library_of, places_read


class Shape(IntEnum):
    """How an output depends on a number that is not NaN. Each promises less than the last."""

    AFFINE = 0
    MONOTONE = 1
    ANY = 2


@dataclass(frozen=True)
class Output:
    """One encoded feature, which depends on ``column`` and on nothing else."""

    column: str
    shape: Shape = Shape.AFFINE
    #: Whether a number may have become no number: a negative's root, or a sparse matrix's zero.
    may_be_nan: bool = False
    #: Whether it is in a sparse matrix, whose zeros XGBoost takes as missing.
    is_sparse: bool = False


class Opaque(Exception):
    """The model, or a step of it, is not known to have a structure that solvers can use.

    The message is for users, and follows "It was asked as a black box, because".
    """


Outputs = list[Output]

_RISING_FUNCTIONS = (np.log, np.log1p, np.log2, np.log10, np.sqrt, np.cbrt)
_MIXING = ("PCA", "TruncatedSVD", "PolynomialFeatures", "Normalizer", "KNNImputer", "Nystroem")


def require_plain(thing: Any, library: str, names: Collection[str], role: str = "it") -> None:
    """Raise ``Opaque`` unless this is an unpatched object of one of the library's named classes."""
    kind = type(thing)
    if library_name(thing, library) in names:
        return
    if not hasattr(thing, "fit") and not hasattr(thing, "predict"):
        raise Opaque(f"{role} is a function")
    if kind.__name__ in names and kind.__module__.startswith(f"{library}."):
        raise Opaque(f"a method of its {kind.__name__} was replaced")
    raise Opaque(f"{role} is of the class {kind.__name__}, which is not read")


def trace(step: Any, inputs: Outputs) -> Outputs:
    """The outputs of a fitted step. Raises ``Opaque`` unless it acts column by column."""
    if step is None or isinstance(step, str):
        return [] if step == "drop" else inputs
    if library_name(step) in _MIXING:
        raise Opaque(f"its step {library_name(step)} mixes columns")
    library = library_of(step) if library_of(step) in _TRACERS_BY_LIBRARY else "sklearn"
    tracers, name = _TRACERS_BY_LIBRARY[library], type(step).__name__
    require_plain(step, library, tracers, "a step of it")
    if getattr(step, "n_features_in_", len(inputs)) != len(inputs):
        raise Opaque(f"its step {name} was fitted on other columns")
    return tracers[name](step, inputs)


def bent(inputs: Outputs, shape: Shape, widths: Iterable[int] | None = None) -> Outputs:
    """Each input through a function of this shape, giving ``widths`` outputs or else one."""
    counts = [1] * len(inputs) if widths is None else widths
    pairs = zip(inputs, counts, strict=True)
    return [replace(x, shape=max(x.shape, shape)) for x, count in pairs for _ in range(count)]


def _maybe_nan(inputs: Outputs) -> Outputs:
    return [replace(x, may_be_nan=True) for x in inputs]


def _stored(inputs: Outputs, is_sparse: bool) -> Outputs:
    return [replace(x, is_sparse=is_sparse) for x in inputs]


def _jumping_at_nan(inputs: Outputs) -> Outputs:
    """For a step that treats NaN unlike the numbers around it."""
    return [replace(x, shape=Shape.ANY) if x.may_be_nan else x for x in inputs]


def chain(steps: Sequence[Any], inputs: Outputs) -> Outputs:
    for step in steps:
        inputs = trace(step, inputs)
    return inputs


def _side_by_side(step: Any, inputs: Outputs) -> Outputs:
    outputs: Outputs = []
    for name, part, columns in step.transformers_:
        chosen = [inputs[place] for place in places_read(step, columns)]
        traced, place = trace(part, chosen) if chosen else [], step.output_indices_[name]
        if len(traced) != place.stop - place.start:
            raise Opaque(f"the outputs of its step {name} cannot be traced to columns")
        outputs += traced
    return _stored(_maybe_nan(outputs) if step.sparse_output_ else outputs, step.sparse_output_)


def _scaler(step: Any, inputs: Outputs) -> Outputs:
    # A narrow range far from 0 rounds numbers into a staircase, which a later step can stretch.
    low, high = getattr(step, "feature_range", (0, 1))
    is_straight = not getattr(step, "clip", False) and max(abs(low), abs(high)) <= 2 * (high - low)
    return bent(inputs, Shape.AFFINE if is_straight else Shape.MONOTONE)


def _function(step: Any, inputs: Outputs) -> Outputs:
    if step.func is None:
        return inputs
    if step.kw_args or not any(step.func is known for known in _RISING_FUNCTIONS):
        raise Opaque("its FunctionTransformer has a function that is not read")
    return bent(inputs if step.func is np.cbrt else _maybe_nan(inputs), Shape.MONOTONE)


def _imputer(step: Any, inputs: Outputs) -> Outputs:
    # Where a number such as 0 marks a missing value, the output jumps at that number.
    shape = Shape.AFFINE if pd.isna(step.missing_values) else Shape.ANY
    inputs = bent(_jumping_at_nan(inputs), shape)
    kept = np.flatnonzero(~pd.isna(step.statistics_) | step.keep_empty_features)
    marked = step.indicator_.features_ if step.add_indicator else ()
    return [inputs[place] for place in (*kept, *marked)]


def _one_hot(step: Any, inputs: Outputs) -> Outputs:
    none = [None] * len(inputs)
    rare = getattr(step, "infrequent_categories_", none)
    dropped = none if step.drop_idx_ is None else step.drop_idx_
    widths = [
        len(levels) - (0 if merged is None else len(merged) - 1) - (drop is not None)
        for levels, merged, drop in zip(step.categories_, rare, dropped, strict=True)
    ]
    return _stored(bent(inputs, Shape.ANY, widths), step.sparse_output)


def _target_encoder(step: Any, inputs: Outputs) -> Outputs:
    width = len(step.classes_) if step.target_type_ == "multiclass" else 1
    return bent(inputs, Shape.ANY, [width] * len(inputs))


def _bins(step: Any, inputs: Outputs) -> Outputs:
    if step.encode == "ordinal":
        return bent(inputs, Shape.MONOTONE)
    return _stored(bent(inputs, Shape.ANY, step.n_bins_), step.encode == "onehot")


def _splines(step: Any, inputs: Outputs) -> Outputs:
    widths = [step.n_features_out_ // len(inputs)] * len(inputs)
    return _stored(bent(inputs, Shape.ANY, widths), step.sparse_output)


def _selector(step: Any, inputs: Outputs) -> Outputs:
    return [inputs[place] for place in step.get_support(indices=True)]


def _look_up(step: Any, inputs: Outputs) -> Outputs:
    """An encoder of category_encoders, which passes on the columns that it does not encode."""
    name = type(step).__name__
    if getattr(step, "composite_cols", None):
        raise Opaque(f"its step {name} mixes columns")
    if callable(step.handle_unknown) or callable(step.handle_missing):
        raise Opaque(f"its step {name} has a function that is not read")
    named = dict(zip(step.feature_names_in_, inputs, strict=True))
    for column in step.cols:
        named[column] = replace(named[column], shape=Shape.ANY, may_be_nan=True)
    return [named[column] for column in step.feature_names_out_]


def _binning(step: Any, inputs: Outputs) -> Outputs:
    """It takes a frame's columns by name and an array's by place, so the two must agree."""
    names = [str(name).rpartition("__")[2] for name in step.variable_names]
    given = [str(each.column) for each in inputs]
    if len(names) != len(given):
        raise Opaque("its step BinningProcess was fitted on other columns")
    if any(name != column and name in given for name, column in zip(names, given, strict=True)):
        raise Opaque("its BinningProcess names its variables in another order than it gets them")
    if (bins := read_bins(step)) is None:
        raise Opaque("its BinningProcess has a variable that is not cut into plain bins")
    return bent([inputs[place] for place in bins], Shape.ANY)


_TRACERS: dict[str, Callable[[Any, Outputs], Outputs]] = {
    "Pipeline": lambda step, inputs: chain([part for _, part in step.steps], inputs),
    "ColumnTransformer": _side_by_side,
    "FunctionTransformer": _function,
    "SimpleImputer": _imputer,
    "OneHotEncoder": _one_hot,
    "OrdinalEncoder": lambda _, inputs: bent(inputs, Shape.ANY),
    "TargetEncoder": _target_encoder,
    "KBinsDiscretizer": _bins,
    "SplineTransformer": _splines,
    **dict.fromkeys(("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"), _scaler),
    "QuantileTransformer": lambda _, inputs: bent(_jumping_at_nan(inputs), Shape.MONOTONE),
    **dict.fromkeys(
        ("PowerTransformer", "Binarizer"), lambda _, inputs: bent(inputs, Shape.MONOTONE)
    ),
    **dict.fromkeys(
        ("VarianceThreshold", "SelectKBest", "SelectPercentile", "SelectFromModel"), _selector
    ),
}
_LOOK_UPS = (
    *("WOEEncoder", "TargetEncoder", "MEstimateEncoder", "JamesSteinEncoder", "GLMMEncoder"),
    *("LeaveOneOutEncoder", "CatBoostEncoder", "QuantileEncoder", "CountEncoder", "OrdinalEncoder"),
)
_TRACERS_BY_LIBRARY: dict[str, dict[str, Callable[[Any, Outputs], Outputs]]] = {
    "sklearn": _TRACERS,
    "category_encoders": dict.fromkeys(_LOOK_UPS, _look_up),
    "optbinning": {"BinningProcess": _binning},
}
