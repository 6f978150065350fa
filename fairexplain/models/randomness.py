"""Detecting a randomized model: one that predicts differently when it is asked twice."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

#: A model that answers one row in 100 by chance gets past this many less than once in 10,000 times.
ENOUGH_ROWS = 2000


def is_random(
    decide: Callable[[pd.DataFrame], np.ndarray], rows: pd.DataFrame, least: int = ENOUGH_ROWS
) -> bool:
    """Whether some row gets two different decisions. Fewer than ``least`` rows are repeated.

    The second call has them in another order, which also shows up a model that draws from the
    same seed in every call.
    """
    order = np.tile(np.arange(len(rows))[::-1], math.ceil(least / len(rows)))
    again = decide(rows.take(order).reset_index(drop=True))
    return not pd.Series(decide(rows)[order]).equals(pd.Series(again))
