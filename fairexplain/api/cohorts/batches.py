"""The work of a cohort: batches of people, solved here while they are few and else by workers."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from time import monotonic
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.api.cohorts.plan import Plan, stored_plan
from fairexplain.api.jobs.executor import Executor
from fairexplain.api.jobs.running import Run
from fairexplain.errors import FairexplainError
from fairexplain.recourse.cohorts.batch import Explanations, failure, prepare
from fairexplain.recourse.cohorts.explanations import explain_batch
from fairexplain.recourse.robustness import Adviser
from fairexplain.workers.pool import Pool
from fairexplain.workers.worker import Limits, TaskError, pack
from fairexplain.workspace import cohorts, jobs
from fairexplain.workspace.pickles import pickled

#: Starting workers takes a few seconds, so they start only if more work than this is left.
PATIENCE_SECONDS = 6.0
#: A batch that takes this much longer than one person's time limit is taken to hang.
GRACE_SECONDS = 30.0
#: Each batch costs a few calls to each model, and a stop loses the batch in hand.
_BATCH_SECONDS = 2.0
_PROBE_SECONDS = 0.35
_MOST_IN_A_BATCH = 32
_POLL_SECONDS = 0.1


def work(run: Run) -> None:
    key = run.job.subject
    with run.workspace.read() as db:
        stored, earlier = cohorts.get(db, key), jobs.history(db, key)[:-1]
        todo = np.ones(stored.people, dtype=bool)
        for batch in cohorts.batches(db, key):
            todo[batch.people["position"]] = False
    if not todo.any():
        return
    plan = stored_plan(run.workspace, stored)
    # If the model ended the last job's process, only workers keep it from ending this one too.
    died = any(job.state == "interrupted" for job in earlier)
    for found in explain_in_batches(
        plan,
        np.flatnonzero(todo),
        run.executor,
        isolated=died,
        stopped=run.stopping.is_set,
    ):
        with run.write() as db:
            cohorts.add_batch(db, key, found)


def patience_at(executor: Executor) -> float:
    return 0 if executor.scheduler else PATIENCE_SECONDS if executor.cores > 1 else np.inf


def explain_in_batches(
    plan: Plan,
    positions: np.ndarray,
    executor: Executor,
    *,
    isolated: bool = False,
    stopped: Callable[[], bool] = bool,
) -> Iterator[Explanations]:
    """Each batch as it ends. If ``isolated`` or on a cluster, workers do them all."""
    patience = 0 if isolated else patience_at(executor)
    queue = _Queue(plan.people, positions, plan.question.letters_by)
    if patience:
        adviser = plan.question.adviser()
        yield from _here(adviser, queue, lambda: stopped() or queue.seconds_left > patience)
    if not queue or stopped():
        return
    try:
        with executor.pool(pack(prepare, pickled(plan.question)), tasks=len(queue)) as pool:
            yield from _pooled(pool, queue, plan.question.request.seconds or 5, stopped)
    except FairexplainError:  # a model that cannot be sent to a worker still works here
        if not patience:
            raise
        yield from _here(adviser, queue, stopped)


class _Queue:
    """The people who are left. A batch ends when its time is up, and gives back the rest."""

    def __init__(self, people: pd.DataFrame, positions: np.ndarray, letters_by: str | None) -> None:
        self.letters_by = letters_by
        self._people, self._left = people.reset_index(drop=True), deque(positions.tolist())
        self.batches, self._done, self._seconds = 0, 0, 0.0

    def __len__(self) -> int:
        return len(self._left)

    @property
    def seconds_left(self) -> float:
        """For one core, at the pace so far."""
        return len(self) * self._seconds / (self._done or 1)

    def take(self, shares: int = 1) -> pd.DataFrame:
        """Toward the end batches shrink, so that ``shares`` workers finish together."""
        size = min(math.ceil(len(self) / shares), _MOST_IN_A_BATCH)
        return self._people.iloc[[self._left.popleft() for _ in range(size)]]

    def settle(self, batch: pd.DataFrame, found: Explanations, seconds: float) -> Explanations:
        self._left.extendleft(batch.index.difference(found.people["position"])[::-1])
        if self.batches:  # the first also pays for loading or compiling, so it shows no pace
            self._done, self._seconds = self._done + len(found.people), self._seconds + seconds
        self.batches += 1
        return found


def _here(adviser: Adviser, queue: _Queue, enough: Callable[[], bool]) -> Iterator[Explanations]:
    while queue and not enough():
        batch, began = queue.take(), monotonic()
        found = explain_batch(adviser, batch, queue.letters_by)
        yield queue.settle(batch, found, monotonic() - began)


def _pooled(
    pool: Pool, queue: _Queue, seconds: float, stopped: Callable[[], bool]
) -> Iterator[Explanations]:
    _require_ready(pool, stopped)
    running: dict[Future[Any], pd.DataFrame] = {}
    suspects: deque[pd.DataFrame] = deque()
    limits = Limits(seconds=GRACE_SECONDS + seconds * (4 if queue.letters_by else 1))  # and ranges
    while (queue or suspects or running) and not stopped():
        size = max(pool.size, 1)
        while (queue or suspects) and len(running) <= size:  # one waits, so no worker idles
            batch = suspects.popleft() if suspects else queue.take(size + 1)
            task = explain_batch, batch, queue.letters_by
            running[pool.submit(*task, limits=limits)] = batch
        for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
            batch = running.pop(future)
            try:
                yield future.result()
            except TaskError as error:
                if len(batch) == 1:
                    yield Explanations.of([failure(batch.index[0], error)])
                else:  # one by one, so that only the person who caused it is lost
                    suspects.extend(batch.iloc[[place]] for place in range(len(batch)))


def _require_ready(pool: Pool, stopped: Callable[[], bool]) -> None:
    """Otherwise a worker that cannot load the model would mark everyone as unknown."""
    probe = pool.submit(bool)
    while not wait([probe], _POLL_SECONDS).done:
        if stopped():
            return
    try:
        probe.result()
    except TaskError as error:
        raise FairexplainError(
            f"A worker cannot load the model: {str(error).strip().splitlines()[-1]}. Install the "
            "same packages on every worker, and resume."
        ) from error
