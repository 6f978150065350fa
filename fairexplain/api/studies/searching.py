"""The work of a search job: run the loop, and store each trial the moment that it ends."""

from __future__ import annotations

import numpy as np

from fairexplain.api.jobs.running import Run
from fairexplain.api.studies.progress import progress_of
from fairexplain.pareto import merge_ties, non_dominated
from fairexplain.search.kinds import prepare
from fairexplain.search.scoring import gains
from fairexplain.workers.worker import pack
from fairexplain.workspace import cache, datasets, studies


def work(run: Run) -> None:
    with run.workspace.read() as db:
        study = studies.get(db, run.job.subject)
        data, split = datasets.get(db, study.dataset), studies.split(db, study.id)
        history, before = studies.trials(db, study.id), progress_of(db, study)
    if before.fraction >= 1:
        return
    spec = study.spec
    tasks = None if before.trials_total is None else before.trials_total - before.trials_done
    fronts = {model: np.empty((0, len(spec.objectives))) for model in spec.models}

    with run.executor.pool(pack(prepare, data, spec, split), tasks=tasks) as pool:
        from fairexplain.search.loop import search  # SMAC loads while the workers start

        pool.wait_until_ready(run.stopping.is_set)
        run.start_clock()

        def clock() -> float:
            return before.seconds + run.seconds

        for trial, result in search(spec, pool, history, clock=clock, stopped=run.stopping.is_set):
            with run.write() as db:
                number = studies.add_trial(db, study.id, trial, result.candidates)
            # Only a fit that reaches its family's front is likely to be asked for.
            old = fronts[trial.model]
            points = merge_ties(np.concatenate([old, gains(result.candidates, spec)]))
            on_front = non_dominated(points, maximize=True)
            fronts[trial.model] = points[on_front]
            if result.fit and on_front[len(old) :].any():
                cache.put(run.workspace, study.id, number, result.fit)
