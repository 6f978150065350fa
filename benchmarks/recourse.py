"""How fast counterfactuals come, how many are proved, and whether every row holds up.

    python -m benchmarks.recourse proofs | wide | speed [PROBLEM ...] [--people N]

Times are CPU seconds on one thread, with the default count of work.
"""

from __future__ import annotations

import argparse
import resource
from collections import Counter
from collections.abc import Callable
from functools import partial
from time import process_time
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

import fairexplain as fx
from benchmarks.common import show
from benchmarks.recourse_problems import MODELS, Problem, problem

SIX = [f"{family}-{model}" for family in ("heart3", "loans") for model in MODELS]
PROVABLE = [f"{family}-{m}" for family in ("heart4", "loans") for m in MODELS]
#: One of our options covers one of NSGA-III's if it is no worse by this share of any range.
COVERS_WITHIN = 0.02


def timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = process_time()
    return call(), process_time() - start


def ask(case: Problem, person: pd.DataFrame) -> tuple[Any, float]:
    options = {"data": case.train, "desired": 1, "actionable": case.actionable}
    return timed(partial(fx.explain, case.model, person, **options))


def summary(case: Problem, people: list[pd.DataFrame]) -> dict[str, Any]:
    ask(case, people[0])  # loads the libraries
    answers, times = zip(*(ask(case, person) for person in people), strict=True)
    checks = pd.concat([case.check(p, a.rows) for p, a in zip(people, answers, strict=True)])
    statuses = Counter(answer.status for answer in answers)
    return {
        "people": len(people),
        **{
            status: statuses[status]
            for status in ("complete", "impossible", "partial", "not_found")
        },
        "rows": len(checks),
        "sound %": 100 * checks.all(axis=1).mean(),
        "median s": np.median(times),
        "longest s": max(times),
    }


def proofs(given: argparse.Namespace) -> None:
    """Every refused test person. A sound row is valid, allowed, tight and not dominated."""
    table = {}
    for name in given.problems or PROVABLE:
        case = problem(name)
        people = [case.refused.iloc[[place]] for place in range(len(case.refused))]
        table[name] = summary(case, people[: given.people])
    show(pd.DataFrame.from_dict(table, orient="index"), 3)


def speed(given: argparse.Namespace) -> None:
    """Beside NSGA-III with the thesis's settings, which takes up to a minute a person."""
    from benchmarks.recourse_baseline import published_front

    table = []
    for name in given.problems or SIX:
        case = problem(name)
        for person in case.spread(given.people or 3):
            ask(case, person)
            answer, ours = ask(case, person)
            front, theirs = timed(partial(published_front, case, person))
            found, wanted = case.shares(person, answer.rows), case.shares(person, front)
            covered = (found <= wanted[:, None] + COVERS_WITHIN).all(axis=2).any(axis=1)
            table.append(
                {
                    "problem": name,
                    "status": answer.status,
                    "options": len(found),
                    "s": ours,
                    "NSGA-III s": theirs,
                    "speed-up": theirs / ours,
                    "coverage %": 100 * covered.mean() if len(front) else np.nan,
                }
            )
    show(pd.DataFrame(table), 3)
    show(pd.DataFrame(table).iloc[:, 3:].agg(["median", "min", "mean"]), 3)


class BlackBox:
    """Hides a model's structure and its probabilities."""

    def __init__(self, model: Any) -> None:
        self.predict = model.predict


def wide(given: argparse.Namespace) -> None:
    """Fifteen actionable numbers, and a model of which only `predict` is known."""
    x, y = make_classification(2000, 15, n_informative=12, random_state=0)
    rows, table = pd.DataFrame(x.round(2)).add_prefix("x"), {}
    for model in (MLPClassifier(early_stopping=True), RandomForestClassifier()):
        model.set_params(random_state=0).fit(rows[:1500], y[:1500])
        refused = rows[1500:][model.predict(rows[1500:]) == 0]
        steps = dict.fromkeys(rows, 0.01)
        case = Problem(BlackBox(model), rows[:1500], refused, list(rows), steps, (0, 0))
        table[type(model).__name__] = summary(case, case.spread(given.people or 5))
    show(pd.DataFrame.from_dict(table, orient="index"), 3)
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (proofs, speed, wide)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("problems", nargs="*")
    parser.add_argument("--people", type=int)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        parts[arguments.part](arguments)
