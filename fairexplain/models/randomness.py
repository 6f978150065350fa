"""Noticing a model that answers differently when it is asked twice."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pandas as pd

#: A model that answers one row in 100 by chance gets past this many less than once in 10,000 times.
_LEAST_ASKED = 2000


def is_random(decide: Callable[[pd.DataFrame], np.ndarray], rows: pd.DataFrame) -> bool:
    """Whether some row gets two different decisions. A few rows are each asked many times.

    The second call has them in another order, which also shows up a model that draws from the
    same seed in every call.
    """
    order = np.resize(np.arange(len(rows))[::-1], max(len(rows), _LEAST_ASKED))
    again = decide(rows.take(order).reset_index(drop=True))
    return not pd.Series(decide(rows)[order]).equals(pd.Series(again))
