"""Proxies: columns that give a sensitive attribute away.

Strength is ``2 * AUC - 1`` on held-out rows: 0 for a guess, and 1 where the group can always be
told. With several groups, the AUC is each group's against the rest, weighted by group size.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from fairexplain.datasets.groups import SMALL_GROUP, group_labels, is_banded
from fairexplain.datasets.policy import weights_in
from fairexplain.datasets.schema import Level, kind_of, plain
from fairexplain.datasets.variants import require_sensitive
from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.metrics import METRICS
from fairexplain.metrics.metric import Sample

MOST_ROWS = 20_000  # more would move a strength only in its third decimal
_MOST_LEVELS = 100
_MOST_GROUPS = 10
_BINS = 10


@analysis
def proxies(evidence: Evidence) -> pd.DataFrame | None:
    """How well the model's other inputs predict each known attribute: together, and each alone."""
    if not evidence.sensitive:
        return None
    frame = evidence.frame.copy(deep=False)
    for name, labels in evidence.groups.labels.items():
        frame[name] = labels.array
    unread = [name for name in frame if name not in evidence.inputs]
    arguments = frame, evidence.sensitive, unread, evidence.seed, evidence.weights
    together = joint_strengths(*arguments).reset_index().assign(column=None)
    table = pd.concat([together, column_strengths(*arguments)], ignore_index=True)
    return table[["attribute", "column", "strength"]]


def suggest_proxies(
    frame: pd.DataFrame, sensitive: Sequence[str], exclude: Sequence[str] = (), seed: int = 0
) -> pd.DataFrame:
    """The columns whose levels can be swapped, strongest first, each with the pair to swap.

    ``first`` and ``second`` are the two levels whose holders differ most in the attribute.
    """
    rows = _shuffled(frame, sensitive, seed)
    suggestions = []
    for attribute, column, strength, groups in _each_column(rows, sensitive, exclude):
        if pair := _telling_pair(rows[column], groups):
            suggestions.append((attribute, column, strength, *pair))
    # Levels stay objects, or pandas would make one column's 1 and another's 0.5 both floats.
    names = ["attribute", "column", "strength", "first", "second"]
    return _strongest_first(pd.DataFrame(suggestions, columns=names, dtype=object))


def column_strengths(
    frame: pd.DataFrame,
    sensitive: Sequence[str],
    exclude: Sequence[str] = (),
    seed: int = 0,
    weights: str | None = None,
) -> pd.DataFrame:
    """How well each other column alone predicts each attribute, strongest first."""
    found = _each_column(_shuffled(frame, sensitive, seed), sensitive, exclude, weights)
    names = ["attribute", "column", "strength"]
    return _strongest_first(pd.DataFrame([row[:3] for row in found], columns=names))


def joint_strengths(
    frame: pd.DataFrame,
    sensitive: Sequence[str],
    exclude: Sequence[str] = (),
    seed: int = 0,
    weights: str | None = None,
) -> pd.Series:
    """How well boosted trees on all the other columns together predict each attribute."""
    rows = _shuffled(frame, sensitive, seed)
    columns = [rows[name] for name in _others(rows, sensitive, exclude)]
    columns = [values for values in columns if values.nunique() > 1]
    strengths = pd.Series(0.0, index=pd.Index(sensitive, name="attribute"), name="strength")
    if columns:
        x = np.column_stack([_as_numbers(values) for values in columns])
        nominal = [kind_of(values) != "numeric" for values in columns]
        for attribute, groups in _groups(rows, sensitive).items():
            strengths[attribute] = _held_out(
                partial(_boosted, nominal, seed), x, groups, weights_in(rows, weights)
            )
    return strengths


def _shuffled(frame: pd.DataFrame, sensitive: Sequence[str], seed: int) -> pd.DataFrame:
    require_sensitive(frame, sensitive)
    return frame.iloc[np.random.default_rng(seed).permutation(len(frame))[:MOST_ROWS]]


def _others(rows: pd.DataFrame, sensitive: Sequence[str], exclude: Sequence[str]) -> list[str]:
    return [name for name in rows.columns if name not in (*sensitive, *exclude)]


def _groups(rows: pd.DataFrame, sensitive: Sequence[str]) -> dict[str, np.ndarray]:
    labels = group_labels(rows, sensitive)
    return {name: _commonest(labels[name], _MOST_GROUPS) for name in sensitive}


def _each_column(
    rows: pd.DataFrame, sensitive: Sequence[str], exclude: Sequence[str], weights: str | None = None
) -> Iterator[tuple[str, str, float, np.ndarray]]:
    groups_by_attribute, shares = _groups(rows, sensitive), weights_in(rows, weights)
    for column in _others(rows, sensitive, exclude):
        levels = _levels(rows[column])
        for attribute, groups in groups_by_attribute.items():
            yield attribute, column, _held_out(_looked_up, levels, groups, shares), groups


def _strongest_first(table: pd.DataFrame) -> pd.DataFrame:
    table = table.astype({"strength": float})
    return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)


def _commonest(values: pd.Series, most: int) -> np.ndarray:
    """Codes from 0 in order of frequency. Beyond ``most`` levels, the rest share one code."""
    codes, _ = pd.factorize(values, use_na_sentinel=False)
    ranks = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
    return np.minimum(ranks[codes], most)


def _levels(values: pd.Series) -> np.ndarray:
    binned = np.ceil(values.rank(pct=True) * _BINS) if is_banded(values) else values
    return _commonest(binned, _MOST_LEVELS)


def _as_numbers(values: pd.Series) -> np.ndarray:
    """Codes for categories, and for numbers their ranks, which make infinities harmless."""
    if kind_of(values) == "numeric":
        return values.rank().to_numpy(float, na_value=0)
    return _commonest(values, _MOST_LEVELS)


def _held_out(
    predict: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
    x: np.ndarray,
    groups: np.ndarray,
    weights: np.ndarray,
) -> float:
    """Learn from each half of the shuffled rows and score on the other.

    ``predict(x, groups, new_x)`` gives one column for each group that it saw, in order.
    """
    is_even = np.arange(len(groups)) % 2 == 0
    weights, aucs, sizes = weights if len(weights) else np.ones(len(groups)), [], []
    for learned in (is_even, ~is_even):
        seen = np.unique(groups[learned])
        if len(seen) < 2:
            continue
        scores = predict(x[learned], groups[learned], x[~learned])
        for group, score in zip(seen, scores.T, strict=True):
            member, own = groups[~learned] == group, weights[~learned]
            held_out = Sample(member, member, np.ones_like(member), score, own)
            if own[member].any() and own[~member].any():
                aucs.append(METRICS["auc"].compute(held_out))
                sizes.append(own[member].sum())
    return max(0.0, float(2 * np.average(aucs, weights=sizes) - 1)) if aucs else 0.0


def _looked_up(levels: np.ndarray, groups: np.ndarray, new_levels: np.ndarray) -> np.ndarray:
    """Each group's share of a level. One average person is added, so rare levels say little."""
    counts = _counts(levels, groups)[:, np.unique(groups)]
    counts = counts + counts.sum(axis=0) / counts.sum()
    return (counts / counts.sum(axis=1, keepdims=True))[new_levels]


def _boosted(
    nominal: Sequence[bool], seed: int, x: np.ndarray, groups: np.ndarray, new_x: np.ndarray
) -> np.ndarray:
    from sklearn.ensemble import HistGradientBoostingClassifier

    model = HistGradientBoostingClassifier(
        max_iter=30,
        learning_rate=0.2,
        max_depth=4,
        l2_regularization=5,
        categorical_features=nominal,
        early_stopping=False,
        random_state=seed,
    )
    return model.fit(x, groups).predict_proba(new_x)


def _counts(levels: np.ndarray, groups: np.ndarray) -> np.ndarray:
    shape = (_MOST_LEVELS + 1, _MOST_GROUPS + 1)
    cells = np.ravel_multi_index((levels, groups), shape)
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def _telling_pair(values: pd.Series, groups: np.ndarray) -> tuple[Level, Level] | None:
    """The two levels whose mixes of groups are farthest apart, the more common one first."""
    known = values.notna().to_numpy()
    if is_banded(values) or values.nunique() < 2:
        return None
    values = values[known]
    levels = _commonest(values, _MOST_LEVELS)
    counts = _counts(levels, groups[known])[: min(levels.max() + 1, _MOST_LEVELS)]
    counts = counts[: max(2, (counts.sum(axis=1) >= SMALL_GROUP).sum())]
    people = counts.sum(axis=1)
    if people[1] < 2:  # an identifier
        return None
    mixes = counts / people[:, None]
    distance = np.abs(mixes[:, None] - mixes).sum(axis=2) / 2
    noise = np.sqrt(1 / people[:, None] + 1 / people)  # about what chance alone would give
    pairs = np.triu_indices(len(people), k=1)
    best = (distance - noise)[pairs].argmax()
    first, second = (plain(values.iloc[np.argmax(levels == side[best])]) for side in pairs)
    return first, second
