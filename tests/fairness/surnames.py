"""Applicants whose race is known only by probabilities, with a planted impact ratio."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

REVIEW = {"estimated": {"race": {"white": "p_white", "black": "p_black"}}}
_SHARE, _WHITE_RATE = 0.2, 0.65


@dataclass(frozen=True)
class Applicants:
    rows: int = 9000
    #: The true rate of approval of black applicants, over that of white ones.
    ratio: float = 0.63
    #: How far apart the groups' names and addresses are, in standard deviations.
    separation: float = 1.8
    #: Within each group, the change in the chance of approval for each unit of probability.
    #: Anything but 0 breaks the assumption, and leaves the true ratio as it is.
    neighborhood: float = 0.0
    #: The factor on the probabilities' log-odds. Anything but 1 spoils their calibration.
    confidence: float = 1.0

    def draw(self, seed: int) -> pd.DataFrame:
        return self.draw_with_truth(seed)[0]

    def draw_with_truth(self, seed: int) -> tuple[pd.DataFrame, np.ndarray]:
        """The table, and who is black. The probabilities are Bayes's own, given the signal."""
        random = np.random.default_rng(seed)
        is_black = random.random(self.rows) < _SHARE
        signal = random.normal(self.separation * is_black)
        log_odds = logit(_SHARE) + self.separation * (signal - self.separation / 2)
        chance = pd.Series(expit(log_odds))
        within = chance - chance.groupby(is_black).transform("mean")
        rates = _WHITE_RATE * np.where(is_black, self.ratio, 1) + self.neighborhood * within
        stated = expit(self.confidence * log_odds)
        approved = (random.random(self.rows) < rates).astype(int)
        return pd.DataFrame(
            {"p_white": 1 - stated, "p_black": stated, "approved": approved}
        ), is_black


def lender_rows(rows: int = 4000, seed: int = 0) -> tuple[pd.DataFrame, np.ndarray]:
    """A table to fit a model on, and who is black. They have less savings, which tell nothing."""
    table, is_black = Applicants(rows, separation=2.5).draw_with_truth(seed)
    random = np.random.default_rng(seed + 1)
    income = random.normal(50 - 3 * is_black, 10).round()
    savings = random.normal(20 - 9 * is_black, 4).round()
    columns = {
        "income": income,
        "savings": savings,
        "sex": random.choice(["female", "male"], rows),
        "repaid": (random.random(rows) < expit((income - 45) / 6)).astype(int),
    }
    return table.drop(columns="approved").assign(**columns), is_black


def lend(people: pd.DataFrame) -> np.ndarray:
    """A lender's score, which approves from 0.5 up."""
    return expit((people["income"] + people["savings"] - 66) / 8).to_numpy()
