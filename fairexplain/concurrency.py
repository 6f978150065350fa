"""What keeps the library safe among threads, and in a process that is forked beside them."""

from __future__ import annotations

import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from typing import TYPE_CHECKING, Any

__all__ = ["cached_property", "ignore_warnings"]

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
            return vars(instance).setdefault(self._name, self.func(instance))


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
