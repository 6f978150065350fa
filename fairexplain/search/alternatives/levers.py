"""What the search may change: columns, hyperparameters, monotone constraints, seeds and tilt."""

from __future__ import annotations

from collections.abc import Sequence

from fairexplain.models.families.family import Choice, Params, Range, Space

PLAIN, TILTED = "booster", "tilted_booster"
#: Each has its own optimizer. Tilting gains so much that in one lane it would hide the rest.
LANES = {PLAIN: "Booster", TILTED: "Tilted booster"}
#: Only the strongest proxies may be dropped, which keeps the space small enough to search.
MOST_DROPPABLE = 10
_FIRST_DROPPED = 3

#: The hyperparameters to search, by LightGBM's names.
HYPERPARAMETERS: Space = {
    "num_iterations": Range("Trees", 40, 400, 150, log=True),
    "learning_rate": Range("Learning rate", 0.02, 0.2, 0.07, log=True),
    "num_leaves": Range("Leaves a tree", 3, 48, 12, log=True),
    "min_data_in_leaf": Range("Least rows in a leaf", 5, 200, 20, log=True),
    "lambda_l2": Range("Penalty", 0.01, 100.0, 3.0, log=True),
    "feature_fraction": Range("Share of columns a tree", 0.4, 1.0, 0.8),
    "bagging_fraction": Range("Share of rows a tree", 0.6, 1.0, 0.9),
    "seed": Range("Seed", 0, 999, 0),
}
_MONOTONE = Choice("Monotone constraints", {"none": "None", "trend": "Along clear trends"})


def space_for(droppable: Sequence[str]) -> Space:
    """The search space. A column's switch is named by its place, as names may hold anything."""
    kept = {"keep": "Kept", "drop": "Dropped"}
    drops = {_switch(k): Choice(f"Column {name}", kept) for k, name in enumerate(droppable)}
    return {**HYPERPARAMETERS, "monotone": _MONOTONE, **drops}


def starts_for(droppable: Sequence[str]) -> list[Params]:
    """The first trials: every column kept, the strongest proxies dropped, and each one alone."""
    places = range(min(len(droppable), _FIRST_DROPPED))
    sets = [[], *(places[: k + 1] for k in places), *([k] for k in places[1:])]
    return [dict.fromkeys(map(_switch, each), "drop") for each in sets]


def dropped_by(params: Params, droppable: Sequence[str]) -> list[str]:
    return [name for k, name in enumerate(droppable) if params.get(_switch(k)) == "drop"]


def effort(params: Params) -> float:
    return params["num_iterations"] * params["num_leaves"] ** 0.5


def _switch(place: int) -> str:
    return f"column_{place}"
