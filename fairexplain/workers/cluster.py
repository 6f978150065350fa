"""A pool on a dask.distributed cluster.

dask cannot end a running task, so each task hands its call to the same kind of worker process
that a local pool uses. Limits, retries and stopping then work alike in both.
"""

from __future__ import annotations

import threading
import uuid
import weakref
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from distributed import Client, KilledWorker, get_worker

from fairexplain.errors import FairexplainError
from fairexplain.workers.pool import Pool
from fairexplain.workers.worker import Limits, TaskError, Worker, pack

_CONNECT_SECONDS = 10


class _Site:
    """One dask worker's copy of the set-up, and the processes that it has started with it.

    dask drops it when the pool closes or its owner dies, and the processes end with it.
    """

    def __init__(self, key: str, setup: bytes) -> None:
        self._key, self._setup = key, setup
        self._workers: dict[int, Worker] = {}
        weakref.finalize(self, _kill_all, self._workers)

    def __reduce__(self) -> tuple[Any, ...]:
        return _open_site, (self._key, self._setup)

    def worker(self, peers: int) -> Worker:
        thread = threading.get_ident()
        if thread not in self._workers:
            self._workers[thread] = Worker(self._setup, peers=peers)
        return self._workers[thread]


_sites: weakref.WeakValueDictionary[str, _Site] = weakref.WeakValueDictionary()


def _open_site(key: str, setup: bytes) -> _Site:
    """The site that this process has already, with its running workers, or else a new one."""
    return _sites.setdefault(key, _Site(key, setup))


def _hold(site: _Site) -> _Site:
    """As a task's result, a site outlives dask's habit of dropping the spare copies of an input."""
    return site


def _kill_all(workers: dict[int, Worker]) -> None:
    for worker in workers.values():
        worker.kill()


def _run(site: _Site, call: bytes, limits: Limits) -> tuple[bool, Any]:
    host = get_worker()
    task = host.state.tasks[host.get_current_task()]
    try:
        worker = site.worker(host.state.nthreads)
        return True, worker.call(call, limits, lambda: task.state == "cancelled")
    except TaskError as error:  # returned, since a traceback would keep the site alive
        return False, str(error)


class ClusterPool(Pool):
    """Uses every thread of the cluster, or at most ``most``. Without workers, it waits."""

    def __init__(self, setup: bytes, address: str, most: int | None) -> None:
        self._address = address
        self._most = most
        try:
            self._client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise FairexplainError(
                f"Cannot reach a dask scheduler at {address!r}: {error}. Start one with "
                "`dask scheduler`, or leave the scheduler out to run on this machine."
            ) from error
        # A task and not scattered data, so that dask can make it again after losing workers.
        key = uuid.uuid4().hex
        self._site = self._client.submit(_open_site, key, setup, key=f"setup-{key}")
        #: By dask worker, the task that keeps its processes running between two calls.
        self._held: dict[str, Any] = {}
        self._placed: dict[Any, str | None] = {}

    @property
    def size(self) -> int:
        threads = sum(self._threads().values())
        return min(threads, self._most or threads)

    def submit(
        self, function: Callable[..., Any], *arguments: Any, limits: Limits | None = None
    ) -> Future[Any]:
        # Left to itself, dask would queue every call on the one worker that has the data.
        free = Counter(self._threads())
        free.subtract(filter(None, list(self._placed.values())))
        place = max(free, key=free.__getitem__, default=None)
        if place is not None and place not in self._held:
            self._held[place] = self._client.submit(_hold, self._site, pure=False, workers=place)
        remote = self._client.submit(
            _run,
            self._site,
            pack(function, *arguments),
            limits or Limits(),
            pure=False,
            workers=place,
            allow_other_workers=place is not None,
        )
        self._placed[remote] = place
        local: Future[Any] = Future()
        remote.add_done_callback(lambda _: self._settle(remote, local))
        return local

    def close(self) -> None:
        self._client.close(timeout=2)

    def _threads(self) -> dict[str, int]:
        try:
            if self._client.status == "running":
                return self._client.nthreads()
        except OSError:
            pass
        raise self._lost()

    def _settle(self, remote: Any, local: Future[Any]) -> None:
        del self._placed[remote]
        try:
            succeeded, result = remote.result()
        except KilledWorker as error:
            local.set_exception(TaskError(str(error)))
        except BaseException as error:  # dask's cancellation is not an Exception
            local.set_exception(self._lost(f" ({error})"))
        else:
            local.set_result(result) if succeeded else local.set_exception(TaskError(result))

    def _lost(self, detail: str = "") -> FairexplainError:
        return FairexplainError(
            f"The cluster at {self._address!r} stopped answering{detail}. Finished work is kept: "
            "check that it runs, with the same version of fairexplain, and resume."
        )
