"""Scorecards: tables of points with their own plain sum, and optbinning's, fitted at random."""

import math
from dataclasses import dataclass
from fractions import Fraction
from importlib.util import find_spec
from itertools import pairwise

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from fairexplain.models.files import checked_file

HAS_LIBRARIES = all(map(find_spec, ["optbinning", "category_encoders", "imblearn"]))
ENCODERS = [
    "WOE",
    "Target",
    "MEstimate",
    "JamesStein",
    "LeaveOneOut",
    "CatBoost",
    "Quantile",
    "Count",
    "Ordinal",
]


@dataclass
class Points:
    """A model whose cut-off is in points. ``given`` is what a user would hand in."""

    given: object
    predict: object


def table_of_points(dice, columns):
    """Few different points, so that many totals tie. The oracle adds them up as fractions."""
    unit, lines, look_ups = dice.choice([1, 1, Fraction(1, 10), Fraction(1, 4)]), [], {}
    for column in columns:
        if column.unit is None:
            bins = [(str(level), lambda x, level=level: x == level) for level in column.levels]
        else:
            bins = _intervals(dice, column)
        bins.insert(0, ("missing", pd.isna))
        look_ups[column.name] = [(holds, unit * dice.randint(-3, 3)) for _, holds in bins]
        pairs = zip(bins, look_ups[column.name], strict=True)
        lines += [(column.name, text, float(points)) for (text, _), (_, points) in pairs]
    table = pd.DataFrame([("basepoints", "", 50), *lines], columns=["variable", "bin", "points"])

    def add_up(rows):
        totals = np.full(len(rows), Fraction(50))
        for name, bins in look_ups.items():
            codes, values = pd.factorize(rows[name], use_na_sentinel=False)
            found = [next(p for holds, p in bins if holds(x)) for x in values.tolist()]
            totals += np.array(found, dtype=object)[codes]
        return totals.astype(float)

    return Points(checked_file(table.to_csv().encode()).model, add_up)


def _intervals(dice, column):
    """Bins that are closed on one side, with edges at the column's own values, and a code."""
    values = column.series(column.known).to_numpy(float).tolist()
    ends = [-math.inf, *sorted(set(dice.choices(values, k=3))), math.inf]
    if dice.chance(0.7):
        bins = [(f"[{a},{b})", lambda x, b=b: float(x) < b) for a, b in pairwise(ends)]
    else:
        bins = [(f"({a},{b}]", lambda x, b=b: float(x) <= b) for a, b in pairwise(ends)]
    code = dice.choice(values)
    return [(str(code), lambda x: float(x) == code), *bins] if dice.chance(0.4) else bins


def binning_process(dice, columns):
    from optbinning import BinningProcess

    fitting, transforming = {}, {}
    for column in columns:
        fitting[column.name] = {"monotonic_trend": None, "solver": "mip"}
        if column.unit is not None and dice.chance(0.4):
            codes = [float(dice.choice(column.known))]
            fitting[column.name]["special_codes"] = dice.choice([codes, {"no file": codes}])
        if dice.chance(0.3):
            transforming[column.name] = {"metric_missing": "empirical", "metric_special": 0.7}
    return BinningProcess(
        [column.name for column in columns],
        max_n_prebins=5,
        categorical_variables=[column.name for column in columns if column.unit is None],
        selection_criteria={"iv": {"strategy": "highest", "top": 2}} if dice.chance(0.2) else None,
        binning_fit_params=fitting,
        binning_transform_params=transforming,
    )


def optbinning_scorecard(dice, columns, frame, y):
    """Either its points, or its probabilities."""
    from optbinning import Scorecard

    card = Scorecard(
        binning_process(dice, columns),
        LogisticRegression(),
        "pdo_odds",
        {"pdo": dice.choice([2, 20]), "odds": 1, "scorecard_points": 500},
        rounding=dice.chance(0.6),
        intercept_based=dice.chance(0.3),
        reverse_scorecard=dice.chance(0.2),
    )
    metrics = [dice.choice([0, "empirical"]) for _ in range(2)]
    card.fit(frame, y, None, *metrics)
    if dice.chance(0.7):
        return Points(card, card.score)
    card.classes_ = card.estimator_.classes_  # for the oracle, which tells classifiers by this
    return card


def encoder(dice, columns):
    """One of category_encoders' look-ups, for the categories and perhaps for a number."""
    import category_encoders

    names = [column.name for column in columns if column.unit is None or dice.chance(0.2)]
    kind = getattr(category_encoders, f"{dice.choice(ENCODERS)}Encoder")
    return kind(cols=names, drop_invariant=dice.chance(0.2), return_df=dice.chance(0.7))


def with_sampler(dice, steps):
    """imbalanced-learn's pipeline, with a sampler somewhere before the last step."""
    from imblearn import over_sampling, pipeline, under_sampling

    kind = dice.choice([over_sampling.RandomOverSampler, under_sampling.RandomUnderSampler])
    place = dice.randrange(len(steps))
    return pipeline.make_pipeline(*steps[:place], kind(random_state=0), *steps[place:])
