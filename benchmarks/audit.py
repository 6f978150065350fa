"""The audit and the report, on long and on wide tables.

python -m benchmarks.audit            the card model, on its 9,000 rows and on ten times as many
python -m benchmarks.audit million    its headline, for 1,000,000 rows
python -m benchmarks.audit wide       the drivers and the report, for 300 columns and 1,000 trees

A small audit loads the libraries first. A longer table repeats the card model's people, with their
amounts moved by up to 5%. A unit is the model's own prediction of 1,000 rows.
"""

from __future__ import annotations

import argparse
import resource
import time
from collections.abc import Callable
from multiprocessing import get_context

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

import fairexplain as fx
from benchmarks.common import scratch_workspace, show
from fairexplain.present.blocks import flattened


def measure_growth() -> None:
    with get_context("spawn").Pool(1, maxtasksperchild=1) as pool:  # so each has its own peak
        show(pd.DataFrame(pool.map(measure_cards, [9000, 90_000], chunksize=1)))


def measure_cards(rows: int) -> dict[str, float]:
    small, saved = save_cards(300), save_cards(rows)
    fx.report(small)
    before, audit = _megabytes(), fx.audit(saved)
    return {
        "rows": rows,
        "headline, s": _seconds(lambda: _show_sections(saved, slice(1))),
        "every part, s": _seconds(lambda: _show_sections(saved, slice(None))),
        "pairs, s": _seconds(lambda: audit.pairs),
        "report, s": _seconds(lambda: fx.report(saved)),
        "peak, MB": _megabytes(),
        "of which added": _megabytes() - before,
    }


def measure_million() -> None:
    _show_sections(save_cards(300), slice(1))
    saved = save_cards(1_000_000)
    people = saved.people
    found = {
        "one prediction": _seconds(lambda: saved.model.predict(people), time.process_time),
        "headline": _seconds(lambda: _show_sections(saved, slice(1)), time.process_time),
    }
    show(pd.Series(found).to_frame("s of CPU"))


def measure_wide(columns: int = 300, trees: int = 1000) -> None:
    """Each figure includes saving the model, with 3,000 rows of data and 2,000 people."""
    random = np.random.default_rng(0)
    inputs = pd.DataFrame(random.integers(0, 100, (5000, columns))).add_prefix("input ")
    is_older = random.random(len(inputs)) < 0.5
    inputs["input 1"] += 15 * is_older
    merit = (inputs - inputs.mean()) / inputs.std() @ np.arange(1, columns + 1) ** -0.8
    repaid = (merit + random.logistic(1, size=len(inputs)) > 0) * 1
    table = inputs.assign(age=np.where(is_older, "older", "younger"), repaid=repaid)
    booster = LGBMClassifier(
        n_estimators=trees, num_leaves=15, learning_rate=0.02, colsample_bytree=0.05, verbose=-1
    )
    booster.set_params(n_jobs=1).fit(inputs[:3000], repaid[:3000])

    def save(people: int = 2000) -> fx.SavedModel:
        model, holdout = fx.wrap(booster, favorable=1, threshold=0.5), table[3000:][:people]
        roles = {"target": "repaid", "favorable": 1, "sensitive": ["age"]}
        saved = fx.open_model(fx.add_model(model, table[:3000], holdout=holdout, **roles))
        saved.update(actionable=[fx.Action(name, direction="up") for name in inputs.columns[:4]])
        return saved

    fx.report(save(people=100))
    unit = np.median([_seconds(lambda: booster.predict_proba(inputs[:1000])) for _ in range(15)])
    seconds = pd.Series(
        {
            "drivers": _seconds(lambda: fx.audit(save()).drivers),
            "report": _seconds(lambda: fx.report(save())),
        }
    )
    show(pd.DataFrame({"s": seconds, "units": seconds / unit}))


def save_cards(rows: int) -> fx.SavedModel:
    """The card model, with this many people to examine."""
    cards = fx.open_model("cards")
    people = cards.people.iloc[np.arange(rows) % len(cards.people)].reset_index(drop=True)
    amounts = people.filter(regex="bill|paid").iloc[len(cards.people) :]
    jitter = np.random.default_rng(0).uniform(0.95, 1.05, amounts.shape)
    people.update((amounts * jitter).round().astype(int))
    saved = fx.open_model(fx.add_model(cards.model, cards.data, holdout=people))
    saved.update(bands=cards.settings.bands, reference=cards.settings.reference)
    return saved


def _show_sections(saved: fx.SavedModel, which: slice) -> None:
    for section in fx.audit(saved).sections()[which]:
        list(flattened(section.blocks()))


def _seconds(work: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    began = clock()
    work()
    return clock() - began


def _megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


COMMANDS = {"growth": measure_growth, "million": measure_million, "wide": measure_wide}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs="?", choices=COMMANDS, default="growth")
    with scratch_workspace():
        COMMANDS[parser.parse_args().command]()
