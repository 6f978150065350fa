"""Jobs: one process's attempt at long work on a subject, such as a study.

Resuming makes a new job. A subject has at most one live job, and a job writes results only while
its row is still active, so one that was taken for dead cannot write beside its successor.
"""

from __future__ import annotations

import os
import socket
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from fairexplain.errors import FairexplainError
from fairexplain.workspace import heartbeats
from fairexplain.workspace.store import Connection, insert

ACTIVE = ("queued", "running")
#: A job whose process cannot be seen to be gone counts as dead after this long without a sign.
SILENCE_SECONDS = 12


@dataclass(frozen=True)
class Job:
    id: int
    kind: str
    subject: str
    workers: int | None
    scheduler: str | None
    #: Whether the process exists for this job alone, and so may be killed.
    background: bool
    #: queued, running, finished, stopped, failed or interrupted, as last written.
    state: str
    host: str
    pid: int
    #: When the process began, counted from boot: it tells a reused pid apart.
    born: float
    #: Its last write or, while it is active, its last beat if that is later.
    heartbeat: float
    #: Running time, without the wait in the queue.
    seconds: float
    stopping: bool
    error: str

    @property
    def status(self) -> str:
        """The state, unless the job has died without saying so."""
        if self.state not in ACTIVE:
            return self.state
        gone = self.host == socket.gethostname() and self.process() is None
        silent = time.time() - self.heartbeat > SILENCE_SECONDS
        return "interrupted" if gone or silent else self.state

    def process(self) -> psutil.Process | None:
        """Its process, if that is alive on this machine."""
        try:
            process = psutil.Process(self.pid)
            same = self.host == socket.gethostname() and abs(_born(process) - self.born) < 2
            return process if same and process.status() != psutil.STATUS_ZOMBIE else None
        except psutil.Error:
            return None

    def cores(self, available: int) -> int:
        return 0 if self.scheduler else min(self.workers or available, available)


def create(
    db: Connection,
    kind: str,
    subject: str,
    *,
    workers: int | None,
    scheduler: str | None,
    background: bool,
) -> Job:
    if live(db, subject):
        raise FairexplainError(
            f"{subject} is already running or queued. Wait for it, or stop it first."
        )
    query = "UPDATE jobs SET state = 'interrupted' WHERE subject = ? AND state IN (?, ?)"
    db.execute(query, [subject, *ACTIVE])
    row = {"kind": kind, "subject": subject, "workers": workers, "scheduler": scheduler}
    key = insert(db, "jobs", {**row, "background": background, "state": "queued", **_owner()})
    return _select(db, "id = ?", key)[0]


def get(db: Connection, key: int) -> Job | None:
    return next(iter(_select(db, "id = ?", key)), None)


def history(db: Connection, subject: str) -> list[Job]:
    """The oldest first."""
    return _select(db, "subject = ?", subject)


def live(db: Connection, subject: str) -> Job | None:
    return next((job for job in queue(db) if job.subject == subject), None)


def queue(db: Connection) -> list[Job]:
    """Every running or waiting job, the oldest first."""
    return [job for job in _select(db, "state IN (?, ?)", *ACTIVE) if job.status in ACTIVE]


def admit(db: Connection, job: Job, available: int) -> bool:
    """Start the job if its cores are free of running jobs and of those that wait ahead of it."""
    others = [other for other in queue(db) if other.id != job.id]
    taken = sum(o.cores(available) for o in others if o.state == "running" or o.id < job.id)
    needed = job.cores(available)
    return (not needed or taken + needed <= available) and update(db, job.id, state="running")


def hand_to(db: Connection, key: int, pid: int) -> None:
    update(db, key, **_owner(pid))


def update(db: Connection, key: int, **values: Any) -> bool:
    """Change a job that is still active, and say whether it was."""
    settings = ", ".join(f"{name} = ?" for name in values)
    query = f"UPDATE jobs SET {settings} WHERE id = ? AND state IN (?, ?)"
    return db.execute(query, [*values.values(), key, *ACTIVE]).rowcount > 0


def delete(db: Connection, subject: str) -> None:
    for job in history(db, subject):
        heartbeats.remove(_home(db), job.id)  # a job that was killed leaves it
    db.execute("DELETE FROM jobs WHERE subject = ?", [subject])


def _select(db: Connection, condition: str, *values: Any) -> list[Job]:
    rows = db.execute(f"SELECT * FROM jobs WHERE {condition} ORDER BY id", values)
    found = [dict(row) for row in rows]
    for row in found:
        if row["state"] in ACTIVE:
            row["heartbeat"] = max(row["heartbeat"], heartbeats.latest(_home(db), row["id"]))
    return [Job(**row) for row in found]


def _home(db: Connection) -> Path:
    query = "SELECT CAST(file AS BLOB) FROM pragma_database_list"  # a path need not be UTF-8
    return Path(os.fsdecode(db.execute(query).fetchone()[0])).parent


def _owner(pid: int | None = None) -> dict[str, Any]:
    process = psutil.Process(pid or os.getpid())
    identity = {"host": socket.gethostname(), "pid": process.pid, "born": _born(process)}
    return {**identity, "heartbeat": time.time()}


def _born(process: psutil.Process) -> float:
    return process.create_time() - psutil.boot_time()  # unmoved when the clock is set
