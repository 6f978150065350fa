"""Options under each kind of model that lenders run, beside a plain booster on the same data.

python -m benchmarks.model_kinds [KIND ...] [--people 20] [--question NAME] [--max-options N]

Each model predicts default from every column of the card data, and approves three in four. An
answer is proved if it is complete or impossible. Times are of a whole call of `fx.explain`: for all
the options, and as "least", for the least effort alone. The model's own predict is for one person.
"""

from __future__ import annotations

import argparse
import os
import tempfile
import time
import timeit
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

import fairexplain as fx
from benchmarks.boosters import APPROVED, QUESTIONS, booster
from benchmarks.common import show
from fairexplain.models.attribution.shapley import Shapley, background_of

TREES = 200
PLAIN = "lightgbm"


@dataclass(frozen=True)
class Fitted:
    """A model as it is handed in, and its own library's way to score people."""

    model: Any
    score: Callable[[pd.DataFrame], np.ndarray]
    #: Low chances of default are approved, and so are many points.
    favorable_side: str = "below"


@cache
def card_rows() -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    """Training rows and test rows, and who defaulted in the first."""
    data = fx.load("cards")
    rows, defaults = data.frame[data.features], 1 * (data.frame[data.target] != data.favorable)
    return train_test_split(rows, defaults, test_size=0.3, stratify=defaults, random_state=0)[:3]


def categories() -> list[str]:
    return list(card_rows()[0].select_dtypes("category"))


def as_fitted(classifier: Any) -> Fitted:
    return Fitted(classifier, lambda rows: classifier.predict_proba(rows)[:, 1])


def fit(classifier: Any, **options: Any) -> Fitted:
    train, _, defaults = card_rows()
    return as_fitted(classifier.fit(train, defaults, **options))


def fit_plain() -> Fitted:
    return fit(booster("lightgbm", TREES))


def fit_calibrated(method: str) -> Fitted:
    """One booster, calibrated on a fifth of the training rows that it never saw."""
    train, _, defaults = card_rows()
    is_held = np.arange(len(train)) % 5 == 0
    inner = FrozenEstimator(booster("lightgbm", TREES).fit(train[~is_held], defaults[~is_held]))
    calibrated = CalibratedClassifierCV(inner, method=method)
    return as_fitted(calibrated.fit(train[is_held], defaults[is_held]))


def fit_folds(method: str) -> Fitted:
    return fit(CalibratedClassifierCV(booster("lightgbm", TREES), method=method, cv=5))


def binning() -> Any:
    from optbinning import BinningProcess

    return BinningProcess(list(card_rows()[0]), categorical_variables=categories())


@cache
def fit_scorecard() -> Fitted:
    from optbinning import Scorecard

    train, _, defaults = card_rows()
    scaling = {"pdo": 20, "odds": 50, "scorecard_points": 600}
    card = Scorecard(binning(), LogisticRegression(), "pdo_odds", scaling).fit(train, defaults)
    return Fitted(card, card.score, "above")


def fit_points() -> Fitted:
    """The scorecard's table of points, as a file. It has no library of its own to ask."""
    with tempfile.TemporaryDirectory() as folder:
        fit_scorecard().model.table().to_csv(path := Path(folder, "points.csv"), index=False)
        model = fx.load_model(path)
    return Fitted(model, model.predict, "above")


def fit_binning() -> Fitted:
    return fit(make_pipeline(binning(), LogisticRegression()))


def fit_encoded(encoder: str) -> Fitted:
    import category_encoders

    encode = getattr(category_encoders, encoder)(cols=categories())
    return fit(make_pipeline(encode, booster("lightgbm", TREES)))


def fit_ebm() -> Fitted:
    from interpret.glassbox import ExplainableBoostingClassifier

    return fit(ExplainableBoostingClassifier(n_jobs=-1))


def fit_resampled() -> Fitted:
    from imblearn.over_sampling import SMOTE
    from imblearn.pipeline import make_pipeline

    one_hot = OneHotEncoder(sparse_output=False), categories()
    encode = make_column_transformer(one_hot, remainder="passthrough")
    return fit(make_pipeline(encode, SMOTE(random_state=0), booster("lightgbm", TREES)))


def fit_catboost() -> Fitted:
    return fit(booster("catboost", TREES), cat_features=categories())


def fit_onnx() -> Fitted:
    """The booster behind an encoder, as one graph with an input for each column."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from lightgbm import LGBMClassifier
    from onnxmltools.convert.lightgbm.operator_converters.LightGbm import convert_lightgbm
    from skl2onnx import convert_sklearn, update_registered_converter
    from skl2onnx.common.data_types import FloatTensorType, StringTensorType
    from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes

    update_registered_converter(
        LGBMClassifier,
        "LightGbmLGBMClassifier",
        calculate_linear_classifier_output_shapes,
        convert_lightgbm,
        options={"nocl": [True, False], "zipmap": [True, False]},
    )
    encode = make_column_transformer((OrdinalEncoder(), categories()), remainder="passthrough")
    pipeline = fit(make_pipeline(encode, booster("lightgbm", TREES))).model
    inputs = [
        (name, (StringTensorType if name in categories() else FloatTensorType)([None, 1]))
        for name in card_rows()[0]
    ]
    graph = convert_sklearn(pipeline, initial_types=inputs, target_opset={"": 15, "ai.onnx.ml": 2})
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.onnx")).write_bytes(graph.SerializeToString())
        return as_fitted(fx.load_model(path))


KINDS: dict[str, Callable[[], Fitted]] = {
    PLAIN: fit_plain,
    "sigmoid": partial(fit_calibrated, "sigmoid"),
    "isotonic": partial(fit_calibrated, "isotonic"),
    "sigmoid-folds": partial(fit_folds, "sigmoid"),
    "isotonic-folds": partial(fit_folds, "isotonic"),
    "scorecard": fit_scorecard,
    "binning": fit_binning,
    "weight-of-evidence": partial(fit_encoded, "WOEEncoder"),
    "target-encoder": partial(fit_encoded, "TargetEncoder"),
    "points": fit_points,
    "ebm": fit_ebm,
    "imbalanced-learn": fit_resampled,
    "catboost": fit_catboost,
    "onnx": fit_onnx,
}


def explain_each(model: Any, people: pd.DataFrame, **asked: Any) -> tuple[list[Any], list[float]]:
    """Each person's answer, and its milliseconds."""
    answers, times = [], []
    for place in range(len(people)):
        start = time.perf_counter()
        answers.append(fx.explain(model, people.iloc[[place]], data=card_rows()[0], **asked))
        times.append(1000 * (time.perf_counter() - start))
    return answers, times


def measure(fitted: Fitted, people: int, asked: dict[str, Any]) -> dict[str, Any]:
    train, test, _ = card_rows()
    sign = 1 if fitted.favorable_side == "above" else -1
    cut_off = sign * float(np.quantile(sign * fitted.score(train), 1 - APPROVED))
    model = fx.wrap(fitted.model, threshold=cut_off, favorable_side=fitted.favorable_side)
    refused = test[sign * fitted.score(test) < sign * cut_off][:people]
    explain_each(model, refused[:1], actionable=asked["actionable"][:1])  # reads the model
    answers, times = explain_each(model, refused, **asked)
    _, least_times = explain_each(model, refused, **asked | {"distance": "weighted"})
    rows = pd.concat([answer.rows for answer in answers])
    shapley = Shapley(model, model.favorable, list(train), background_of(train))
    own_seconds = timeit.repeat(partial(fitted.score, refused[:1]), number=1, repeat=15)
    return {
        "proved %": 100 * np.mean([a.status in ("complete", "impossible") for a in answers]),
        "least proved %": 100
        * np.mean([a.least_proved or a.status == "impossible" for a in answers]),
        "valid %": 100 * np.mean(sign * fitted.score(rows) >= sign * cut_off),
        "exact reasons": shapley.exact(refused) is not None,
        "options": np.median([len(answer.rows) for answer in answers]),
        "own predict ms": 1000 * np.median(own_seconds),
        "least ms": np.median(least_times),
        "longest ms": max(times),
        "median ms": np.median(times),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help=f"By default, all of: {', '.join(KINDS)}.")
    parser.add_argument("--people", type=int, default=20)
    parser.add_argument("--question", choices=QUESTIONS, default="6 variables")
    parser.add_argument("--max-options", type=int, help="A larger set is thinned, and so partial.")
    options = parser.parse_args()
    if unknown := [kind for kind in options.kinds if kind not in KINDS]:
        parser.error(f"{unknown[0]} is none of {', '.join(KINDS)}")
    asked, measured = QUESTIONS[options.question] | {"max_options": options.max_options}, {}
    for kind in dict.fromkeys([PLAIN, *(options.kinds or KINDS)]):
        start = time.perf_counter()
        measured[kind] = measure(KINDS[kind](), options.people, asked)
        print(f"{kind}: {time.perf_counter() - start:.0f} s, with its fit", flush=True)
    table = pd.DataFrame.from_dict(measured, orient="index")
    print()
    show(table.assign(ratio=table["median ms"] / table.loc[PLAIN, "median ms"]), 1)


if __name__ == "__main__":
    main()
