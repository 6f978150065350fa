"""Storing a new study, and starting its job."""

from __future__ import annotations

from fairexplain.api.jobs.executor import Executor
from fairexplain.api.studies.opening import study_in
from fairexplain.api.studies.study import Study
from fairexplain.datasets.dataset import Dataset, Outcome
from fairexplain.datasets.splits import Split, make_split
from fairexplain.datasets.variants import require_sensitive
from fairexplain.search.alternatives.champion import Champion
from fairexplain.search.kinds import evaluator_for
from fairexplain.search.spec import Spec
from fairexplain.workspace import cache, datasets, jobs, studies
from fairexplain.workspace.store import Connection, Workspace


def split_for(data: Dataset, spec: Spec) -> Split:
    outcome = Outcome.of(data)
    truth, known = outcome.truth(data.frame), outcome.known(data.frame)
    require_sensitive(data.collapsed.frame, spec.sensitive, data.codebook)
    by = {"time": spec.split_time, "group": spec.split_group}
    return make_split(data.frame, truth, known, seed=spec.seed, folds=spec.folds, **by)


def start(
    data: Dataset,
    spec: Spec,
    name: str,
    executor: Executor,
    *,
    wait: bool,
    progress: bool,
    split: Split | None = None,
    champion: Champion | None = None,
) -> Study:
    if executor.scheduler is None:  # a cluster has its own libraries
        spec.require_installed()
    split = split or split_for(data, spec)
    evaluator_for(data, spec, split)  # refuses what cannot be searched, before anything is stored
    workspace = Workspace.open()
    with workspace.write() as db:
        snapshot, job = datasets.put(db, data), None
        # A double click starts one job.
        if wait or not (key := _running_twin(db, snapshot, spec)):
            key = studies.create(
                db,
                name=name,
                dataset=snapshot,
                spec=spec,
                split=split,
                versions=cache.library_versions(),
                champion=champion,
            )
            job = executor.job(db, "search", key, background=not wait)
    study = study_in(workspace, key)
    if job is not None:
        study._begin(job, with_bar=progress)
    return study


def _running_twin(db: Connection, dataset: str, spec: Spec) -> str:
    alike = (s.id for s in studies.listed(db) if (s.dataset, s.spec) == (dataset, spec))
    return next((key for key in alike if jobs.live(db, key)), "")
