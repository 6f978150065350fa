"""Recourse for a population: its time and memory as it grows, and what dask's workers gain.

python -m benchmarks.cohort [growth] [dask] [--sizes 25000 250000] [--dask-size 50000] [--workers N]

A size counts refused people, who are a quarter of all. They are card holders under a LightGBM
model, and may change 4 variables. Each line is measured in a new process, from the call to the
tables, so that starting workers and storing count. Memory is that of all processes together.
"""

from __future__ import annotations

import argparse
import multiprocessing
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np
import pandas as pd
import psutil

import fairexplain as fx
from benchmarks.boosters import APPROVED, QUESTIONS, booster, card_rows
from benchmarks.common import scratch_workspace, show


def make_portfolio(refused: int) -> fx.SavedModel:
    """A saved model whose people are test rows drawn again, each with amounts of their own."""
    cards, random = fx.load("cards"), np.random.default_rng(0)
    train, test, defaults = card_rows()
    model = booster("lightgbm", 200).fit(train, defaults)
    people = test.sample(round(refused / (1 - APPROVED)), replace=True, random_state=0)
    for name in people.filter(regex="^(bill|paid)_"):
        scaled = people[name] * random.uniform(0.9, 1.1, len(people))
        people[name] = scaled.round().astype(people[name].dtype)
    threshold = float(np.quantile(model.predict_proba(people)[:, 1], APPROVED))

    def with_the_rest(rows: pd.DataFrame) -> pd.DataFrame:
        rest = cards.frame.loc[rows.index, [*cards.sensitive, cards.target]]
        return pd.concat([each.reset_index(drop=True) for each in (rows, rest)], axis=1)

    key = fx.add_model(
        fx.wrap(model, threshold=threshold, favorable_side="below"),
        with_the_rest(train),
        holdout=with_the_rest(people),
        target=cards.target,
        favorable=cards.favorable,
        sensitive=cards.sensitive,
    )
    saved = fx.open_model(key)
    saved.update(**QUESTIONS["4 variables"])
    return saved


def measure(refused: int, *, keep: bool, workers: int | None, on_dask: bool) -> dict[str, float]:
    with scratch_workspace(), local_cluster(workers) if on_dask else nullcontext() as scheduler:
        saved = make_portfolio(refused)
        fx.explain_all(saved, saved.people.head(50), workers=1)  # compiling is not measured
        before, began = total_memory(), time.perf_counter()
        with watch_memory() as searching:
            cohort = fx.explain_all(saved, keep=keep, workers=workers, scheduler=scheduler)
        with watch_memory() as reading:
            _ = cohort.groups, cohort.gaps, cohort.openers, cohort.actions
        seconds = time.perf_counter() - began
        proved = cohort.people["status"].isin(["complete", "impossible"]).sum()
        return {
            "people": cohort.summary["people"],
            "refused": cohort.summary["refused"],
            "proved %": 100 * proved / cohort.summary["refused"],
            "seconds": seconds,
            "MB before": before / 1e6,
            "peak MB, searching": max(searching) / 1e6,
            "peak MB, tables": max(reading) / 1e6,
        }


@contextmanager
def local_cluster(workers: int | None) -> Iterator[str]:
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster.scheduler_address


@contextmanager
def watch_memory() -> Iterator[list[int]]:
    """Give a list that fills with readings while the block runs."""
    readings, ended = [total_memory()], threading.Event()

    def watch() -> None:
        while not ended.wait(0.25):
            readings.append(total_memory())

    threading.Thread(target=watch, daemon=True).start()
    yield readings
    ended.set()


def total_memory() -> int:
    """Of this process and its workers together."""
    own = psutil.Process()
    try:
        return sum(each.memory_info().rss for each in [own, *own.children(recursive=True)])
    except psutil.NoSuchProcess:
        return 0


def measure_apart(refused: int, **options: Any) -> dict[str, float]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(measure, refused, **options).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=["growth", "dask"])
    parser.add_argument("--sizes", type=int, nargs="+", default=[25_000, 250_000])
    parser.add_argument("--dask-size", type=int, default=50_000)
    parser.add_argument("--workers", type=int, help="For growth. By default, one a core.")
    options = parser.parse_args()
    if "growth" in options.cases:
        rows = {
            f"{size:,}, {kind}": measure_apart(
                size, keep=kind == "kept", workers=options.workers, on_dask=False
            )
            for size in options.sizes
            for kind in ("kept", "not kept")
        }
        show(pd.DataFrame(rows).T, 1)
    if "dask" in options.cases:
        rows = {
            f"dask workers: {count}": measure_apart(
                options.dask_size, keep=True, workers=count, on_dask=True
            )
            for count in (1, 2)
        }
        show(pd.DataFrame(rows).T, 1)


if __name__ == "__main__":
    main()
