"""A readable model as margins: additive scores, none of which can hurt a person by rising."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from fairexplain.concurrency import cached_property, ignore_warnings
from fairexplain.datasets.schema import Labels, as_tuple
from fairexplain.models.base import Model
from fairexplain.models.forms import Form, Layers, TreeSum
from fairexplain.models.structure.columns import Opaque, Output
from fairexplain.models.structure.fidelity import require_fidelity
from fairexplain.models.structure.whole import Structure, structure_of

_MOST_NODES, _MOST_WEIGHTS = 3_000_000, 20_000_000
_SCALES = {
    "logit": "log-odds",
    "half_logit": "log-odds",
    "softmax": "log-odds",
    "one_vs_rest": "log-odds",
    "log": "logarithm of the score",
    "signed_root": "square root of the score",
    "sign": "margin",
}


@dataclass(frozen=True, eq=False)
class Margins:
    """``form.scores(encode(rows)) @ directions.T``.

    Most models have one margin. A calibrated one has one a fold, and one of several classes has
    one for each pair of a favorable class and another.
    """

    structure: Structure
    form: Form
    outputs: Sequence[Output]
    directions: np.ndarray
    #: What a margin is, in words.
    scale: str
    _encode: Callable[[pd.DataFrame], np.ndarray]

    @cached_property
    def features(self) -> dict[Any, np.ndarray]:
        """For each column, the places of the encoded features that come from it."""
        places: dict[Any, list[int]] = {}
        for place, output in enumerate(self.outputs):
            places.setdefault(output.column, []).append(place)
        return {column: np.array(own) for column, own in places.items()}

    def encode(self, rows: pd.DataFrame) -> np.ndarray:
        """The rows' features as float64, rounded as the model rounds them."""
        try:
            with ignore_warnings():
                x = self._encode(rows)
                x = x.astype(self.form.dtype) if isinstance(self.form, TreeSum) else x
        except Exception as error:
            raise Opaque("its preprocessing refuses some values within the ranges") from error
        if x.shape != (len(rows), len(self.outputs)):
            raise Opaque("its preprocessing gives other columns than were traced")
        return np.require(x, float, ["C", "W"])

    def measure(self, rows: pd.DataFrame) -> np.ndarray:
        """One row a person, and one column a margin."""
        return self.form.scores(self.encode(rows)) @ self.directions.T

    @property
    def can_join(self) -> bool:
        """Whether the margins make one score, which alone decides."""
        return len(self.directions) == 1 or self.structure.calibration is not None

    def join_rises(self, x: np.ndarray, rises: Sequence[np.ndarray]) -> np.ndarray:
        """How far that score rises, given each margin's rises, with one row an encoded person."""
        calibration = self.structure.calibration
        if calibration is None or len(rises) == 1:
            return rises[0]
        ways, total = np.diag(self.directions), np.zeros((len(x), rises[0].shape[1] + 1))
        folds = zip(calibration.calibrators, self.form.scores(x).T, ways, rises, strict=True)
        for calibrator, own, way, rise in folds:
            scores = np.column_stack([own, own[:, None] + way * rise])
            total += np.mean(calibrator.bounds(scores.ravel()), axis=0).reshape(total.shape)
        return ways[0] * calibration.signs[0] * (total[:, 1:] - total[:, :1])


def read_margins(model: Model, favorable: Labels, frame: pd.DataFrame) -> Margins:
    """Raises ``Opaque`` for a black box."""
    structure = structure_of(model)
    require_fidelity(structure, model, frame)
    directions, scale = _find_directions(structure, favorable), _name_scale(structure)
    if structure.variants is None:
        return Margins(
            structure, structure.form, structure.outputs, directions, scale, structure.encode
        )
    return _unfold_blend(structure, directions, scale, frame)


def _find_directions(structure: Structure, favorable: Labels) -> np.ndarray:
    is_wanted = np.array([each in as_tuple(favorable) for each in structure.classes])
    if is_wanted.all() or not is_wanted.any():
        raise Opaque("its score does not tell the favorable decision from the others")
    factor = 2.0 if structure.link == "half_logit" else 1.0
    sign = factor if is_wanted[1] else -factor
    if structure.calibration is not None:
        return sign * np.diag(structure.calibration.signs)
    if structure.form.outputs == 1:
        return np.array([[sign]])
    each = np.eye(len(is_wanted))
    return np.array([ours - theirs for ours in each[is_wanted] for theirs in each[~is_wanted]])


def _name_scale(structure: Structure) -> str:
    calibration = structure.calibration
    is_probability = not structure.cuts_points and structure.link == "identity"
    if calibration is not None:
        return f"{_SCALES.get(calibration.link, 'score')} before calibration"
    if len(structure.classes) > 2:
        return f"{_SCALES.get(structure.link, 'probability')} against another class"
    return _SCALES.get(structure.link, "probability" if is_probability else "score")


def _unfold_blend(
    structure: Structure, directions: np.ndarray, scale: str, frame: pd.DataFrame
) -> Margins:
    """One form for the whole blend, with further inputs for each version's varied features."""
    assert structure.variants is not None
    inputs = structure.form.inputs
    varied = np.flatnonzero([x.column in structure.variants.columns for x in structure.outputs])
    shares = np.array([share for share, _ in structure.all_versions(frame.iloc[:1])])
    places = np.tile(np.arange(inputs), (len(shares), 1))
    places[1:, varied] = inputs + np.arange(places[1:, varied].size).reshape(-1, len(varied))
    outputs = [*structure.outputs, *[structure.outputs[int(k)] for k in varied] * (len(shares) - 1)]

    def encode(rows: pd.DataFrame) -> np.ndarray:
        first, *others = (x for _, x in structure.all_versions(rows))
        return np.hstack([first, *(x[:, varied] for x in others)])

    repeat: Any = _repeat_trees if isinstance(structure.form, TreeSum) else _repeat_layers
    form = repeat(structure.form, shares, places, len(outputs))
    return Margins(structure, form, outputs, directions, scale, encode)


def _repeat_trees(form: TreeSum, shares: np.ndarray, places: np.ndarray, inputs: int) -> TreeSum:
    if len(form.feature) * len(shares) > _MOST_NODES:
        raise Opaque("it averages over too many variants")
    firsts = len(form.feature) * np.arange(len(shares))[:, None]
    same = ("threshold", "missing_goes_left", "code_set")
    arrays: Any = {name: np.tile(getattr(form, name), len(shares)) for name in same}
    for name in ("roots", "left", "right"):
        arrays[name] = (getattr(form, name).astype(np.int64) + firsts).ravel()
    feature = np.where(form.feature < 0, -1, places[:, form.feature.clip(0)]).ravel()
    value = np.concatenate([share * form.value for share in shares])
    return replace(form, inputs=inputs, feature=feature, value=value, **arrays)


def _repeat_layers(form: Layers, shares: np.ndarray, places: np.ndarray, inputs: int) -> Layers:
    if sum(each.size for each in form.weights[1:-1]) * len(shares) ** 2 > _MOST_WEIGHTS:
        raise Opaque("it averages over too many variants")
    firsts = np.zeros((len(shares), inputs, form.weights[0].shape[1]))
    for own, read in zip(firsts, places, strict=True):
        own[read] = form.weights[0]
    if len(form.weights) == 1:
        return Layers((np.tensordot(shares, firsts, 1),), form.biases)
    middle = [block_diag(*[each] * len(shares)) for each in form.weights[1:-1]]
    last = np.vstack([share * form.weights[-1].astype(float) for share in shares])
    biases = [np.tile(each, len(shares)) for each in form.biases[:-1]]
    return Layers(
        (np.hstack([*firsts]), *middle, last), (*biases, form.biases[-1]), form.activation
    )
