"""optbinning's fitted objects, as bins and points."""

from __future__ import annotations

from copy import copy
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import plain
from fairexplain.models.forms import library_name
from fairexplain.models.points import Bins, Characteristic, PointsTable

#: The binnings that give one value to a whole bin, as the piecewise ones do not.
_STEPWISE = ("OptimalBinning", "ContinuousOptimalBinning", "MulticlassOptimalBinning")


def is_binning_process(step: Any) -> bool:
    """Whether this is a fitted ``BinningProcess`` of optbinning, with no method replaced."""
    return library_name(step, "optbinning") == "BinningProcess" and step._is_fitted


def is_scorecard(estimator: Any) -> bool:
    """Whether this is a fitted ``Scorecard`` of optbinning, with no method replaced."""
    return library_name(estimator, "optbinning") == "Scorecard" and estimator._is_fitted


def read_bins(process: Any) -> dict[int, Bins] | None:
    """The bins of each selected variable, by its place. ``None`` if one is not cut into steps."""
    found = {}
    for place in process.get_support(indices=True).tolist():
        name = str(process.variable_names[place])
        binning = process.get_binned_variable(name)
        if library_name(binning, "optbinning") not in _STEPWISE:
            return None
        codes = _special_codes(binning)
        if binning.dtype == "numerical":
            numbers = [float(code) for code in codes if isinstance(code, Real)]
            found[place] = Bins.of_numbers(name, binning.splits, numbers)
        else:
            levels = [plain(level) for each in binning.splits for level in each]
            found[place] = Bins(name, levels=tuple(dict.fromkeys([*levels, *codes])))
    return found


def _special_codes(binning: Any) -> list[Any]:
    codes = [] if binning.special_codes is None else binning.special_codes
    if isinstance(codes, dict):
        groups = (each if np.ndim(each) else [each] for each in codes.values())
        codes = [code for group in groups for code in group]
    return [plain(code) for code in codes if not pd.isna(code)]


def sample_rows(bins: list[Bins]) -> pd.DataFrame:
    """Rows whose first values in each column are one from each of its cells, in order."""
    count = max(each.size for each in bins)
    samples = {each.column: np.resize(each.samples, count) for each in bins}
    return pd.DataFrame({name: pd.Series(x, dtype=x.dtype) for name, x in samples.items()})


def read_points(scorecard: Any) -> PointsTable | None:
    """The points that its ``score`` adds up, found by asking it about one value from each cell."""
    process = scorecard.binning_process_
    by_place = read_bins(process) if is_binning_process(process) else None
    if not by_place:
        return None
    bins, table = list(by_place.values()), scorecard.table()
    places = process.transform(sample_rows(bins), "indices", "empirical", "empirical")
    variables, points = table["Variable"].to_numpy(), table["Points"].to_numpy(float)
    characteristics = []
    for each in bins:
        own = points[variables == each.column][places[each.column].to_numpy()[: each.size]]
        characteristics.append(Characteristic(each, tuple(own.tolist())))
    return PointsTable(tuple(characteristics), float(scorecard.intercept_))


def scorecard_steps(scorecard: Any) -> list[Any]:
    """The two steps that give its probabilities, as a pipeline would hold them."""
    process = copy(scorecard.binning_process_)
    stated = process.binning_transform_params or {}
    usual = {
        "metric_special": scorecard._metric_special,
        "metric_missing": scorecard._metric_missing,
    }
    process.binning_transform_params = {
        name: usual | stated.get(name, {}) for name in process.variable_names
    }
    return [process, scorecard.estimator_]
