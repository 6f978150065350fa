"""Threads, and children that are forked while another thread is held in a critical place."""

import importlib
import multiprocessing
import pickle
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
import sklearn.base
from lightgbm import LGBMClassifier
from numba.core import event
from sklearn.preprocessing import StandardScaler

import fairexplain as fx
from fairexplain import concurrency, jit
from fairexplain.models.versions import installed, unpickle
from fairexplain.workspace.store import Workspace
from tests.dashboard import applicants

forking = pytest.mark.skipif(sys.platform != "linux", reason="forks beside threads")
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@contextmanager
def held(work):
    """Run ``work(pause)`` in a thread, which stays in ``pause`` until the given event is set."""
    has_paused, resume = threading.Event(), threading.Event()

    def pause(*_):
        has_paused.set()
        resume.wait()

    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(work, pause)
        working.add_done_callback(lambda _: has_paused.set())
        has_paused.wait()
        try:
            assert not working.done(), working.result()
            yield resume
        finally:
            resume.set()
        working.result()


def succeeds_in_a_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(60)  # only keeps a failing test from hanging
    child.kill()
    return child.exitcode == 0


@pytest.fixture
def fork_beside(monkeypatch):
    """Fork while a thread is paused in its work. It goes on only if the fork waits for it."""

    def fork_beside(work, in_child):
        is_safe = concurrency._FORKS._is_safe
        with held(work) as resume:
            monkeypatch.setattr(concurrency._FORKS, "_is_safe", lambda: is_safe() or resume.set())
            return succeeds_in_a_child(in_child)

    return fork_beside


@forking
def test_a_child_writes_to_a_workspace_that_another_thread_was_writing_to(fork_beside):
    def write(pause=lambda: None):
        with workspace.write():
            pause()

    workspace = Workspace.open()
    assert fork_beside(write, write)


@forking
def test_a_child_compiles_although_another_thread_was_compiling(fork_beside):
    def compile_slowly(pause):
        class Pausing(event.Listener):
            on_start = on_end = pause

        with event.install_listener("numba:compile", Pausing()):
            jit.warm_up()

    assert fork_beside(compile_slowly, jit.warm_up)


@forking
def test_a_child_imports_what_a_verb_was_importing_in_another_thread(
    fork_beside, tmp_path, monkeypatch
):
    def load_library():
        assert importlib.import_module("slow_library").__version__ == "1.0"

    def load_slowly(pause):
        monkeypatch.setattr(sys, "pause", pause, raising=False)
        installed("slow_library")

    (tmp_path / "slow_library.py").write_text("import sys; sys.pause(); __version__ = '1.0'")
    monkeypatch.syspath_prepend(tmp_path)
    assert fork_beside(load_slowly, load_library)


@forking
def test_a_child_takes_a_lock_that_another_thread_still_holds():
    def limit(pause=lambda: None):
        with concurrency.limit_to_one_thread():
            pause()

    with held(limit):
        assert succeeds_in_a_child(limit)


@forking
def test_a_child_predicts_with_a_booster_that_its_parent_ran_on_two_cores():
    rows = applicants.ROWS[applicants.READ]
    booster = LGBMClassifier(n_estimators=2, n_jobs=2, verbose=-1)
    expected = booster.fit(rows, applicants.ROWS["default"]).predict_proba(rows).tolist()
    assert succeeds_in_a_child(lambda: sys.exit(booster.predict_proba(rows).tolist() != expected))
    assert booster.predict_proba(rows).tolist() == expected


@forking
def test_the_verbs_answer_alike_alone_in_threads_and_in_a_child_forked_during_a_prediction():
    rows, saved = applicants.ROWS[:60], applicants.by_chance()
    data = fx.load(rows, target="default", favorable=0, sensitive=["age"], actionable=["debt"])
    person = applicants.ROWS.iloc[applicants.REFUSED]

    def answer(_=None):
        answers = [fx.reason_codes(saved, rows).to_csv()]
        for model, given in ((saved, {}), (applicants.RISK, {"data": data})):
            answers += [
                fx.explain(model, person, **given).rows.to_csv(),
                fx.explain_all(model, rows[:10], workers=1, **given).people.to_csv(),
                fx.letter(model, person, **given),
                fx.audit(model, **given).findings.to_csv(),
            ]
        return answers

    def explain_slowly(pause):
        def points(rows):
            pause()
            return applicants.points(rows)

        model = fx.wrap(points, threshold=530, favorable_side="above", features=applicants.READ)
        fx.explain(model, person, data=data)

    with ThreadPoolExecutor(2) as threads:
        from_threads = list(threads.map(answer, range(2)))
    alone = answer()
    assert from_threads == [alone] * 2
    with held(explain_slowly):
        assert succeeds_in_a_child(lambda: sys.exit(answer() != alone))


def test_a_thread_ignores_its_own_warnings_and_no_others(recwarn):
    def warn_quietly(pause):
        with concurrency.ignore_warnings():
            pause()
            warnings.warn("theirs", stacklevel=1)

    with held(warn_quietly):
        warnings.warn("meanwhile", stacklevel=1)
        with concurrency.ignore_warnings():
            warnings.warn("ours", stacklevel=1)
    warnings.warn("afterwards", stacklevel=1)
    assert [str(each.message) for each in recwarn] == ["meanwhile", "afterwards"]


def test_a_pickle_of_another_version_is_told_from_one_that_another_thread_loads(monkeypatch):
    def load_current(pause):
        assert unpickle(pause, b"") == (None, None)

    with monkeypatch.context() as patch:
        patch.setattr(sklearn.base, "__version__", "1.0.2")
        older = pickle.dumps(StandardScaler())
    with held(load_current):
        assert unpickle(lambda: pickle.loads(older), older)[1] == "1.0.2"
