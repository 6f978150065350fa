"""Reason codes, letters, and what linked columns add to a proof, on the card data.

python -m benchmarks.advice [codes] [letter] [letters] [links]
"""

from __future__ import annotations

import argparse
import tempfile
import time
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier

import fairexplain as fx
from benchmarks.common import scratch_workspace, show
from fairexplain.api import SavedModel

PEOPLE = 20
FOUR = ["bill_1", "bill_2", "paid_1", "paid_2"]
TWELVE = [f"{kind}_{month}" for kind in ("bill", "paid") for month in range(1, 7)]
RATIOS = {"bill_1 / limit": ("bill_1", "limit"), "paid_1 / bill_1": ("paid_1", "bill_1")}


def seconds(call: Callable[[], object]) -> float:
    began = time.perf_counter()
    call()
    return time.perf_counter() - began


def refusing(count: int) -> SavedModel:
    """The example, examined on just enough of its holdout to refuse this many."""
    cards = fx.open_model("cards")
    people = cards.people
    last = np.flatnonzero(cards.predict(people) == 1)[count - 1]
    return fx.open_model(fx.add_model(cards.model, cards.data, holdout=people.iloc[: last + 1]))


def codes() -> None:
    saved = refusing(2000)
    print(f"Codes for 2,000 refused people: {seconds(partial(fx.reason_codes, saved)):.2f} s")


def letter() -> None:
    cards = fx.open_model("cards")
    refused = cards.people[cards.predict(cards.people) == 1].head(PEOPLE + 1)
    first, *rest = (seconds(partial(fx.letter, cards, row)) for _, row in refused.iterrows())
    print(f"One letter: {np.median(rest):.2f} s, at most {max(rest):.2f}, the first {first:.2f}")


def letters() -> None:
    saved = refusing(1000)
    with tempfile.TemporaryDirectory() as folder:
        took = seconds(partial(fx.letters, saved, path := Path(folder, "letters.zip")))
        print(f"{len(zipfile.ZipFile(path).namelist()) - 1:,} letters: {took:.0f} s")


def links() -> None:
    """One model, asked with its links declared and without. Without, the ratio stays put."""
    rows, frame = {}, fx.load("cards").frame.drop(columns=["sex", "age", "marital_status"])
    frame = pd.get_dummies(frame.astype({"education": "category"}), dtype=int)
    dummies = [name for name in frame if name.startswith("education")]
    limits = {"bill": {"direction": "down", "low": 0}, "paid": {"direction": "up"}}
    for formula, (above, below) in RATIOS.items():
        table = frame.assign(ratio=frame[above] / frame[below].where(frame[below] != 0))
        x = table.drop(columns="default")
        booster = LGBMClassifier(n_estimators=200, learning_rate=0.05, verbose=-1, n_jobs=1)
        repays = booster.fit(x, table["default"]).predict_proba(x)[:, 0]
        model = fx.wrap(booster, favorable=0, threshold=float(np.quantile(repays, 0.25)))
        review = {"one_hot": {"education": dummies}, "derived": {"ratio": formula}}
        plain, linked = (fx.load(table, target="default", review=each) for each in ({}, review))
        refused = table[(repays < model.threshold) & (table[below] > 0)].head(PEOPLE + 1)
        for names, distance in ((FOUR, "each"), (TWELVE, "weighted")):
            actions = [fx.Action(name, **limits[name[:4]]) for name in names]
            ask = partial(fx.explain, model, distance=distance)
            found = []
            for _, person in refused.iterrows():
                before = seconds(partial(ask, person, data=plain, actionable=[*actions, *dummies]))
                began = time.perf_counter()
                answer = ask(person, data=linked, actionable=[*actions, "education"])
                is_whole = answer.status in ("complete", "impossible")
                found.append(
                    (
                        before,
                        time.perf_counter() - began,
                        is_whole,
                        answer.least_proved,
                        len(answer.rows),
                    )
                )
            plainly, with_links, whole, least, options = np.array(found[1:]).T
            rows[formula, f"{len(names)} amounts, {distance}"] = {
                "undeclared, ms": 1000 * np.median(plainly),
                "declared, ms": 1000 * np.median(with_links),
                "times": np.median(with_links) / np.median(plainly),
                "options": np.median(options),
                "proved": whole.mean(),
                "least proved": np.maximum(whole, least).mean(),
            }
    show(pd.DataFrame.from_dict(rows, orient="index"))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (codes, letter, letters, links)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    with scratch_workspace():
        for name in parser.parse_args().parts:
            parts[name]()
