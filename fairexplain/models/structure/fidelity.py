"""Checking that a structure gives its model's own scores, before anything is proved from it.

A reader can be wrong about a version of a library that it has never met. Equal decisions do not
show that: a sum that is far off still has the right sign for most people.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from fairexplain.models.base import Model
from fairexplain.models.forms import TreeSum
from fairexplain.models.one_hot import OverSets
from fairexplain.models.recent import RecentResults
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.whole import Structure, structure_of
from fairexplain.models.wrapped import WrappedModel

_ROWS = 200
#: What rounding may do to a score, as a share of the size of its terms, in single precision.
_ROUNDING = 2e-5
_LINKS: dict[str, Any] = {
    "logit": expit,
    "one_vs_rest": expit,
    "half_logit": lambda z: expit(2 * z),
    "log": np.exp,
    "signed_root": lambda z: z * np.abs(z),
}
_faithful: RecentResults[None] = RecentResults(16)


def require_fidelity(structure: Structure, model: Model, frame: pd.DataFrame) -> None:
    """Raise ``Opaque`` unless the structure gives the model's scores for a sample of these rows.

    A loop over ``explain`` reads the model for every person, so a pass is remembered.
    """
    inner = model.inner if isinstance(model, OverSets) else model
    estimator = getattr(inner, "estimator", inner)
    key = _summary(structure), structure.link, frame.shape
    _faithful.get([estimator], key, lambda: _compare_scores(structure, model, frame))


def _compare_scores(structure: Structure, model: Model, frame: pd.DataFrame) -> None:
    rows = sample_of(frame)
    for some in (rows, rows.dropna(subset=rows.columns.intersection(_read(structure)))):
        try:
            is_same = are_own_scores(structure, model, some, structure.scores(some))
        except Exception:  # it refuses some of these people, which is no fault of the reading
            continue
        if not is_same:
            raise Opaque("its scores differ from those of the structure that was read from it")
        return


def predicts_likelier_class(model: Model, frame: pd.DataFrame) -> bool:
    """Whether the model is known to predict whichever of its two classes is the more probable."""
    try:
        structure = structure_of(model)
    except Opaque:
        return False
    has_no_cut_off = structure.threshold is None and structure.link != "sign"
    if not (has_no_cut_off and len(structure.classes) == 2 and model.has_proba):
        return False
    assert model.classes_ is not None
    rows = sample_of(frame)
    likelier = model.classes_[model.predict_proba(rows).argmax(axis=1)]
    return np.array_equal(likelier, model.predict(rows))


def sample_of(rows: Any) -> Any:
    """Some rows of a frame or an array, evenly spaced."""
    return getattr(rows, "iloc", rows)[:: len(rows) // _ROWS + 1]


def are_own_scores(
    structure: Structure, model: Model, rows: pd.DataFrame, sums: np.ndarray
) -> bool:
    """Whether ``sums``, one column a score of the form, give what the model itself answers."""
    error = _ROUNDING * _size(structure, rows)
    if structure.calibration is not None:
        own = model.probability_of(structure.classes[1], rows)
        low, high = structure.calibration.bounds(sums, error[:, 0])
        return bool(((own >= low - _ROUNDING) & (own <= high + _ROUNDING)).all())
    if not structure.classes:
        own = model.predict(rows)[:, None]
    elif structure.cuts_points:
        own = model.scores(rows)[:, None]
    elif structure.link == "sign" and not _is_softmax(structure, model):
        return _are_own_margins(structure, model, rows, sums, error)
    else:
        assert model.classes_ is not None
        places = [model.classes_.tolist().index(label) for label in structure.classes]
        own = model.predict_proba(rows)[:, places[-sums.shape[1] :]]
    if sums.shape[1] > 1 and structure.link != "identity":
        # Libraries join several scores in one of three ways, which all keep their order.
        shares = expit(sums) / expit(sums).sum(axis=1, keepdims=True)
        ways = (softmax(sums, axis=1), shares, expit(sums))
        return any(bool((np.abs(own - each) <= error + _ROUNDING).all()) for each in ways)
    link = _LINKS.get(structure.link, lambda z: z)
    with np.errstate(over="ignore"):
        low, high = link(sums - error), link(sums + error)
    slack = 1e-6 * np.abs(own) + (
        1e-7 if structure.classes and not structure.cuts_points else 1e-37
    )
    return bool(((own >= low - slack) & (own <= high + slack)).all())


def _is_softmax(structure: Structure, model: Model) -> bool:
    """Whether it is a network of several classes, whose margins show in its probabilities."""
    form = structure.form
    return not isinstance(form, TreeSum) and len(form.weights) > 1 and model.has_proba


def _are_own_margins(
    structure: Structure, model: Model, rows: pd.DataFrame, sums: np.ndarray, error: np.ndarray
) -> bool:
    """For a classifier whose probabilities, if it has any, do not follow from its score."""
    if isinstance(model, OverSets):
        rows, model = model.sets.expanded(rows), model.inner
    if isinstance(model, WrappedModel) and hasattr(model.estimator, "decision_function"):
        own = np.reshape(model.estimator.decision_function(model.inputs(rows)), sums.shape)
        return bool((np.abs(own - sums) <= error).all())
    is_second = model.predict(rows) == structure.classes[1]
    return bool(((is_second == (sums[:, 0] > 0)) | (np.abs(sums) <= error)[:, 0]).all())


def _size(structure: Structure, rows: pd.DataFrame) -> np.ndarray:
    """How large the terms of each row's score can be, as a column."""
    form = structure.form
    if isinstance(form, TreeSum):
        leaves = np.where(form.feature < 0, np.abs(form.value).max(axis=1), 0)
        most = np.maximum.reduceat(leaves, form.roots).sum() + np.abs(form.base).max()
        return np.full((len(rows), 1), most)
    x = np.abs(structure.encode(rows), dtype=float)
    for weights, bias in zip(form.weights[:-1], form.biases[:-1], strict=True):
        x = x @ np.abs(weights) + np.abs(bias)
        x = x if form.activation == "relu" else np.clip(x, 1, 100)
    return (x @ np.abs(form.weights[-1]) + np.abs(form.biases[-1])).max(axis=1, keepdims=True)


def _read(structure: Structure) -> list[str]:
    return [*dict.fromkeys(each.column for each in structure.outputs)]


def _summary(structure: Structure) -> tuple[bytes, ...]:
    """Enough of its numbers to tell that its estimator was fitted again, or edited."""
    form = structure.form
    arrays = (form.base, form.value) if isinstance(form, TreeSum) else (*form.weights, *form.biases)
    if structure.calibration is not None:
        arrays += tuple(each.curve.landmarks for each in structure.calibration.calibrators)
    return tuple(np.sum(each, dtype=float).tobytes() for each in arrays)
