"""The loop against a simulated pool, so that budgets are checked without a real clock."""

import math
from concurrent.futures import Future

import numpy as np
import pytest

from fairexplain.models.families import FAMILIES
from fairexplain.models.families.family import CLASS_WEIGHT, Family
from fairexplain.models.searched import OperatingPoint
from fairexplain.search import loop
from fairexplain.search.scoring import Candidate
from fairexplain.search.spec import Spec
from fairexplain.search.trial import Result
from fairexplain.workers.worker import TaskError


class Simulation:
    """Accuracy peaks at C = 3, and each family's trials take a fixed time."""

    def __init__(self, size, **seconds):
        self.size, self.seconds, self.now, self.pending = size, seconds, 0.0, []

    def submit(self, _, model, params, limits):
        future, needed = Future(), self.seconds.get(model, 1)
        taken = min(needed, limits.seconds)
        self.pending.append((self.now + taken, future, params, taken, taken < needed))
        assert len(self.pending) <= self.size
        return future

    def wait(self, *_):
        self.pending.sort(key=lambda entry: entry[0])
        self.now, future, params, taken, timed_out = self.pending.pop(0)
        accuracy = 0.9 - 0.03 * abs(math.log(params.get("C", 1) / 3))
        scores = {"balanced_accuracy": accuracy, "consistency": 1.0, "trivial": accuracy < 0.7}
        found = Candidate(OperatingPoint(), scores)
        if timed_out:
            future.set_exception(TaskError("Timed out"))
        else:
            future.set_result(Result([found], taken))


@pytest.fixture
def run(monkeypatch):
    def run(pool, history=(), **fields):
        monkeypatch.setattr(loop, "wait", pool.wait)
        spec = Spec.checked(**{"sensitive": ["s"], "models": ["logistic"], **fields})
        found = loop.search(spec, pool, history, clock=lambda: pool.now, stopped=lambda: False)
        return [trial for trial, _ in found]

    return run


def test_smac_homes_in_on_the_optimum_where_random_search_does_not(run):
    def late_error(optimizer):
        trials = run(Simulation(1), trials=30, optimizer=optimizer)
        return np.median([(trial.cost or [0.3])[0] for trial in trials[15:]]) - 0.1

    assert late_error("smac") < late_error("random") / 2


def test_a_trivially_fair_trial_is_told_as_the_worst_of_the_others():
    optimizer = loop.Optimizer(Spec(sensitive=["s"], models=["logistic"]), "logistic", [])
    for cost in (None, (0.2, 0.03), (0.25, 0.01), None):
        optimizer.tell(optimizer.ask(), cost)
    history = optimizer._smac.runhistory
    told = sorted(value.cost for value in history.values())
    assert told == [[0.2, 0.03], [0.25, 0.01], [0.25, 0.03], [0.25, 0.03]]


@pytest.mark.parametrize("optimizer", ["smac", "random"])
@pytest.mark.parametrize("done", [2, 55])
def test_resuming_repeats_nothing_and_ends_at_the_budget(run, optimizer, done):
    before = run(Simulation(2), trials=done, optimizer=optimizer)
    after = run(Simulation(2), before, trials=60, optimizer=optimizer)
    assert len({str(trial.params) for trial in before + after}) == len(before + after) == 60


@pytest.mark.parametrize("workers", [1, 2])
def test_slow_families_cannot_starve_a_quick_one(run, workers):
    pool = Simulation(workers, sensei=10_000, mlp=10_000, logistic=2)
    models = ["sensei", "mlp", "logistic"]
    trials = run(pool, models=models, trials=None, seconds=60, optimizer="random")
    quick = sum(trial.seconds for trial in trials if trial.model == "logistic")
    assert quick >= 0.9 * 60 * workers / 3
    assert {trial.status for trial in trials if trial.model != "logistic"} == {"failed"}


def test_a_budget_that_is_spent_before_any_trial_ends_still_gives_a_first_trial(run):
    pool = Simulation(1)
    pool.now = 20.0
    first = run(pool, trials=None, seconds=15)
    assert [trial.status for trial in first] == ["finished"]
    assert run(pool, first, trials=None, seconds=15) == []


def test_an_exhausted_space_ends_the_search(run, monkeypatch):
    monkeypatch.setitem(FAMILIES, "tiny", Family("Tiny", None, CLASS_WEIGHT))
    trials = run(Simulation(1), models=["tiny"], trials=10)
    assert sorted(trial.params["class_weight"] for trial in trials) == ["balanced", "none"]


@pytest.mark.parametrize(
    ("budget", "added", "expected"),
    [
        ((10, None), (5, None), (15, 15, None)),
        ((10, None), (None, 20), (None, None, 50)),
        ((None, 30), (5, None), (9, 6, None)),
        ((1000, 30), (5, None), (9, 6, None)),
        ((None, 60), (None, 20), (None, None, 80)),
    ],
)
def test_added_budget_is_really_added(budget, added, expected):
    spec = Spec(sensitive=("s",), models=("logistic", "mlp"), trials=budget[0], seconds=budget[1])
    extended = spec.extended(*added, done=["logistic"] * 4 + ["mlp"], spent=30)
    assert (*map(extended.trials_of, spec.models), extended.seconds) == expected


def test_trials_added_to_a_search_by_time_are_that_many_for_each_model(run):
    models, pool = ["logistic", "mlp"], Simulation(1, logistic=1, mlp=10)
    before = run(pool, models=models, trials=None, seconds=60, optimizer="random")
    spec = Spec.checked(sensitive=["s"], models=models, trials=None, seconds=60, optimizer="random")
    extended = spec.extended(3, None, [trial.model for trial in before], spent=60)
    added = run(Simulation(1), before, **extended.model_dump())
    assert sorted(trial.model for trial in added) == ["logistic"] * 3 + ["mlp"] * 3
