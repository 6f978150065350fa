"""The audit and the report of the card model, on its 9,000 rows and on ten times as many.

python -m benchmarks.audit

Each size runs in a process of its own, after one small audit has loaded the libraries. The larger
table repeats the people, with their amounts moved by up to 5%.
"""

from __future__ import annotations

import resource
import time
from multiprocessing import get_context

import numpy as np
import pandas as pd

import fairexplain as fx
from benchmarks.common import scratch_workspace, show
from fairexplain.present.blocks import flattened


def measured(times: int) -> dict[str, float]:
    cards = fx.open_model("cards")
    people = pd.concat([cards.people] * times, ignore_index=True)
    amounts = people.filter(regex="bill|paid").iloc[len(cards.people) :]
    jitter = np.random.default_rng(0).uniform(0.95, 1.05, amounts.shape)
    people.update((amounts * jitter).round().astype(int))
    small, saved = (
        fx.open_model(fx.add_model(cards.model, cards.data, holdout=rows))
        for rows in (people.head(300), people)
    )
    saved.update(bands=cards.settings.bands, reference=cards.settings.reference)
    fx.report(small)
    found, before = {}, _megabytes()
    for name, parts in (("headline", slice(1)), ("every part", slice(None))):
        began = time.perf_counter()
        for section in fx.audit(saved).sections()[parts]:
            list(flattened(section.blocks()))
        found[f"{name}, s"] = time.perf_counter() - began
    began = time.perf_counter()
    fx.report(saved)
    memory = {"peak, MB": _megabytes(), "of which added": _megabytes() - before}
    return {"rows": len(people), **found, "report, s": time.perf_counter() - began, **memory}


def _megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    with scratch_workspace(), get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        show(pd.DataFrame(pool.map(measured, [1, 10], chunksize=1)))
