"""The parent's side of one worker process, with limits on each call's time and memory."""

from __future__ import annotations

import contextlib
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any

import cloudpickle
import psutil

from fairexplain.workers.child import receive, send

_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
_POLL_SECONDS = 0.1


class TaskError(Exception):
    """A call that raised, passed a limit or lost its process. The message is its log."""


class _ProcessLost(TaskError):
    pass


@dataclass(frozen=True)
class Limits:
    seconds: float | None = None
    #: Bytes. By default, an even share of the machine's memory.
    memory: int | None = None


def pack(function: Callable[..., Any], *arguments: Any) -> bytes:
    """A call, ready to be sent."""
    return cloudpickle.dumps((function, arguments))


def _exchange(process: Any, message: bytes) -> bytes | None:
    with contextlib.suppress(OSError, ValueError):  # the pipe broke, or kill() closed it
        send(process.stdin, message)
        return receive(process.stdout)
    return None


class Worker:
    """Runs one call at a time. ``setup`` makes the state that each call gets first.

    A process that is killed, for a limit or from outside, is replaced at the next call.
    """

    def __init__(self, setup: bytes, *, peers: int) -> None:
        self._setup = setup
        self._memory = int(0.9 * psutil.virtual_memory().total / peers)
        self._pipes = ThreadPoolExecutor(1)
        self._start()

    def call(self, call: bytes, limits: Limits, abandoned: Callable[[], bool]) -> Any:
        try:
            return self._attempt(call, limits, abandoned)
        except _ProcessLost:  # perhaps not this call's fault, so it gets one more chance
            return self._attempt(call, limits, abandoned)

    def kill(self) -> None:
        if self._python is not None and self._python.pid != self._process.pid:
            with contextlib.suppress(psutil.Error):
                self._python.kill()
        self._process.kill()
        self._process.wait()
        for stream in (self._process.stdin, self._process.stdout):
            with contextlib.suppress(OSError):
                stream.close()

    def _start(self) -> None:
        # In a venv on Windows, _process is only a launcher, whose child runs Python.
        self._python: psutil.Process | None = None
        self._process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", "fairexplain.workers.child", str(os.getpid())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, **_ONE_THREAD, "PYTHONPATH": os.pathsep.join(sys.path)},
            # Ctrl-C is for the parent alone, which then ends its workers in order.
            process_group=0 if os.name == "posix" else None,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        self._ready = self._pipes.submit(self._set_up, self._process)

    def _set_up(self, process: Any) -> bytes | None:
        with contextlib.suppress(OSError, ValueError, psutil.Error):  # it has ended already
            self._python = psutil.Process(int(receive(process.stdout) or ""))
            return _exchange(process, self._setup)
        return None

    def _attempt(self, call: bytes, limits: Limits, abandoned: Callable[[], bool]) -> Any:
        if self._process.poll() is not None:
            self.kill()
            self._start()
        self._await(self._ready, Limits(memory=limits.memory), abandoned)
        return self._await(self._pipes.submit(_exchange, self._process, call), limits, abandoned)

    def _await(self, exchange: Any, limits: Limits, abandoned: Callable[[], bool]) -> Any:
        began = time.monotonic()
        while not wait([exchange], _POLL_SECONDS).done:
            if breach := self._breach(limits, time.monotonic() - began, abandoned):
                self.kill()
                raise TaskError(breach)
        if (answer := exchange.result()) is None:
            self.kill()
            raise _ProcessLost(
                f"The worker process ended with code {self._process.returncode}. "
                "The system may have run out of memory."
            )
        succeeded, result = pickle.loads(answer)
        if not succeeded:
            raise TaskError(result)
        return result

    def _breach(self, limits: Limits, seconds: float, abandoned: Callable[[], bool]) -> str | None:
        if abandoned():
            return "Abandoned."
        if limits.seconds is not None and seconds > limits.seconds:
            return f"Timed out after {limits.seconds:.3g} s."
        memory = limits.memory or self._memory
        with contextlib.suppress(psutil.Error):
            if self._python is not None and self._python.memory_info().rss > memory:
                return f"Ran out of memory: the limit is {memory / 1e9:.3g} GB a worker."
        return None
