"""One dask worker against two, on loopback, and how long stopping takes.

Run: python -m benchmarks.cluster
"""

from __future__ import annotations

import time

import pandas as pd

import fairexplain as fx
from benchmarks.common import scratch_workspace, show
from tests.support import cluster, until


def on_cluster(workers: int) -> dict[str, float]:
    """Random search, so that both clusters run the very same trials."""
    options = {"models": ["gradient_boosting"], "optimizer": "random", "trials": 16}
    with cluster(workers) as (address, _):
        study = fx.optimize(fx.load("adult"), scheduler=address, **options)
    return {"seconds": study.progress.seconds, "trial_seconds": study.trials["seconds"].sum()}


def stopping(after: float) -> float:
    study = fx.optimize(fx.load("adult"), models=["mlp", "sensei"], wait=False)
    until(lambda: study.progress.seconds >= after)
    began = time.perf_counter()
    study.stop()
    return time.perf_counter() - began


if __name__ == "__main__":
    with scratch_workspace():
        show(pd.DataFrame({f"{n} workers": on_cluster(n) for n in (1, 2)}))
        show(pd.Series({f"after {s} s": stopping(s) for s in (0, 1, 8)}).to_frame("stop_seconds"))
