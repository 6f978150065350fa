"""Detecting a randomized black box, for which no proof would hold."""

from __future__ import annotations

from functools import partial

import numpy as np
import pandas as pd

from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model
from fairexplain.models.randomness import ENOUGH_ROWS, is_random, second_order
from fairexplain.recourse.budget import Budget
from fairexplain.recourse.goal import Goal
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.proposals import sample_points
from fairexplain.recourse.tasks import Task

_FIRST_ROWS = 16
_SHARE_OF_TIME = 0.1


def is_random_on_data(model: Model, goal: Goal, data: pd.DataFrame, budget: Budget) -> bool:
    """Whether the model contradicts itself on a sample of the data, which a deadline may shrink."""
    if model.is_randomized:  # asking again could miss a narrow band
        return True
    decide, before = partial(goal.met, model), budget.seconds_left
    try:
        if budget.seconds is not None:
            budget.note_pace(model, len(decide(data[:_FIRST_ROWS])), before)
        count = budget.rows_by_time(ENOUGH_ROWS // 2, _SHARE_OF_TIME, model)
        return is_random(decide, data.iloc[:: len(data) // (count // 2) + 1], count)
    except FairexplainError:  # the data may have missing values or levels that the person lacks
        return False


def is_random_on_grid(problem: Problem, options: np.ndarray) -> Task[bool]:
    """Whether a black box contradicts itself on the options, or elsewhere on the person's grid."""
    grid, budget = problem.grid, problem.budget
    for predictor in (each for each in problem.predictors if not each.surfaces):
        count = budget.rows_by_time(ENOUGH_ROWS, _SHARE_OF_TIME, predictor.decider)
        points = np.vstack([grid.own, sample_points(grid, count // 4, problem.random)])
        points = points[grid.allows(points)]
        first = yield from problem.model_accepts(predictor, np.vstack([options, points]))
        if not first[: len(options)].all():
            return True
        order = second_order(len(points), count)
        budget.spend(len(first) + len(order))
        again = yield from problem.model_accepts(predictor, points[order])
        if (again != first[len(options) :][order]).any():
            return True
    return False
