"""Kill a running search at random moments while readers poll the workspace.

Run: python -m benchmarks.soak [KILLS]

Every trial that any reader ever saw must still be there, unchanged, at the end, and no reader or
job may meet an error such as "database is locked".
"""

from __future__ import annotations

import json
import multiprocessing
import random
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import fairexplain as fx
from benchmarks.common import scratch_workspace
from fairexplain.workspace import jobs
from fairexplain.workspace.store import Workspace

READERS = 8


def snapshot(study: fx.Study) -> set[tuple[int, str, float]]:
    return {(t.trial, json.dumps(t.hyperparameters), t.seconds) for t in study.trials.itertuples()}


def poll(key: str, flag: Path) -> tuple[set, int, list[str]]:
    seen, reads, errors = set(), 0, []
    deadline = time.monotonic() + 3600
    while not flag.exists() and time.monotonic() < deadline:
        try:
            seen |= snapshot(fx.open_study(key))
            reads += 1
        except Exception as error:
            errors.append(repr(error))
        time.sleep(0.5)
    return seen, reads, errors


def kill_at_random(study: fx.Study, generator: random.Random) -> float:
    """Half the kills land while it starts, and half while it stores trials.

    Returns how long the study then takes to read as interrupted.
    """
    done, deadline = study.progress.trials_done, time.monotonic() + 120
    if generator.random() < 0.5:
        while study.progress.trials_done == done and time.monotonic() < deadline:
            time.sleep(0.1)
        time.sleep(generator.uniform(0, 0.3))
    else:
        time.sleep(generator.uniform(0, 1))
    with Workspace.open().read() as db:
        jobs.live(db, study.id).process().kill()
    killed = time.perf_counter()
    while study.status != "interrupted" and time.monotonic() < deadline:
        time.sleep(0.01)
    return time.perf_counter() - killed


def main(kills: int = 100) -> None:
    generator, options = random.Random(0), {"workers": 1, "wait": False}
    study = fx.optimize(fx.load("heart"), models=["logistic"], trials=100_000, **options)
    flag, delays = Workspace.open().home / "done", []
    with ProcessPoolExecutor(READERS, multiprocessing.get_context("spawn")) as readers:
        polls = [readers.submit(poll, study.id, flag) for _ in range(READERS)]
        try:
            for _ in range(kills):
                delays.append(kill_at_random(study, generator))
                study.resume(**options)
        finally:
            study.stop()
            flag.touch()
        seen, reads, errors = zip(*(each.result() for each in polls), strict=True)
    kept, faults = snapshot(study), [error for some in errors for error in some]
    with Workspace.open().read() as db:
        faults += [job.error for job in jobs.history(db, study.id) if job.error]
        integrity = db.execute("PRAGMA integrity_check").fetchone()[0]
    lost = set().union(*seen) - kept
    repeated = len(kept) - len({params for _, params, _ in kept})
    print(f"{len(delays)} kills, {sum(reads)} reads, {len(kept)} trials, integrity {integrity}")
    print(f"lost {len(lost)}, repeated {repeated}, errors {len(faults)} {faults[:3]}")
    print(f"longest wait for 'interrupted': {max(delays):.2f} s")
    sys.exit(bool(lost or repeated or faults or integrity != "ok"))


if __name__ == "__main__":
    with scratch_workspace():
        main(*map(int, sys.argv[1:]))
