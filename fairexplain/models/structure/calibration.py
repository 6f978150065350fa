"""A calibrated classifier: the mean, over its folds, of a calibrator behind a model's score.

With one fold, the cut-off is carried back to that score. With several, the folds' forms stand side
by side as one form, which has one score a fold.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from scipy.linalg import block_diag
from scipy.special import expit, logit

from fairexplain.models.decision import DecisionRule, complement
from fairexplain.models.forms import Form, Layers, Link, TreeSum, starts
from fairexplain.models.parts import library_of
from fairexplain.models.structure.calibrators import Calibrator, read_curve
from fairexplain.models.structure.columns import Opaque, require_plain
from fairexplain.models.structure.conditions import Condition, MeanCondition
from fairexplain.models.structure.lightgbm import raw_scale

#: No score that is proved about lies beyond this.
_FARTHEST = 1e30
_PROBES = 64
#: A fold is weighted by its curve's slope within these log-odds of the cut-off.
_NEAR = np.array([-0.5, 0.5])


@dataclass(frozen=True)
class WantedClass:
    """A class of two, and what tells them apart: a rule, or else the likelier class."""

    classes: tuple[Any, ...]
    is_second: bool
    rule: DecisionRule | None

    @property
    def cut(self) -> float:
        return 0.5 if self.rule is None else self.rule.threshold_on_second(self.classes)

    def is_met(self, chances: np.ndarray) -> np.ndarray:
        """For probabilities of the second class, with the model's own arithmetic."""
        if self.rule is None:
            return (chances > complement(chances)) == self.is_second
        is_on_first = self.rule.score_of == self.classes[0]
        approves_second = (self.rule.favorable_side == "above") != is_on_first
        approved = self.rule.approves(complement(chances) if is_on_first else chances)
        return approved == (approves_second == self.is_second)


@dataclass(frozen=True, eq=False)
class Calibration:
    """What turns a form's scores, one a fold, into the probability of the second class."""

    calibrators: tuple[Calibrator, ...]
    #: What each score is before calibration.
    link: Link
    #: Each fold's own form, over the inputs of all the folds.
    forms: tuple[Form, ...]
    _conditions: dict[WantedClass, Any] = field(default_factory=dict)

    @property
    def signs(self) -> np.ndarray:
        """For each fold, 1 if a higher score raises the probability, and else -1."""
        return np.array([1.0 if each.curve.rises else -1.0 for each in self.calibrators])

    def bounds(self, scores: np.ndarray, error: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The least and the most probability of rows whose scores are known to within an error."""
        ends = [
            calibrator.bounds(scores[:, fold] + side * error)
            for side in (-1, 1)
            for fold, calibrator in enumerate(self.calibrators)
        ]
        by_side = np.reshape(ends, (2, len(self.calibrators), 2, len(scores)))
        return by_side.min(axis=(0, 2)).mean(axis=0), by_side.max(axis=(0, 2)).mean(axis=0)

    def conditions_for(self, goal: WantedClass) -> list[Condition] | MeanCondition:
        if goal not in self._conditions:
            first, *others = self.calibrators
            found = _mean_beyond(self.calibrators, goal) if others else [_carry_back(first, goal)]
            self._conditions[goal] = found
        return self._conditions[goal]


def fold_estimators(classifier: Any) -> list[Any]:
    """The fitted model of each fold of a ``CalibratedClassifierCV``."""
    classes = classifier.classes_.tolist()
    if len(classes) != 2:
        raise Opaque("it is calibrated for more than two classes, whose probabilities interact")
    for fold in classifier.calibrated_classifiers_:
        require_plain(fold, "sklearn", ["_CalibratedClassifier"], "a fold of it")
        # For temperature scaling, a fold may be fitted on the classes' numbers.
        known = [classes, [0, 1]] if fold.method == "temperature" else [classes]
        if list(fold.estimator.classes_) not in known or len(fold.calibrators) != 1:
            raise Opaque("a fold of it was fitted on other classes")
    return [fold.estimator for fold in classifier.calibrated_classifiers_]


def read_calibrator(fold: Any, last: Any, form: Form, link: Link) -> Calibrator:
    """The calibrator of a fold whose model ends in ``last``, which has this form and link."""
    if form.outputs != 1:
        raise Opaque("the model under its calibrator has a score for each class")
    # scikit-learn feeds a calibrator the margin wherever there is one.
    is_fed_margin = hasattr(fold.estimator, "decision_function")
    gives_logit = getattr(last, "objective", None) == "binary:logitraw"  # from predict_proba
    is_known = is_fed_margin or link in ("logit", "identity")
    if not is_known or (gives_logit and fold.method == "temperature"):
        raise Opaque("what its calibrator is fed does not follow from its score")
    curve = read_curve(fold, is_fed_probability=not is_fed_margin)
    dtype = form.sum_dtype if isinstance(form, TreeSum) else form.weights[0].dtype
    return Calibrator(
        curve,
        scale=raw_scale(last) if is_fed_margin and library_of(last) == "lightgbm" else 1.0,
        is_fed_sigmoid=link == "logit" and not (is_fed_margin or gives_logit),
        is_single=curve.is_single or dtype == np.float32,
    )


def join_folds(
    forms: Sequence[Form], links: Sequence[Link], calibrators: Sequence[Calibrator]
) -> tuple[Form, Calibration]:
    """One form that takes the folds' inputs one after another, and gives one score a fold."""
    if len({*links}) > 1:
        raise Opaque("its folds hold models of different kinds")
    joined, own = join_forms(forms)
    return joined, Calibration(tuple(calibrators), links[0], tuple(own))


def join_forms(forms: Sequence[Form]) -> tuple[Form, list[Form]]:
    """The forms side by side as one, and each of them alone over the inputs of all."""
    if len({*map(_kind, forms)}) > 1:
        raise Opaque("its folds hold models of different kinds")
    joined, own = forms[0], list(forms)
    if len(forms) > 1:
        inputs = [form.inputs for form in forms]
        own = [_widen(*pair, sum(inputs)) for pair in zip(forms, starts(inputs), strict=True)]
        join: Any = _join_trees if isinstance(joined, TreeSum) else _join_layers
        joined = join(own)
    return joined, own


def _kind(form: Form) -> tuple[Any, ...]:
    if isinstance(form, TreeSum):
        return form.dtype, form.sum_dtype
    return len(form.weights), form.activation, form.weights[0].dtype


def _widen(form: Form, first: int, inputs: int) -> Form:
    """The same form among more inputs, of which it reads those from ``first`` on."""
    if isinstance(form, TreeSum):
        feature = np.where(form.feature < 0, -1, form.feature + first)
        stepped = tuple(place + first for place in form.stepped)
        return replace(form, inputs=inputs, feature=feature, stepped=stepped)
    weights = np.pad(form.weights[0], [(first, inputs - first - form.inputs), (0, 0)])
    return replace(form, weights=(weights, *form.weights[1:]))


def _join_layers(forms: Sequence[Layers]) -> Layers:
    first, *later = zip(*(form.weights for form in forms), strict=True)
    biases = zip(*(form.biases for form in forms), strict=True)
    weights = np.hstack(first), *(block_diag(*layer) for layer in later)
    return Layers(weights, tuple(map(np.concatenate, biases)), forms[0].activation)


def _join_trees(forms: Sequence[TreeSum]) -> TreeSum:
    first_nodes = starts([len(form.feature) for form in forms])
    first_sets = starts([len(form.left_codes) for form in forms])
    width = max(form.left_codes.shape[1] for form in forms)

    def joined(name: str) -> np.ndarray:
        return np.concatenate([getattr(form, name) for form in forms])

    def renumbered(name: str, firsts: np.ndarray = first_nodes) -> np.ndarray:
        arrays = [getattr(form, name).astype(np.int64) for form in forms]
        pairs = zip(arrays, firsts, strict=True)
        return np.concatenate([np.where(each < 0, -1, each + first) for each, first in pairs])

    codes = [np.pad(f.left_codes, [(0, 0), (0, width - f.left_codes.shape[1])]) for f in forms]
    return replace(
        forms[0],
        base=joined("base"),
        roots=renumbered("roots"),
        feature=joined("feature"),
        threshold=joined("threshold"),
        missing_goes_left=joined("missing_goes_left"),
        left=renumbered("left"),
        right=renumbered("right"),
        value=block_diag(*(form.value for form in forms)),
        code_set=renumbered("code_set", first_sets),
        left_codes=np.vstack(codes),
        stepped=tuple(place for form in forms for place in form.stepped),
    )


def _carry_back(calibrator: Calibrator, goal: WantedClass) -> Condition:
    """The goal as a level of the score. Where rounding decides is the condition's doubt."""
    sign = 1.0 if calibrator.curve.rises == goal.is_second else -1.0

    def verdicts(margins: np.ndarray) -> np.ndarray:
        return np.array([goal.is_met(each) for each in calibrator.bounds(sign * margins)])

    may_be_met = _find_turn(lambda margins: np.logical_or.reduce(verdicts(margins)))
    is_surely_met = _find_turn(lambda margins: np.logical_and.reduce(verdicts(margins)))
    if math.isinf(may_be_met) and may_be_met == is_surely_met:  # whatever the score
        return Condition(np.zeros(1), math.copysign(1, may_be_met), 0.0)
    band = sign * np.array([may_be_met, is_surely_met])
    if np.isinf(band).any() or calibrator.is_flat_between(band):
        raise Opaque(
            "its threshold lies on a flat stretch of its calibrator, where rounding decides"
        )
    level = (may_be_met + is_surely_met) / 2
    return Condition(np.array([sign]), level, 1 + abs(level), (is_surely_met - may_be_met) / 2)


def _find_turn(holds: Callable[[np.ndarray], np.ndarray]) -> float:
    """The least number from which on it holds. That is infinite if it never turns."""
    low, high = -_FARTHEST, _FARTHEST
    at_low, at_high = holds(np.array([low, high]))
    if at_low or not at_high:
        return -math.inf if at_low else math.inf
    while high - low > 1e-14 * (1 + abs(high)):
        tried = np.linspace(low, high, _PROBES + 1)
        first = holds(tried).argmax()
        low, high = tried[first - 1], tried[first]
    return float(high)


def _mean_beyond(calibrators: Sequence[Calibrator], goal: WantedClass) -> MeanCondition:
    side, count = 1.0 if goal.is_second else -1.0, len(calibrators)
    parts, tables = [], []
    for fold, calibrator in enumerate(calibrators):
        scores, *bounds = calibrator.table.T
        weight = side * _slope_near(scores, bounds[0], goal.cut) / count
        shares = np.sort(side * (np.array(bounds) - goal.cut) / count, axis=0)
        table = np.column_stack([weight * scores, *shares])[:: 1 if weight > 0 else -1]
        parts.append(Condition(weight * np.eye(count)[fold], 0.0, abs(weight)))
        # Rounding may have left a dip. Filling it in only widens the bounds.
        table[:, 1] = np.minimum.accumulate(table[::-1, 1])[::-1]
        table[:, 2] = np.maximum.accumulate(table[:, 2])
        tables.append(np.ascontiguousarray(table))
    return MeanCondition(tuple(parts), tuple(tables))


def _slope_near(scores: np.ndarray, chances: np.ndarray, cut: float) -> float:
    """A curve's mean slope around the cut-off. Its sign must be right, and its size only helps."""
    if chances[0] > chances[-1]:
        return -_slope_near(-scores[::-1], chances[::-1], cut)
    low, high = expit(logit(np.clip(cut, 0.01, 0.99)) + _NEAR).clip(chances[0], chances[-1])
    # Between the last score at the lower probability, and the first at the higher.
    first, last = chances.searchsorted(low, "right") - 1, chances.searchsorted(high)
    if not 0 <= first < last < len(scores):
        return 1.0
    return float(np.clip((high - low) / (scores[last] - scores[first]), 1e-6, 1e6))
