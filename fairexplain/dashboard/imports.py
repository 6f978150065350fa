"""Makes importing a library safe among the server's threads, of which each tab has one.

Python locks one module at a time, and lists a module in ``sys.modules`` before it has run. That
fails in two ways. Threads that enter one library at different modules can each be handed the
other's half-run module. And scikit-learn, Plotly and others look there for a library that may be
in use, such as polars, and take it for whole. Any model can bring a new library at any time, so
no list of early imports would prevent this.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from sys import modules
from types import ModuleType
from typing import Any

#: Longer than any import takes. It is for one that waits for a thread, which itself imports.
_LONGEST_WAIT_SECONDS = 60
_TURN = threading.RLock()  # noqa: TID251 (the server never forks)


@cache
def take_turns() -> None:
    """From now on, one thread at a time imports a library, and others wait to read from it.

    The calling thread, which serves the browser and uses none of those libraries, never waits.
    """
    server = threading.get_ident()
    machinery: Any = import_module("importlib._bootstrap")  # no public hook precedes its locks
    machinery._find_and_load = partial(_import, machinery._find_and_load, server)
    machinery.module_from_spec = partial(_new_module, machinery.module_from_spec, server)


def _import(load: Callable[[str, Any], Any], server: int, name: str, importer: Any) -> Any:
    if name in modules or threading.get_ident() == server:
        return load(name, importer)
    if name.startswith("fairexplain."):
        # Ours take no turn, since some compile for a minute. They have no cycles, so it is enough
        # that no thread holds a module's lock while it waits for that module's package.
        import_module(name.rpartition(".")[0])
        return load(name, importer)
    with _turn():
        try:
            return load(name, importer)
        finally:
            if type(module := modules.get(name)) is _Loading:
                module.__class__ = ModuleType  # type: ignore[assignment]


def _new_module(create: Callable[..., ModuleType], server: int, spec: ModuleSpec) -> ModuleType:
    module = create(spec)
    is_library = spec.submodule_search_locations is not None and "." not in spec.name
    if is_library and type(module) is ModuleType and threading.get_ident() != server:
        module.__class__ = _Loading
    return module


class _Loading(ModuleType):
    """A library that is being imported. Another thread waits for a name that it lacks so far."""

    def __getattr__(self, name: str) -> Any:
        with _turn():
            return ModuleType.__getattribute__(self, name)


@contextmanager
def _turn() -> Iterator[None]:
    has_turn = _TURN.acquire(timeout=_LONGEST_WAIT_SECONDS)
    try:
        yield
    finally:
        if has_turn:
            _TURN.release()
