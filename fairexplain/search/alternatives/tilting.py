"""Tilting: from one fit, a path of decision rules with ever less disparity.

At a fixed approval rate, the most accurate rule with a given impact ratio lowers the bar by each
person's chance of being in the disfavored group (Menon and Williamson 2018). They add that chance
to the probability. Here it is added to the log-odds: the decisions hardly differ, the ranking away
from the cut-off stays better, and the result is still one sum of trees.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from scipy.special import expit

from fairexplain.models.decision import DecisionRule
from fairexplain.search.alternatives.scoring import EvaluationSet, worst_off
from fairexplain.search.scoring import TiltedPoint

#: An attribute, and one of its groups.
Group = tuple[str, str]

#: A tilt's size is the standard deviation of what it adds to the log-odds.
_FIRST_STEP, _GROWTH, _LARGEST = 0.015, 1.025, 8.0
_MOST_STEPS, _PATIENCE = 400, 40
_LEAST_GAIN = 0.01
_PARITY = 0.99


def tilt_path(
    log_odds: np.ndarray,
    membership: Callable[[Group], np.ndarray],
    people: EvaluationSet,
    rate: float,
) -> Iterator[TiltedPoint]:
    """Yield tilted rules, raising at each step the weight of the worst-off group, until none is.

    A rule is given whenever the lowest impact ratio has risen by enough to matter.
    """
    weights: dict[Group, float] = {}
    best, last_gain = -np.inf, 0
    for step in range(_MOST_STEPS):
        scores = expit(log_odds + sum(weight * membership(g) for g, weight in weights.items()))
        threshold = people.threshold_for(scores, rate)
        cut = people.nearest_cut(scores, rate) if threshold is None else threshold
        *places, ratio = worst_off(people.sample(scores, DecisionRule(cut).approves(scores)))
        if weights and threshold is not None and ratio >= min(best + _LEAST_GAIN, _PARITY):
            best, last_gain = ratio, step
            yield TiltedPoint(threshold, tilts=tuple((*g, w) for g, w in weights.items()))
        if best >= _PARITY or step - last_gain > _PATIENCE:
            return
        group = people.groups.name(*places)
        spread = membership(group).std()
        size = _FIRST_STEP + _GROWTH * weights.get(group, 0) * spread
        if size > _LARGEST or spread < 1e-6:  # the columns say too little of who is in it
            return
        weights[group] = float(f"{size / spread:.4g}")
