"""InterpretML's explainable boosting machines, with every kind of term and column."""

from importlib.util import find_spec
from itertools import combinations

import numpy as np

IS_INSTALLED = find_spec("interpret") is not None


def estimator(dice, classes, columns=None):
    """An unfitted model of some classes, or for 0 a regressor. It may be told of its columns."""
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    settings = {
        "max_bins": dice.choice([6, 1024, 1024]),
        "max_interaction_bins": dice.choice([4, 64]),
        "interactions": 2 if classes < 3 else 0,
        "missing": dice.choice(["separate", "separate", "low", "high", "gain"]),
        "max_rounds": 4,
        "smoothing_rounds": dice.choice([0, 2]),
        "interaction_smoothing_rounds": dice.choice([0, 2]),
        "learning_rate": 0.5,
        "min_samples_leaf": 2,
        "min_cat_samples": 2,
        "outer_bags": 1,
        "validation_size": 0,
        "n_jobs": 1,
    }
    if columns is not None:
        terms = [each for size in (2, 3) for each in combinations(range(len(columns)), size)]
        settings["interactions"] = dice.sample(terms, min(len(terms), dice.randint(1, 3)))
        settings["feature_types"] = [_kind(dice, column) for column in columns]
    if classes:
        return ExplainableBoostingClassifier(**settings)
    objective = dice.choice(["rmse", "rmse", "poisson_deviance"])
    return ExplainableBoostingRegressor(objective=objective, **settings)


def _kind(dice, column):
    if column.unit is None or len(column.levels) > 9:
        return "auto"
    on_its_values = sorted({float(level) for level in dice.sample(column.levels, 2)})
    return dice.choice(["auto", "auto", "continuous", "nominal", on_its_values])


def native(dice, classes, columns, frame, y):
    """The model fitted on categories and missing values as they are, but perhaps not on all."""
    is_seen = np.ones(len(frame), bool)
    if dice.chance(0.3):
        is_seen = dice.choice(columns[1:]).places != dice.choice([-1, 0])
    model = estimator(dice, classes, columns).fit(frame[is_seen], y[is_seen])
    for table in model.term_scores_ if dice.chance(0.5) else ():
        table[0] += dice.uniform(-1, 1)  # as an owner may set what a gap or a new level is worth
        table[-1] += dice.uniform(-1, 1)
    return model
