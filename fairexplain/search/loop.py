"""The search loop: it keeps a pool busy, shares the budget, and yields trials as they end."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from time import sleep

from fairexplain.search.kinds import run_trial
from fairexplain.search.optimizer import Optimizer, Proposal
from fairexplain.search.scoring import gains
from fairexplain.search.spec import Spec
from fairexplain.search.trial import Result, Trial
from fairexplain.workers.pool import Pool
from fairexplain.workers.worker import Limits, TaskError

_POLL_SECONDS = 0.1
_UNKNOWN_SECONDS = 1e9


@dataclass
class _Lane:
    """One family's share of the search."""

    model: str
    optimizer: Optimizer
    started: int
    spent: float
    exhausted: bool = False
    #: Each running trial's proposal, and the clock when it began.
    running: dict[Future[Result], tuple[Proposal, float]] = field(default_factory=dict)

    def used(self, now: float) -> float:
        """Time spent, with a running trial charged in advance. One of unknown length is dear."""
        ended = self.started - len(self.running)
        usual = self.spent / ended if ended else _UNKNOWN_SECONDS
        return self.spent + sum(max(now - began, usual) for _, began in self.running.values())


def search(
    spec: Spec,
    pool: Pool,
    history: Sequence[Trial],
    *,
    clock: Callable[[], float],
    stopped: Callable[[], bool],
) -> Iterator[tuple[Trial, Result]]:
    """Go on from ``history`` until the budget is spent. ``clock`` is the study's running time.

    Trials that are still running at the end are left to the pool's owner to abandon.
    """

    def over() -> bool:
        # Nothing to show would be worse than ending late, and a first trial has its own limit.
        has_tried = any(lane.started > len(lane.running) for lane in lanes)
        is_late = clock() >= (spec.seconds or math.inf)
        return stopped() or (is_late and (has_tried or not pool.size))

    lanes = [_lane(spec, model, history) for model in spec.models]
    while not over() and (_open(spec, lanes) or any(lane.running for lane in lanes)):
        size = pool.size
        while not over() and (lane := _next_lane(spec, lanes, size, clock())):
            _start(lane, pool, _limits(spec, size), clock)
        if running := [future for lane in lanes for future in lane.running]:
            wait(running, _POLL_SECONDS, FIRST_COMPLETED)
        else:
            sleep(_POLL_SECONDS)  # a cluster with no workers yet
        for lane in lanes:
            for future in [future for future in lane.running if future.done()]:
                yield _finish(spec, lane, future, clock())


def _lane(spec: Spec, model: str, history: Sequence[Trial]) -> _Lane:
    own = [trial for trial in history if trial.model == model]
    return _Lane(model, Optimizer(spec, model, own), len(own), sum(t.seconds for t in own))


def _open(spec: Spec, lanes: Sequence[_Lane]) -> list[_Lane]:
    waiting = [lane for lane in lanes if not lane.exhausted]
    return [lane for lane in waiting if lane.started < (spec.trials_of(lane.model) or math.inf)]


def _next_lane(spec: Spec, lanes: Sequence[_Lane], size: int, now: float) -> _Lane | None:
    """Without a time budget the families take turns, which does not depend on timing.

    With one, the family that has used least time goes next, and no trial may outlast a family's
    share of the budget, so that a slow family cannot starve the rest.
    """
    waiting = _open(spec, lanes)
    if not waiting or sum(len(lane.running) for lane in lanes) >= size:
        return None
    if spec.seconds is None:
        return min(waiting, key=lambda lane: lane.started)
    return min(waiting, key=lambda lane: (lane.spent >= _share(spec, size), lane.used(now)))


def _share(spec: Spec, size: int) -> float:
    return (spec.seconds or math.inf) * size / len(spec.models)


def _limits(spec: Spec, size: int) -> Limits:
    memory = int(spec.trial_gigabytes * 1e9) if spec.trial_gigabytes else None
    return Limits(min(spec.trial_seconds, _share(spec, size)), memory)


def _start(lane: _Lane, pool: Pool, limits: Limits, clock: Callable[[], float]) -> None:
    proposal = lane.optimizer.ask()
    if proposal is None:
        lane.exhausted = True
        return
    future = pool.submit(run_trial, lane.model, proposal.params, limits=limits)
    lane.running[future] = proposal, clock()
    lane.started += 1


def _finish(spec: Spec, lane: _Lane, future: Future[Result], now: float) -> tuple[Trial, Result]:
    proposal, began = lane.running.pop(future)
    try:
        result = future.result()
    except TaskError as error:
        result = Result([])
        trial = Trial(lane.model, proposal.params, "failed", now - began, now, log=str(error))
    else:
        # SMAC takes one result a trial: the candidate that is best under this round's weights.
        costs = 1 - gains([c for c in result.candidates if spec.is_useful(c.scores)], spec)
        cost = tuple(costs[(costs @ proposal.weights).argmin()].tolist()) if len(costs) else None
        trial = Trial(lane.model, proposal.params, "finished", result.seconds, now, cost)
    lane.optimizer.tell(proposal, trial.cost)
    lane.spent += trial.seconds
    return trial, result
