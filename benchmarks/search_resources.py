"""What a search costs: the optimizer's share, the cores' use, the deadline, memory and scale.

Run: python -m benchmarks.search_resources [overhead | scale | random ...]
"""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import psutil

import fairexplain as fx
from benchmarks.common import scratch_workspace, show
from fairexplain.pareto import hypervolume
from fairexplain.search.optimizer import Optimizer


@contextmanager
def watched() -> Iterator[dict[str, float]]:
    """Wall time, this process's and its workers' CPU time, and the largest worker's memory."""
    me, ended = psutil.Process(), threading.Event()
    found = {"worker_gigabytes": 0.0}

    def sample() -> None:
        while not ended.wait(0.1):
            with suppress(psutil.Error):
                sizes = [child.memory_info().rss / 1e9 for child in me.children()]
                found["worker_gigabytes"] = max([found["worker_gigabytes"], *sizes])

    threading.Thread(target=sample, daemon=True).start()
    began, used = time.perf_counter(), sum(me.cpu_times()[:4])
    yield found
    ended.set()
    found["seconds"] = time.perf_counter() - began
    found["busy_cores"] = (sum(me.cpu_times()[:4]) - used) / found["seconds"]


def overhead(seconds: int = 60) -> pd.DataFrame:
    spent = []

    def timed(method: Callable) -> Callable:
        def call(*arguments: object) -> object:
            began = time.perf_counter()
            result = method(*arguments)
            spent.append(time.perf_counter() - began)
            return result

        return call

    methods = {name: timed(getattr(Optimizer, name)) for name in ("__init__", "ask", "tell")}
    data = fx.load("adult")
    with patch.multiple(Optimizer, **methods), watched() as found:
        study = fx.optimize(data, seconds=seconds)
    trials = study.trials
    found |= {"budget": seconds, "trials": len(trials), "mean_trial": trials["seconds"].mean()}
    found |= {"smac_share": sum(spent) / found["seconds"], "smac_a_trial": sum(spent) / len(trials)}
    found |= trials.groupby("model")["seconds"].sum().add_suffix("_seconds").to_dict()
    return pd.Series(found).to_frame("adult")


def scale() -> pd.DataFrame:
    """One trial of each default model. Ages and hours are jittered, so that rows stay distinct."""
    adult, results = fx.load("adult"), {}
    for times in (1, 10):
        frame = pd.concat([adult.frame] * times, ignore_index=True)
        frame[["age", "hours-per-week"]] += np.random.default_rng(0).integers(
            -4, 5, (len(frame), 2)
        )
        with watched() as found:
            study = fx.optimize(replace(adult, frame=frame), trials=1)
        results[len(frame)] = found | {"trial_seconds": study.trials["seconds"].sum()}
    return pd.DataFrame(results)


def random(trials: int = 25) -> pd.DataFrame:
    """SMAC beside random search: the paper's forest on German Credit, at equal trials."""
    data, rows = fx.load("german-credit"), []
    for seed in range(5):
        for optimizer in ("smac", "random"):
            options = {"models": ["random_forest"], "space": "paper", "optimizer": optimizer}
            study = fx.optimize(data, trials=trials, seed=seed, workers=1, **options)
            points = study.candidates[["balanced_accuracy", "consistency"]]
            rows.append((seed, optimizer, hypervolume(points, data.floors)))
    table = pd.DataFrame(rows, columns=["seed", "optimizer", "hypervolume"])
    return table.pivot_table("hypervolume", "seed", "optimizer", margins=True).iloc[:, :2]


if __name__ == "__main__":
    measures = {measure.__name__: measure for measure in (overhead, scale, random)}
    for name in sys.argv[1:] or measures:
        with scratch_workspace():
            show(measures[name](), 4)
