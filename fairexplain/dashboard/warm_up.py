"""Loading libraries while the browser starts and the user reads, so that pages open at once.

Join a stage before using its libraries, which misbehave while half imported.
"""

from __future__ import annotations

import gc
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module

from fairexplain import jit


@cache
def for_every_page() -> threading.Thread:
    return _started(None, "fairexplain.api.reports.report", "fairexplain.api.forms")


@cache
def for_models() -> threading.Thread:
    return _started(for_every_page(), "sklearn.ensemble", "fairexplain.api.studies.optimize")


@cache
def for_solvers() -> threading.Thread:
    """Few first pages need it, so start it once one has been sent."""
    return _started(for_models(), then=jit.warm_up)


def _started(
    earlier: threading.Thread | None, *modules: str, then: Callable[[], object] | None = None
) -> threading.Thread:
    def load() -> None:
        if earlier is not None:
            earlier.join()
        gc.disable()  # it would walk the growing heap again and again, and find nothing
        try:
            for module in modules:
                import_module(module)
            if then is not None:
                then()
        finally:
            gc.freeze()  # and so would Streamlit, which collects after every run
            gc.enable()

    thread = threading.Thread(target=load, daemon=True)
    thread.start()
    return thread
