"""A whole model's structure: its encoding, its form and its decision rule."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.one_hot import OneHotSets
from fairexplain.datasets.schema import Labels, Level
from fairexplain.datasets.variants import Variants
from fairexplain.models.base import Model
from fairexplain.models.binning import (
    is_binning_process,
    is_scorecard,
    read_points,
    scorecard_steps,
)
from fairexplain.models.decision import DecisionRule
from fairexplain.models.dtypes import meant
from fairexplain.models.forms import Form, Link, library_name
from fairexplain.models.one_hot import OverSets
from fairexplain.models.onnx.model import OnnxModel
from fairexplain.models.parts import library_of
from fairexplain.models.points import PointsTable
from fairexplain.models.searched import SearchedModel, encoded_variants
from fairexplain.models.structure.boosters import Boosted
from fairexplain.models.structure.calibration import (
    Calibration,
    WantedClass,
    fold_estimators,
    join_folds,
    read_calibrator,
)
from fairexplain.models.structure.catboost import read_catboost
from fairexplain.models.structure.columns import Opaque, Output, Outputs, Shape, bent, chain
from fairexplain.models.structure.conditions import (
    Condition,
    MeanCondition,
    beyond,
    highest,
    within,
)
from fairexplain.models.structure.estimators import read
from fairexplain.models.structure.interpret import read_ebm
from fairexplain.models.structure.lightgbm import read_lightgbm
from fairexplain.models.structure.onnx import read_onnx
from fairexplain.models.structure.scorecards import Binned, between_totals, read_binned, read_table
from fairexplain.models.structure.transforms import DirectTransform
from fairexplain.models.structure.xgboost import read_xgboost
from fairexplain.models.wrapped import WrappedModel


@dataclass(frozen=True, eq=False)
class Structure:
    """A model as ``form(encode(rows))``, and the rule that turns those scores into a decision."""

    encode: Callable[[pd.DataFrame], np.ndarray]
    outputs: Sequence[Output]
    form: Form
    link: Link
    #: Empty for a regressor. Of two, a high score favors the second.
    classes: tuple[Level, ...]
    #: With two classes, the second's probability at which the decision turns, if it is set.
    threshold: float | None = None
    #: Whether that threshold is on a predicted number, such as points, and not on a probability.
    cuts_points: bool = False
    #: A share ``blend`` of the score is the mean over the person's ``variants``.
    blend: float = 0.0
    variants: Variants | None = None
    #: The variants' columns once encoded, one row a variant.
    varied: np.ndarray | None = None
    #: For the link "calibrated": its curves, and the rule behind ``threshold``. A flat step of a
    #: curve may lie right on that, and then the rule tells which side it is on.
    calibration: Calibration | None = None
    rule: DecisionRule | None = None

    def outputs_from(self, column: str) -> np.ndarray:
        """The places of the encoded features that depend on this column."""
        return np.array([k for k, each in enumerate(self.outputs) if each.column == column], int)

    def all_versions(self, rows: pd.DataFrame) -> list[tuple[float, np.ndarray]]:
        """Some people's encoded rows in each version that a blend averages, with its weight."""
        return self.versions(rows, self.encode(rows))

    def versions(self, rows: pd.DataFrame, own: np.ndarray) -> list[tuple[float, np.ndarray]]:
        """The same, for people whose own encoded rows are at hand."""
        if self.variants is None or self.varied is None:
            return [(1.0, own)]
        varied = np.array([each.column in self.variants.columns for each in self.outputs])
        affected = self.variants.affected(rows) if self.variants.swap else np.ones(len(own), bool)
        versions = [(1 - self.blend, own)]
        for weight, codes in zip(self.variants.weights, self.varied, strict=True):
            versions.append((self.blend * weight, x := own.copy()))
            x[np.ix_(affected, varied)] = codes
        return [(weight, x) for weight, x in versions if weight > 0]

    def scores(self, rows: pd.DataFrame) -> np.ndarray:
        """One row a person, and one column for each score of the form, before its link."""
        return np.sum([weight * self.form.scores(x) for weight, x in self.all_versions(rows)], 0)

    def conditions_for(self, label: Labels) -> list[Condition] | MeanCondition:
        """What must all hold for the decision to be ``label``."""
        if isinstance(label, tuple):
            raise Opaque("several of its classes are favorable")
        if label not in self.classes:
            raise Opaque("it predicts a number, and was asked for a class")
        wanted = self.classes.index(label)
        if self.calibration is not None:
            return self.calibration.conditions_for(
                WantedClass(self.classes, wanted == 1, self.rule)
            )
        if self.form.outputs > 1 and self.threshold is None:
            return highest(self.form, self.link, wanted)
        cut = 0.5 if self.threshold is None else self.threshold
        if self.cuts_points:
            low, high = (cut, math.inf) if wanted else (-math.inf, cut)
            return within(self.form, self.link, low, high)
        return [beyond(self.form, self.link, cut, 1.0 if wanted else -1.0)]

    def conditions_within(self, low: float, high: float) -> list[Condition]:
        """What must all hold for a regressor's prediction to be from ``low`` to ``high``."""
        if self.classes:
            raise Opaque("it predicts a class, and was asked for a range")
        return within(self.form, self.link, low, high)


def structure_of(model: Model) -> Structure:
    """The structure of a model. Raises ``Opaque`` for a black box."""
    try:
        if {"predict", "predict_proba"} & vars(model).keys():
            raise Opaque("its predict was replaced")
        if type(model) is OverSets:
            return _over_sets(structure_of(model.inner), model.sets)
        if type(model) is SearchedModel:
            return _checked(_of_searched(model))
        if type(model) is WrappedModel and type(model.estimator) is SearchedModel:
            return _checked(_with_cut_off(model, structure_of(model.estimator)))
        if type(model) is WrappedModel:
            return _checked(_of_wrapped(model))
    except AttributeError as error:
        raise Opaque("a step of it is unfitted, or from another version of its library") from error
    raise Opaque(f"a {type(model).__name__} cannot be read")


def _over_sets(inner: Structure, sets: OneHotSets) -> Structure:
    """Every output of a set's columns depends on the one variable that stands for them."""
    blended = [*inner.variants.columns] if inner.variants else []
    if sets.variables(blended) != blended:
        raise Opaque("it averages over a column of a one-hot set")
    outputs = [replace(each, column=sets.variables([each.column])[0]) for each in inner.outputs]
    return replace(inner, encode=lambda rows: inner.encode(sets.expanded(rows)), outputs=outputs)


def _of_searched(model: SearchedModel) -> Structure:
    outputs = [
        Output(code.name, Shape.AFFINE if code.kind == "numeric" else Shape.ANY)
        for code in model.encoder.codes
        for _ in range(code.width)
    ]
    unblended = Structure(
        lambda rows: model.encoder.transform(model.inputs(rows)),
        outputs,
        *read(model.scorer),
        classes=(model.outcome.other, model.outcome.favorable),
    )
    return under_rule(unblended, model)


def under_rule(fit: Structure, model: SearchedModel) -> Structure:
    """A candidate's structure, from that of any unblended candidate of the same fit."""
    return replace(
        fit,
        threshold=model.threshold,
        blend=model.blend,
        variants=model.variants if model.blend > 0 else None,
        varied=encoded_variants(model.encoder, model.variants) if model.blend > 0 else None,
    )


def _with_cut_off(model: WrappedModel, candidate: Structure) -> Structure:
    """A study's candidate, wrapped to give it another threshold."""
    if model.input_names != model.estimator.feature_names_in_.tolist():
        raise Opaque("it is a study's candidate with its columns renamed")
    if model.rule is None:
        return candidate
    return replace(candidate, threshold=model.rule.threshold_on_second(candidate.classes))


def _of_wrapped(model: WrappedModel) -> Structure:
    if model.is_cut_in_points or type(model.estimator) is PointsTable:
        return _of_points(model)
    if type(model.estimator) is OnnxModel:
        return _of_onnx(model)
    estimator, rule = _without_cut_off(model)
    *steps, last = _steps(estimator)
    classes = () if model.classes_ is None else tuple(model.classes_.tolist())
    if library_name(last) == "CalibratedClassifierCV":
        structure = _of_calibrated(model, steps, last)
    else:
        structure = _of_steps(model, steps, last)
    if tuple(getattr(last, "classes_", ())) not in ((), classes):
        raise Opaque("it was fitted again on other classes after it was wrapped")
    if rule is None or not classes:
        return structure
    return replace(structure, threshold=rule.threshold_on_second(classes), rule=rule)


def _of_calibrated(model: WrappedModel, steps: Sequence[Any], classifier: Any) -> Structure:
    """Each fold is read as a whole pipeline: the steps before the calibrator, and then its own."""
    folds, calibrators = [], []
    for estimator, fold in zip(
        fold_estimators(classifier), classifier.calibrated_classifiers_, strict=True
    ):
        *own, last = _steps(estimator)
        folds.append(each := _of_steps(model, [*steps, *own], last))
        if each.form.inputs != len(each.outputs):
            raise Opaque("it was fitted on other columns")
        calibrators.append(read_calibrator(fold, last, each.form, each.link))
    forms, links = [each.form for each in folds], [each.link for each in folds]
    form, calibration = join_folds(forms, links, calibrators)
    return Structure(
        lambda rows: np.hstack([each.encode(rows) for each in folds]),
        [output for each in folds for output in each.outputs],
        form,
        "calibrated",
        folds[0].classes,
        calibration=calibration,
    )


def _of_steps(model: WrappedModel, steps: Sequence[Any], last: Any) -> Structure:
    """The structure of a pipeline, with no cut-off but its last step's own."""
    inputs = _inputs(model)
    outputs = chain(steps, inputs)
    calls = [step.transform for step in steps]
    classes = () if model.classes_ is None else tuple(model.classes_.tolist())
    form: Form
    boosted = _boosted(model, last, outputs)
    is_by_column = bool(steps) and library_name(steps[0]) == "ColumnTransformer"
    may_mind_sparsity = boosted is not None or len(steps) > 1
    if is_by_column and not (steps[0].sparse_output_ and may_mind_sparsity):
        calls[0] = DirectTransform(steps[0])
    if boosted is not None:
        form, link, outputs = boosted.form, boosted.link, boosted.outputs(outputs)
        calls.append(boosted.encode)
    else:
        form, link = read(last)
    if getattr(last, "_preprocessor", None) is not None:
        # Histogram boosting numbers its categorical features itself, and puts them first.
        coded, plain = (np.flatnonzero(last.is_categorical_ == side) for side in (True, False))
        outputs = bent([outputs[k] for k in coded], Shape.ANY) + [outputs[k] for k in plain]
        calls.append(last._preprocessor.transform)
    if (place := next((k for k, x in enumerate(steps) if is_binning_process(x)), None)) is not None:
        after = Binned(partial(_encode, calls[place + 1 :]), outputs, form)
        if binned := read_binned(steps[place], chain(steps[:place], inputs), after):
            calls, outputs, form = [*calls[:place], binned.encode], binned.outputs, binned.form
    threshold = None if boosted is None else boosted.threshold
    encode = partial(_encode, [model.inputs, *calls])
    cuts_points = model.rule is not None and not model.has_proba
    return Structure(encode, outputs, form, link, classes, threshold, cuts_points)


def _of_onnx(model: WrappedModel) -> Structure:
    classes = () if model.classes_ is None else tuple(model.classes_.tolist())
    threshold = model.rule.threshold_on_second(classes) if model.rule and classes else None
    found = read_onnx(model.estimator, threshold, bool(classes))
    encode, outputs = partial(_encode, [model.inputs, found.encode]), found.outputs(_inputs(model))
    cuts_points = model.rule is not None and not model.has_proba
    return Structure(encode, outputs, found.form, found.link, classes, threshold, cuts_points)


def _of_points(model: WrappedModel) -> Structure:
    """A scorecard's total. Where its points are round numbers, no total ties with the cut-off."""
    table, inputs, rule = model.estimator, _inputs(model), model.rule
    if type(table) is PointsTable:
        decimals = table.decimals
    elif (table := read_points(table)) is None:
        raise Opaque("it has a variable that is not cut into plain bins")
    else:  # optbinning's own sum of decimals may miss the cut-off by a rounding
        decimals = 0 if table.decimals == 0 else None
        inputs = [each for k, each in enumerate(inputs) if k not in model.adapter.dropped()]
    binned = read_table(table, inputs)
    encode = partial(_encode, [model.inputs, binned.encode])
    structure = Structure(encode, binned.outputs, binned.form, "identity", ())
    if rule is None or model.classes_ is None:
        return structure
    if model.has_proba:
        raise Opaque("its points are cut as a probability")
    classes, threshold = tuple(model.classes_.tolist()), between_totals(rule, decimals)
    return replace(structure, classes=classes, threshold=threshold, cuts_points=True)


def _inputs(model: WrappedModel) -> Outputs:
    """The columns that its estimator is given."""
    if model.input_names is None:
        raise Opaque("it does not name its columns")
    recoded = _recoded(model)
    shapes = (Shape.ANY if str(name) in recoded else Shape.AFFINE for name in model.input_names)
    return [*map(Output, model.input_names, shapes)]


def _recoded(model: WrappedModel) -> set[str]:
    """The columns in which it is given other numbers than the table's, in no known order."""
    names = set(model.unrecorded.get("levels", ()))
    for name, cells in model.cells.values.items():
        if any(isinstance(own, int | float) and meant(cell) != own for own, cell in cells.items()):
            names.add(name)
    return names


def _without_cut_off(model: WrappedModel) -> tuple[Any, DecisionRule | None]:
    """The estimator that scores, and the rule that cuts its score."""
    estimator, rule = model.completed, model.rule
    if library_name(estimator) in ("FixedThresholdClassifier", "TunedThresholdClassifierCV"):
        if estimator.response_method == "decision_function" or not model.has_proba:
            raise Opaque("its threshold is on a score that is no probability")
        rule = rule or _own_rule(estimator)
        estimator = getattr(estimator, "estimator_", estimator.estimator)
        if getattr(_steps(estimator)[-1], "objective", None) == "binary:logitraw":
            raise Opaque("its threshold is on a score that is no probability")
    return estimator, rule


def _own_rule(classifier: Any) -> DecisionRule:
    """The rule of one of scikit-learn's classifiers with a threshold."""
    if hasattr(classifier, "best_threshold_"):
        label, threshold = classifier._curve_scorer._get_pos_label(), classifier.best_threshold_
    else:
        label, threshold = classifier.pos_label, classifier.threshold
    if threshold != "auto" and not 0 <= threshold <= 1:
        raise Opaque("its threshold is no probability")
    return DecisionRule(0.5 if threshold == "auto" else float(threshold), "above", label)


def _boosted(model: WrappedModel, estimator: Any, inputs: Outputs) -> Boosted | None:
    match library_of(estimator):
        case "lightgbm":
            return read_lightgbm(estimator)
        case "xgboost":
            return read_xgboost(estimator, any(x.is_sparse for x in inputs), model.gives_margin)
        case "interpret":
            return read_ebm(estimator)
        case "catboost":
            return read_catboost(estimator, is_inner=estimator is not model.completed)
    return None


def _steps(estimator: Any) -> list[Any]:
    name = library_name(estimator)
    if name in ("GridSearchCV", "RandomizedSearchCV"):
        return _steps(estimator.best_estimator_)
    if name == "FrozenEstimator":
        return _steps(estimator.estimator)
    if is_scorecard(estimator):
        return scorecard_steps(estimator)
    if "Pipeline" not in (name, library_name(estimator, "imblearn")):
        return [estimator]
    *first, last = (step for _, step in estimator.steps)
    if name is None:  # in imbalanced-learn's pipeline, a sampler acts only in fitting
        first = [step for step in first if not hasattr(step, "fit_resample")]
    return [step for step in first if step not in (None, "passthrough")] + _steps(last)


def _encode(calls: Sequence[Callable[[Any], Any]], rows: pd.DataFrame) -> np.ndarray:
    x: Any = rows
    for call in calls:
        x = call(x)
    x = x.toarray() if hasattr(x, "toarray") else np.asarray(x)
    return x if x.dtype.kind == "f" else pd.DataFrame(x).to_numpy(float, na_value=np.nan)


def _checked(structure: Structure) -> Structure:
    classes, form, link = len(structure.classes), structure.form, structure.link
    if form.inputs != len(structure.outputs):
        raise Opaque("it was fitted on other columns")
    if classes == 1:
        raise Opaque("it knows only one class")
    if structure.calibration is not None:
        return structure
    has_score_a_class = classes > 2 or link in ("softmax", "one_vs_rest")
    if form.outputs != (classes if has_score_a_class else 1):
        raise Opaque("its scores are not one prediction, or one for each class")
    if structure.cuts_points:
        if link not in ("identity", "log", "signed_root"):
            raise Opaque("its cut-off is in points, and it predicts a probability")
        if not all(structure.conditions_for(label) for label in structure.classes):
            raise Opaque("its cut-off lies beyond all that it can predict")
        return structure
    if link in (("log", "signed_root") if classes else ("sign",)):
        raise Opaque(f"its objective is not one for a {'classifier' if classes else 'regressor'}")
    if structure.threshold is not None:
        if classes != 2 or link == "one_vs_rest":
            raise Opaque("its threshold is on one of several classes")
        if link == "sign":
            raise Opaque("its threshold is on a probability that does not follow from its score")
        beyond(form, link, structure.threshold, 1.0)
    return structure
