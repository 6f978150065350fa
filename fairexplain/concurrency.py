"""What keeps the library safe among threads, and in a process that is forked beside them."""

from __future__ import annotations

import concurrent.futures.thread  # noqa: F401, so that its hook at a fork locks it after our wait
import ctypes
import logging
import os
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from operator import attrgetter
from pathlib import Path
from types import FrameType
from typing import TYPE_CHECKING, Any

__all__ = ["Lock", "cached_property", "delay_forks", "ignore_warnings", "limit_to_one_thread"]

#: Packages that take process-wide locks, and do not renew them in a child.
_LOCKING_PACKAGES = {"cloudpickle", "importlib", "jinja2", "llvmlite", "numba", "pydantic"}
#: ``lazy_loader`` imports a verb's module at its first use.
_OWN_PACKAGES = {"fairexplain", "lazy_loader"}
#: Longer than compiling takes. The limit is for a thread that waits for the one that forks.
_LONGEST_DELAY_SECONDS = 120.0
_MAPPED_FILES = Path("/proc/self/maps")
_OMP_PAUSE_SOFT = 1

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:

    class cached_property:
        """As in Python 3.12, without a lock.

        Python 3.11 has one lock for all objects of a class. A child that is forked while another
        thread holds it waits for ever.
        """

        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self.func, self.__doc__ = compute, compute.__doc__

        def __set_name__(self, owner: type, name: str) -> None:
            self._name = name

        def __get__(self, instance: Any, owner: type | None = None) -> Any:
            if instance is None:
                return self
            # This replaces what an override's call of ``super()`` has just cached.
            value = vars(instance)[self._name] = self.func(instance)
            return value


class _ThisThread(threading.local):
    #: Tells whether a category of warning is ignored. At first, none is.
    ignores: Callable[[type], bool] = frozenset().__contains__


class _AskingThisThread(type):
    this_thread = _ThisThread()
    # No Python code may run here: another thread could then free the filters that are being read.
    __subclasscheck__: Any = property(attrgetter("this_thread.ignores"))


class _IgnoredInThisThread(Warning, metaclass=_AskingThisThread):
    """A category that includes every warning within `ignore_warnings`, and none elsewhere."""


@contextmanager
def ignore_warnings() -> Iterator[None]:
    """Ignore the warnings that this thread raises within the block.

    `warnings.catch_warnings` silences every thread, and for good if two of them overlap in it.
    """
    if warnings.filters[:1] != [("ignore", None, _IgnoredInThisThread, None, 0)]:
        warnings.simplefilter("ignore", _IgnoredInThisThread)
    this_thread = _AskingThisThread.this_thread
    before, this_thread.ignores = this_thread.ignores, bool
    try:
        yield
    finally:
        this_thread.ignores = before


class Lock:
    """A re-entrant lock that is free in a forked child, whose copy no thread would release.

    It lasts as long as the process, so make one for a module and not for an object.
    """

    def __init__(self) -> None:
        self._renew()
        _register_at_fork(after_in_child=self._renew)

    def _renew(self) -> None:
        self._lock = threading.RLock()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            yield


@contextmanager
def limit_to_one_thread() -> Iterator[None]:
    """Limit the loaded libraries' thread pools, whose size changes the rounding of a fit.

    The limit is process-wide, so threads take turns.
    """
    from threadpoolctl import threadpool_limits

    with _THREAD_POOLS.held(), threadpool_limits(1):
        yield


@contextmanager
def delay_forks() -> Iterator[None]:
    """Make a fork in any other thread wait until the block has ended."""
    thread, block = threading.get_ident(), object()
    if thread in _FORKS.blocks.copy().values():  # a fork may be waiting for the outer block
        _FORKS.blocks[block] = thread
    else:
        with _FORKS.gate:
            _FORKS.blocks[block] = thread
    try:
        yield
    finally:
        _FORKS.blocks.pop(block, None)


class _Forks:
    """Delays a fork until no other thread holds, on our behalf, what the child would wait for.

    A child has only the thread that forked, so what the others held stays locked for ever.
    """

    def __init__(self) -> None:
        #: Closed from just before a fork, so that busy threads cannot delay it without end.
        self.gate = threading.RLock()
        #: The thread of each open block of `delay_forks`.
        self.blocks: dict[object, int] = {}
        _register_at_fork(
            before=self._prepare, after_in_parent=self._open_gate, after_in_child=self._start_afresh
        )

    def _prepare(self) -> None:
        deadline = time.monotonic() + _LONGEST_DELAY_SECONDS
        self.gate.acquire()
        while not self._wait_until_safe(seconds=1):
            if time.monotonic() > deadline:
                logging.getLogger("fairexplain").warning(
                    "The process forks while another thread is importing, compiling or using the "
                    "workspace, so fairexplain may hang in the child."
                )
                return
            self.gate.release()  # a thread at the gate may hold what another one needs
            time.sleep(0.01)
            self.gate.acquire()

    def _wait_until_safe(self, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not self._is_safe():
            if time.monotonic() > deadline:
                return False
            time.sleep(0.002)
        return True

    def _is_safe(self) -> bool:
        stacks = sys._current_frames()
        del stacks[threading.get_ident()]
        if not stacks.keys().isdisjoint(self.blocks.copy().values()):
            return False
        return not any(map(_is_in_locking_package, stacks.values()))

    def _open_gate(self) -> None:
        self.gate.release()

    def _start_afresh(self) -> None:
        self.gate, self.blocks = threading.RLock(), {}


def _is_in_locking_package(innermost: FrameType) -> bool:
    """Whether our code has called one. What a program does with them itself delays no fork."""
    is_inside = False
    for frame, _ in traceback.walk_stack(innermost):
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if is_inside and package in _OWN_PACKAGES:
            return True
        is_inside |= package in _LOCKING_PACKAGES
    return False


def _end_openmp_threads() -> None:
    """End the idle helpers of this thread, for which GNU OpenMP would wait in a child.

    Boosters leave them behind after a prediction, and start new ones for the next.
    """
    try:
        mappings = os.fsdecode(_MAPPED_FILES.read_bytes()).splitlines()
    except OSError:  # not on Linux
        return
    for path in {line.split(maxsplit=5)[-1] for line in mappings if "/libgomp" in line}:
        with suppress(OSError, AttributeError):  # GCC has had this function since version 9
            ctypes.CDLL(path).omp_pause_resource_all(_OMP_PAUSE_SOFT)


def _register_at_fork(**hooks: Callable[[], None]) -> None:
    if sys.platform != "win32":
        os.register_at_fork(**hooks)


_FORKS = _Forks()
_THREAD_POOLS = Lock()
_register_at_fork(before=_end_openmp_threads)  # hooks run in reverse, so this one runs first
