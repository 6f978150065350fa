"""Bounds on a sum of rising curves, each of one fold's score, as a calibrated model has.

Each fold's score is bounded in the box by itself. That alone is weak, since the folds would each be
at their best in another place. So their ranges only serve to lay a line of one slope over all the
curves. The lines turn the goal into a floor on the plain sum of the scores, and that sum is then
bounded like any other model.
"""

from __future__ import annotations

import numpy as np

from fairexplain.recourse.kernel.compiling import compiled

#: The columns of a curve's knots: a score, and the least and the most that it adds to the margin.
SCORE, LEAST, MOST = 0, 1, 2


@compiled
def _count_up_to(knots: np.ndarray, column: int, value: float) -> int:
    low, high = 0, len(knots)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if knots[middle, column] <= value else (low, middle)
    return low


@compiled
def _curve_at(knots: np.ndarray, column: int, score: float) -> float:
    after = _count_up_to(knots, SCORE, score)
    if after == 0 or after == len(knots):
        return knots[max(after - 1, 0), column]
    share = (score - knots[after - 1, SCORE]) / (knots[after, SCORE] - knots[after - 1, SCORE])
    return knots[after - 1, column] + share * (knots[after, column] - knots[after - 1, column])


@compiled
def judge_corner(folds: np.ndarray, curves: np.ndarray) -> float:
    """A margin for the corner that is infinite if the outcome is sure, and 0 for a tie."""
    least, most = 0.0, 0.0
    for fold in folds:
        knots = curves[fold.first_knot : fold.knots_end]
        least += _curve_at(knots, LEAST, fold.margin - fold.tolerance)
        most += _curve_at(knots, MOST, fold.margin + fold.tolerance)
    return np.inf if least > 0 else 0.0 if most >= 0 else -np.inf


@compiled
def floor_of_sum(folds: np.ndarray, curves: np.ndarray) -> float:
    """The least sum of the folds' scores at which the box may hold an option, or else infinity.

    It takes each fold's range as its ``least`` and its ``bound``, and may narrow that.
    """
    best = 0.0
    for fold in folds:
        fold.least, fold.bound = fold.least - 2 * fold.tolerance, fold.bound + 2 * fold.tolerance
        best += _curve_at(curves[fold.first_knot : fold.knots_end], MOST, fold.bound)
    if best < 0:
        return np.inf
    rise, run = 0.0, 0.0
    for fold in folds:
        knots = curves[fold.first_knot : fold.knots_end]
        top = _curve_at(knots, MOST, fold.bound)
        # Up to there it falls short, even with every other fold at its best.
        short = _count_up_to(knots, MOST, top - best - 1e-12)
        fold.least = max(fold.least, knots[short - 1, SCORE]) if short else fold.least
        rise += top - _curve_at(knots, MOST, fold.least)
        run += fold.bound - fold.least
    # The scores are scaled so that each curve has a slope of about 1 at the cut-off.
    floor = _floor_under_lines(folds, curves, 1.0)
    return max(floor, _floor_under_lines(folds, curves, rise / run)) if rise > 1e-6 else floor


@compiled
def _floor_under_lines(folds: np.ndarray, curves: np.ndarray, slope: float) -> float:
    """The sum at which the lowest lines of this slope over the curves add up to a margin of 0."""
    floor = 0.0
    for fold in folds:
        knots = curves[fold.first_knot : fold.knots_end]
        height = max(
            _curve_at(knots, MOST, fold.least) - slope * fold.least,
            _curve_at(knots, MOST, fold.bound) - slope * fold.bound,
        )
        first = _count_up_to(knots, SCORE, fold.least)
        for knot in range(first, _count_up_to(knots, SCORE, fold.bound)):
            height = max(height, knots[knot, MOST] - slope * knots[knot, SCORE])
        floor -= height / slope + fold.tolerance
    return floor
