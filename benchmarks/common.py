"""What the search benchmarks share."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

PROXY = {"relationship": ("Husband", "Wife")}


@contextmanager
def scratch_workspace() -> Iterator[None]:
    """Keep a benchmark's studies out of the user's workspace."""
    with tempfile.TemporaryDirectory() as home:
        os.environ["FAIREXPLAIN_HOME"] = home
        yield


def show(table: pd.DataFrame, decimals: int = 2) -> None:
    print(table.round(decimals).to_string(), end="\n\n", flush=True)


def percent(scores: dict[str, float], prefix: str = "") -> dict[str, float]:
    return {prefix + name: 100 * scores[name] for name in ("balanced_accuracy", "consistency")}
