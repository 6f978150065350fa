"""Which hyperparameters mattered."""

from __future__ import annotations

import numpy as np
import pandas as pd

from fairexplain.search.insights.settings import Tried

LEAST_TO_RANK = 10
#: Where hyperparameters predict less of a score's variance than this, their order is mostly noise.
WEAKLY_EXPLAINED = 0.25
_DRAWS = 1000


def importance(tried: Tried, seed: int = 0) -> pd.DataFrame:
    """Each hyperparameter's share in moving each objective, the most important first.

    A forest learns the objective from the trials. A hyperparameter's effect is the mean squared
    change in that forest's prediction when it alone is redrawn (Sobol's total effect), and the
    shares add up to 1. ``explained`` is the forest's R² on trials that a tree did not see.
    An objective that never varied has no rows, and with too few trials neither has.
    """
    rows = []
    blocks = tried.coordinates()
    for objective, scores in tried.scores.items():
        if len(tried) >= LEAST_TO_RANK and scores.nunique() > 1:
            effects, explained = _effects(list(blocks.values()), scores.to_numpy(), seed)
            shares = pd.Series(effects / (effects.sum() or 1), index=list(blocks))
            ranked = shares.sort_values(ascending=False, kind="stable")
            rows += [(objective, name, share, explained) for name, share in ranked.items()]
    return pd.DataFrame(rows, columns=["objective", "hyperparameter", "importance", "explained"])


def _effects(blocks: list[np.ndarray], scores: np.ndarray, seed: int) -> tuple[np.ndarray, float]:
    from sklearn.ensemble import RandomForestRegressor

    x = np.hstack(blocks)
    # Standardized, because a tree takes differences as small as these scores' for none at all.
    standard = (scores - scores.mean()) / scores.std()
    forest = RandomForestRegressor(64, oob_score=True, random_state=seed).fit(x, standard)
    first, second = x[np.random.default_rng(seed).integers(len(x), size=(2, _DRAWS))]
    owner = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
    redrawn = [np.where(owner == place, second, first) for place in range(len(blocks))]
    before, *after = forest.predict(np.vstack([first, *redrawn])).reshape(-1, _DRAWS)
    return np.mean((np.array(after) - before) ** 2, axis=1), max(0.0, forest.oob_score_)
