"""Reading InterpretML's explainable boosting machine (EBM) as a sum of trees.

Its score is a sum of terms. Each looks up the bins of one column, or of a few, in a table. Along
each axis of that table, the first entry is for a missing value and the last for an unseen one.
"""

from __future__ import annotations

import pickle
from collections import defaultdict
from collections.abc import Mapping, Sequence
from copy import copy
from functools import partial
from typing import Any

import numpy as np

from fairexplain.models.adapters.interpret import EBM_CLASSES, ebm_categories, ebm_columns
from fairexplain.models.forms import Link, starts
from fairexplain.models.structure.boosters import Boosted, cached, frame_in_order, matrix_of
from fairexplain.models.structure.columns import Opaque, require_plain
from fairexplain.models.structure.lookups import FORK, LEAF, MOST_NODES, Diagrams, Fork

_LINKS: dict[str, Link] = {
    "logit": "logit",
    "mlogit": "softmax",
    "vlogit": "one_vs_rest",
    "identity": "identity",
    "log": "log",
}
#: All that its predictions depend on.
_FITTED = (
    *("feature_names_in_", "feature_types_in_", "bins_"),
    *("term_features_", "term_scores_", "intercept_", "link_"),
)
#: The code of a missing level, and of one that it never saw. Its own levels count from 1.
_MISSING, _UNSEEN = 0, -1
#: For a column of numbers, the least number of each bin but the first. Otherwise, each code's bin.
_Bins = np.ndarray | dict[int, int]
#: The nodes, whose children are places among them, and each node's values.
_Tree = tuple[np.ndarray, np.ndarray]


def read_ebm(model: Any) -> Boosted:
    require_plain(model, "interpret", EBM_CLASSES)
    content = pickle.dumps([getattr(model, name) for name in _FITTED])
    return cached(content, partial(_parse, model))


def _parse(model: Any) -> Boosted:
    if model.link_ not in _LINKS:
        raise Opaque(f"its link function, {model.link_}, is not read")
    if not model.term_scores_:
        raise Opaque("it has no terms")
    if 2 * sum(table.size for table in model.term_scores_) > MOST_NODES:
        raise Opaque("its interactions have too many bins to unfold")
    base = np.array(model.intercept_, dtype=float, ndmin=1)
    codes = {
        feature: {level: code for code, level in enumerate(levels, start=1)}
        for feature, levels in ebm_categories(model).items()
    }
    diagrams, trees = Diagrams(), []
    for features, table in zip(model.term_features_, model.term_scores_, strict=True):
        bins = {k: _find_bins(model.bins_[k], len(features), codes.get(k)) for k in features}
        if len(bins) < len(features) or not np.isfinite(table).all():
            raise Opaque("one of its terms is no table of numbers over distinct columns")
        scores = table.reshape(*table.shape[: len(features)], len(base))
        if len(features) == 1 and isinstance(cuts := bins[features[0]], np.ndarray):
            trees += _make_stumps(features[0], cuts, scores)
        else:
            trees.append(_make_tree(diagrams, bins, scores))
    nodes, values = (np.concatenate(each) for each in zip(*trees, strict=True))
    sizes = [len(each) for each, _ in trees]
    for side in ("left", "right"):
        nodes[side] += np.repeat(starts(sizes), sizes)
    form = diagrams.as_sum(nodes, values, starts(sizes), base, len(model.bins_), np.float64)
    unread = sorted({*range(form.inputs)} - ebm_columns(model) | {*codes})
    encode = partial(_encode, _make_coder(model, codes), unread)
    return Boosted(form, _LINKS[model.link_], encode, unread)


def _find_bins(binnings: Sequence[Any], columns: int, codes: Mapping[str, int] | None) -> _Bins:
    """A column's bins in a term of that many columns. Interactions have coarser ones."""
    binning = binnings[min(len(binnings), columns) - 1]
    if codes is None:
        return binning
    return {_MISSING: 0} | {codes[level]: place for level, place in binning.items()}


def _thresholds(cuts: np.ndarray) -> list[float]:
    """A number on a cut is in the bin above it, and one on a threshold goes left."""
    return np.nextafter(cuts, -np.inf).tolist()


def _make_stumps(feature: int, cuts: np.ndarray, scores: np.ndarray) -> list[_Tree]:
    """A term of one number as a stump for each jump, which the kernel adds up with no slack."""

    def make_stump(threshold: float, missing_goes_left: bool, left: Any, right: Any) -> _Tree:
        nodes = np.array([Fork(feature, 1, 2, threshold, missing_goes_left), LEAF, LEAF], FORK)
        return nodes, np.array([nothing, left, right])

    nothing = np.zeros(scores.shape[1])
    jumps = zip(_thresholds(cuts), np.diff(scores[1:-1], axis=0), strict=True)
    stumps = [make_stump(threshold, True, nothing, jump) for threshold, jump in jumps if jump.any()]
    return [make_stump(np.inf, False, scores[1], scores[0]), *stumps]


def _make_tree(diagrams: Diagrams, bins: Mapping[int, _Bins], scores: np.ndarray) -> _Tree:
    """A term as one tree, which finds the bin of each of its columns in turn."""

    def branch(features: list[int], exits: Any) -> int:
        feature, *later = features
        own = bins[feature]
        if isinstance(own, dict):
            children = [branch(later, each) for each in exits] if later else exits
            codes_by_child = defaultdict(list)
            for code, place in own.items():
                codes_by_child[children[place]].append(code)
            return diagrams.branch_by_code(feature, codes_by_child, children[_UNSEEN])
        # No number is unseen.
        missing, *children = [branch(later, each) for each in exits[:-1]] if later else exits[:-1]
        numbers = diagrams.branch_by_number(feature, _thresholds(own), children)
        if missing == children[0]:
            return numbers
        return diagrams.add(Fork(feature, numbers, missing, np.inf, missing_goes_left=False))

    leaves, places = np.unique(scores.reshape(-1, scores.shape[-1]), axis=0, return_inverse=True)
    forks = diagrams.finish(branch([*bins], (~places).reshape(scores.shape[:-1]).tolist()))
    for children in (forks["left"], forks["right"]):
        children[:] = np.where(children < 0, len(forks) + ~children, children)
    nodes = np.concatenate([forks, np.array([LEAF], FORK).repeat(len(leaves))])
    return nodes, np.concatenate([np.zeros((len(forks), leaves.shape[1])), leaves])


def _make_coder(model: Any, codes: Mapping[int, Mapping[str, int]]) -> Any:
    """A copy whose terms give the levels' codes, so that it spells the cells in its own way."""
    coder = copy(model)
    coder.bins_ = [[codes[k]] if k in codes else own for k, own in enumerate(model.bins_)]
    coder.term_features_ = [(feature,) for feature in codes]
    coder.term_scores_ = [np.array([_MISSING, *each.values(), _UNSEEN]) for each in codes.values()]
    coder.intercept_ = 0.0
    return coder


def _encode(coder: Any, unread: Sequence[int], given: Any) -> np.ndarray:
    x = matrix_of(frame_in_order(given, coder.feature_names_in_), {}, float, unread)
    if coder.term_features_:
        x[:, np.ravel(coder.term_features_)] = coder.eval_terms(given)
    return x
