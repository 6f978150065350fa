"""How much advice survives refits that it never saw, and what that costs.

python -m benchmarks.survival [cards] [adult] [--survival 0.85] [--people 300]

The refits here are made with each library alone: the same recipe on 90% of the training rows, with
the cut-off that approves as many of those rows as the model does.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fairexplain as fx
from benchmarks.common import scratch_workspace, show
from fairexplain.api import SavedModel

REFITS = 10
ADULT_ACTIONS = [
    fx.Action("hours-per-week", direction="up", high=60),
    fx.Action("capital-gain", direction="up", high=10_000),
    fx.Action("education-num", direction="up"),
]


def cards() -> Iterator[tuple[str, SavedModel, list[Any]]]:
    saved = fx.open_model("cards")
    for months in (2, 3, 6):
        names = [f"{kind}_{month + 1}" for kind in ("bill", "paid") for month in range(months)]
        yield f"cards, {len(names)} variables", saved, names


def adult() -> Iterator[tuple[str, SavedModel, list[Any]]]:
    data = fx.load("adult")
    frame = data.frame.dropna().sample(12_000, random_state=0)
    train, held_out = train_test_split(frame, test_size=0.3, random_state=0)
    read = [name for name in data.features if name not in (*data.sensitive, "education")]
    encoding = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    estimators = {
        "boosting": HistGradientBoostingClassifier(random_state=0),
        "forest": RandomForestClassifier(50, min_samples_leaf=5, random_state=0),
        "logistic": LogisticRegression(max_iter=500),
    }
    for name, estimator in estimators.items():
        pipeline = make_pipeline(clone(encoding), estimator).fit(train[read], train[data.target])
        model = fx.wrap(pipeline, favorable=data.favorable, threshold=0.4)
        roles = {"target": data.target, "favorable": data.favorable, "sensitive": ["sex"]}
        key = fx.add_model(model, train, holdout=held_out, **roles)
        yield f"adult, {name}", fx.open_model(key), ADULT_ACTIONS


def make_judge(saved: SavedModel) -> Any:
    """A function from rows to each refit's decisions on them."""
    model, train = saved.model, saved.data.frame
    read, rate = model.input_names, np.mean(saved.predict(train) == model.favorable)
    column, refits = model.classes_.tolist().index(model.favorable), []
    for seed in range(1000, 1000 + REFITS):
        rows = train.sample(frac=0.9, random_state=seed)
        refit = clone(model.estimator).fit(rows[read], rows[saved.data.target])
        refits.append((refit, np.quantile(refit.predict_proba(train[read])[:, column], 1 - rate)))
    return lambda rows: [m.predict_proba(rows[read])[:, column] >= cut for m, cut in refits]


def advise(saved: SavedModel, people: pd.DataFrame, **asked: Any) -> pd.DataFrame:
    """For each person with a way: the row of the least effort, that effort, and if it is proved."""
    found = {}
    for place, (_, person) in enumerate(people.iterrows()):
        answer = fx.explain(saved, person, distance="weighted", **asked)
        if len(answer.rows):
            least = {"effort": answer.effort().iloc[0], "proved": answer.least_proved}
            found[place] = answer.rows.head(1).assign(**least)
    return pd.concat(found.values()).set_axis(list(found))


def measure(saved: SavedModel, judge: Any, actions: list[Any], share: float, count: int) -> dict:
    people = saved.people[saved.predict(saved.people) != saved.model.favorable].head(count)
    plain, began = advise(saved, people, actionable=actions), time.process_time()
    fx.explain(saved, people.iloc[0], actionable=actions, distance="weighted", survival=share)
    prepared = time.process_time()
    lasting = advise(saved, people, actionable=actions, survival=share)
    ended = time.process_time()
    return {
        "ways, plain": len(plain),
        "ways": len(lasting),
        "proved": lasting["proved"].mean(),
        "survives, plain": np.mean(judge(plain)),
        "survives": np.mean(judge(lasting)),
        "times the effort": (lasting["effort"] / plain["effort"]).median(),
        "first call, s": prepared - began,
        "a person, ms": 1000 * (ended - prepared) / len(people),
    }


if __name__ == "__main__":
    parts = {part.__name__: part for part in (cards, adult)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--survival", type=float, default=0.85)
    parser.add_argument("--people", type=int, default=300)
    given, judges = parser.parse_args(), {}
    with scratch_workspace():
        for part in given.parts:
            for name, saved, actions in parts[part]():
                if saved.id not in judges:
                    judges[saved.id] = make_judge(saved)
                row = measure(saved, judges[saved.id], actions, given.survival, given.people)
                show(pd.DataFrame([row], [name]), 3)
