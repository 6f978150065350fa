"""A network's scores for mixes of two rows, from what each column adds to its first layer.

The first layer is linear, so a mix costs one addition there however many columns the table has.
Each function takes the place of the column that each input comes from, and gives the score
``scores @ direction``.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from fairexplain.models.forms import Layers

_CELLS_AT_ONCE = 2_000_000


def layer_swaps(
    form: Layers, direction: np.ndarray, columns: np.ndarray, x: np.ndarray, donors: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's score, and its change when one column alone is that of the row's donor."""
    own = form.scores(x) @ direction
    swapped = [
        form.finish(sums[:, None] + moves) @ direction
        for _, sums, moves in _first_layer(form, columns, columns.max() + 1, x, donors)
    ]
    return own, np.vstack(swapped) - own[:, None]


def layer_walks(
    form: Layers,
    direction: np.ndarray,
    columns: np.ndarray,
    x: np.ndarray,
    others: np.ndarray,
    ranks: np.ndarray,
) -> np.ndarray:
    """The scores on the way from each of ``others`` to its row of ``x``, as ``walked`` has them."""
    parts = []
    for some, sums, moves in _first_layer(form, columns, ranks.shape[1], others, x):
        in_turn = moves[np.arange(len(moves))[:, None], np.argsort(ranks[some], axis=1)]
        steps = np.concatenate([sums[:, None], in_turn], axis=1)
        parts.append(form.finish(steps.cumsum(axis=1)) @ direction)
    return np.vstack(parts)


def _first_layer(
    form: Layers, columns: np.ndarray, count: int, start: np.ndarray, end: np.ndarray
) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """For some rows at a time: their sums at ``start``, and each column's move to ``end``."""
    weights, bias = form.weights[0].astype(float), form.biases[0]
    inputs = [np.flatnonzero(columns == place) for place in range(count)]
    size = max(1, _CELLS_AT_ONCE // (count * max(each.shape[1] for each in form.weights)))
    for first in range(0, len(start), size):
        some = slice(first, first + size)
        change = end[some].astype(float) - start[some]
        moves = np.stack([change[:, own] @ weights[own] for own in inputs], axis=1)
        yield some, start[some] @ weights + bias, moves
