"""Call the verbs as a service does: from threads, and in children forked beside a busy thread.

Run: python -m benchmarks.service [lightgbm|xgboost|catboost|forest] [FORKS]

Every answer must be the one that the verb gives alone, and no child may hang.
"""

from __future__ import annotations

import argparse
import itertools
import multiprocessing
import random
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from sklearn.ensemble import RandomForestClassifier
from xgboost import XGBClassifier

import fairexplain as fx
from benchmarks.common import scratch_workspace

THREADS = 4
PATIENCE_SECONDS = 60
#: Each keeps its library's default number of threads.
MODELS = {
    "lightgbm": LGBMClassifier(n_estimators=30, verbose=-1),
    "xgboost": XGBClassifier(n_estimators=30),
    "catboost": CatBoostClassifier(n_estimators=30, verbose=False, allow_writing_files=False),
    "forest": RandomForestClassifier(n_estimators=10, max_depth=6, random_state=0),
}

Calls = dict[str, Callable[[], str]]


def prepare_calls(library: str) -> Calls:
    """Each verb on a saved and an unsaved model, with its answer as text."""
    rows = fx.load("cards").frame.iloc[:600].select_dtypes("number")
    inputs, actionable = rows.drop(columns="default"), ["bill_1", "paid_1", "delay_1"]
    model = MODELS[library].fit(inputs, rows["default"])
    table = fx.load(rows, target="default", favorable=0, sensitive=["age"], actionable=actionable)
    saved = fx.open_model(fx.add_model(model, table))
    saved.update(actionable=actionable)
    refused = rows[model.predict(inputs) == 1][:8]
    person = refused.iloc[0]

    def calls_on(kind: str, get_model: Callable[[], object], **given: object) -> Calls:
        return {
            f"explain, {kind}": lambda: fx.explain(get_model(), person, **given).rows.to_csv(),
            f"explain_all, {kind}": lambda: fx.explain_all(
                get_model(), refused, workers=1, **given
            ).people.to_csv(),
            f"letter, {kind}": lambda: fx.letter(get_model(), person, **given),
            f"audit, {kind}": lambda: fx.audit(get_model(), **given).findings.to_csv(),
        }

    return {
        **calls_on("unsaved", lambda: model, data=table),
        **calls_on("saved", lambda: saved),
        **calls_on("opened anew", lambda: fx.open_model(saved.id)),
        "reason_codes, saved": lambda: fx.reason_codes(saved, refused).to_csv(),
    }


def answer_from_threads(calls: Calls) -> list[tuple[str, str]]:
    names = [name for name in calls for _ in range(THREADS)]
    names += random.Random(0).sample(names, len(names))
    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(lambda name: (name, calls[name]()), names))


def fork_beside_a_busy_thread(calls: Calls, expected: dict[str, str], forks: int) -> Counter[str]:
    chance, ended, outcomes = random.Random(0), threading.Event(), Counter[str]()

    def keep_busy() -> None:
        for name in itertools.takewhile(lambda _: not ended.is_set(), itertools.cycle(calls)):
            assert calls[name]() == expected[name], name

    def check(names: list[str]) -> None:
        sys.exit(any(calls[name]() != expected[name] for name in names))

    with ThreadPoolExecutor(1) as thread:
        busy = thread.submit(keep_busy)
        for _ in range(forks):
            time.sleep(chance.uniform(0, 0.2))
            names = chance.sample(list(calls), 4)
            child = multiprocessing.get_context("fork").Process(target=check, args=[names])
            child.start()
            child.join(PATIENCE_SECONDS)
            outcomes[{0: "right", None: "hung"}.get(child.exitcode, "wrong")] += 1
            child.kill()
        ended.set()
        busy.result()
    return outcomes


def main(library: str, forks: int) -> None:
    with scratch_workspace():
        calls = prepare_calls(library)
        answers = answer_from_threads(calls)  # first, so that they race for every cache
        expected = {name: call() for name, call in calls.items()}
        differing = [name for name, answer in answers if answer != expected[name]]
        print(f"Of {len(answers)} answers from {THREADS} threads, {len(differing)} differ.")
        outcomes = fork_beside_a_busy_thread(calls, expected, forks)
        print(f"Of {forks} children, {outcomes['hung']} hung and {outcomes['wrong']} were wrong.")
    sys.exit(bool(differing) or outcomes["right"] < forks)


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("library", nargs="?", choices=MODELS, default="lightgbm")
    parser.add_argument("forks", nargs="?", type=int, default=40)
    main(**vars(parser.parse_args()))
