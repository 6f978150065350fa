"""The pool interface, and its implementation on this machine."""

from __future__ import annotations

import queue
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Self

from fairexplain.workers.worker import Limits, Worker, pack

_POLL_SECONDS = 0.1


def _do_nothing(_: Any) -> None:
    """A call whose end shows that its worker is set up."""


class Pool(ABC):
    """Workers that each hold the state made by one set-up call, so that data is sent once."""

    @property
    @abstractmethod
    def size(self) -> int:
        """How many calls can run at once. On a cluster it changes."""

    @abstractmethod
    def submit(
        self, function: Callable[..., Any], *arguments: Any, limits: Limits | None = None
    ) -> Future[Any]:
        """Run ``function(state, *arguments)``. A call that fails raises ``TaskError``."""

    @abstractmethod
    def close(self) -> None:
        """Abandon the running calls and end every process."""

    def wait_until_ready(self, stopped: Callable[[], bool]) -> None:
        """Return once there are workers and each has run its set-up, or else once ``stopped``.

        A set-up that fails counts as run, and the next call reports it.
        """
        while not self.size and not stopped():
            time.sleep(_POLL_SECONDS)  # a cluster with no workers yet
        waiting = {self.submit(_do_nothing) for _ in range(self.size)}
        while waiting and not stopped():
            waiting = wait(waiting, _POLL_SECONDS).not_done

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class LocalPool(Pool):
    def __init__(self, setup: bytes, size: int) -> None:
        self._workers = [Worker(setup, peers=size) for _ in range(size)]
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        for worker in self._workers:
            self._idle.put(worker)
        self._threads = ThreadPoolExecutor(size)
        self._closed = threading.Event()

    @property
    def size(self) -> int:
        return len(self._workers)

    def submit(
        self, function: Callable[..., Any], *arguments: Any, limits: Limits | None = None
    ) -> Future[Any]:
        call = pack(function, *arguments)
        return self._threads.submit(self._run, call, limits or Limits())

    def close(self) -> None:
        self._closed.set()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.kill()

    def _run(self, call: bytes, limits: Limits) -> Any:
        worker = self._idle.get()
        try:
            return worker.call(call, limits, self._closed.is_set)
        finally:
            self._idle.put(worker)
