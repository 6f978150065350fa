"""Loading what pages need while the browser starts and the user reads, so that they open at once.

No page waits for it. A page imports what it still lacks, which ``imports`` makes safe.
"""

from __future__ import annotations

import gc
import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from pkgutil import walk_packages

from fairexplain import api, dashboard

#: Those that most pages need come first.
_LIBRARIES = ("numpy", "pandas", "pyarrow.parquet", "scipy.special", "pydantic", "plotly.tools")
_MODEL_LIBRARIES = ("scipy.sparse", "scipy.stats", "sklearn.base", "sklearn.ensemble", "lightgbm")
_pages = threading.Condition()
_running: set[object] = set()


@cache
def start() -> threading.Thread:
    """Begin, once. The thread ends when the server is warm."""
    thread = threading.Thread(target=_warm_up, name="warm-up", daemon=True)
    thread.start()
    return thread


@contextmanager
def paused() -> Iterator[None]:
    """Leave the processor to a page: no further step begins within the block."""
    page = object()
    _running.add(page)
    try:
        yield
    finally:
        with _pages:
            _running.remove(page)
            _pages.notify()


def _warm_up() -> None:
    for step in _steps():
        with _pages:
            _pages.wait_for(lambda: not _running)
        gc.disable()  # it would walk the growing heap again and again, and find nothing
        try:
            step()
        except Exception as error:  # the page that needs it will fail in the user's sight
            logging.getLogger("fairexplain").info("A step of the warm-up failed: %s", error)
        finally:
            gc.freeze()  # and so would every later collection
            gc.enable()


def _steps() -> Iterator[Callable[[], object]]:
    yield from (partial(import_module, name) for name in _LIBRARIES)
    yield partial(import_module, "fairexplain.api.reports.report")
    yield from (partial(import_module, name) for name in _MODEL_LIBRARIES)
    for module in walk_packages(dashboard.__path__, f"{dashboard.__name__}."):
        yield partial(import_module, module.name)
    yield from (partial(getattr, api, name) for name in dir(api))
    yield _draw_a_chart
    yield lambda: api.load_compiled()


def _draw_a_chart() -> None:
    """Plotly reads its theme, and builds the checks of each kind of trace, at their first use."""
    import plotly.graph_objects as go

    from fairexplain.plots.style import styled

    marks = {"x": [0], "y": [0], "marker": {"line": {"width": 1}}, "error_x": {"array": [0]}}
    figure = go.Figure([go.Scatter(**marks), go.Bar(**marks), go.Heatmap(z=[[0]])])
    styled(figure.add_vline(0, annotation_text="0")).to_json()
