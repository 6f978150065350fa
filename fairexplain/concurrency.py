"""What keeps the library safe among threads, and in a process that is forked beside them."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

__all__ = ["cached_property"]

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
