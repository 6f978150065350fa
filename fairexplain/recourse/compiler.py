"""Loading the compiled kernel, and saying so when that means compiling it.

``python -m fairexplain.recourse.compiler`` compiles it ahead of its first use.
"""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import cache
from importlib import import_module
from typing import Any

#: Takes a message, and shows it for as long as the context lasts.
Announcer = Callable[[str], AbstractContextManager[Any]]

_MESSAGE = "Compiling the exact solver. This takes up to a minute, and happens only once."


def _logged(message: str) -> AbstractContextManager[Any]:
    logging.getLogger("fairexplain").warning(message)
    return nullcontext()


_LOCK = threading.Lock()
_announcers: list[Announcer] = [_logged]


def announce_compiling_with(announcer: Announcer) -> None:
    _announcers[:] = [announcer]


@cache
def load_kernel() -> None:
    from numba.core import event

    class FirstCompilation(event.Listener):
        is_announced = False

        def on_start(self, _: object) -> None:
            if not self.is_announced:
                self.is_announced = True
                shown.enter_context(_announcers[0](_MESSAGE))

        def on_end(self, _: object) -> None:
            pass

    with _LOCK, ExitStack() as shown, event.install_listener("numba:compile", FirstCompilation()):
        for module in ("freezing", "traversal"):
            import_module(f"fairexplain.recourse.kernel.{module}")


if __name__ == "__main__":
    load_kernel()
