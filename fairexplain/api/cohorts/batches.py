"""The work of a cohort: batches of people, solved here while they are few and else by workers."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from fairexplain.api.cohorts.plan import Plan, stored_plan
from fairexplain.api.jobs.executor import Executor
from fairexplain.api.jobs.running import Run
from fairexplain.errors import FairexplainError, listing
from fairexplain.recourse.cohorts.batch import Explanations, failure, prepare
from fairexplain.recourse.cohorts.explanations import explain_batch
from fairexplain.recourse.cohorts.schedule import Schedule
from fairexplain.recourse.request import WORK_A_SECOND
from fairexplain.workers.pool import Pool
from fairexplain.workers.worker import TaskError, pack
from fairexplain.workspace import cohorts, jobs
from fairexplain.workspace.pickles import pickled

#: About how long a worker takes to start, and to load the model and the solver.
_START_SECONDS = 4.0
#: A batch is taken to hang after this many times as long as one person's budget of work should
#: take. That is ten minutes by default, and never less.
HANG_FACTOR = 120.0
_USUAL_BUDGET_SECONDS = 5.0
#: Work that took less than this is mostly the fixed cost of its batches, and shows no pace.
_LEAST_TIMED_SECONDS = 0.3
#: A batch that ends its worker is tried again in this many parts.
_PARTS = 16
_POLL_SECONDS = 0.1


def work(run: Run) -> None:
    run.start_clock()
    key = run.job.subject
    with run.workspace.read() as db:
        stored, earlier = cohorts.get(db, key), jobs.history(db, key)[:-1]
        if cohorts.counts(db, key)[0] == stored.people:
            return
    plan = stored_plan(run.workspace, stored)
    with run.workspace.read() as db:
        done, todo = cohorts.batches(db, key), np.ones(stored.people, dtype=bool)
        if stored.copied:
            todo[next(done).people["position"]] = False
        schedule = Schedule(np.flatnonzero(todo), plan.question.request.seed)
        for batch in done:
            schedule.record(batch)
    # If the model ended the last job's process, only workers keep it from ending this one too.
    died = bool(earlier) and earlier[-1].state == "interrupted"
    stopped = run.stopping.is_set
    with closing(
        explain_in_batches(plan, schedule, run.executor, isolated=died, stopped=stopped)
    ) as batches:
        for found in batches:
            with run.write() as db:
                cohorts.add_batch(db, key, found)


def patience_at(executor: Executor) -> float:
    """The seconds of work on one core beyond which it pays to start workers."""
    if executor.scheduler:
        return 0
    cores = executor.cores
    return _START_SECONDS * cores / (cores - 1) if cores > 1 else np.inf


def explain_in_batches(
    plan: Plan,
    schedule: Schedule,
    executor: Executor,
    *,
    isolated: bool = False,
    stopped: Callable[[], bool] = bool,
) -> Generator[Explanations, None, None]:
    """Each batch, in the schedule's order. If ``isolated`` or on a cluster, workers do them all."""
    patience = 0 if isolated else patience_at(executor)
    if patience:
        yield from _explain_here(plan, schedule, patience, stopped)
    if not schedule.people_left or stopped():
        return
    try:
        pool = _start_workers(plan, executor, schedule.people_left, stopped)
    except FairexplainError:  # a model that cannot be sent to a worker still works here
        if not patience:
            raise
        yield from _explain_here(plan, schedule, np.inf, stopped)
    else:
        with pool:
            yield from _explain_on_workers(pool, plan, schedule, stopped)


def _explain_here(
    plan: Plan, schedule: Schedule, patience: float, stopped: Callable[[], bool]
) -> Iterator[Explanations]:
    """Go on until more than ``patience`` seconds of work seem to be left."""
    people, seconds, is_warm = 0, 0.0, False
    while not stopped():
        positions = schedule.take()
        if positions is None:
            return
        began = time.monotonic()
        found = explain_batch(plan.adviser, plan.batch(positions), plan.question.letters_by)
        if is_warm:  # the first search also pays for loading or compiling
            people, seconds = people + len(positions), seconds + time.monotonic() - began
        is_warm = is_warm or found.has_refused
        schedule.record(found)
        yield found
        if seconds > _LEAST_TIMED_SECONDS and schedule.people_left * seconds / people > patience:
            return


def _start_workers(plan: Plan, executor: Executor, most: int, stopped: Callable[[], bool]) -> Pool:
    """Return once one is ready. One that cannot load the model would mark everyone as unknown."""
    with ExitStack() as on_failure:
        setup = pack(prepare, pickled(plan.question))
        pool = on_failure.enter_context(executor.pool(setup, tasks=most))
        # One for each worker, since those of a cluster start only at their first call.
        probes = [pool.submit(bool) for _ in range(min(max(pool.size, 1), most))]
        ended: set[Future[Any]] = set()
        while not (ended or stopped()):
            ended = wait(probes, _POLL_SECONDS, FIRST_COMPLETED).done
        try:
            for probe in ended:
                probe.result()
        except TaskError as error:
            raise FairexplainError(
                f"A worker cannot load the model: {str(error).strip().splitlines()[-1]}. Install "
                "the same packages on every worker, and resume."
            ) from error
        on_failure.pop_all()
    return pool


@dataclass(eq=False)
class _Task:
    """A batch that has been handed to the workers."""

    positions: np.ndarray
    future: Future[Any]
    began: float = field(default_factory=time.monotonic)
    #: If it has ended its worker, the smaller tasks that take its place.
    parts: list[_Task] = field(default_factory=list)

    def leaves(self) -> list[_Task]:
        """The tasks that have not been split: its own parts, or else itself."""
        return [leaf for part in self.parts for leaf in part.leaves()] or [self]

    def has_crashed(self) -> bool:
        return self.future.done() and isinstance(self.future.exception(), TaskError)

    def result(self) -> Explanations:
        if self.parts:
            return Explanations.joined(part.result() for part in self.parts)
        if self.has_crashed():
            return Explanations.of([failure(self.positions[0], self.future.exception())])
        return self.future.result()


def _explain_on_workers(
    pool: Pool, plan: Plan, schedule: Schedule, stopped: Callable[[], bool]
) -> Iterator[Explanations]:
    def submit(positions: np.ndarray) -> _Task:
        batch = plan.batch(positions)
        return _Task(positions, pool.submit(explain_batch, batch, plan.question.letters_by))

    budget_seconds = max(plan.question.request.work / WORK_A_SECOND, _USUAL_BUDGET_SECONDS)
    tasks: deque[_Task] = deque()
    running: dict[Future[Any], _Task] = {}
    while schedule.people_left and not stopped():
        size = max(pool.size, 1)
        while len(running) <= size:  # one waits, so that no worker idles
            positions = schedule.take()
            if positions is None:
                break
            tasks.append(submit(positions))
            running[tasks[-1].future] = tasks[-1]
        for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
            task = running.pop(future)
            if task.has_crashed() and len(task.positions) > 1:  # so only the culprit is lost
                parts = np.array_split(task.positions, min(_PARTS, len(task.positions)))
                task.parts = [submit(part) for part in parts]
                running |= {part.future: part for part in task.parts}
        while tasks and not any(leaf.future in running for leaf in tasks[0].leaves()):
            found = tasks.popleft().result()
            schedule.record(found)
            yield found
        if running:
            _require_no_hang(next(iter(running.values())), HANG_FACTOR * budget_seconds)


def _require_no_hang(oldest: _Task, seconds: float) -> None:
    """A hang ends the run. As someone's result, it would depend on how busy the machine was."""
    if time.monotonic() - oldest.began > seconds and not oldest.future.done():
        positions = listing(oldest.positions.tolist(), 5)
        raise FairexplainError(
            f"The run was stopped, since the model has not answered in {seconds / 60:,.0f} minutes "
            f"for the people at the positions {positions}. Check whether it hangs on one of them. "
            "If it is only slow, use one worker on this machine, which has no limit."
        )
