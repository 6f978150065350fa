"""Branch and bound where its bounds do the work: many trees and variables, and small budgets."""

import math
import subprocess
import sys
from contextlib import contextmanager
from functools import cache

import numba
import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPRegressor

import fairexplain as fx
from fairexplain.jit import load_if_compiled
from fairexplain.pareto import non_dominated
from fairexplain.recourse import compiler
from fairexplain.recourse.solvers import ROUTES, bounding
from tests.recourse.support import as_set, assert_guarantees, gives

NAMES, VALUES = [*"abcdef"], 6
GRID = pd.DataFrame(np.indices([VALUES] * len(NAMES)).reshape(len(NAMES), -1).T, columns=NAMES)


@cache
def world(kind, seed=0):
    """A model that is far from additive or monotone, and its score at every point."""
    random = np.random.default_rng(seed)
    rows = GRID.sample(600, random_state=seed)
    y = np.sin(rows.to_numpy() @ random.normal(0, 0.4, (len(NAMES), 5))).sum(axis=1)
    model = LGBMRegressor(n_estimators=40, num_leaves=8, min_child_samples=5, verbose=-1, n_jobs=1)
    if kind == "network":
        model = MLPRegressor(hidden_layer_sizes=(16, 8), solver="lbfgs", tol=0.03, random_state=0)
    return model.fit(rows, y), model.predict(GRID)


def question(kind, seed):
    """The arguments, the person, and the valid rows with their distances and efforts."""
    model, scores = world(kind, seed // 8)
    random = np.random.default_rng(seed)
    cut = float(np.quantile(scores, random.choice([0.9, 0.99, 0.999]))) + 1e-7
    person = GRID[scores < cut].sample(1, random_state=seed)
    costs, cap = random.choice([0.5, 1, 3], len(NAMES)), [None, 3, 4][seed % 3]
    apart = np.abs(GRID.to_numpy() - person.to_numpy())
    valid = (scores >= cut) & ((apart > 0).sum(axis=1) <= (cap or len(NAMES)))
    asked = {"data": GRID, "desired": (cut, None), "actionable": NAMES, "max_changes": cap}
    asked |= {"model": model, "person": person, "costs": dict(zip(NAMES, costs, strict=True))}
    return asked, GRID[valid], apart[valid], apart[valid] * costs / (VALUES - 1)


@pytest.mark.parametrize("kind", ["trees", "network"])
@pytest.mark.parametrize("seed", range(8))
def test_the_set_and_the_least_effort_agree_with_brute_force(kind, seed):
    asked, valid, apart, shares = question(kind, seed)
    totals = {"weighted": shares.sum(axis=1), "euclidean": np.linalg.norm(shares, axis=1)}
    for distance in ("each", *totals):
        answer = fx.explain(**asked, distance=distance)
        total = totals.get(distance, totals["weighted"])
        best = non_dominated(apart if distance == "each" else total.round(9)[:, None])
        assert answer.route == "branch and bound"
        assert answer.status == ("complete" if len(valid) else "impossible")
        assert as_set(answer.rows, NAMES) == as_set(valid[best], NAMES)
        assert answer.least_bound == pytest.approx(total.min(initial=np.inf))


@pytest.mark.parametrize("kind", ["trees", "network"])
def test_a_growing_budget_proves_a_bound_then_the_least_effort_then_the_set(kind, monkeypatch):
    monkeypatch.setitem(ROUTES, "auto", ROUTES["auto"][:2])
    monkeypatch.setattr(bounding, "VISITS_A_ROW", 1)
    asked, valid, apart, shares = question(kind, 3)
    least, stages = shares.sum(axis=1).min(), []
    for work in 1.25 ** np.arange(30, 70):
        answer = fx.explain(**asked, work=int(work))
        assert answer.least_bound <= least * (1 + 1e-9)
        assert answer.reason.startswith("Proved") == answer.least_proved
        if len(answer.rows):
            accepts = gives(asked["model"], asked["desired"])
            assert_guarantees(answer, accepts, asked["person"], NAMES, dict.fromkeys(NAMES, 1))
        if answer.least_proved:
            assert answer.effort(asked["costs"])[0] == pytest.approx(least)
        stages.append(
            sum([answer.least_bound > 0, answer.least_proved, answer.status == "complete"])
        )
        if answer.status == "complete":
            break
    assert [*dict.fromkeys(stages)][-3:] == [1, 2, 3]
    assert as_set(answer.rows, NAMES) == as_set(valid[non_dominated(apart)], NAMES)


@pytest.mark.parametrize("work", [6000, 10**8])
def test_pauses_for_the_clock_and_for_memory_change_nothing(work, monkeypatch):
    monkeypatch.setitem(ROUTES, "auto", ROUTES["auto"][:2])
    monkeypatch.setattr(bounding, "VISITS_A_ROW", 1)
    asked, *_ = question("trees", 3)
    at_once = fx.explain(**asked, work=work)
    least = {"_WORK_AT_ONCE": 1, "_FIRST_BOXES": 2, "_FIRST_POINTS": 1, "_FIRST_SUBFORESTS": 1}
    for name, value in least.items():
        monkeypatch.setattr(bounding, name, value)
    paused = fx.explain(**asked, work=work)
    assert (paused.status == "complete") == (work == 10**8)
    assert paused.least_bound == at_once.least_bound > 0
    pd.testing.assert_frame_equal(paused.rows, at_once.rows)


@pytest.mark.parametrize("span", [36, 40, 44, 52])
def test_equal_efforts_on_a_ceiling_are_all_kept_however_they_round(span, monkeypatch):
    """Every way to add up to a quarter of the span takes an effort of just 0.25."""
    monkeypatch.setitem(ROUTES, "auto", ROUTES["auto"][1:2])
    data, total = pd.DataFrame(span * np.eye(4, 3, dtype=int), columns=NAMES[:3]), span // 4
    model = LinearRegression().fit(data, data.sum(axis=1))
    asked = {"data": data, "desired": (total - 0.5, None), "actionable": NAMES[:3]}
    answer = fx.explain(model, data[3:], **asked, distance="weighted")
    assert (answer.status, len(answer.rows)) == ("complete", math.comb(total + 2, 2))


def test_a_diagnosis_that_finds_a_way_does_not_call_it_too_little(monkeypatch):
    monkeypatch.setitem(ROUTES, "auto", [])
    asked, valid, *_ = question("trees", 3)
    answer = fx.explain(**asked)
    found = answer.diagnose()
    assert (answer.status, found.is_enough) == ("not_found", True)
    assert as_set(found.nearest, NAMES) <= as_set(valid, NAMES)
    assert "not enough" not in str(answer.diagnosis(answer.diagnose()))


def test_a_thinned_set_keeps_the_least_effort():
    asked, _, _, shares = question("trees", 3)
    answer = fx.explain(**asked, max_options=1)
    assert (answer.status, answer.least_proved) == ("partial", True)
    assert answer.effort(asked["costs"])[0] == pytest.approx(shares.sum(axis=1).min())


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (fx.AtMost("paid", "bill", plus=-1), None),
        (fx.AtMost("bill", "paid", times=2), [8_000_000, 4_000_000]),
        (fx.IfThen("paid", "up", "bill", "down", by=1234567), [6_765_433, 3_000_001]),
    ],
    ids=str,
)
def test_rules_between_variables_of_millions_of_steps(rule, expected):
    data = pd.DataFrame({"bill": [0, 9_000_000] * 20, "paid": [0] * 20 + [6_000_000] * 20})
    model = LGBMRegressor(n_estimators=3, min_child_samples=1, verbose=-1, learning_rate=1)
    model.fit(data + 0.5, data.paid > 0)  # splits at 3,000,000.5
    data["paid"] *= 2
    asked = {"data": data, "desired": (0.5, None), "rules": [rule], "distance": "weighted"}
    person = {"bill": 8_000_000 if expected else 1_000_000, "paid": 0}
    actions = [fx.Action("bill", direction="down"), "paid"]
    answer = fx.explain(model, person, actionable=actions, costs={"bill": 2}, **asked)
    assert answer.status == ("complete" if expected else "impossible")
    assert answer.rows.to_numpy().tolist() == ([expected] if expected else [])


def test_compiling_is_announced_for_as_long_as_it_lasts(monkeypatch):
    events = []

    @contextmanager
    def spinner(message):
        events.append(message)
        yield
        events.append("hidden")

    monkeypatch.setattr("fairexplain.jit._announcers", [spinner])
    monkeypatch.setattr(compiler, "import_module", lambda _: events.append(numba.njit(lambda: 1)()))
    compiler.load_kernel.__wrapped__()
    assert events[0].startswith("Compiling")
    assert events[1:] == [1, 1, "hidden"]


def test_loading_early_ends_where_it_would_compile(monkeypatch):
    ran = []
    monkeypatch.setattr(compiler, "import_module", lambda _: ran.append(numba.njit(lambda: 1)()))
    load_if_compiled(compiler.load_kernel.__wrapped__)
    assert ran == []
    compiler.load_kernel.__wrapped__()
    assert ran == [1, 1]


def test_another_process_compiles_nothing():
    compiler.load_kernel()
    command = [sys.executable, "-m", compiler.__name__]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
