"""LightGBM, XGBoost and CatBoost models that lean on each library's traps, and how to ask them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

import fairexplain as fx


@dataclass
class Asked:
    """A booster as its own library is asked, which is not how it is handed to ``fx.explain``."""

    given: object
    #: From the table's rows to the columns that the booster was fitted on.
    prepare: object
    ask: object

    def predict(self, rows):
        try:
            return np.ravel(self.ask(self.prepare(rows)))
        except Exception as error:  # each library has a type of its own
            raise ValueError("The library refuses some of the rows.") from error


@dataclass
class AskedClassifier(Asked):
    #: From prepared rows to a column for each class, or to the chance of the second of two.
    chances: object
    classes_: np.ndarray
    #: A bare binary booster decides nothing without a threshold.
    needs_threshold: bool = False

    def predict_proba(self, rows):
        chances = self.chances(self.prepare(rows))
        return chances if chances.ndim == 2 else np.column_stack([1 - chances, chances])


def estimator(dice, library, classes):
    """An unfitted model of some classes, or for 0 a regressor."""
    return {"lightgbm": _lightgbm, "xgboost": _xgboost, "catboost": _catboost}[library](
        dice, classes
    )


def asked(fitted, prepare=lambda rows: rows):
    classes = np.asarray(getattr(fitted, "classes_", ()))
    if not len(classes):
        return Asked(fitted, prepare, fitted.predict)
    chances = fitted.predict_proba
    last = fitted[-1] if hasattr(fitted, "steps") else fitted
    if getattr(last, "objective", None) == "binary:logitraw":  # its predict_proba gives margins
        chances = lambda rows: expit(fitted.predict_proba(rows)[:, 1:].astype(float) * [-1, 1])  # noqa: E731
    return AskedClassifier(fitted, prepare, fitted.predict, chances, classes)


def native(dice, library, model, columns, frame, y):
    """The model fitted on categories and missing values as they are, and perhaps left bare."""
    levels = {each.name: each.levels for each in columns if each.unit is None}
    dtypes = {
        name: pd.CategoricalDtype(dice.sample(each, len(each)), ordered=dice.chance(0.2))
        for name, each in levels.items()
    }
    # The data may also hold as numbers what the booster was given as categories.
    whole = [c for c in columns if c.unit == 1 and c.dtype.kind in "iu" and len(c.levels) < 10]
    coded = [c.name for c in whole if 0 <= c.levels[0] < 99 and dice.chance(0.3)]
    takes_no_na = [c.name for c in columns if c.unit and (c.places < 0).any()]
    floats = dict.fromkeys(takes_no_na if library == "catboost" else (), float)

    def prepare(rows):
        return rows.astype(dict.fromkeys(dtypes, object)).astype(dtypes | floats)

    rows, options = prepare(frame), {}
    if library == "catboost":
        options["cat_features"] = [*levels, *coded]
    elif library == "lightgbm" and coded:
        options["categorical_feature"] = [*levels, *coded]
    if dice.chance(0.2):  # it stops early, as it gets worse on other outcomes
        other = np.where(np.arange(len(y)) % 3, y, y[::-1])
        options |= {"eval_set": [(rows, other)]} | ({"verbose": 0} if library == "xgboost" else {})
        model.set_params(early_stopping_rounds=1)
    model.fit(rows, y, **options)
    if library == "catboost":
        _edit_catboost(dice, model)
    if dice.chance(0.35):
        return _bare(dice, library, model, prepare)
    return asked(model, prepare)


def _bare(dice, library, model, prepare):
    classes = np.asarray(getattr(model, "classes_", ()))
    if library == "catboost":
        from catboost import CatBoost

        bare = CatBoost().load_model(blob=model._serialize_model())
        if not len(classes):
            return Asked(bare, prepare, bare.predict)
        return AskedClassifier(bare, prepare, model.predict, model.predict_proba, classes)
    bare = model.booster_ if library == "lightgbm" else model.get_booster()
    ask = bare.predict if library == "lightgbm" else bare.inplace_predict
    if library == "xgboost":  # asked so, it runs past its best round and knows no missing mark
        rounds = bare.num_boosted_rounds() if bare.attr("best_iteration") else None
        bare = fx.wrap(bare, iterations=rounds, missing=np.nan)
    if not len(classes) or (len(classes) == 2 and dice.chance(0.3)):
        return Asked(bare, prepare, ask)
    if len(classes) == 2:
        chance = (lambda rows: expit(ask(rows))) if model.objective == "binary:logitraw" else ask
        decide = lambda rows: 1 * (chance(rows) > 0.5)  # noqa: E731
        return AskedClassifier(bare, prepare, decide, chance, np.arange(2), needs_threshold=True)
    if model.objective == "multi:softmax":
        return asked(model, prepare)
    return AskedClassifier(bare, prepare, lambda rows: ask(rows).argmax(1), ask, np.arange(3))


def _some(dice, *traps):
    """Each set of parameters with a chance of one in four."""
    return {name: value for trap in traps if dice.chance(0.25) for name, value in trap.items()}


def _lightgbm(dice, classes):
    from lightgbm import LGBMClassifier, LGBMRegressor

    objectives = {
        0: ["regression", "regression", "regression_l1", "huber", "poisson", "tweedie"],
        2: ["binary", "binary", "cross_entropy"],
        3: ["multiclass", "multiclassova"],
    }
    modes = [
        {"boosting_type": "dart", "drop_rate": 0.5, "skip_drop": 0},
        {"boosting_type": "rf", "subsample": 0.7, "subsample_freq": 1},
    ]
    traps = [{"zero_as_missing": True}, {"sigmoid": 0.6}, {"reg_sqrt": True}, dice.choice(modes)]
    traps += [{"max_cat_to_onehot": 1, "min_data_per_group": 2, "cat_smooth": 1}]
    return (LGBMClassifier if classes else LGBMRegressor)(
        objective=dice.choice(objectives[classes]),
        n_estimators=dice.choice([2, 5]),
        learning_rate=dice.choice([0.5, 1]),
        num_leaves=dice.choice([4, 12]),
        min_child_samples=2,
        min_data_in_bin=1,
        use_missing=dice.chance(0.9),
        linear_tree=dice.chance(0.02),
        n_jobs=1,
        verbose=-1,
        **_some(dice, *traps),
    )


def _xgboost(dice, classes):
    import xgboost

    objectives = {
        0: ["reg:squarederror", "reg:squarederror", "reg:absoluteerror", "count:poisson"],
        2: ["binary:logistic"] * 4 + ["binary:logitraw", "binary:hinge"],
        3: ["multi:softprob", "multi:softmax"],
    }
    modes = [{"booster": "dart", "rate_drop": 0.5}, {"num_parallel_tree": 2, "subsample": 0.8}]
    modes += [{"tree_method": "exact", "gamma": 0.5, "enable_categorical": False}]
    modes += [{"multi_strategy": "multi_output_tree"}] * 2 * (classes == 3)
    traps = [{"missing": dice.choice([0, 0, -1, 1, 0.3, 20])}, {"base_score": 0.3}]
    traps += [{"max_cat_to_onehot": 1}, dice.choice(modes)]
    kind = f"XGB{'RF' * dice.chance(0.1)}{'Classifier' if classes else 'Regressor'}"
    return getattr(xgboost, kind)(
        objective=dice.choice(objectives[classes]),
        n_estimators=dice.choice([2, 5]),
        learning_rate=dice.choice([0.5, 1]),
        max_depth=dice.choice([2, 4]),
        min_child_weight=0,
        n_jobs=1,
        verbosity=0,
        **{"enable_categorical": True} | _some(dice, *traps),
    )


def _catboost(dice, classes):
    from catboost import CatBoostClassifier, CatBoostRegressor

    losses = {
        0: ["RMSE", "RMSE", "MAE", "Poisson"],
        2: ["Logloss"] * 4 + ["MultiClass"],
        3: ["MultiClass", "MultiClassOneVsAll"],
    }
    traps = [{"nan_mode": "Max"}, {"one_hot_max_size": dice.choice([3, 9])}]
    traps += [{"grow_policy": dice.choice(["Depthwise", "Lossguide"])}]
    statistics = dice.sample(["Borders", "Buckets", "Counter"], 2)
    traps += [{"simple_ctr": statistics, "combinations_ctr": statistics}]
    return (CatBoostClassifier if classes else CatBoostRegressor)(
        loss_function=dice.choice(losses[classes]),
        iterations=dice.choice([3, 6]),
        learning_rate=0.5,
        depth=dice.choice([2, 4]),
        max_ctr_complexity=1 + dice.chance(0.1),
        thread_count=1,
        logging_level="Silent",
        allow_writing_files=False,
        **_some(dice, *traps),
    )


def combining(dice, classes):
    """CatBoost, as it combines categories with each other and with its other splits."""
    # With under 200 rounds it does not by default.
    settings = {"max_ctr_complexity": 4, "depth": 4, "grow_policy": "SymmetricTree"}
    settings |= {"model_size_reg": 0, "random_strength": dice.choice([1, 20])}
    return _catboost(dice, classes).set_params(one_hot_max_size=dice.choice([1, 2, 3]), **settings)


def _edit_catboost(dice, model):
    scale, bias = model.get_scale_and_bias()
    if dice.chance(0.2):
        model.set_scale_and_bias(scale * dice.choice([-1, 0.3]), (np.ravel(bias) + 0.2).tolist())
    if model.get_param("loss_function") == "Logloss" and dice.chance(0.3):
        model.set_probability_threshold(dice.choice([0.3, 0.6]))
