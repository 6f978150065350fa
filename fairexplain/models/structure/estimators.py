"""Reading a model's final estimator: its functional form and its link function."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from fairexplain.models.forms import Form, Layers, Link, TreeSum, by_class, starts
from fairexplain.models.scorers import Linear, Network, Trees
from fairexplain.models.structure.columns import Opaque, require_plain

Reading = tuple[Form, Link]

_CODES = 256  # histogram boosting has at most this many categories in a feature


def read(estimator: Any) -> Reading:
    """The form and the link. Two classes have one score, for the second; more have one each."""
    if type(estimator) is Linear:
        weights = estimator.coefficients.astype(float)[:, None]
        return Layers((weights,), (np.array([estimator.intercept]),)), "logit"
    if type(estimator) is Network:
        return Layers(estimator.weights, estimator.biases, estimator.activation), "logit"
    if type(estimator) is Trees and estimator.base is None:
        return estimator.as_sum(estimator.value / len(estimator.roots)), "identity"
    if type(estimator) is Trees:
        return estimator.as_sum(estimator.value), "logit"
    require_plain(estimator, "sklearn", _READERS)
    return _READERS[type(estimator).__name__](estimator)


def _linear(link: Link) -> Callable[[Any], Reading]:
    def reader(model: Any) -> Reading:
        dense = model.coef_.toarray() if hasattr(model.coef_, "toarray") else model.coef_
        weights = np.atleast_2d(dense).T
        return Layers((weights,), (np.broadcast_to(model.intercept_, weights.shape[1]),)), link

    return reader


def _support_vectors(model: Any) -> Reading:
    if model.kernel != "linear":
        raise Opaque("its kernel is not linear")
    if len(model.classes_) != 2:
        raise Opaque("its classes are decided by votes between pairs")
    return _linear("sign")(model)


def _network(model: Any) -> Reading:
    links: dict[str, Link] = {"logistic": "logit", "softmax": "sign", "identity": "identity"}
    if model.out_activation_ == "logistic" and model.n_outputs_ > 1:
        raise Opaque("it predicts several outcomes")
    if model.activation == "identity":
        raise Opaque("its hidden layers have no activation")
    if model.out_activation_ not in links:
        raise Opaque(f"its output activation {model.out_activation_} is not read")
    layers = Layers(tuple(model.coefs_), tuple(model.intercepts_), model.activation)
    return layers, links[model.out_activation_]


def _forest(model: Any) -> Reading:
    if model.n_outputs_ != 1:
        raise Opaque("it predicts several outcomes")
    trees = [member.tree_ for member in getattr(model, "estimators_", [model])]
    values = np.concatenate([tree.value[:, 0] for tree in trees]) / len(trees)
    if len(getattr(model, "classes_", ())) == 2:
        values = values[:, 1:]
    return _sum_of(trees, values, np.zeros(values.shape[1]), model.n_features_in_), "identity"


def _boosting(model: Any) -> Reading:
    if model.init not in (None, "zero"):
        raise Opaque("its boosting starts from another model")
    trees = [member.tree_ for member in model.estimators_.ravel()]
    values = by_class([tree.value[:, 0, 0] for tree in trees], model.estimators_.shape[1])
    links: dict[str, Link] = {"log_loss": "logit", "exponential": "half_logit"}
    form = _sum_of(trees, values * model.learning_rate, _start(model), model.n_features_in_)
    return form, links.get(model.loss, "identity")


def _start(model: Any) -> np.ndarray:
    """Gradient boosting's scores before its first tree."""
    if model.init == "zero":
        return np.zeros(model.estimators_.shape[1])
    if not hasattr(model, "classes_"):
        return np.ravel(model.init_.constant_).astype(float)
    logs = np.log(model.init_.class_prior_.clip(np.finfo(float).eps))
    if len(logs) > 2:
        return logs - logs.mean()
    return np.diff(logs) / (2 if model.loss == "exponential" else 1)


def _histogram_boosting(model: Any) -> Reading:
    links: dict[str, Link] = {"log_loss": "logit", "poisson": "log", "gamma": "log"}
    if not isinstance(model.loss, str):
        raise Opaque("it has a loss of its own")
    trees = [tree for stage in model._predictors for tree in stage]
    nodes = np.concatenate([tree.nodes for tree in trees])
    sizes = [len(tree.nodes) for tree in trees]
    roots = starts(sizes)
    sets = [tree.raw_left_cat_bitsets for tree in trees]
    first_set = np.repeat(starts([len(bits) for bits in sets]), sizes)
    words = np.concatenate(sets).astype("<u4").view(np.uint8).reshape(-1, _CODES // 8)
    form = TreeSum(
        inputs=model.n_features_in_,
        dtype=np.float64,
        base=model._baseline_prediction.ravel(),
        roots=roots,
        feature=np.where(nodes["is_leaf"], -1, nodes["feature_idx"]),
        threshold=nodes["num_threshold"].copy(),
        missing_goes_left=nodes["missing_go_to_left"].astype(bool),
        left=nodes["left"] + np.repeat(roots, sizes),
        right=nodes["right"] + np.repeat(roots, sizes),
        value=by_class([tree.nodes["value"] for tree in trees], model.n_trees_per_iteration_),
        code_set=np.where(nodes["is_categorical"], nodes["bitset_idx"] + first_set, -1),
        left_codes=np.unpackbits(words, axis=1, bitorder="little").astype(bool),
    )
    return form, links.get(model.loss, "identity")


def _sum_of(trees: Sequence[Any], value: np.ndarray, base: np.ndarray, inputs: int) -> TreeSum:
    def joined(field: str) -> np.ndarray:
        return np.concatenate([getattr(tree, field) for tree in trees])

    sizes = [tree.node_count for tree in trees]
    roots = starts(sizes)
    return TreeSum(
        inputs=inputs,
        dtype=np.float32,
        base=base,
        roots=roots,
        feature=np.maximum(joined("feature"), -1),
        threshold=joined("threshold"),
        missing_goes_left=joined("missing_go_to_left").astype(bool),
        left=joined("children_left") + np.repeat(roots, sizes),
        right=joined("children_right") + np.repeat(roots, sizes),
        value=value,
        code_set=np.full(len(value), -1, dtype=np.int8),
        left_codes=np.zeros((0, _CODES), dtype=bool),
    )


def _each(names: str, reader: Callable[[Any], Reading]) -> dict[str, Callable[[Any], Reading]]:
    return dict.fromkeys(names.split(), reader)


_READERS: dict[str, Callable[[Any], Reading]] = {
    **_each("LogisticRegression LogisticRegressionCV LinearDiscriminantAnalysis", _linear("logit")),
    **_each("LinearSVC RidgeClassifier RidgeClassifierCV Perceptron", _linear("sign")),
    **_each("LinearRegression Ridge RidgeCV Lasso LassoCV ElasticNet", _linear("identity")),
    **_each("ElasticNetCV SGDRegressor HuberRegressor LinearSVR", _linear("identity")),
    **_each("PoissonRegressor GammaRegressor", _linear("log")),
    "SGDClassifier": lambda model: _linear("logit" if model.loss == "log_loss" else "sign")(model),
    "SVC": _support_vectors,
    **_each("MLPClassifier MLPRegressor", _network),
    **_each("DecisionTreeClassifier RandomForestClassifier ExtraTreesClassifier", _forest),
    **_each("DecisionTreeRegressor RandomForestRegressor ExtraTreesRegressor", _forest),
    **_each("GradientBoostingClassifier GradientBoostingRegressor", _boosting),
    **_each("HistGradientBoostingClassifier HistGradientBoostingRegressor", _histogram_boosting),
}
