"""Loading libraries while the browser starts and the user reads, so that pages open at once."""

from __future__ import annotations

import gc
import threading
from collections.abc import Callable
from functools import cache
from importlib import import_module

_FOR_EVERY_PAGE = ("fairexplain.api.reports.report", "fairexplain.api.forms")
_FOR_MODELS = ("sklearn.ensemble", "fairexplain.api.studies.optimize")


@cache
def for_every_page() -> threading.Thread:
    """Join it before using pandas or Plotly, which misbehave while half imported."""
    return _started(_load_for_every_page)


@cache
def for_models() -> threading.Thread:
    """Slow, so it waits until a first page has been sent."""
    return _started(_load_for_models)


def _started(load: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=load, daemon=True)
    thread.start()
    return thread


def _load_for_every_page() -> None:
    for module in _FOR_EVERY_PAGE:
        import_module(module)
    import plotly.graph_objects as go

    go.Figure([go.Scatter(), go.Bar(), go.Heatmap()]).to_json()  # its classes load on first use


def _load_for_models() -> None:
    for_every_page().join()
    for module in _FOR_MODELS:
        import_module(module)
    gc.freeze()  # Streamlit collects after every run, and would walk all that was just loaded
