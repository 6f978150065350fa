"""Move sets: options without their amounts, such as "lower duration", which people can share."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import floats_of
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.variants import positions
from fairexplain.metrics.intervals import weighted_quantile
from fairexplain.recourse.axes import Axes
from fairexplain.recourse.options import Options
from fairexplain.recourse.sentences import amount_in_words, joined, level_in_words, shorten_number
from fairexplain.recourse.variables import Category, Variable

MOST_MOVES = 3
MOST_MOVE_SETS = 40
MOST_ACTIONS = 3
_AMOUNTS = [f"amount {place}" for place in range(MOST_MOVES)]
#: ``moves`` is JSON: for each move its words and its unit, which is null if it has no amount.
MOVE_SET_COLUMNS = {
    "position": "int64",
    "moves": "str",
    "effort": "float64",
    **dict.fromkeys(_AMOUNTS, "float64"),
}
_UNCHANGED = -2
ACTION_COLUMNS = ["action", "helped", "share", "cumulative_share", "median_effort"]


def list_move_sets(
    options: Options, variables: Mapping[str, Variable], codebook: Codebook
) -> dict[str, np.ndarray]:
    """Each person's simplest move sets, each with the effort and amounts of its best option.

    These are the ``MOVE_SET_COLUMNS``, but with the people's numbers in their table as positions.
    """
    counts, all_axes = options.changed.sum(axis=1), options.grids.axes
    simple = np.lexsort((counts, options.people))  # which keeps the order of efforts
    simple = simple[counts[simple] <= MOST_MOVES]
    people, changed = options.people[simple], options.changed[simple]
    pairs = [
        _moved(variables[axes.name], axes, people, indices)
        for axes, indices in zip(all_axes, options.points[simple].T, strict=True)
    ]
    codes, amounts = (np.column_stack(part) for part in zip(*pairs, strict=True))
    kinds, kind = np.unique(np.where(changed, codes, _UNCHANGED), axis=0, return_inverse=True)
    kept = np.sort(np.unique(people * len(kinds) + kind.ravel(), return_index=True)[1])
    kept = kept[np.arange(len(kept)) - np.searchsorted(people[kept], people[kept]) < MOST_MOVE_SETS]
    words = [
        json.dumps(
            [
                _move(variables[axes.name], int(code), codebook)
                for axes, code in zip(all_axes, each, strict=True)
                if code != _UNCHANGED
            ]
        )
        for each in kinds.tolist()
    ]
    rows, places = np.nonzero(changed[kept])
    listed = np.full((len(kept), MOST_MOVES), np.nan)
    listed[rows, changed[kept].cumsum(axis=1)[rows, places] - 1] = amounts[kept[rows], places]
    return {
        "position": people[kept],
        "moves": np.array(words, dtype=object)[kind.ravel()[kept]],
        "effort": options.efforts[simple[kept]],
        **dict(zip(_AMOUNTS, listed.T, strict=True)),
    }


def common_actions(
    move_sets: pd.DataFrame, refused: pd.Series, labels: Mapping[str, str]
) -> pd.DataFrame:
    """Pick the actions that help the most people for each change they ask, by a greedy cover.

    It helps a person if one of their options makes those moves, or some of them, and no other.
    ``refused`` has everyone's weight, by position.
    """
    rows = {
        tuple(map(tuple, json.loads(moves))): members
        for moves, members in move_sets.groupby("moves", observed=True).indices.items()
    }
    owners, people = pd.factorize(move_sets["position"])
    efforts, own_weights = move_sets["effort"].to_numpy(), refused[people].to_numpy()
    weights = own_weights / (refused.sum() or np.nan)

    def find_within(moves: tuple[Any, ...]) -> np.ndarray:
        return np.concatenate([rows[part] for part in _parts(moves) if part in rows])

    helped = {moves: pd.unique(owners[find_within(moves)]) for moves in rows}
    uncovered = weights.copy()
    table: list[tuple[Any, ...]] = []
    while len(table) < MOST_ACTIONS and (uncovered > 0).any():
        best = max(helped, key=lambda m: (round(uncovered[helped[m]].sum() / len(m), 12), -len(m)))
        members, within = helped[best], find_within(best)
        uncovered[members] = 0
        action = _in_words(best, move_sets.iloc[rows[best]], labels)
        least = np.full(len(people), np.inf)
        np.minimum.at(least, owners[within], efforts[within])
        table.append(
            (
                action[0].upper() + action[1:],
                len(members),
                weights[members].sum(),
                weights[uncovered == 0].sum(),
                _median(least[members], own_weights[members]),
            )
        )
    return pd.DataFrame(table, columns=ACTION_COLUMNS)


def _median(values: np.ndarray, weights: np.ndarray) -> float:
    is_weighted = np.ptp(weights) > 0
    return float(weighted_quantile(values, 0.5, weights) if is_weighted else np.median(values))


def _moved(
    variable: Variable, axes: Axes, people: np.ndarray, indices: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each option's direction (0 if the value was missing) or level's place, and its amount."""
    values = axes.values(people, indices)
    if isinstance(variable, Category):
        after = positions(values, variable.levels)
        if variable.kind == "nominal":
            return after, np.full(len(after), np.nan)
    else:
        after = floats_of(values)
    own = np.array(
        [np.nan if each.origin is None else float(each.origin) for each in axes.distinct]
    )
    away = after - own[axes.which[people]]
    return np.where(np.isnan(away), 0, np.sign(away)), np.abs(away)


def _move(variable: Variable, code: int, codebook: Codebook) -> tuple[str, str | None]:
    name = variable.action.name
    if isinstance(variable, Category) and variable.kind == "nominal":
        return f'change {name} to "{level_in_words(name, variable.levels[code], codebook)}"', None
    if not code:
        return f"fill in {name}", None
    if isinstance(variable, Category):
        end = level_in_words(name, variable.levels[-1 if code > 0 else 0], codebook)
        return f'move {name} toward "{end}"', "levels"
    return f"{'raise' if code > 0 else 'lower'} {name}", codebook.units.get(name, "")


def _parts(moves: tuple[Any, ...]) -> Iterator[tuple[Any, ...]]:
    for size in range(1, len(moves) + 1):
        yield from combinations(moves, size)


def _in_words(moves: tuple[Any, ...], move_sets: pd.DataFrame, labels: Mapping[str, str]) -> str:
    """Each move, with its median amount among the people who need all of the moves."""
    parts, amounts = [], move_sets[_AMOUNTS].quantile(interpolation="higher")
    for (words, unit), amount in zip(moves, amounts, strict=False):
        # A move is stored in words, which name its variable after the verb.
        verb, rest = ("fill in", words[8:]) if words.startswith("fill in") else words.split(" ", 1)
        name = max(filter(rest.startswith, labels), key=len)
        words = f"{verb} {labels[name]}{rest.removeprefix(name)}"
        if unit is not None:
            words += f" (typically by {amount_in_words(shorten_number(amount), unit)})"
        parts.append(words)
    return joined(parts)
