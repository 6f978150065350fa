"""numba's compiler, with its result kept on disk, and a notice while it works."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from typing import Any, NoReturn, TypeVar

from fairexplain.concurrency import Lock

Function = TypeVar("Function", bound=Callable[..., Any])
#: Takes a message, and shows it for as long as the context lasts.
Announcer = Callable[[str], AbstractContextManager[Any]]


def _logged(message: str) -> AbstractContextManager[Any]:
    logging.getLogger("fairexplain").warning(message)
    return nullcontext()


_LOCK = Lock()
_announcers: list[Announcer] = [_logged]


def cached_jit(function: Function, signature: Any = None, **options: Any) -> Function:
    """Compiled now for a ``signature``, or else at the first call. It releases the GIL."""
    import numba

    from fairexplain.compile_cache import HealingCache, warn_unkept

    compiled: Any = numba.njit(nogil=True, **options)(function)
    if compiled is function:  # NUMBA_DISABLE_JIT is set
        return function
    try:
        compiled._cache = HealingCache(function)  # numba has no public way to choose a cache
    except RuntimeError:
        warn_unkept("no folder can be written to")
    if signature is not None:
        compiled.compile(signature)
        compiled.disable_compile()
    return compiled


def warm_up() -> None:
    """Load numba's compiler, which is most of the wait even for code that is cached."""
    with _LOCK.held():
        import numba

        numba.njit("int64()")(lambda: 0)


def load_if_compiled(load: Callable[[], object]) -> None:
    """Call ``load``, but end it where `announced` finds that it would have to compile."""
    with _LOCK.held(), suppress(_NotCompiled):
        _announcers.insert(0, _refuse)
        try:
            load()
        finally:
            del _announcers[0]


class _NotCompiled(BaseException):
    """Not an `Exception`, which numba would take for its own failure."""


def _refuse(_: str) -> NoReturn:
    raise _NotCompiled


def announce_compiling_with(announcer: Announcer) -> None:
    _announcers[-1] = announcer


@contextmanager
def announced(message: str) -> Iterator[None]:
    """Show the message if anything has to be compiled, and not only loaded, within the block."""
    from numba.core import event

    thread = threading.get_ident()  # numba tells a listener of every thread's work

    class FirstCompilation(event.Listener):
        is_announced = False

        def on_start(self, _: object) -> None:
            if not self.is_announced and threading.get_ident() == thread:
                self.is_announced = True
                shown.enter_context(_announcers[0](message))

        def on_end(self, _: object) -> None:
            pass

    with (
        _LOCK.held(),
        ExitStack() as shown,
        event.install_listener("numba:compile", FirstCompilation()),
    ):
        yield
