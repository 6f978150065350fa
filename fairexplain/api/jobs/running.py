"""Running a job, here or in the background: its place in the queue, its heartbeat and its end."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from importlib import import_module

import psutil

from fairexplain.api.jobs.executor import Executor, machine_cores
from fairexplain.api.jobs.progress import Progress
from fairexplain.api.jobs.progress_bar import progress_bar
from fairexplain.errors import FairexplainError
from fairexplain.workspace import heartbeats, jobs
from fairexplain.workspace.jobs import Job
from fairexplain.workspace.store import Connection, Workspace

#: For each kind of job, the module whose ``work(run)`` does it.
KINDS = {
    "search": "fairexplain.api.studies.searching",
    "cohort": "fairexplain.api.cohorts.batches",
}

_POLL_SECONDS = 0.2
_HEARTBEAT_SECONDS = 1.0
_GRACE_SECONDS = 1.5


class _Superseded(Exception):
    """The job's row was closed by someone else, so it must write nothing more."""


class Run:
    """A job, as the work that it does sees it."""

    def __init__(self, workspace: Workspace, job: Job) -> None:
        self.workspace = workspace
        self.job = job
        self.executor = Executor(job.workers, job.scheduler)
        self.stopping = threading.Event()
        self._began: float | None = None

    @property
    def seconds(self) -> float:
        return 0.0 if self._began is None else time.monotonic() - self._began

    def start_clock(self) -> None:
        """Count the job's running time from now. Its work calls this once it is ready to begin."""
        self._began = time.monotonic()

    @contextlib.contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction for results. It opens only while the job still owns its subject."""
        with self.workspace.write() as db:
            if not jobs.update(db, self.job.id, heartbeat=time.time(), seconds=self.seconds):
                raise _Superseded
            yield db

    def wait_for_cores(self) -> bool:
        while not self.stopping.is_set():
            with self.write() as db:
                if jobs.admit(db, self.job, machine_cores()):
                    return True
            self.stopping.wait(2 * _POLL_SECONDS)
        return False

    def beat(self, ended: threading.Event) -> None:
        """Show that the job lives, even while its writes wait for another process's."""
        while not ended.is_set():
            heartbeats.beat(self.workspace.home, self.job.id)
            ended.wait(_HEARTBEAT_SECONDS)

    def watch(self, ended: threading.Event) -> None:
        """Notice a request to stop, and keep the stored running time current."""
        while not ended.wait(_POLL_SECONDS):
            # A storage fault is the work's to report, at its next write.
            with contextlib.suppress(FairexplainError, _Superseded):
                with self.workspace.read() as db:
                    job = jobs.get(db, self.job.id)
                if job is None or job.stopping or job.state not in jobs.ACTIVE:
                    self.stopping.set()
                elif self.seconds - job.seconds > _HEARTBEAT_SECONDS:
                    with self.write():
                        pass


def begin(workspace: Workspace, job: Job, look: Callable[[], Progress] | None = None) -> None:
    """Run a job to its end or, if it is a background job, start a process that does.

    In the foreground, a progress bar shows what ``look`` returns.
    """
    if job.background:
        _launch(workspace, job)
        return
    with progress_bar(job.subject, look) if look else contextlib.nullcontext():
        execute(workspace, job)


def execute(workspace: Workspace, job: Job) -> None:
    run = Run(workspace, job)
    try:
        with _in_a_thread(run.beat):
            _work_and_record(run)
    finally:
        heartbeats.remove(workspace.home, job.id)


def _work_and_record(run: Run) -> None:
    state, error = "stopped", ""
    try:
        with _in_a_thread(run.watch):
            if run.wait_for_cores():
                import_module(KINDS[run.job.kind]).work(run)
                state = "stopped" if run.stopping.is_set() else "finished"
    except _Superseded:
        pass
    except Exception as fault:
        is_known = isinstance(fault, FairexplainError)
        state, error = "failed", str(fault) if is_known else traceback.format_exc()
        raise
    finally:
        # On a full disk this fails too, and the job then reads as interrupted.
        with contextlib.suppress(FairexplainError), run.workspace.write() as db:
            jobs.update(db, run.job.id, state=state, error=error, seconds=run.seconds)


@contextlib.contextmanager
def _in_a_thread(loop: Callable[[threading.Event], None]) -> Iterator[None]:
    """Run ``loop`` beside the block. Its argument is set when the block ends."""
    ended = threading.Event()
    thread = threading.Thread(target=loop, args=(ended,), daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


def stop(workspace: Workspace, subject: str) -> None:
    """Stop the subject's job, if it has one, and return once its processes are gone."""
    with workspace.write() as db:
        found = [job for job in jobs.history(db, subject) if jobs.update(db, job.id, stopping=True)]
    for job in found:
        deadline = time.monotonic() + _GRACE_SECONDS
        while time.monotonic() < deadline and _is_at_work(workspace, job):
            time.sleep(0.05)
        with workspace.write() as db:
            jobs.update(db, job.id, state="stopped")
            latest = jobs.get(db, job.id) or job
        if job.background and (process := latest.process()) and process.pid != os.getpid():
            _kill_tree(process)


def _is_at_work(workspace: Workspace, job: Job) -> bool:
    with workspace.read() as db:
        return jobs.live(db, job.subject) is not None


def _kill_tree(process: psutil.Process) -> None:
    with contextlib.suppress(psutil.NoSuchProcess):
        family = [process, *process.children(recursive=True)]
        for member in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
        psutil.wait_procs(family, timeout=0.5)


def _launch(workspace: Workspace, job: Job) -> None:
    """The process is detached, so that it outlives the server and its terminal."""
    flags = ("CREATE_NO_WINDOW", "CREATE_NEW_PROCESS_GROUP")
    process = subprocess.Popen(
        [
            sys.executable,
            "-P",
            "-m",
            "fairexplain.api.jobs.background",
            workspace.home,
            str(job.id),
        ],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
        start_new_session=True,
        creationflags=sum(getattr(subprocess, flag, 0) for flag in flags),
    )
    with workspace.write() as db:
        jobs.hand_to(db, job.id, process.pid)
    threading.Thread(target=process.wait, daemon=True).start()  # leaves no zombie
