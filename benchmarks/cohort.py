"""Recourse for a population: time, the share settled, and how time and memory grow.

python -m benchmarks.cohort [loans] [adult] [cards] [growth] [--workers N] [--sizes N...]
"""

from __future__ import annotations

import argparse
import os
import threading
import time
from typing import Any

import pandas as pd
import psutil

import fairexplain as fx
from benchmarks.boosters import QUESTIONS
from benchmarks.common import scratch_workspace, show
from fairexplain import api


def refused(example: str, family: str, most: int | None = None) -> tuple[Any, pd.DataFrame, Any]:
    """A searched model, the test people whom it refuses, and the other arguments."""
    data = fx.load(example)
    study = fx.optimize(data, models=[family], trials=5, workers=1)
    model, people = study.model(), study.rows("test")
    people = people[model.predict(people) != data.favorable][:most]
    return model, people, {"data": study.rows("train"), "actionable": data.actionable}


def card_holders(most: int) -> tuple[Any, pd.DataFrame, Any]:
    """The same for the example's LightGBM model, asking the least effort over 12 variables."""
    case = api.open_case("cards")
    model, people = case.require_model(), case.people
    asked = {"data": case.data, **QUESTIONS["12 variables, least effort"]}
    return model, people[model.predict(people) != model.favorable][:most], asked


def measured(model: Any, people: pd.DataFrame, asked: Any, workers: int | None) -> dict[str, float]:
    """A kept cohort, from the call to its tables, so that starting workers and storing count."""
    ended, peak = threading.Event(), 0

    def watch() -> None:
        nonlocal peak
        while not ended.wait(0.25):
            peak = max(peak, _memory())

    threading.Thread(target=watch, daemon=True).start()
    began, spent = time.perf_counter(), sum(os.times()[:4])
    cohort = fx.explain_all(model, people, keep=True, workers=workers, **asked)
    _ = cohort.groups, cohort.gaps, cohort.openers, cohort.actions
    seconds, spent = time.perf_counter() - began, sum(os.times()[:4]) - spent
    ended.set()
    shares = 100 * cohort.people["status"].value_counts(normalize=True)
    is_least = cohort.people["least_proved"] | (cohort.people["status"] == "impossible")
    return {
        "people": len(people),
        "seconds": seconds,
        "CPU seconds": spent,
        "settled %": 100 - shares.get("not_found", 0),
        "proved %": shares.get("complete", 0) + shares.get("impossible", 0),
        "least proved %": 100 * is_least.mean(),
        "peak MB": peak / 1e6,
    }


def _memory() -> int:
    """Of this process and its workers together."""
    own = psutil.Process()
    try:
        return sum(each.memory_info().rss for each in [own, *own.children(recursive=True)])
    except psutil.NoSuchProcess:
        return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["loans", "adult", "cards", "growth"])
    parser.add_argument("--workers", type=int)
    parser.add_argument("--sizes", type=int, nargs="+", default=[500, 1000, 2000, 4000])
    options = parser.parse_args()
    rows = {}
    with scratch_workspace():
        if "loans" in options.cases:
            rows["loans, logistic"] = measured(*refused("loans", "logistic"), options.workers)
        if "cards" in options.cases:
            rows["cards, LightGBM, least effort"] = measured(*card_holders(1000), options.workers)
        sizes = {1000} if "adult" in options.cases else set()
        sizes |= set(options.sizes) if "growth" in options.cases else set()
        if sizes:
            model, people, asked = refused("adult", "gradient_boosting", max(sizes))
        for size in sorted(sizes):
            rows[f"adult, boosted, {size}"] = measured(model, people[:size], asked, options.workers)
    show(pd.DataFrame(rows).T, 1)


if __name__ == "__main__":
    main()
