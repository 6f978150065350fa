"""Following each column through a graph: what depends on it and how, and what it was fitted on."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairexplain.models.onnx.graph import DTYPES, RESHAPING, Graph, Node
from fairexplain.models.onnx.trees import ENSEMBLES, Mode, read_ensemble

_MOST_CELLS = 1_000_000
_ARITHMETIC = ("Add", "Sub", "Mul", "Div")
_RISING = ("Binarizer", "Ceil", "Clip", "Floor", "Relu", "Round", "Sign")
_RISING_WHERE_DEFINED = ("Log", "Sqrt")
_OTHER_ELEMENTWISE = (
    *("Abs", "And", "Equal", "Exp", "Greater", "GreaterOrEqual", "IsInf", "IsNaN", "Less"),
    *("LessOrEqual", "Max", "Min", "Neg", "Not", "Or", "Pow", "Reciprocal", "Sigmoid", "Tanh"),
)
_MIXING = ("MatMul", "Gemm", "Normalizer", "LinearRegressor", "LinearClassifier", *ENSEMBLES)


@dataclass(frozen=True)
class Feature:
    """One cell of a tensor's row, which depends on the column at ``place`` and on no other."""

    place: int
    #: Whether it is an affine function of that column's numbers, and whether a monotone one.
    is_affine: bool = True
    is_monotone: bool = True
    #: Whether it is the column's own value, but for its type and for filled gaps.
    is_unchanged: bool = False
    #: Whether a number was added to it, which a second one could cancel after rounding.
    is_shifted: bool = False
    #: Whether a number may have become no number, as a negative's root does.
    may_be_nan: bool = False
    #: If it tells only whether the column has one value, that value.
    tests_for: Any = None

    def bend(self, *, is_monotone: bool = False) -> Feature:
        """The feature after a function that is not affine."""
        is_monotone &= self.is_monotone
        return Feature(self.place, False, is_monotone, may_be_nan=self.may_be_nan)

    def rescale(self, *, shifts: bool) -> Feature:
        """The feature after a number was added to it, or else after a product with one."""
        is_affine = self.is_affine and not (shifts and self.is_shifted)
        is_shifted = self.is_shifted or shifts
        return Feature(self.place, is_affine, self.is_monotone, False, is_shifted, self.may_be_nan)


class Untraced(Exception):
    """Why a tensor is not known to be a function of single columns, in words for users."""


class Trace:
    """The features of each tensor that steps on single columns give, and what those steps record.

    A tensor is held as an array of ``Feature`` for a batch of one row, so that NumPy can join,
    pick and reshape it as the graph does.
    """

    def __init__(self, graph: Graph) -> None:
        #: By a column's place: the values that it is looked up among, and its marks for a gap.
        self.levels: dict[int, list[Any]] = defaultdict(list)
        self.gaps: dict[int, list[Any]] = defaultdict(list)
        #: What a scaler subtracts from it, and then multiplies it by.
        self.scalings: dict[int, tuple[float, float]] = {}
        #: If trees read it as it stands: their thresholds, and the codes that they look for.
        self.thresholds: dict[int, np.ndarray] = {}
        self.codes: dict[int, np.ndarray] = {}
        #: The places of the columns in which a split parts -1 from 0.
        self.split_below_zero: set[int] = set()
        self._constants, self._cells = dict(graph.constants), 0
        self._tensors: dict[str, np.ndarray | Untraced] = {}
        for each in graph.inputs:
            is_number = each.dtype.kind in "fiu"
            own = [Feature(place, is_number, is_number, True) for place in each.places]
            self._tensors[each.name] = np.array(own if each.is_vector else [own], dtype=object)
        for node in graph.nodes:
            self._visit(node)

    def list_features(self, name: str) -> list[Feature]:
        """Raises ``Untraced`` unless each of the tensor's cells depends on one column."""
        return list(self._tensor(name).flat)

    def _visit(self, node: Node) -> None:
        if node.outputs[0] in self._constants:
            return
        try:
            if self._constants.keys() >= set(node.reads):
                self._constants[node.outputs[0]] = _fold(node, self._constants)
                return
            tensor = self._follow(node)
            if tensor.shape[:1] != (1,):
                raise Untraced(f"its step {node.op} mixes rows")
            self._tensors[node.outputs[0]] = tensor
        except Untraced as reason:
            self._tensors |= dict.fromkeys(node.outputs, Untraced(*reason.args))
        except (LookupError, TypeError, ValueError):  # used in a way that no converter writes
            self._tensors |= dict.fromkeys(node.outputs, _unread(node))

    def _follow(self, node: Node) -> np.ndarray:
        if node.op in ENSEMBLES:
            self._note_splits(node)
        if node.op in _MIXING:
            self._tensor(node.inputs[0])
            raise Untraced(f"its step {node.op} mixes columns")
        if node.op in RESHAPING:
            return self._reshape(node)
        if node.op in _ARITHMETIC:
            return self._map(node, lambda *cells: _calculate(node.op, *cells))
        if node.op in _RISING:
            return self._map(node, lambda x, *ends: _rise(node, x, *ends))
        if node.op in _RISING_WHERE_DEFINED:
            return self._map(node, lambda x: replace(x.bend(is_monotone=True), may_be_nan=True))
        if node.op in _OTHER_ELEMENTWISE:
            return self._map(node, lambda *cells: _combine(node.op, *cells))
        match node.op:
            case "Cast":
                return self._map(node, lambda x: _cast(x, DTYPES[node.attributes["to"]]))
            case "Scaler":
                return self._map(node, self._scale, *_pick(node, "offset", "scale"))
            case "Imputer":
                is_float = len(node.attributes.get("imputed_value_floats", ())) > 0
                mark = node.attributes.get(f"replaced_value_{'float' if is_float else 'int64'}", 0)
                return self._map(node, lambda x: self._impute(x, mark))
            case "Where":
                return self._map(node, self._choose)
            case "LabelEncoder" | "OneHotEncoder":
                return self._encode(node)
            case "Concat":
                parts = [*map(self._tensor, node.inputs)]
                self._spend(sum(each.size for each in parts))
                return np.concatenate(parts, _axis(node, parts[0]))
            case "Gather" | "ArrayFeatureExtractor" | "Slice":
                return self._select(node)
            case "ArgMax" | "ReduceSum":
                return self._reduce(node)
        raise _unread(node)

    def _tensor(self, name: str) -> np.ndarray:
        tensor = self._tensors.get(name, Untraced("a step of it reads no column"))
        if isinstance(tensor, Untraced):
            raise Untraced(*tensor.args)
        return tensor

    def _spend(self, cells: int) -> None:
        if self._cells + cells > _MOST_CELLS:
            raise Untraced("its steps have too many outputs to follow")
        self._cells += cells

    def _map(self, node: Node, function: Callable[..., Feature], *more: np.ndarray) -> np.ndarray:
        """A function of each cell of the node's inputs, among which some may be constants."""
        names = [name for name in node.inputs if name]
        tensors = [self._tensor(name) for name in names if name not in self._constants]
        given = [self._constants[n] if n in self._constants else self._tensor(n) for n in names]
        shape = np.broadcast_shapes(*(each.shape for each in (*given, *more)))
        if any(each.ndim != len(shape) for each in tensors):
            raise Untraced(f"its step {node.op} mixes rows")
        self._spend(math.prod(shape))
        return np.asarray(np.frompyfunc(function, len(given) + len(more), 1)(*given, *more))

    def _reshape(self, node: Node) -> np.ndarray:
        x = self._tensor(node.inputs[0])
        if node.op == "Identity":
            return x
        if node.op == "Flatten" and node.attributes.get("axis", 1) == 1:
            return x.reshape(1, -1)
        if node.op == "Reshape":
            rows, *sizes = self._constants[node.inputs[1]].tolist()
            if rows in (-1, 0):
                return x.reshape(1, *sizes)
        elif node.op != "Flatten" and min(axes := self._axes(node)) > 0:
            return (np.squeeze if node.op == "Squeeze" else np.expand_dims)(x, axes)
        raise _unread(node)

    def _axes(self, node: Node) -> tuple[int, ...]:
        """Later versions of an operator take as an input what was an attribute."""
        given = self._constants[node.inputs[1]] if node.inputs[1:] else node.attributes["axes"]
        return tuple(given.ravel().tolist())

    def _select(self, node: Node) -> np.ndarray:
        x = self._tensor(node.inputs[0])
        given = [self._constants[name] for name in node.inputs[1:]]
        if node.op == "Slice":
            start, stop, axis, *step = (each.item() for each in given)
            axis = _axis(node, x, axis)
            places = np.arange(x.shape[axis])[slice(start, stop, *step)]
        elif node.op == "Gather":
            axis, places = _axis(node, x), given[0]
        else:
            axis, places = _axis(node, x, -1), given[0].ravel()
        self._spend(x.size // max(x.shape[axis], 1) * places.size)
        return np.take(x, places, axis)

    def _reduce(self, node: Node) -> np.ndarray:
        """Converters write bins and rare levels as a choice or a sum among one column's cells."""
        x = self._tensor(node.inputs[0])
        (axis,) = self._axes(node) if node.op == "ReduceSum" else [node.attributes.get("axis", 0)]
        axis = _axis(node, x, axis)
        self._spend(x.size)
        combine = np.frompyfunc(lambda *cells: _combine(node.op, *cells), 2, 1)
        bent = combine(x, x)
        return np.asarray(combine.reduce(bent, axis, keepdims=node.attributes.get("keepdims", 1)))

    def _encode(self, node: Node) -> np.ndarray:
        x, keys = self._tensor(node.inputs[0]), _list_keys(node)
        self._spend(x.size * len(keys))
        for feature in x.flat:
            if feature.is_unchanged:
                self.levels[feature.place] += keys
        if node.op == "OneHotEncoder":
            return self._map(node, Feature.bend)[..., None].repeat(len(keys), axis=-1)
        only = keys[0] if len(keys) == 1 else None
        return self._map(node, lambda cell: replace(cell.bend(), tests_for=only))

    def _scale(self, x: Feature, offset: float, scale: float) -> Feature:
        if x.is_unchanged:
            self.scalings[x.place] = offset, scale
        return _calculate("Mul", _calculate("Sub", x, offset), scale)

    def _impute(self, x: Feature, mark: float) -> Feature:
        if x.is_unchanged:
            self.gaps[x.place].append(mark)
        if math.isnan(mark) and not x.may_be_nan:
            return x
        return replace(x.bend(), is_unchanged=x.is_unchanged)

    def _choose(self, condition: Any, if_true: Any, if_false: Any) -> Feature:
        """An imputer of text is a choice between a constant and the column."""
        chosen = _combine("Where", condition, if_true, if_false)
        mark = getattr(condition, "tests_for", None)
        is_own = isinstance(if_false, Feature) and if_false.is_unchanged
        if mark is None or isinstance(if_true, Feature) or not is_own:
            return chosen
        self.gaps[chosen.place].append(mark)
        return replace(chosen, is_unchanged=True)

    def _note_splits(self, node: Node) -> None:
        features, trees = self.list_features(node.inputs[0]), read_ensemble(node)
        forks = np.flatnonzero(trees.mode != Mode.LEAF)
        forks = forks[np.argsort(trees.feature[forks], kind="stable")]
        ends = np.searchsorted(trees.feature[forks], np.arange(1, len(features)))
        for feature, own in zip(features, np.split(forks, ends), strict=True):
            if feature.is_unchanged:
                is_ordered = trees.mode[own] < Mode.BRANCH_EQ
                self.thresholds[feature.place] = np.unique(trees.value[own[is_ordered]])
                tested = map(trees.list_tested, own[~is_ordered].tolist())
                self.codes[feature.place] = np.unique(np.concatenate([[], *tested]))
                if _parts_minus_one(trees.mode[own], trees.value[own]).any():
                    self.split_below_zero.add(feature.place)


def _parts_minus_one(modes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Mark the splits that lie between -1 and 0. One at "at most 0" lies above 0.

    XGBoost, whose tests are strict, parts the missing from the rest by a split just below 0.
    """
    is_strict = np.isin(modes, [Mode.BRANCH_LT, Mode.BRANCH_GTE])
    is_weak = np.isin(modes, [Mode.BRANCH_LEQ, Mode.BRANCH_GT])
    return (is_strict & np.isin(values, [-0.5, 0])) | (is_weak & (values >= -1) & (values < 0))


def _unread(node: Node) -> Untraced:
    return Untraced(f"its step {node.op} is not read")


def _pick(node: Node, *names: str) -> list[np.ndarray]:
    return [node.attributes[name] for name in names]


def _axis(node: Node, x: np.ndarray, axis: int | None = None) -> int:
    """The axis that a step works along, which must not be that of the rows."""
    axis = node.attributes.get("axis", 0) if axis is None else axis
    if axis % x.ndim == 0:
        raise Untraced(f"its step {node.op} mixes rows")
    return int(axis)


def _list_keys(node: Node) -> list[Any]:
    """What an encoder looks for. A float is the short number that was rounded to it."""
    (keys,) = (
        each
        for name, each in node.attributes.items()
        if name.startswith(("keys_", "cats_")) and len(each)
    )
    return [float(str(key)) for key in keys] if keys.dtype.kind == "f" else list(keys.tolist())


def _fold(node: Node, constants: dict[str, np.ndarray]) -> np.ndarray:
    """The value of a step on constants."""
    x = constants[node.inputs[0]]
    if node.op == "Identity":
        return x
    if node.op == "LabelEncoder" and x.size == 1:  # how skl2onnx writes a constant of text
        place = _list_keys(node).index(x.item())
        return np.full(x.shape, node.attributes["values_strings"][place], dtype=object)
    raise _unread(node)


def _combine(op: str, *cells: Any) -> Feature:
    """Any function of constants and of features of one column."""
    features = [each for each in cells if isinstance(each, Feature)]
    if len({each.place for each in features}) > 1:
        raise Untraced(f"its step {op} mixes columns")
    return features[0].bend()


def _rise(node: Node, x: Any, *ends: Any) -> Feature:
    if isinstance(x, Feature) and not any(isinstance(end, Feature) for end in ends):
        return x.bend(is_monotone=not x.may_be_nan)
    return _combine(node.op, x, *ends)


def _calculate(op: str, first: Any, second: Any) -> Feature:
    x, number = (first, second) if isinstance(first, Feature) else (second, first)
    is_curved = isinstance(number, Feature) or (op == "Div" and (x is second or number == 0))
    if is_curved or not math.isfinite(number):
        return _combine(op, first, second)
    return x.rescale(shifts=op in ("Add", "Sub") and number != 0)


def _cast(x: Feature, dtype: str) -> Feature:
    if dtype in ("f4", "f8"):
        return x
    is_monotone = dtype == "i8" and not x.may_be_nan
    bent = x.bend(is_monotone=is_monotone)
    return replace(bent, is_unchanged=x.is_unchanged and dtype != "?", tests_for=x.tests_for)
