"""Proofs about a model: how fast they are, what they add to an audit, and whether they are right.

python -m benchmarks.verify                         200 trees on the card data
python -m benchmarks.verify audit                   an audit's proofs, for long and wide tables
python -m benchmarks.verify random [--models 400]   random models against brute force

Times are seconds of CPU, once the compiled loops are loaded.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

import fairexplain as fx
from benchmarks.audit import save_cards
from benchmarks.boosters import APPROVED, booster
from benchmarks.common import scratch_workspace, show
from fairexplain.verification.kernel import load_verifier
from tests.proofs.verifying import check_model

PAYMENTS = {f"paid_{month}": "up" for month in range(1, 7)}
EXTREMES = ["largest_change", "bound", "reverse_change", "reverse_bound", "people"]


def split_cards(unread: list[str]) -> list[Any]:
    """The card data's training rows and test rows, and who defaulted in each."""
    data = fx.load("cards")
    rows, defaults = data.frame[[*data.features]].drop(columns=unread), data.frame[data.target]
    return train_test_split(rows, defaults, test_size=0.3, stratify=defaults, random_state=0)


def fit(estimator: Any, rows: pd.DataFrame, defaults: pd.Series) -> Any:
    cut_off = np.quantile(estimator.fit(rows, defaults).predict_proba(rows)[:, 0], 1 - APPROVED)
    return fx.wrap(estimator, favorable=0, threshold=float(cut_off))


def timed(work: Callable[..., Any], *arguments: Any, **named: Any) -> tuple[Any, float]:
    began = time.process_time()
    return work(*arguments, **named), time.process_time() - began


def measure_cards() -> None:
    """Each question is a call of its own, which reads the model and counts the 9,000 test rows."""
    found = {}
    for unread in (["age", "marital_status"], []):
        train, test, defaults, _ = split_cards(unread)
        model = fit(booster("lightgbm", 200), train, defaults)
        for name in ["sex"] if unread else ["sex", "age"]:
            checked, seconds = timed(fx.verify, model, test, sensitive=[name], monotone={})
            figures = checked.sensitive.loc[name, EXTREMES]
            found[name, "sex alone" if unread else "all three"] = {**figures, "seconds": seconds}
    show(pd.DataFrame(found).T.infer_objects().rename_axis(["attribute", "model reads"]))

    train, test, defaults, _ = split_cards(["sex", "age", "marital_status"])
    constraints = [-(name in PAYMENTS) for name in train]
    found = {}
    for kind, settings in (("free", {}), ("constrained", {"monotone_constraints": constraints})):
        model = fit(booster("lightgbm", 200).set_params(**settings), train, defaults)
        for name in PAYMENTS:
            checked, seconds = timed(fx.verify, model, test, sensitive=[], monotone={name: "up"})
            figures = checked.monotone.loc[name, ["status", "people", "share"]]
            found[kind, name] = {**figures, "seconds": seconds}
    show(pd.DataFrame(found).T.infer_objects(), 3)


def measure_audits() -> None:
    """The time that the proofs add, once the audit has everyone's decision."""
    train, test, defaults, outcomes = split_cards([])
    train, test = (rows.select_dtypes("number") for rows in (train, test))
    forest = fit(RandomForestClassifier(50, random_state=0), train[:5000], defaults[:5000])
    scorer = booster("lightgbm", 200).fit(train, defaults)
    function = fx.wrap(
        lambda rows: scorer.predict_proba(rows[train.columns])[:, 0], favorable=0, threshold=0.75
    )
    cards = {"target": "default", "favorable": 0, "sensitive": ["age"], "monotone": PAYMENTS}

    random = np.random.default_rng(0)
    inputs = pd.DataFrame(random.integers(0, 100, (5000, 300))).add_prefix("input ")
    merit = (inputs - 50) / 30 @ np.arange(1, 301) ** -0.8
    bad = (merit + random.logistic(1, size=len(inputs)) < 0) * 1
    trees = booster("lightgbm", 1000).set_params(num_leaves=15, colsample_bytree=0.05)
    wide = inputs.assign(default=bad, age=random.integers(18, 80, len(inputs)))
    audits = {
        "card model, 9,000 rows": lambda: fx.audit(save_cards(9000)),
        "card model, 300,000 rows": lambda: fx.audit(save_cards(300_000)),
        "deep forest": lambda: fx.audit(forest, test.assign(default=outcomes), **cards),
        "black box": lambda: fx.audit(function, test.assign(default=outcomes), **cards),
        "300 directions, 1,000 trees": lambda: fx.audit(
            fit(trees, inputs, bad), wide, **cards | {"monotone": dict.fromkeys(inputs, "up")}
        ),
    }
    found = {}
    for name, make in audits.items():
        audit = make()
        found[name] = {part: timed(getattr, audit, part)[1] for part in ("influence", "monotone")}
    show(pd.DataFrame(found).T)


def check_random(first_seed: int, models: int) -> None:
    seeds = range(first_seed, first_seed + models)
    with get_context("spawn").Pool() as pool:
        checked = zip(seeds, pool.imap(check_model, seeds), strict=True)
        rows = [(seed, *claim) for seed, claims in checked for claim in claims]
    table = pd.DataFrame(rows, columns=["seed", "corner", "claim", "fault"])
    faults = table.dropna(subset="fault")
    show(pd.crosstab(table.corner, table.claim, margins=True))
    print(f"{len(table):,} results on {table.seed.nunique():,} models, {len(faults):,} faults")
    if len(faults):
        show(faults)
        raise SystemExit(1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs="?", choices=["cards", "audit", "random"], default="cards")
    parser.add_argument("--models", type=int, default=400)
    parser.add_argument("--first-seed", type=int, default=1000, help="The tests use those below.")
    options = parser.parse_args()
    load_verifier()
    with scratch_workspace():
        if options.command == "random":
            check_random(options.first_seed, options.models)
        else:
            {"cards": measure_cards, "audit": measure_audits}[options.command]()
