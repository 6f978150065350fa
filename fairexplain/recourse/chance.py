"""Detecting a randomized black box, for which no proof would hold."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd

from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model
from fairexplain.models.randomness import ENOUGH_ROWS, is_random
from fairexplain.recourse.clock import Clock
from fairexplain.recourse.goal import Goal
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.proposals import sample_points

_FIRST_ROWS = 16
_SHARE_OF_TIME = 0.1


def is_random_on_data(model: Model, goal: Goal, data: pd.DataFrame, clock: Clock) -> bool:
    """Whether the model contradicts itself on a sample of the data, as large as time allows."""
    if model.is_randomized:  # asking again could miss a narrow band
        return True
    decide = partial(goal.met, model)
    try:
        clock.timed(decide, data[:_FIRST_ROWS], model)
        count = min(clock.affords(_SHARE_OF_TIME, model), ENOUGH_ROWS // 2)
        return is_random(decide, data.iloc[:: len(data) // (count // 2) + 1], count)
    except FairexplainError:  # the data may have missing values or levels that the person lacks
        return False


def is_random_on_grid(problem: Problem, options: np.ndarray) -> bool:
    """Whether a black box contradicts itself on the options, or elsewhere on the person's grid."""
    grid, count = problem.grid, min(problem.affords(_SHARE_OF_TIME), ENOUGH_ROWS)
    for predictor in (each for each in problem.predictors if not each.surfaces):
        points = np.vstack([grid.own, sample_points(grid, count // 4, problem.random)])
        rows = predictor.grid.rows(points[grid.allows(points.T)])
        if not predictor.model_accepts(options).all():
            return True
        if len(rows) and is_random(partial(predictor.goal.met, predictor.model), rows, count):
            return True
    return False
