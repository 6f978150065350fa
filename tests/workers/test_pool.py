import subprocess
import sys

import psutil
import pytest

from fairexplain.workers.pool import LocalPool
from fairexplain.workers.worker import Limits, TaskError, pack
from tests.support import ROOT, is_gone, until
from tests.workers import tasks

pytestmark = pytest.mark.new_processes


@pytest.fixture
def pool():
    with LocalPool(pack(list, "ab"), 1) as pool:
        yield pool


def test_a_worker_keeps_its_state_and_one_thread(pool):
    first, second = (pool.submit(tasks.identify).result() for _ in range(2))
    assert first == second
    assert first[1:] == (["a", "b"], "1")


@pytest.mark.parametrize(
    ("task", "limits", "log"),
    [
        (tasks.fail, Limits(), "(?s)Traceback.*ValueError: planted"),
        (tasks.hang, Limits(seconds=0.3), "Timed out after 0.3 s"),
        (tasks.hoard, Limits(memory=200_000_000), "Ran out of memory"),
    ],
)
def test_a_fault_costs_one_call_and_says_why(pool, task, limits, log):
    with pytest.raises(TaskError, match=log):
        pool.submit(task, limits=limits).result()
    assert pool.submit(tasks.identify).result()[1] == ["a", "b"]


def test_a_killed_workers_call_is_tried_once_more(pool, tmp_path):
    assert pool.submit(tasks.die_unless, tmp_path / "once").result() == "survived"
    with pytest.raises(TaskError, match="process ended"):
        pool.submit(tasks.die_unless, tmp_path / "never" / "there").result()


def test_no_thread_waits_on_standard_input_during_a_call(pool):
    """On Windows, one that did would hang the import of NumPy."""
    call = pool.submit(tasks.read_input, limits=Limits(seconds=120))
    assert call.result() == ("", ["_end_with"])


@pytest.mark.skipif(not psutil.POSIX, reason="imitates a Windows venv's launcher in a shell")
def test_limits_reach_a_worker_that_a_launcher_started(tmp_path, monkeypatch):
    launcher = tmp_path / "python"
    launcher.write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    launcher.chmod(0o700)
    monkeypatch.setattr(sys, "executable", str(launcher))
    with LocalPool(pack(list, "ab"), 1) as pool:
        worker = psutil.Process(pool.submit(tasks.identify).result()[0])
        with pytest.raises(TaskError, match="Ran out of memory"):
            pool.submit(tasks.hoard, limits=Limits(memory=200_000_000)).result()
        until(lambda: is_gone(worker))


OWNER = """
import sys
from fairexplain.workers.pool import LocalPool
from fairexplain.workers.worker import pack
from tests.workers import tasks
LocalPool(pack(list), 1).submit(tasks.hang, sys.argv[1]).result()
"""


def test_a_busy_worker_does_not_outlive_its_parent(tmp_path):
    marker = tmp_path / "pid"
    with subprocess.Popen([sys.executable, "-c", OWNER, marker], cwd=ROOT) as parent:
        worker = psutil.Process(int(until(lambda: marker.exists() and marker.read_text())))
        parent.kill()
        until(lambda: is_gone(worker))


def test_closing_ends_a_running_call(pool, tmp_path):
    marker = tmp_path / "pid"
    pool.submit(tasks.hang, marker)
    pid = int(until(lambda: marker.exists() and marker.read_text()))
    pool.close()
    assert not psutil.pid_exists(pid)
