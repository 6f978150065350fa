"""Operations on large Pareto sets: dominance, deduplication, thinning and diverse selection."""

from __future__ import annotations

import numpy as np

_FRONT_AT_ONCE = 2048
_POINTS_AT_ONCE = 16_384
_SPARED = 2 / 3


def dominated(points: np.ndarray, front: np.ndarray, *, or_equal: bool = False) -> np.ndarray:
    """Mark the points that some row of ``front`` dominates.

    For each objective, the rows of the front that are no worse than a value are a prefix of its
    sorted order. Those prefixes are kept as bit sets, which compares 64 rows in one operation.
    """
    marked = np.zeros(len(points), dtype=bool)
    for start in range(0, len(front), _FRONT_AT_ONCE):
        tables = [_prefixes(column) for column in front[start : start + _FRONT_AT_ONCE].T]
        remaining = np.flatnonzero(~marked)
        for first in range(0, len(remaining), _POINTS_AT_ONCE):
            rows = remaining[first : first + _POINTS_AT_ONCE]
            no_worse = ~np.zeros((1, 1), dtype=np.uint64)
            better = no_worse if or_equal else ~no_worse
            for (values, bits), column in zip(tables, points[rows].T, strict=True):
                no_worse = no_worse & bits[np.searchsorted(values, column, "right")]
                if not or_equal:
                    better = better | bits[np.searchsorted(values, column, "left")]
            marked[rows] = (no_worse & better).any(axis=1)
    return marked


def _prefixes(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    values, rank = np.unique(column, return_inverse=True)
    rows = np.arange(len(column), dtype=np.uint64)
    bits = np.zeros((len(values) + 1, -(-len(column) // 64)), dtype=np.uint64)
    np.bitwise_or.at(bits, (rank + 1, (rows // 64).astype(int)), np.uint64(1) << (rows % 64))
    return values, np.bitwise_or.accumulate(bits, axis=0)


def distinct(points: np.ndarray) -> np.ndarray:
    """The different rows, in the order of their first appearance."""
    # Sorting one hash a row is many times faster than sorting rows. Only equal rows are dropped,
    # so a collision could keep a duplicate, but never lose a row.
    mixers = np.random.default_rng(0).integers(1, 2**62, points.shape[1]) | 1
    order = np.argsort(points @ mixers, kind="stable")
    repeated = (points[order[1:]] == points[order[:-1]]).all(axis=1)
    return np.delete(points, order[1:][repeated], axis=0)


def thin_front(distances: np.ndarray, most: int) -> np.ndarray:
    """The positions of ``most`` rows: single changes first, then extremes, then an even spread."""
    if len(distances) <= most:
        return np.arange(len(distances))
    changes = (distances > 0).sum(axis=1)
    singles = np.flatnonzero(changes == 1)
    # The first of each variable's single changes comes before any variable's second.
    _, firsts = np.unique(distances[singles].argmax(axis=1), return_index=True)
    extremes = [*distances.argmax(axis=0), *distances.argmin(axis=0), changes.argmin()]
    kept = np.array(list(dict.fromkeys([*singles[firsts], *singles, *extremes]))[:most])
    order = np.lexsort(distances.T)
    rest = order[~np.isin(order, kept)]
    spread = np.linspace(0, len(rest) - 1, most - len(kept)).round().astype(int)
    return np.sort(np.concatenate([kept, rest[spread]]))


def select_diverse(
    shares: np.ndarray, moves: np.ndarray, effort: np.ndarray, count: int
) -> tuple[list[int], list[int]]:
    """A diverse selection: the least effort first, then each time the least similar option.

    Two options *really differ* if each spares a third of some change that the other asks for. Those
    that do come in the first list, and any that are needed to make up ``count`` in the second.
    Dividing by the effort and by the number of changes keeps the costly corners of the set from
    crowding out the practical ones.
    """
    if not len(shares) or count < 1:
        return [], []
    changed = moves != 0
    burden = (effort + effort.min() + 1e-9) * np.maximum(changed.sum(axis=1), 1)
    chosen, different = [int(effort.argmin())], 1
    unlike, differs = np.full(len(shares), np.inf), np.ones(len(shares), dtype=bool)
    while len(chosen) < min(count, len(shares)):
        last = chosen[-1]
        other_way = moves != moves[last]
        differs &= (changed[last] & (other_way | (shares < _SPARED * shares[last]))).any(axis=1)
        differs &= (changed & (other_way | (shares[last] < _SPARED * shares))).any(axis=1)
        shared = (changed & changed[last]).sum(axis=1) / (changed | changed[last]).sum(1).clip(1)
        unlike = np.minimum(unlike, 1 - shared + 0.1 * np.abs(shares - shares[last]).sum(axis=1))
        unlike[chosen] = -1
        different += bool(differs.any())
        chosen.append(int(np.where(differs | ~differs.any(), unlike / burden, -np.inf).argmax()))
    return chosen[:different], chosen[different:]
