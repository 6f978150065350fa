"""Options under a lender's booster on the card data: how many are proved, and how fast.

python -m benchmarks.boosters [lightgbm] [xgboost] [catboost] [--trees 200] [--people 20]

A unit is the model's own predict on 1,000 rows, on one thread and in the same run.
"""

from __future__ import annotations

import argparse
import resource
import time
import timeit
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

import fairexplain as fx
from benchmarks.common import show

BILLS = [fx.Action(f"bill_{month}", direction="down", low=0) for month in range(1, 7)]
PAYMENTS = [fx.Action(f"paid_{month}", direction="up") for month in range(1, 7)]
QUESTIONS: dict[str, dict[str, Any]] = {
    "4 variables": {"actionable": BILLS[:2] + PAYMENTS[:2]},
    "4 variables, or better": {"actionable": BILLS[:2] + PAYMENTS[:2], "or_better": True},
    "6 variables": {"actionable": BILLS[:3] + PAYMENTS[:3]},
    "12 variables, 3 changes": {"actionable": BILLS + PAYMENTS, "max_changes": 3},
    "12 variables, least effort": {"actionable": BILLS + PAYMENTS, "distance": "weighted"},
    "12 variables, least effort, or better": {
        "actionable": BILLS + PAYMENTS,
        "distance": "weighted",
        "or_better": True,
    },
}
APPROVED = 0.75


def card_rows() -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    """Training rows and test rows with no sensitive column, and who defaulted in the first."""
    data = fx.load("cards")
    rows = data.frame[[name for name in data.features if name not in data.sensitive]]
    rows = rows.assign(**{name: rows[name].cat.codes for name in rows.select_dtypes("category")})
    defaults = data.frame[data.target] != data.favorable
    return train_test_split(rows, defaults, test_size=0.3, stratify=defaults, random_state=0)[:3]


def booster(library: str, trees: int) -> Any:
    """More trees learn more slowly, as they would for a user."""
    shared = {"n_estimators": trees, "learning_rate": 10 / trees, "random_state": 0}
    if library == "lightgbm":
        from lightgbm import LGBMClassifier

        return LGBMClassifier(**shared, n_jobs=1, verbose=-1)
    if library == "xgboost":
        from xgboost import XGBClassifier

        return XGBClassifier(**shared, max_depth=5, n_jobs=1)
    from catboost import CatBoostClassifier

    return CatBoostClassifier(**shared, thread_count=1, verbose=0, allow_writing_files=False)


def measured(library: str, trees: int, people: int) -> pd.DataFrame:
    train, test, defaults = card_rows()
    fitted = booster(library, trees).fit(train, defaults.astype(int))
    cut_off = float(np.quantile(fitted.predict_proba(train)[:, 0], 1 - APPROVED))
    model = fx.wrap(fitted, favorable=0, threshold=cut_off)
    refused, table = test[model.predict(test) != 0], {}
    fx.explain(model, refused[:1], data=train, actionable=BILLS[:1])  # reads the model
    for name, asked in QUESTIONS.items():
        answers, seconds = [], []
        for place in range(people):
            start = time.perf_counter()
            answers.append(fx.explain(model, refused.iloc[[place]], data=train, **asked))
            seconds.append(time.perf_counter() - start)
        unit = timeit.timeit(lambda: fitted.predict_proba(test[:1000]), number=20) / 20
        rows = pd.concat([answer.rows for answer in answers])
        table[library, name] = {
            "proved %": 100 * np.mean([a.status in ("complete", "impossible") for a in answers]),
            "least proved %": 100
            * np.mean([a.least_proved or a.status == "impossible" for a in answers]),
            "valid %": 100 * np.mean(fitted.predict_proba(rows)[:, 0] >= cut_off),
            "median s": np.median(seconds),
            "longest s": max(seconds),
            "units": np.median(seconds) / unit,
        }
    return pd.DataFrame(table).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="*", default=["lightgbm", "xgboost", "catboost"])
    parser.add_argument("--trees", type=int, default=200)
    parser.add_argument("--people", type=int, default=20)
    options = parser.parse_args()
    for library in options.libraries:
        show(measured(library, options.trees, options.people), 3)
        print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB\n")


if __name__ == "__main__":
    main()
