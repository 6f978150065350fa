import os
import threading
import time
import zipfile

import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain import api
from fairexplain.api.cohorts import batches
from fairexplain.api.cohorts.cohort import list_cohorts
from fairexplain.recourse.cohorts.batch import Explanations
from fairexplain.recourse.cohorts.schedule import BATCH_WORK, Schedule
from fairexplain.workspace.store import Workspace
from tests.cohorts.planted import ASKED, barred, cohort_of, even, people, twice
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
    assert (cohort.people["status"] == "pending").any()
    assert "still to do" in cohort.notes[0]

    slow.unlink()
    fx.open_cohort(cohort.id).resume(workers=1)
    assert (cohort.status, cohort.progress.people_done) == ("finished", 12)
    unkept = cohort_of(twice, frame)
    assert all(
        getattr(cohort, n).equals(getattr(unkept, n)) for n in ("people", "groups", "actions")
    )


def test_batches_are_cut_by_work_alone_and_alike_after_a_resume():
    costs = np.random.default_rng(0).choice([1, 50, 20_000], 3000, p=[0.7, 0.29, 0.01])

    def cuts(at_once, stored=()):
        schedule, done = Schedule(np.arange(len(costs)), seed=0), list(stored)
        for batch in stored:
            schedule.record(batch)
        while schedule.people_left:
            taken = [schedule.take() for _ in range(at_once)]
            for positions in (each for each in taken if each is not None):
                rows = pd.DataFrame({"position": positions, "status": "complete"})
                done.append(Explanations(rows, rows[:0], int(costs[positions].sum())))
                schedule.record(done[-1])
        return done

    def positions(batches):
        return [batch.people["position"].tolist() for batch in batches]

    alone = cuts(1)
    assert sorted(np.concatenate(positions(alone))) == list(range(len(costs)))
    assert max(batch.work for batch in alone) < 5 * BATCH_WORK
    assert positions(cuts(3)) == positions(alone)
    for stop in range(len(alone)):
        assert positions(cuts(2, alone[:stop])) == positions(alone)


def failing(how):
    """A model that does this in a worker, for someone with a debt of 99."""
    parent = os.getpid()

    def model(rows):
        assert os.getpid() != parent or len(rows) > 20  # here, it is only asked about the data
        if (rows["debt"] == 99).any():
            how()
        return even(rows)

    return model


def test_a_person_who_ends_a_worker_is_unknown_and_nobody_else_is(eager):
    frame = people(3).assign(debt=[1, 1, 99])
    found = cohort_of(failing(lambda: os._exit(1)), frame, workers=2).people
    assert found["status"].tolist() == ["complete", "complete", "not_found"]
    assert "worker process ended" in found["error"].iloc[-1]


def test_a_hang_stops_the_run_and_is_nobodys_result(eager, monkeypatch):
    monkeypatch.setattr(batches, "HANG_FACTOR", 0.1)
    with pytest.raises(fx.FairexplainError, match="has not answered"):
        cohort_of(failing(lambda: time.sleep(600)), people(2).assign(debt=99), keep=True)
    (cohort,) = list_cohorts()
    assert (cohort.status, cohort.progress.people_done) == ("failed", 0)


def test_letters_search_only_for_what_a_finished_run_lacks(monkeypatch, tmp_path):
    frame = people(8).assign(savings=[10, 20, 50, 30, 20, 10, 60, 30])
    model = fx.open_model(fx.add_model(barred, frame, favorable="yes", sensitive=["group"]))
    model.update(actionable=[fx.Action("savings", direction="up", high=100)])
    plain = fx.explain_all(model, keep=True, workers=1)
    searched, explain_batch = [], batches.explain_batch

    def watched(adviser, rows, letters_by):
        searched.extend(rows.index)
        return explain_batch(adviser, rows, letters_by)

    monkeypatch.setattr(batches, "explain_batch", watched)
    for _ in range(2):
        fx.letters(model, tmp_path / "letters.zip", workers=1)
        assert sorted(searched) == [0, 4]  # the others are accepted, or have no way out
    with zipfile.ZipFile(tmp_path / "letters.zip") as archive:
        for row in (0, 1):
            assert archive.read(f"letter-{row}.html").decode() == fx.letter(model, frame.loc[row])
    assert fx.explain_all(model, keep=True).id == plain.id and len(searched) == 2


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
