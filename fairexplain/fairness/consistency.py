"""Counterfactual consistency, and the fairness-accuracy confusion matrix."""

from __future__ import annotations

import numpy as np

#: The four cells, each as (correct, strictly consistent).
CELLS = {
    "ideal": (True, True),
    "unfair": (True, False),
    "fair_error": (False, True),
    "worst": (False, False),
}


def agreement(decisions: np.ndarray, varied: np.ndarray, own: np.ndarray) -> np.ndarray:
    """For each person, the share of the *other* variants that leave their decision unchanged.

    ``varied`` has one column a variant, and ``own`` is each person's own column. Where that is
    -1, they are compared with all of them. The mean of the result is consistency, and the share
    of ones is strict consistency.
    """
    same, is_listed = varied == decisions[:, None], own >= 0
    # A product counts along short rows several times as fast as a sum does.
    agreeing = same.astype(np.float32) @ np.ones(varied.shape[1], dtype=np.float32)
    agreeing -= is_listed & same[np.arange(len(own)), own]
    return agreeing.astype(float) / (varied.shape[1] - is_listed)


def cells(correct: np.ndarray, consistent: np.ndarray) -> dict[str, np.ndarray]:
    """Who is in each of the four cells."""
    return {
        name: (correct == is_correct) & (consistent == is_consistent)
        for name, (is_correct, is_consistent) in CELLS.items()
    }
