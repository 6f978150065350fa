"""Faults that really happen, to real processes."""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import joblib
import psutil
import pytest

import fairexplain as fx
from fairexplain.api.jobs import running
from fairexplain.workspace import heartbeats, jobs
from fairexplain.workspace.store import Workspace
from tests.search.people import applicants
from tests.support import COMMAND, is_gone, until

ENDLESS = {"sensitive": ["sex"], "models": ["logistic"], "trials": 100_000, "wait": False}


@pytest.fixture(autouse=True)
def _stop_everything():
    yield
    for study in fx.list_studies():
        study.stop()


def processes_of(study):
    with Workspace.open().read() as db:
        process = jobs.live(db, study.id).process()
    return [process, *process.children()]


def more_trials(study, count=1):
    goal = study.progress.trials_done + count
    until(lambda: study.progress.trials_done >= goal)


@pytest.mark.new_processes
def test_killing_a_worker_then_the_job_loses_nothing_and_one_of_two_resumes_wins():
    study = fx.optimize(applicants(), workers=1, **ENDLESS)
    more_trials(study)
    processes_of(study)[1].kill()
    more_trials(study, 3)
    assert study.progress.trials_failed == 0

    job, *workers = processes_of(study)
    job.kill()
    until(lambda: is_gone(job))
    assert study.status == "interrupted"
    until(lambda: all(map(is_gone, workers)))

    before = study.trials
    budget = len(before) + 6
    with Workspace.open().write() as db:
        db.execute("UPDATE studies SET spec = json_set(spec, '$.trials', ?)", [budget])
    resumes = [
        subprocess.Popen([*COMMAND, "resume", study.id, "--workers=1"], stderr=subprocess.PIPE)
        for _ in range(2)
    ]
    errors = b"".join(resume.communicate()[1] for resume in resumes)
    assert sorted(resume.returncode for resume in resumes) == [0, 2]
    assert b"already running" in errors
    after = study.trials
    assert after.iloc[: len(before)].equals(before)
    assert after["hyperparameters"].map(json.dumps).nunique() == len(after) == budget
    assert study.status == "finished"


@pytest.mark.new_processes
def test_a_double_click_starts_one_job_others_queue_and_stopping_leaves_nothing():
    data = applicants()
    with ThreadPoolExecutor(2) as clicks:
        first, twin = clicks.map(lambda _: fx.optimize(data, **ENDLESS), range(2))
    second = fx.optimize(data, seed=1, **ENDLESS)
    assert first.id == twin.id != second.id
    more_trials(first)
    assert (first.status, second.status) == ("running", "queued")
    processes = processes_of(first)
    assert len(processes) == 1 + joblib.cpu_count()
    first.stop()
    assert first.status == "stopped"
    assert all(map(is_gone, processes))
    until(lambda: second.status == "running")
    processes = processes_of(second)  # still loading its libraries
    second.delete()
    assert all(map(is_gone, processes))


def test_a_silent_job_reads_as_interrupted_and_cannot_write_beside_its_successor(loans_study):
    workspace, settings = Workspace.open(), {"workers": 1, "scheduler": None, "background": False}
    with workspace.write() as db:
        db.execute("UPDATE studies SET spec = json_set(spec, '$.trials', 5)")
        silent = jobs.create(db, "search", loans_study.id, **settings)
        jobs.update(db, silent.id, host="elsewhere", state="running")
    assert loans_study.status == "running"
    with workspace.write() as db:
        jobs.update(db, silent.id, heartbeat=time.time() - 15)
    assert loans_study.status == "interrupted"
    with workspace.write() as db:
        successor = jobs.create(db, "search", loans_study.id, **settings)
    running.execute(workspace, silent)
    with workspace.read() as db:
        assert jobs.live(db, loans_study.id).id == successor.id
        assert jobs.get(db, silent.id).state == "interrupted"
    assert len(loans_study.trials) == 12
    with workspace.write() as db:
        jobs.update(db, successor.id, state="stopped")


def test_a_job_whose_writes_must_wait_for_another_process_stays_live(loans_study, monkeypatch):
    monkeypatch.setattr(running, "_HEARTBEAT_SECONDS", 0.05)
    workspace, settings = Workspace.open(), {"workers": 1, "scheduler": None, "background": False}
    with workspace.write() as db:
        job = jobs.create(db, "search", loans_study.id, **settings)
        jobs.update(db, job.id, heartbeat=0)
    assert not loans_study.progress.is_active
    with ThreadPoolExecutor(1) as thread, workspace.write():
        thread.submit(running.execute, workspace, job)
        until(lambda: loans_study.progress.is_active)
        first_beat = heartbeats.latest(workspace.home, job.id)
        until(lambda: heartbeats.latest(workspace.home, job.id) > first_beat)
    assert loans_study.status == "finished"
    assert not list(workspace.home.glob("heartbeat*"))


def test_trials_past_their_limit_fail_with_a_log_and_the_study_goes_on():
    options = {"sensitive": ["sex"], "trials": 1, "workers": 1, "trial_seconds": 0.05}
    study = fx.optimize(applicants(20_000), models=["random_forest"], **options)
    assert study.status == "finished"
    assert study.trials[["status", "log"]].values.tolist() == [
        ["failed", "Timed out after 0.05 s."]
    ]
    with pytest.raises(fx.FairexplainError, match=r"Every trial .* Timed out"):
        study.model()


FULL_DISK = """
import resource, sys
from fairexplain.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[2]), resource.RLIM_INFINITY))
main(["resume", sys.argv[1], "--add-trials", "1000", "--workers", "1"])
"""


@pytest.mark.skipif(not psutil.POSIX, reason="limits the size of files with setrlimit")
def test_a_full_disk_ends_the_job_with_a_message_and_loses_nothing(loans_study, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # the limit would cut a .pyc file short
    before, size = loans_study.trials, Workspace.open().database.stat().st_size
    command = [sys.executable, "-c", FULL_DISK, loans_study.id, str(size)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2
    assert "disk is full" in result.stderr
    assert "Traceback" not in result.stderr
    assert loans_study.status in ("failed", "interrupted")
    assert loans_study.trials.iloc[: len(before)].equals(before)
    with Workspace.open().read() as db:
        assert db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
    assert set(loans_study.candidates["trial"]) == set(loans_study.trials["trial"])
    loans_study.resume(wait=False, workers=1)
    more_trials(loans_study)
