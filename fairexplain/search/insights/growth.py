"""How the front grew, and whether more trials are likely to grow it further."""

from __future__ import annotations

import numpy as np
import pandas as pd

from fairexplain.pareto import ROUNDING, hypervolume, non_dominated
from fairexplain.search.spec import Spec

#: A guess's balanced accuracy or AUC, no fairness at all, and a whole group locked out. Unlike
#: the floors it never moves, so studies of one dataset can be compared.
REFERENCE = (0.5, 0.0, 0.0)
_BOX = 0.5  # the area between the reference and a perfect model
ALL_MODELS = "all"
_LEAST_TO_JUDGE = 10


def growth(trials: pd.DataFrame, candidates: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """The hypervolume after each trial, over all models and then for each: 1 is a perfect model.

    Failed trials and trivially fair candidates add nothing.
    """
    useful = candidates[~candidates["trivial"]]
    gains = useful[list(spec.objectives)].to_numpy()
    reference = REFERENCE[: gains.shape[1]]
    points = {trial: gains[rows] for trial, rows in useful.groupby("trial").indices.items()}
    rows = []
    for model, own in [(ALL_MODELS, trials), *trials.groupby("model", sort=False)]:
        front = gains[:0]
        for trial, elapsed in zip(own["trial"], own["elapsed"], strict=True):
            front = np.vstack([front, points.get(trial, front[:0])])
            front = front[non_dominated(front, maximize=True)]
            rows.append((model, trial, elapsed, hypervolume(front, reference) / _BOX))
    return pd.DataFrame(rows, columns=["model", "trial", "elapsed", "hypervolume"])


def advice(grown: pd.DataFrame, candidates: pd.DataFrame, spec: Spec) -> str:
    """Whether to search on: the second half's gain, against the noise in measuring accuracy.

    The front's height is about 1, so an area gained reads as points of the first objective.
    """
    volumes = grown.loc[grown["model"] == ALL_MODELS, "hypervolume"].to_numpy()
    if len(volumes) < _LEAST_TO_JUDGE:
        return f"It is too early to tell: run at least {_LEAST_TO_JUDGE} trials."
    if not volumes[-1]:
        return "No trial has done better than a guess. Check the data, or try other models."
    recent = len(volumes) // 2
    gained = (volumes[-1] - volumes[-1 - recent]) * _BOX
    if gained <= ROUNDING:
        return f"More trials are unlikely to help: the last {recent} did not move the front."
    noise = candidates.loc[candidates[spec.axes[0]].idxmax(), spec.error_score]
    verdict, than = (
        ("Searching on may pay", "more")
        if gained > noise
        else ("More trials are unlikely to help much", "less")
    )
    return (
        f"{verdict}: the last {recent} trials gained about {100 * gained:.2f} points of "
        f"{spec.metrics[0].noun}, {than} than its standard error of {100 * noise:.2f}."
    )
