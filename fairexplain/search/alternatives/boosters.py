"""Fitting LightGBM to one set of training rows, and adding fits up into a single booster."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.schema import kind_of
from fairexplain.metrics.intervals import effective_size
from fairexplain.models.families.family import Params
from fairexplain.search.alternatives.levers import HYPERPARAMETERS

if TYPE_CHECKING:
    from lightgbm import Booster

_REPEATABLE = {"num_threads": 1, "deterministic": True, "force_col_wise": True, "verbose": -1}
#: Squared error makes the sum of its trees a probability, which can be added to log-odds as it is.
_MEMBERSHIP = {
    "objective": "l2",
    "num_iterations": 60,
    "learning_rate": 0.15,
    "num_leaves": 16,
    "min_data_in_leaf": 40,
}
_BINS = 10
#: A trend is clear if the bins' outcome rates have this rank correlation with their order.
_CLEAR_TREND = 0.8


class Trainer:
    """Fits boosters to some rows. ``second`` marks the class whose chance the boosters give.

    ``weights`` is empty if the rows are not weighted. ``stated`` has the columns with which that
    chance must rise (1) or fall (-1) in every fit.
    """

    def __init__(
        self, rows: pd.DataFrame, second: np.ndarray, weights: np.ndarray, stated: Mapping[str, int]
    ) -> None:
        self._rows, self._second, self._stated = rows, second, stated
        # With a mean of 1, a penalty means the same whatever their unit.
        self._weights = weights / weights.mean() if len(weights) else None

    @cached_property
    def trends(self) -> dict[str, int]:
        """Whether the second class's chance rises (1), falls (-1) or neither with each column."""
        weights = np.ones(len(self._rows)) if self._weights is None else self._weights
        return {name: _trend(values, self._second, weights) for name, values in self._rows.items()}

    def constraints(self, params: Params) -> dict[str, int]:
        """A trial's monotone constraints. A stated direction comes before a trend in the rows."""
        trends = self.trends if params["monotone"] == "trend" else {}
        return {name: way for name, way in {**trends, **self._stated}.items() if way}

    def outcome(self, columns: Sequence[str], params: Params) -> Booster:
        settings = {name: params[name] for name in HYPERPARAMETERS}
        settings |= {"objective": "binary", "bagging_freq": 1}
        return self._fit(columns, params, self._second, settings)

    def membership(self, columns: Sequence[str], params: Params, target: np.ndarray) -> Booster:
        """Fit a booster to group membership, centered so that a tilt keeps the mean log-odds."""
        centered = target - np.average(target, weights=self._weights)
        return self._fit(columns, params, centered, _MEMBERSHIP)

    def _fit(
        self, columns: Sequence[str], params: Params, target: np.ndarray, settings: dict[str, Any]
    ) -> Booster:
        import lightgbm

        ways = self.constraints(params)
        if ways:  # a sum is monotone if each of its parts is
            settings = {**settings, "monotone_constraints": [ways.get(n, 0) for n in columns]}
        rows = self._rows[list(columns)].set_axis(_plain_names(columns), axis=1)
        data = lightgbm.Dataset(rows, target.astype(float), weight=self._weights)
        settings = _REPEATABLE | settings
        rounds = settings.pop("num_iterations")
        return lightgbm.train(settings, data, rounds)


def raw_scores(booster: Booster, rows: pd.DataFrame) -> np.ndarray:
    return np.asarray(booster.predict(rows, raw_score=True, num_threads=1))


def sum_boosters(base: Booster, terms: Iterable[tuple[Booster, float]]) -> Booster:
    """One booster with the trees of all, each term's times its factor. All read the same rows."""
    from lightgbm import Booster

    header, trees, footer = _parts(base)
    for booster, factor in terms:
        trees += [_scaled(tree, factor) for tree in _parts(booster)[1]]
    body = "".join(f"Tree={number}\n{tree}" for number, tree in enumerate(trees))
    return Booster(model_str=re.sub(r"(?m)^tree_sizes=.*\n", "", header) + body + footer)


def _parts(booster: Booster) -> tuple[str, list[str], str]:
    body, end, footer = booster.model_to_string().partition("end of trees\n")
    header, *trees = re.split(r"(?m)^Tree=\d+\n", body)
    return header, trees, end + footer


def _scaled(tree: str, factor: float) -> str:
    def scaled(line: re.Match[str]) -> str:
        return line[1] + " ".join(repr(factor * float(value)) for value in line[2].split())

    return re.sub(r"(?m)^(leaf_value=|internal_value=)(.*)", scaled, tree)


def _plain_names(columns: Sequence[str]) -> list[str]:
    """Replace the characters that LightGBM refuses in a column's name."""
    names = [re.sub(r"""[\s",:=\[\]{}]""", "_", name) for name in columns]
    is_distinct = len(set(names)) == len(names)
    return names if is_distinct else [f"{name}_{place}" for place, name in enumerate(names)]


def _trend(values: pd.Series, second: np.ndarray, weights: np.ndarray) -> int:
    if kind_of(values) == "nominal" or values.nunique() < 2:
        return 0
    ranks = values.rank(pct=True).to_numpy(float, na_value=np.nan)
    ranks, second, weights = (each[~np.isnan(ranks)] for each in (ranks, second, weights))
    sums = pd.DataFrame({"second": second * weights, "all": weights})
    sums = sums.groupby(np.ceil(ranks * _BINS)).sum()
    rates = (sums["second"] / sums["all"]).rank().to_numpy()
    if not np.ptp(rates):
        return 0
    steadiness = np.corrcoef(rates, np.arange(len(rates)))[0, 1]
    spread = np.cov(ranks, second, aweights=weights)
    correlation = spread[0, 1] / np.sqrt(spread[0, 0] * spread[1, 1])
    is_beyond_chance = abs(correlation) > 3 / np.sqrt(effective_size(weights))
    return int(np.sign(steadiness)) if abs(steadiness) >= _CLEAR_TREND and is_beyond_chance else 0
