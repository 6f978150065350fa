"""What a fitted step records of the numbers that it saw: their ends or spread, or its splits."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from fairexplain.concurrency import ignore_warnings
from fairexplain.models.forms import library_name

_MOST_TREES = 100
#: Fewer thresholds say too little of where a column's numbers lie.
_LEAST_THRESHOLDS = 3
_XGBOOST_SPLIT = re.compile(r"(?m)^\s*\d+:\[(.*)<([^<\]]+)\] yes=")
_LIGHTGBM_SPLITS = re.compile(r"\nsplit_feature=(.*)\n(?:.*\n)?threshold=(.*)")
#: By a part of a model that each fit makes anew.
_read: WeakKeyDictionary[Any, dict[int, Range]] = WeakKeyDictionary()


class Range(NamedTuple):
    """Where nearly all of a column's numbers lay when the model was fitted, apart from zeros."""

    low: float
    high: float
    #: The very least and greatest, where the model records them.
    ends: tuple[float, float] | None = None
    #: Whether it is judged from their center, which says little of signed or sparse numbers.
    is_rough: bool = False
    #: Whether it is some deviations to each side of their mean, so that its ends mean little.
    is_from_spread: bool = False

    def joined(self, other: Range) -> Range:
        """The range by two steps that read one column. A rough one gives way."""
        if self.is_rough != other.is_rough:
            return other if self.is_rough else self
        low, high = min(self.low, other.low), max(self.high, other.high)
        is_from_spread = self.is_from_spread and other.is_from_spread
        return Range(low, high, self.ends or other.ends, self.is_rough, is_from_spread)


def recorded_ranges(step: Any) -> dict[int, Range]:
    """The range of each of a step's inputs that it records, by position."""
    with suppress(AttributeError):  # an unfitted step, or one from another version
        match type(step).__module__.partition(".")[0]:
            case "lightgbm":
                return _once(getattr(step, "booster_", step), _lightgbm_ranges)
            case "xgboost":
                booster = step.get_booster() if hasattr(step, "get_booster") else step
                return _once(booster, lambda each: ranges_around(xgboost_thresholds(each)))
            case "catboost":
                return ranges_around(step.get_borders())
            case "interpret":
                return _ebm_ranges(step)
            case "sklearn":
                return _scikit_learn_ranges(step)
    return {}


def ranges_between(lows: Iterable[float], highs: Iterable[float]) -> dict[int, Range]:
    pairs = enumerate(zip(lows, highs, strict=True))
    return {place: Range(float(low), float(high)) for place, (low, high) in pairs if low < high}


def ranges_from_steps(
    scalings: Mapping[int, tuple[float, float]], thresholds: Mapping[int, np.ndarray]
) -> dict[int, Range]:
    """The ranges that show in a scaler's offsets and factors, or else in trees' thresholds."""
    ranges = ranges_around(dict(thresholds))
    for place, (offset, factor) in scalings.items():
        if offset != 0 and factor > 0 and factor != 1:  # else it lacks a center or a spread
            found = _about_mean(np.array([offset]), np.array([1 / factor]))
            ranges |= {place: found[0]} if found else {}
    return ranges


def _once(part: Any, read: Callable[[Any], dict[int, Range]]) -> dict[int, Range]:
    if part not in _read:
        _read[part] = read(part)
    return _read[part]


def _lightgbm_ranges(booster: Any) -> dict[int, Range]:
    text = booster.model_to_string(num_iteration=_MOST_TREES)
    infos = text.partition("\nfeature_infos=")[2].partition("\n")[0].split()
    thresholds: dict[int, list[str]] = {place: [] for place in range(len(infos))}
    for places, numbers in _LIGHTGBM_SPLITS.findall(text):
        for place, number in zip(places.split(), numbers.split(), strict=True):
            thresholds[int(place)].append(number)
    ends = {k: info[1:-1].split(":") for k, info in enumerate(infos) if info.startswith("[")}
    return _between_ends(ends, thresholds)


def _ebm_ranges(model: Any) -> dict[int, Range]:
    kinds = enumerate(model.feature_types_in_)
    places = [place for place, kind in kinds if kind == "continuous" and model.bins_[place]]
    ends = {place: model.feature_bounds_[place] for place in places}
    known = {place: each for place, each in ends.items() if not np.isnan(each).any()}
    return _between_ends(known, {place: model.bins_[place][0] for place in places})


def _between_ends(ends: dict[int, Any], thresholds: dict[int, Any]) -> dict[int, Range]:
    """For a model that records each column's least and greatest number, and its splits."""
    ranges, split = {}, ranges_around(thresholds)
    for place, each in ends.items():
        least, most = map(float, each)
        # From 0, it would take in any smaller unit. The splits show where the rest begin.
        low = max(least, split[place].low) if least >= 0 and place in split else least
        ranges[place] = Range(low, most, (least, most))
    return ranges


def xgboost_thresholds(booster: Any) -> dict[int, list[float]]:
    """The numbers at which its first trees split each input."""
    names = booster.feature_names or [f"f{place}" for place in range(booster.num_features())]
    thresholds: dict[str, list[float]] = {name: [] for name in names}
    with suppress(ValueError):  # a linear booster has no trees to take
        first = booster[: min(_MOST_TREES, booster.num_boosted_rounds())]
        for name, threshold in _XGBOOST_SPLIT.findall("".join(first.get_dump())):
            thresholds.get(name, []).append(float(threshold))
    return dict(enumerate(thresholds.values()))


def _scikit_learn_ranges(step: Any) -> dict[int, Range]:
    match library_name(step):
        case "MinMaxScaler":
            return ranges_between(step.data_min_, step.data_max_)
        case "MaxAbsScaler":
            return ranges_between(-step.max_abs_, step.max_abs_)
        case "QuantileTransformer":
            return ranges_between(step.quantiles_[0], step.quantiles_[-1])
        case "KBinsDiscretizer":
            return ranges_between(*zip(*(each[[0, -1]] for each in step.bin_edges_), strict=True))
        case "StandardScaler" if step.var_ is not None:
            return _about_mean(step.mean_, np.sqrt(step.var_))
        case "RobustScaler" if step.center_ is not None and step.scale_ is not None:
            has_spread = step.scale_ != 1  # as it is where the quartiles are the same
            return _about_mean(step.center_, 2 * step.scale_ * has_spread, step.scale_ / 2)
        case "SimpleImputer" if step.strategy in ("mean", "median"):
            return _roughly(step.statistics_ / 4, step.statistics_ * 10)
        case "PowerTransformer" if step.standardize:
            return _power_ranges(step)
        case "HistGradientBoostingClassifier" | "HistGradientBoostingRegressor":
            if step.is_categorical_ is None:  # else it has put its columns in another order
                return ranges_around(dict(enumerate(step._bin_mapper.bin_thresholds_)))
    members = getattr(step, "estimators_", [step])
    trees = [*members.flat] if isinstance(members, np.ndarray) else members
    if len(trees) and hasattr(trees[0], "tree_") and not hasattr(step, "estimators_features_"):
        if trees[0] is step:
            return _tree_ranges(trees)
        return _once(trees[0], lambda _: _tree_ranges(trees[:_MOST_TREES]))
    return {}


def _power_ranges(step: Any) -> dict[int, Range]:
    """The numbers that it puts within three deviations of the mean."""
    deviations = np.outer([-3.0, 0.0, 3.0], np.ones(step.n_features_in_))
    names = getattr(step, "feature_names_in_", None)
    given = deviations if names is None else pd.DataFrame(deviations, columns=names)
    with np.errstate(all="ignore"), ignore_warnings():  # some have no inverse
        low, center, high = np.asarray(step.inverse_transform(given))
    return _roughly(np.fmax(low, center / 10), np.where(np.isnan(high), np.inf, high))


def _roughly(lows: np.ndarray, highs: np.ndarray) -> dict[int, Range]:
    ranges = ranges_between(lows, highs).items()
    return {place: each._replace(is_rough=True) for place, each in ranges if each.low > 0}


def _tree_ranges(trees: list[Any]) -> dict[int, Range]:
    features = np.concatenate([each.tree_.feature[:2000] for each in trees])
    thresholds = np.concatenate([each.tree_.threshold[:2000] for each in trees])
    return ranges_around(
        {k: thresholds[features == k] for k in np.unique(features).tolist() if k >= 0}
    )


def _about_mean(mean: np.ndarray, deviation: np.ndarray, spread: Any = None) -> dict[int, Range]:
    """Four deviations to each side, and for amounts, down to a tenth of their mean."""
    size, spread = np.abs(mean), deviation if spread is None else spread
    with np.errstate(all="ignore"):
        # Where most are zero, the others lie this far out.
        beyond = np.where(size > 0, deviation**2 / size, 0)
    reach = np.maximum(4 * deviation, np.minimum(beyond, 20 * deviation))
    is_amount = (mean > 0) & (spread < 2 * mean)
    lows = np.maximum(mean - reach, np.where(is_amount, mean / 10, -np.inf))
    ranges = ranges_between(lows, mean + reach).items()
    return {place: each._replace(is_from_spread=True) for place, each in ranges}


def ranges_around(thresholds: dict[int, Any]) -> dict[int, Range]:
    """Splits lie within the numbers, which may go on well beyond the first and the last."""
    ranges = {}
    for place, each in thresholds.items():
        distinct = np.unique(np.asarray(each, dtype=float))
        distinct = distinct[(np.abs(distinct) > 1e-30) & (np.abs(distinct) < 1e30)]
        if len(distinct) >= _LEAST_THRESHOLDS:
            low, high = float(distinct[0]), float(distinct[-1])
            ranges[place] = Range(min(low / 2, low * 2), max(high / 2, high * 2))
    return ranges
