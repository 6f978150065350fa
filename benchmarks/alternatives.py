"""Alternatives to a lender's model, beside Fairlearn's reduction: python -m benchmarks.alternatives

The champion is 200 LightGBM trees, fitted on 70% of the rows. Both searches are given those rows,
and everything is scored on the other 30%. Each of our candidates is picked on the study's own
validation rows, as the highest AUC there with a given ratio.
"""

from __future__ import annotations

import time
from typing import Any

import numpy as np
import pandas as pd
from fairlearn.reductions import DemographicParity, ErrorRate, ExponentiatedGradient
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import train_test_split

import fairexplain as fx
from benchmarks.common import scratch_workspace, show

SECONDS = 30
#: Each example's attribute, its bands, the share approved, and the ratios to pick candidates by.
CASES: dict[str, tuple[str, list[float], float, tuple[float, ...]]] = {
    "adult": ("sex", [], 0.35, (0.6, 0.8, 0.96)),
    "cards": ("age", [26], 0.75, (0.92, 0.95, 0.98)),
}


def scores(
    good: pd.Series, group: Any, score: np.ndarray, approved: np.ndarray
) -> dict[str, float]:
    """For a randomized model, ``approved`` is each person's chance."""
    by_group, by_outcome = (pd.Series(approved * 1.0).groupby(np.asarray(k)) for k in (group, good))
    return {
        "approved": approved.mean(),
        "ratio": by_group.mean().min() / by_group.mean().max(),
        "balanced accuracy": (1 + by_outcome.mean().diff().iloc[-1]) / 2,
        "AUC": roc_auc_score(good, score),
    }


def compared(example: str) -> pd.DataFrame:
    attribute, edges, rate, ratios = CASES[example]
    data = fx.load(example)
    frame = data.frame.assign(**{data.target: 1 * (data.frame[data.target] == data.favorable)})
    train, test = train_test_split(
        frame, test_size=0.3, stratify=frame[data.target], random_state=0
    )
    read = [name for name in data.features if name not in data.sensitive]
    booster = LGBMClassifier(n_estimators=200, learning_rate=0.05, n_jobs=1, verbose=-1)
    booster.fit(train[read], train[data.target])
    cut_off = float(np.quantile(booster.predict_proba(train[read])[:, 1], 1 - rate))
    champion = fx.wrap(booster, favorable=1, threshold=cut_off)

    def groups(rows: pd.DataFrame) -> Any:
        return np.digitize(rows[attribute], edges) if edges else rows[attribute]

    def tested(model: Any) -> dict[str, float]:
        chance = model.predict_proba(test)[:, 1]
        return scores(test[data.target], groups(test), chance, model.predict(test) == 1)

    rows = {"champion": tested(champion)}
    asked = {"sensitive": [attribute], "bands": {attribute: edges} if edges else None}
    levers = {"tilt": True, "refit": False}  # only the champion's approval rate is used here
    study = fx.alternatives(
        champion, train, target=data.target, favorable=1, **asked, **levers, seconds=SECONDS
    )
    table = study.candidates
    for ratio in ratios:
        best = table[table["impact_ratio"] >= ratio]["auc"].idxmax()
        rows[f"ours, picked for {ratio}"] = tested(study.model(best))
    untilted = table[~table["trained_with_sensitive"]]["impact_ratio"].idxmax()
    rows["ours, the highest untilted"] = tested(study.model(untilted))
    for bound in (0.05, 0.01):
        began, costs = time.perf_counter(), ErrorRate(costs={"fp": cut_off, "fn": 1 - cut_off})
        parity = DemographicParity(difference_bound=bound)
        mixture = ExponentiatedGradient(clone(booster), parity, objective=costs)
        mixture.fit(train[read], train[data.target], sensitive_features=groups(train))
        chance = mixture._pmf_predict(test[read])[:, 1]
        found = scores(test[data.target], groups(test), chance, chance)
        rows[f"Fairlearn, bound {bound}"] = found | {"seconds": time.perf_counter() - began}
    print(f"{example} by {attribute}: {study.progress.words}, {len(table)} candidates")
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    with scratch_workspace():
        for name in CASES:
            show(compared(name), 3)
