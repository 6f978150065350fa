import os
import threading
import time

import pytest

import fairexplain as fx
from fairexplain import api
from fairexplain.api.cohorts import batches
from fairexplain.api.cohorts.cohort import list_cohorts
from fairexplain.workspace.store import Workspace
from tests.cohorts.planted import ASKED, cohort_of, even, people, twice
from tests.support import cluster, until


@pytest.fixture
def eager(monkeypatch):
    """Workers start however little there is to do."""
    monkeypatch.setattr(batches, "patience_at", lambda *_: 0)


def test_a_stopped_job_resumes_and_repeats_nobody(tmp_path):
    slow = tmp_path / "slow"

    def model(rows):
        time.sleep(0.5 if slow.exists() else 0)
        return twice(rows)

    frame = people(12).set_axis([7] * 12)
    slow.touch()
    cohort = cohort_of(model, frame, wait=False)
    until(lambda: cohort.progress.people_done)
    cohort.stop()
    assert cohort.status == "stopped"
    assert cohort.people["status"].iloc[-1] == "pending"
    assert "still to do" in cohort.notes[0]

    slow.unlink()
    fx.open_cohort(cohort.id).resume(workers=1)
    assert (cohort.status, cohort.progress.people_done) == ("finished", 12)
    unkept = cohort_of(twice, frame)
    assert all(
        getattr(cohort, n).equals(getattr(unkept, n)) for n in ("people", "groups", "actions")
    )


def test_a_person_who_hangs_a_worker_is_unknown_and_nobody_else_is(eager, monkeypatch):
    monkeypatch.setattr(batches, "GRACE_SECONDS", 0.0)
    parent = os.getpid()

    def model(rows):
        assert os.getpid() != parent or len(rows) > 20  # here, it is only asked about the data
        while (rows["debt"] == 99).any():
            time.sleep(1)
        return even(rows)

    found = cohort_of(model, people(3).assign(debt=[1, 1, 99]), seconds=3).people
    assert found["status"].tolist() == ["complete", "complete", "not_found"]
    assert "Timed out" in found["error"].iloc[-1]


def test_a_model_that_cannot_be_sent_to_workers_runs_here(monkeypatch):
    monkeypatch.setattr(batches, "patience_at", lambda *_: -1)
    lock = threading.Lock()

    def model(rows):
        with lock:
            return even(rows)

    assert set(cohort_of(model, people(3)).people["status"]) == {"complete"}
    with pytest.raises(fx.FairexplainError, match="cannot be stored"):
        cohort_of(model, people(3), keep=True)


def test_a_cluster_gives_the_same_findings():
    with cluster(1) as (address, _):
        remote = cohort_of(lambda rows: twice(rows), people(8), scheduler=address, keep=True)
    assert remote.people.equals(cohort_of(twice, people(8)).people)


def test_deleting_a_cohort_leaves_nothing_of_its_people(home):
    cohort = cohort_of(even, people(2).assign(name="Identifying text"), sensitive=[], keep=True)
    assert cohort.people["status"].tolist() == ["complete", "complete"]

    def is_on_disk():
        return any(b"Identifying text" in file.read_bytes() for file in home.iterdir())

    assert is_on_disk()
    cohort.delete()
    assert not is_on_disk()
    with pytest.raises(fx.FairexplainError, match="no cohort"):
        fx.open_cohort(cohort.id)


def test_a_study_or_a_model_takes_its_cohorts_along(loans_study):
    key = fx.add_model(even, people(4), favorable="yes", sensitive=["group"])
    brought, candidate = api.open_case(key), api.open_case(loans_study.id)
    api.cohort_for(brought.changed(**ASKED)).resume(workers=1)
    running = api.cohort_for(candidate)
    assert api.cohort_for(candidate).id == running.id
    running.resume(wait=False)
    loans_study.delete()
    assert len(list_cohorts()) == 1
    api.delete_model(key)
    with Workspace.open().read() as db:
        for table in ("cohorts", "batches", "jobs", "blobs"):
            assert not db.execute(f"SELECT * FROM {table}").fetchall()
