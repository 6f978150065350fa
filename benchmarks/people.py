"""What options and letters cost for each refused person, under a lender's saved LightGBM model.

OMP_NUM_THREADS=1 python -m benchmarks.people [--people 2000]

A unit is the model's own predict on 1,000 rows, on one thread and in the same run.
"""

from __future__ import annotations

import argparse
import tempfile
import time
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import fairexplain as fx
from benchmarks.boosters import APPROVED, QUESTIONS, booster, card_rows
from benchmarks.common import scratch_workspace, show

#: How many people are asked about one by one, and how many over twelve variables.
SINGLES, HARD_ONES = 30, 500
PROVED = ("complete", "impossible")


def time_each(verb: Callable[[pd.Series], Any], people: pd.DataFrame) -> dict[str, float]:
    """The median call, after one that loads the libraries and reads the model."""
    verb(people.iloc[-1])
    calls = [partial(verb, person) for _, person in people.head(SINGLES).iterrows()]
    seconds = np.median([timeit.timeit(call, number=1) for call in calls])
    return {"people": len(calls), "ms a person": 1000 * float(seconds)}


def time_table(model: fx.SavedModel, people: pd.DataFrame, **asked: Any) -> dict[str, float]:
    start = time.perf_counter()
    cohort = fx.explain_all(model, people, workers=1, **asked)
    seconds = time.perf_counter() - start
    return {
        "people": len(people),
        "ms a person": 1000 * seconds / len(people),
        "proved %": 100 * cohort.people["status"].isin(PROVED).mean(),
    }


def time_letters(model: fx.SavedModel, refused: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        write = partial(fx.letters, model, Path(folder) / "letters.zip", workers=1)
        return {"people": refused, "ms a person": 1000 * timeit.timeit(write, number=1) / refused}


def measure(people: int) -> pd.DataFrame:
    train, test, defaults = card_rows()
    fitted = booster("lightgbm", 200).fit(train, defaults.astype(int))
    cut_off = float(np.quantile(fitted.predict_proba(train)[:, 0], 1 - APPROVED))
    wrapped = fx.wrap(fitted, favorable=0, threshold=cut_off)
    refused = test[wrapped.predict(test) != 0].head(people)
    model = fx.open_model(fx.add_model(wrapped, train, holdout=refused))
    model.update(**QUESTIONS["4 variables"])

    rows = {
        "explain, one person": time_each(partial(fx.explain, model), refused),
        "explain with or_better": time_each(partial(fx.explain, model, or_better=True), refused),
        "explain_all, whole sets over 4 variables": time_table(model, refused),
        "explain_all, the same with or_better": time_table(model, refused, or_better=True),
        "explain_all, the least effort over 12": time_table(
            model, refused.head(HARD_ONES), **QUESTIONS["12 variables, least effort"]
        ),
        "letter, one person": time_each(partial(fx.letter, model), refused),
        "letters": time_letters(model, len(refused)),
    }
    unit = np.median(timeit.repeat(lambda: fitted.predict_proba(test[:1000]), number=1, repeat=15))
    print(f"A unit is {1000 * unit:.1f} ms.")
    table = pd.DataFrame.from_dict(rows, orient="index")
    return table.assign(units=table["ms a person"] / (1000 * unit))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=2000, help="The most refused people.")
    with scratch_workspace():
        show(measure(parser.parse_args().people), 3)


if __name__ == "__main__":
    main()
