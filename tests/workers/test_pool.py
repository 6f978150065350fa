import psutil
import pytest

from fairexplain.workers.pool import LocalPool
from fairexplain.workers.worker import Limits, TaskError, pack
from tests.support import until
from tests.workers import tasks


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


def test_closing_ends_a_running_call(pool, tmp_path):
    marker = tmp_path / "pid"
    pool.submit(tasks.hang, marker)
    pid = int(until(lambda: marker.exists() and marker.read_text()))
    pool.close()
    assert not psutil.pid_exists(pid)
