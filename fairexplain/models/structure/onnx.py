"""ONNX graphs that are steps on single columns, and then trees or a linear model.

The steps are run by onnxruntime itself. What the classifiers make of their scores follows
onnxruntime's source, since ONNX's specification leaves the case of two classes open.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from fairexplain.models.forms import Form, Layers, Link, TreeSum
from fairexplain.models.onnx.graph import DTYPES, Graph, Node
from fairexplain.models.onnx.model import OnnxModel
from fairexplain.models.onnx.tracing import Feature, Untraced
from fairexplain.models.onnx.trees import ENSEMBLES, Ensemble, Mode, read_ensemble
from fairexplain.models.structure.boosters import cached, code_table
from fairexplain.models.structure.columns import Opaque, Outputs, Shape, bent

_LINKS: dict[str, Link] = {
    "NONE": "identity",
    **dict.fromkeys(("LOGISTIC", "Sigmoid"), "logit"),
    **dict.fromkeys(("SOFTMAX", "Softmax"), "softmax"),
    "Exp": "log",
}
_IN_FLOAT32 = ("Scaler", "Normalizer", "LinearClassifier", "LinearRegressor")
#: onnxruntime's sigmoid errs by a fixed amount, which decides at cut-offs nearer to 0 or 1.
_LEAST_CHANCE = 1e-6
_MOST_STEPS = 100
_MOST_DEPTH, _MOST_NODES, _MOST_VALUES = 2000, 10_000_000, 50_000_000


@dataclass(frozen=True, eq=False)
class _Scores:
    """A tensor as a link of a form of the tensor named ``features``."""

    features: str
    form: Form
    link: Link = "identity"
    #: For each further input of trees: which feature it numbers, and the values in that order.
    coded: Mapping[int, np.ndarray] | None = None
    #: Whether the form's one score is the second of two columns, and the first is its opposite.
    is_pair: bool = False
    #: Whether a classifier's own label is the class with the highest of these scores.
    gives_label: bool = True


@dataclass(frozen=True, eq=False)
class Reading:
    form: Form
    link: Link
    encode: Callable[[pd.DataFrame], np.ndarray]
    features: Sequence[Feature]

    def outputs(self, inputs: Outputs) -> Outputs:
        """What each of the form's inputs depends on, given the graph's own inputs."""
        if any(each.place >= len(inputs) for each in self.features):
            raise Opaque("it was fitted on other columns")
        return [bent([inputs[each.place]], _shape(each))[0] for each in self.features]


def read_onnx(model: OnnxModel, threshold: float | None, has_classes: bool) -> Reading:
    """The graph's structure, under a cut-off on its scores or else with its own decision."""
    has_cut_off = threshold is not None
    reading = cached((model.content, has_cut_off), partial(_read, model, has_cut_off))
    if reading.link in ("logit", "softmax"):
        if not has_classes:
            raise Opaque("it gives a chance and no decision, and has no cut-off")
        if threshold is not None and min(threshold, 1 - threshold) <= _LEAST_CHANCE:
            raise Opaque("its threshold is so near 0 or 1 that rounding decides")
    return reading


def _read(model: OnnxModel, has_cut_off: bool) -> Reading:
    answers, reader = model.answers, _Reader(model)
    try:
        if answers.classes is None:
            scores = reader.read_scores(str(answers.prediction))
        elif answers.probabilities is None:
            scores = _as_margin(reader.read_label(str(answers.prediction)))
        else:
            scores = reader.read_scores(answers.probabilities)
            if not has_cut_off:
                _require_same_decision(reader, scores)
        features = model.trace.list_features(scores.features)
    except Untraced as reason:
        raise Opaque(*reason.args) from None
    form, coded = _second_of_two(scores) if answers.classes else scores.form, scores.coded or {}
    if isinstance(form, TreeSum):
        dtype = form.dtype
    else:
        dtype = np.float32 if _rounds_to_float32(model.graph) else np.float64
        form = Layers((form.weights[0].astype(dtype),), (form.biases[0].astype(dtype),))
    encode = partial(_encode, model, scores.features, dtype, coded)
    return Reading(form, scores.link, encode, [*features, *(features[k].bend() for k in coded)])


class _Reader:
    """Reads a graph back from its outputs. Two tensors of one order of classes share a form."""

    def __init__(self, model: OnnxModel) -> None:
        self.model, self._graph = model, model.graph
        self._known: dict[str, _Scores] = {}
        self._steps = 0

    def read_label(self, name: str) -> _Scores:
        """The scores whose highest gives this label."""
        node = self._find_step(name, ["Cast"])
        if node.op in ("ArrayFeatureExtractor", "Gather"):
            node = self._find_step(node.inputs[1], ["Cast"])
        if node.op == "ArgMax" and node.attributes.get("axis") in (1, -1):
            scores = self.read_scores(node.inputs[0])
            return replace(scores, gives_label=_keeps_order(scores))
        if node.op in ("LinearClassifier", "TreeEnsembleClassifier"):
            return self.read_scores(node.outputs[1])
        raise _unread(node)

    def read_scores(self, name: str) -> _Scores:
        name = self._graph.find_origin(name)
        if name not in self._known:
            self._steps += 1
            if self._steps > _MOST_STEPS:
                raise Opaque("too many steps follow its model")
            self._known[name] = self._read_step(self._find_step(name))
        return self._known[name]

    def _find_step(self, name: str, passing: Sequence[str] = ()) -> Node:
        node = self._graph.producers.get(self._graph.find_origin(name, passing))
        if node is None:
            raise Opaque("it has neither trees nor a linear model")
        return node

    def _read_step(self, node: Node) -> _Scores:
        if node.op in ENSEMBLES:
            return _read_trees(node, self._count_features(node), self._find_dtype(node))
        match node.op:
            case "LinearClassifier" | "LinearRegressor" | "MatMul" | "Gemm":
                return self._read_linear(node)
            case "Add" if node.inputs[1] in self._graph.constants:
                inner, bias = self.read_scores(node.inputs[0]), self._constant(node, 1)
                form = inner.form
                if _is_raw(inner) and isinstance(form, Layers) and not form.biases[0].any():
                    return replace(inner, form=_linear(form.weights[0], bias))
            case "Sigmoid" | "Exp" | "Softmax":
                inner = self.read_scores(node.inputs[0])
                if _is_raw(inner) and (node.op != "Softmax" or inner.form.outputs > 1):
                    return replace(inner, link=_LINKS[node.op])
            case "Normalizer" | "Div" if self._makes_shares(node):
                inner = self.read_scores(node.inputs[0])
                if inner.link in ("logit", "softmax") and (inner.is_pair or inner.form.outputs > 1):
                    return inner
            case "Concat" if len(node.inputs) == 2:
                return self._read_pair(node)
        raise _unread(node)

    def _read_linear(self, node: Node) -> _Scores:
        width, given = self._count_features(node), node.attributes
        if node.op in ("MatMul", "Gemm"):
            if given.get("transA") or (given.get("alpha", 1), given.get("beta", 1)) != (1, 1):
                raise _unread(node)
            weights = self._constant(node, 1)
            weights = weights.T if given.get("transB") else weights
            bias = self._constant(node, 2) if any(node.inputs[2:]) else 0
            return _Scores(node.inputs[0], _linear(weights.reshape(width, -1), bias))
        form = _linear(given["coefficients"].reshape(-1, width).T, given.get("intercepts", 0))
        transform = given.get("post_transform", "NONE")
        if node.op == "LinearClassifier" and form.outputs == 1:
            raise Opaque("its LinearClassifier has one score for two classes")
        return _Scores(node.inputs[0], form, _read_link(transform, form.outputs > 1))

    def _read_pair(self, node: Node) -> _Scores:
        """A chance beside 1 minus that, or a margin beside its negative."""
        opposite = self._find_step(node.inputs[0])
        given = [*map(self._graph.find_origin, opposite.inputs)]
        own, holds_only = self._graph.find_origin(node.inputs[1]), self._graph.holds_only
        scores = self.read_scores(own)
        if scores.form.outputs == 1 and not scores.is_pair and own in given:
            if opposite.op == "Sub" and holds_only(given[0], 1) and scores.link == "logit":
                return replace(scores, is_pair=True)
            is_negated = opposite.op == "Mul" and any(holds_only(name, -1) for name in given)
            if (opposite.op == "Neg" or is_negated) and _is_raw(scores):
                return replace(scores, link="sign", is_pair=True)
        raise _unread(node)

    def _makes_shares(self, node: Node) -> bool:
        """Whether the step divides each row by its sum."""
        if node.op == "Normalizer":
            return node.attributes.get("norm") == "L1"
        find_origin = self._graph.find_origin
        total = self._graph.producers.get(find_origin(node.inputs[1]))
        if total is None or total.op != "ReduceSum":
            return False
        return find_origin(total.inputs[0], ["Abs"]) == find_origin(node.inputs[0])

    def _constant(self, node: Node, place: int) -> np.ndarray:
        constant = self._graph.constants.get(node.inputs[place])
        if constant is None or constant.dtype not in (np.float32, np.float64):
            raise _unread(node)
        return constant

    def _count_features(self, node: Node) -> int:
        return len(self.model.trace.list_features(node.inputs[0]))

    def _find_dtype(self, node: Node) -> type[np.floating]:
        """Trees compare doubles as such, and any other numbers as float32."""
        return np.float64 if self._graph.holds_doubles(node.inputs[0]) else np.float32


def _unread(node: Node) -> Opaque:
    return Opaque(f"its step {node.op} is not read")


def _shape(feature: Feature) -> Shape:
    if feature.is_affine:
        return Shape.AFFINE
    return Shape.MONOTONE if feature.is_monotone else Shape.ANY


def _linear(weights: np.ndarray, bias: np.ndarray | int) -> Layers:
    return Layers((weights,), (np.broadcast_to(np.ravel(bias), weights.shape[1]),))


def _read_link(transform: str, is_applied: bool) -> Link:
    """Some versions of onnxruntime ignore the transform of a single number."""
    if transform not in _LINKS or not (is_applied or transform == "NONE"):
        raise Opaque(f"its transform {transform} is not read")
    return _LINKS[transform]


def _is_raw(scores: _Scores) -> bool:
    return scores.link == "identity" and not scores.is_pair


def _keeps_order(scores: _Scores) -> bool:
    """Whether the highest of these is the highest before the link. Sigmoids can tie at 0 or 1."""
    return scores.link != "log" and (scores.link != "logit" or scores.form.outputs <= 2)


def _require_same_decision(reader: _Reader, chances: _Scores) -> None:
    """Raise ``Opaque`` unless the graph's decision is the likeliest class."""
    label = reader.model.answers.prediction
    if label is None:
        is_same = _keeps_order(chances)
    else:
        scores = reader.read_label(label)
        is_same = scores.gives_label and scores.form is chances.form
    if not is_same:
        raise Opaque("its label may not be its likeliest class, and it has no cut-off")


def _as_margin(scores: _Scores) -> _Scores:
    """The scores of a classifier that gives only labels."""
    is_margin = scores.link == "sign" or (_is_raw(scores) and scores.form.outputs == 2)
    if not (is_margin and scores.gives_label):
        raise Opaque("it gives neither probabilities nor one margin between two classes")
    return replace(scores, link="sign")


def _second_of_two(scores: _Scores) -> Form:
    """Converters write the one score of two classes twice, with opposite signs."""
    form = scores.form
    if form.outputs != 2 or scores.link == "softmax":
        return form
    second: Form
    if isinstance(form, TreeSum):
        both, second = form.value, replace(form, value=form.value[:, 1:], base=form.base[1:])
    else:
        both = np.vstack([form.weights[0], form.biases[0]])
        second = _linear(form.weights[0][:, 1:], form.biases[0][1:])
    if scores.link == "identity" or (both[:, 0] != -both[:, 1]).any():
        raise Opaque("its two classes have unrelated scores")
    return second


def _rounds_to_float32(graph: Graph) -> bool:
    casts = (DTYPES.get(node.attributes["to"]) for node in graph.nodes if node.op == "Cast")
    has_step = any(node.op in _IN_FLOAT32 for node in graph.nodes)
    return has_step or "f4" in casts or any(each.dtype == np.float32 for each in graph.inputs)


def _read_trees(node: Node, width: int, dtype: type[np.floating]) -> _Scores:
    trees, labels = read_ensemble(node), node.labels
    if trees.aggregate not in ("SUM", "AVERAGE"):
        raise Opaque("its trees are not added up")
    is_pair = labels is not None and trees.has_one_score_for_two
    scores = 1 if is_pair else trees.scores
    if len(trees.base) not in (0, scores) or (
        scores == 2 and labels is not None and trees.base.size
    ):
        raise Opaque("its trees have base values that are not one for each score")
    form, coded = _sum_of(trees, width, scores, dtype)
    link = _read_link(trees.transform, trees.scores > 1)
    is_positive, gives_label = bool((trees.weights >= 0).all()), True
    if is_pair:
        # The label turns where the sum passes 0.5 if no weight is negative, and else at 0.
        if link == "softmax":
            raise Opaque("its trees have a softmax of one score")
        link = "sign" if link == "identity" and not is_positive else link
        gives_label = is_positive == (link == "identity")
    elif labels is not None and scores == 2:  # the label is then 0 or 1, by the second score
        gives_label = link == "logit" and (labels.dtype == object or labels.tolist() == [0, 1])
    elif not trees.base.size and not is_positive:  # a class with no weight cannot be the label
        gives_label = _weighs_every_class(form)
    return _Scores(node.inputs[0], form, link, coded, is_pair, gives_label)


def _weighs_every_class(form: TreeSum) -> bool:
    """Whether each class has a tree in which all leaves add to its score."""
    is_lacking = (form.feature < 0)[:, None] & (form.value == 0)
    return bool((~np.logical_or.reduceat(is_lacking, form.roots)).any(axis=0).all())


def _sum_of(
    trees: Ensemble, width: int, scores: int, dtype: type[np.floating]
) -> tuple[TreeSum, dict[int, np.ndarray]]:
    """The trees, and the values that they look for in each feature.

    A test of equality becomes a split on a further input: the value's place among those.
    """
    nodes, roots, if_true, if_false = _unfold(trees, min(_MOST_NODES, _MOST_VALUES // scores))
    mode, tested = trees.mode[nodes], trees.value[nodes].astype(dtype)
    is_leaf = mode == Mode.LEAF
    feature = np.where(is_leaf, -1, trees.feature[nodes])
    is_strict = np.isin(mode, (Mode.BRANCH_LT, Mode.BRANCH_GTE))
    is_turned = np.isin(mode, (Mode.BRANCH_GTE, Mode.BRANCH_GT, Mode.BRANCH_NEQ))
    if feature.max() >= width or np.isnan(tested[~is_leaf]).any():
        raise Opaque("it is stored in a way that is not read")
    missing_is_true = trees.missing_is_true[nodes] | (mode == Mode.BRANCH_NEQ)

    by_code = np.flatnonzero((mode >= Mode.BRANCH_EQ) & ~is_leaf)
    sets: dict[tuple[int, ...], int] = {}
    coded: dict[int, np.ndarray] = {}
    code_set, given = np.full(len(nodes), -1), feature[by_code]
    for place in np.unique(given).tolist():
        own = by_code[given == place]
        sought = [trees.list_tested(each).astype(dtype) for each in nodes[own].tolist()]
        feature[own] = width + len(coded)
        values = coded[place] = np.unique(np.concatenate(sought))
        codes = (tuple(np.searchsorted(values, each).tolist()) for each in sought)
        code_set[own] = [sets.setdefault(each, len(sets)) for each in codes]

    share = 1 / len(roots) if trees.aggregate == "AVERAGE" else 1
    form = TreeSum(
        inputs=width + len(coded),
        dtype=dtype,
        base=trees.base.astype(float) if trees.base.size else np.zeros(scores),
        roots=roots,
        feature=feature,
        threshold=np.where(is_strict, np.nextafter(tested, dtype(-np.inf)), tested).astype(float),
        missing_goes_left=missing_is_true != is_turned,
        left=np.where(is_turned, if_false, if_true),
        right=np.where(is_turned, if_true, if_false),
        value=np.where(is_leaf[:, None], _tabulate_weights(trees, scores)[nodes] * share, 0),
        code_set=code_set,
        left_codes=code_table([*sets]),
        sum_dtype=np.float32,
    )
    return form, coded


def _tabulate_weights(trees: Ensemble, scores: int) -> np.ndarray:
    """One row a node, and one column a score."""
    places = trees.weight_nodes * scores + trees.weight_scores
    if len(np.unique(places)) < len(places) or not np.isfinite(trees.weights).all():
        raise Opaque("a leaf of it has several weights for one score, or one that is no number")
    table = np.zeros(len(trees.mode) * scores)
    table[places] = trees.weights
    return table.reshape(-1, scores)


def _unfold(trees: Ensemble, most: int) -> tuple[np.ndarray, ...]:
    """The nodes tree by tree, with a copy of each for every path that leads to it.

    Returns each copy's node, the roots among the copies, and each copy's two children.
    """
    nodes, owners, firsts, count = [trees.roots], [np.arange(len(trees.roots))], [], 0
    while len(level := nodes[-1]):
        count += len(level)
        if max(count, len(trees.mode)) > most or len(nodes) > _MOST_DEPTH:
            raise Opaque("its trees are too large to read")
        is_fork = trees.mode[level] != Mode.LEAF
        forks = level[is_fork]
        firsts.append(np.where(is_fork, count + 2 * (np.cumsum(is_fork) - 1), 0))
        nodes.append(np.column_stack([trees.if_true[forks], trees.if_false[forks]]).ravel())
        owners.append(owners[-1][is_fork].repeat(2))
    order = np.argsort(np.concatenate(owners), kind="stable")
    places, first = np.argsort(order), np.concatenate(firsts)[order]
    children = places[first], places[np.where(first > 0, first + 1, 0)]
    return np.concatenate(nodes)[order], places[: len(trees.roots)], *children


def _encode(
    model: OnnxModel,
    name: str,
    dtype: type[np.floating],
    coded: Mapping[int, np.ndarray],
    rows: pd.DataFrame,
) -> np.ndarray:
    x = model.compute(name, rows).astype(dtype)
    codes = []
    for place, values in coded.items():
        own = pd.Index(values).get_indexer(x[:, place])
        codes.append(np.where(np.isnan(x[:, place]), np.nan, np.where(own < 0, len(values), own)))
    return np.column_stack([x, *codes]).astype(dtype) if codes else x
