"""The thesis's four surrogate models, fitted to samples of an unknown model's decisions."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import pandas as pd

from fairexplain.concurrency import ignore_warnings
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import kind_of
from fairexplain.errors import FairexplainError
from fairexplain.models.encoding import MOST_LEVELS
from fairexplain.models.stating import wrap
from fairexplain.recourse.features import Features
from fairexplain.recourse.panel import Panel

_HELD_OUT = 0.15
_LEAST_ROWS = 40
_LEAST_A_CLASS = 5
_MOST_TRAINING_ROWS = 50_000


def train(data: Dataset, seed: int) -> Panel:
    """Fit a linear model, a linear support vector machine, a forest and a network."""
    from sklearn.model_selection import train_test_split
    from sklearn.pipeline import make_pipeline

    data = data.expanded
    rows = _usable_rows(data)
    classes = None if data.is_regression else pd.factorize(rows[data.target])[0]
    fitted, held_out = train_test_split(
        rows, test_size=_HELD_OUT, stratify=classes, random_state=seed
    )
    sample = fitted.iloc[:_MOST_TRAINING_ROWS]  # they are shuffled already
    encoder = _encoder(sample[data.features])
    x = encoder.fit_transform(sample[data.features])
    y = sample[data.target].astype(object).infer_objects().to_numpy()
    with ignore_warnings():  # that a fit has not converged
        estimators = (_regressors if data.is_regression else _classifiers)(x, y, seed)
    models = {
        name: wrap(make_pipeline(encoder, estimator), favorable=data.favorable)
        for name, estimator in estimators.items()
    }
    table = Features(replace(data, frame=fitted.sort_index()))
    ready = dict(zip(models, table.models([*models.values()]), strict=True))
    return Panel(ready, table.data, data.sets.collapsed(held_out.sort_index()))


def _usable_rows(data: Dataset) -> pd.DataFrame:
    if data.target is None or not data.features:
        raise FairexplainError(
            "A panel learns from past outcomes. Name the target, and keep other columns beside it."
        )
    rows = data.frame.dropna(subset=[data.target])
    counts = rows[data.target].astype(object).value_counts()
    if len(rows) < _LEAST_ROWS:
        raise FairexplainError(
            f"A panel needs at least {_LEAST_ROWS} rows with an outcome, and there are {len(rows)}."
        )
    too_few = len(counts) < 2 or counts.min() < _LEAST_A_CLASS
    if not data.is_regression and (too_few or len(counts) > _HELD_OUT * len(rows)):
        raise FairexplainError(
            f"A panel needs two or more classes in {data.target!r}, each with at least "
            f"{_LEAST_A_CLASS} rows; the rarest of its {len(counts):,} has {counts.min():,}. "
            "Merge rare classes, or choose another target."
        )
    return rows


def _encoder(frame: pd.DataFrame) -> Any:
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    numbers = [name for name in frame if kind_of(frame[name]) == "numeric"]
    filled = SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)
    levels = OneHotEncoder(handle_unknown="ignore", max_categories=MOST_LEVELS, sparse_output=False)
    return make_column_transformer(
        (make_pipeline(filled, StandardScaler()), numbers),
        (levels, [name for name in frame if name not in numbers]),
    )


def _classifiers(x: Any, y: Any, seed: int) -> dict[str, Any]:
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier
    from sklearn.svm import LinearSVC

    estimators = {
        "Logistic regression": LogisticRegression(max_iter=1000),
        "Linear SVC": LinearSVC(C=0.1, dual=False),
        "Random forest": RandomForestClassifier(min_samples_leaf=2, random_state=seed),
        "Neural network": MLPClassifier(**_network(len(x), seed)),
    }
    return {name: estimator.fit(x, y) for name, estimator in estimators.items()}


def _regressors(x: Any, y: Any, seed: int) -> dict[str, Any]:
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.linear_model import Ridge
    from sklearn.neural_network import MLPRegressor
    from sklearn.svm import LinearSVR

    # These two need a standardized target. Scaling their last weights back keeps them plain
    # estimators, whose structure the exact solvers can read.
    mean, scale = y.mean(), y.std()
    machine = LinearSVR(C=0.1, max_iter=5000, random_state=seed).fit(x, (y - mean) / scale)
    machine.coef_, machine.intercept_ = machine.coef_ * scale, machine.intercept_ * scale + mean
    network = MLPRegressor(**_network(len(x), seed)).fit(x, (y - mean) / scale)
    network.coefs_[-1] = network.coefs_[-1] * scale
    network.intercepts_[-1] = network.intercepts_[-1] * scale + mean
    forest = RandomForestRegressor(min_samples_leaf=5, max_features=0.5, random_state=seed)
    return {
        "Linear regression": Ridge().fit(x, y),
        "Linear SVR": machine,
        "Random forest": forest.fit(x, y),
        "Neural network": network,
    }


def _network(rows: int, seed: int) -> dict[str, Any]:
    """The network's settings. Early stopping is unreliable on small data, which gets a penalty."""
    settings = {"early_stopping": True} if rows >= 5000 else {"alpha": 1.0, "max_iter": 60}
    return {"hidden_layer_sizes": (128, 64), "random_state": seed, **settings}
