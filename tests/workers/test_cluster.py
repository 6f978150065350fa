from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil
import pytest

import fairexplain as fx
from fairexplain.workers import cluster as clusters
from fairexplain.workers.worker import Limits, TaskError, pack
from tests.alternatives.planted import READ, ROLES, borrowers, champion, lowest_ratio
from tests.search.people import applicants
from tests.support import cluster, free_port, is_gone, until
from tests.workers import tasks


def test_a_real_cluster_runs_calls_and_a_study_that_outlives_a_worker(tmp_path):
    with cluster(2) as (address, workers):
        with clusters.ClusterPool(pack(list, "ab"), address, None) as pool:
            until(lambda: pool.size == 2)
            rounds = [[pool.submit(tasks.identify) for _ in "12"] for _ in range(3)]
            answers = [future.result() for futures in rounds for future in futures]
            assert len({pid for pid, *_ in answers}) == 2  # each was set up once
            with pytest.raises(TaskError, match="Timed out"):
                pool.submit(tasks.hang, limits=Limits(seconds=0.2)).result()
            pool.submit(tasks.hang, tmp_path / "pid")
            hanging = psutil.Process(int(until(lambda: read(tmp_path / "pid"))))
        until(lambda: is_gone(hanging) and not any(worker.children() for worker in workers))

        options = {"sensitive": ["sex"], "models": ["logistic"], "trials": 25}
        with ThreadPoolExecutor(1) as thread:
            search = thread.submit(fx.optimize, applicants(), scheduler=address, **options)
            (study,) = until(fx.list_studies)
            until(lambda: study.progress.trials_done >= 3 and all(w.children() for w in workers))
            workers[0].kill()
            assert study.progress.trials_done < 25
            search.result()
        assert study.trials["status"].tolist() == ["finished"] * 25
        assert study.status == "finished"


def test_a_search_for_alternatives_on_a_cluster_finds_what_it_finds_here():
    rows = borrowers(1500)
    key = fx.add_model(champion(rows, READ), rows, sensitive="sex", training_rows=False, **ROLES)
    options = {"trials": 2, "tilt": True, "tolerance": 0.05, "workers": 1}
    with cluster(1) as (address, (worker,)):
        there = fx.alternatives(key, scheduler=address, wait=False, **options)
        until(worker.children)  # the fits run on the cluster
        until(lambda: not there.progress.is_active)
    assert there.trials["status"].tolist() == ["finished"] * 4
    test = there.rows("test")
    ratio = lowest_ratio(there.model().predict(test) == 0, test["sex"])
    assert there.choose()["impact_ratio"] == pytest.approx(ratio)
    pd.testing.assert_frame_equal(there.candidates, fx.alternatives(key, **options).candidates)


def test_a_scheduler_that_is_not_there_gets_a_message(monkeypatch):
    monkeypatch.setattr(clusters, "_CONNECT_SECONDS", 0.3)
    options = {"sensitive": ["sex"], "scheduler": f"tcp://127.0.0.1:{free_port()}"}
    with pytest.raises(fx.FairexplainError, match="Cannot reach a dask scheduler"):
        fx.optimize(applicants(), **options)
    assert fx.list_studies()[0].status == "failed"


def read(path):
    return path.exists() and path.read_text()
