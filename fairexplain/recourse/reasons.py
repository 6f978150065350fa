"""Feature attribution: Shapley values for one person's decision."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.schema import plain
from fairexplain.errors import FairexplainError
from fairexplain.models.attribution.permutations import steps_of, walked
from fairexplain.models.base import Model
from fairexplain.models.decision import are_probabilities
from fairexplain.recourse.features import Features, features_read
from fairexplain.recourse.goal import Goal
from fairexplain.recourse.reason_codes import Attribution, attribution

_MOST_CELLS = 4_000_000  # in the one table that the model is given


@dataclass(frozen=True, eq=False)
class Reasons:
    """Shapley values over the original columns: ``baseline`` plus their sum is ``score``."""

    #: One row a column, the strongest first: ``column``, the person's ``value``, its
    #: ``contribution`` to the score, and the standard ``error`` of that estimate.
    table: pd.DataFrame = field(repr=False)
    #: The person's score, and the mean score of the rows that they are compared with. Both are NaN
    #: for someone who is knocked out, and whom the model cannot score.
    score: float
    baseline: float
    #: What the score is, in words.
    measure: str
    _attribute: Callable[[], Attribution] = field(repr=False)

    @cached_property
    def codes(self) -> pd.DataFrame:
        """Up to four reasons, the most adverse first: code, text and contribution.

        They are measured against people who are accepted, on the model's additive scale, and are
        the same for any seed. A refusal has at least one, and slight ones are left out. Every
        knock-out that applies comes first, with no contribution. A referral has no reasons.
        """
        return self._attribute().codes[["code", "text", "contribution"]]


def shapley(
    model: Model, goal: Goal, person: pd.DataFrame, source: Features, *, samples: int, seed: int
) -> Reasons:
    """Estimate Shapley values by permutation sampling, with the data as the background.

    Each sampled row is walked in a random order and in its reverse, which cancels most of the
    noise of the order.
    """
    exactly = partial(attribution, model, goal, source, person)
    data, is_unscorable = source.scorable(model), model.find_unscorable(person)[0]
    model = source.without_policy(model)
    features = features_read([model])
    values = pd.Series([plain(person[name].iloc[0]) for name in features], dtype=object)
    table = pd.DataFrame({"column": features, "value": values})
    if is_unscorable:
        table = table.assign(contribution=np.nan, error=np.nan)
        return Reasons(table, np.nan, np.nan, "nothing, as the model cannot score them", exactly)
    random, count = np.random.default_rng(seed), len(features)
    samples = max(min(samples, _MOST_CELLS // (2 * count * (count + 1))), 2)
    ranks = random.permuted(np.tile(np.arange(count), (samples, 1)), axis=1)
    ranks = np.vstack([ranks, count - 1 - ranks])
    try:
        scores, measure = _walk(model, goal, person[features], data, ranks, random)
    except FairexplainError:  # the data may have missing values that the model does not take
        whole = data.dropna(subset=features)
        if not len(whole):
            raise
        scores, measure = _walk(model, goal, person[features], whole, ranks, random)
    steps = steps_of(scores, ranks)
    paired = (steps[:samples] + steps[samples:]) / 2
    table["contribution"] = paired.mean(axis=0)
    table["error"] = paired.std(axis=0, ddof=1) / np.sqrt(samples)
    table = table.sort_values("contribution", key=abs, ascending=False, kind="stable")
    baseline = float(scores[:, 0].mean())
    return Reasons(table.reset_index(drop=True), float(scores[0, -1]), baseline, measure, exactly)


def _walk(
    model: Model,
    goal: Goal,
    person: pd.DataFrame,
    data: pd.DataFrame,
    ranks: np.ndarray,
    random: np.random.Generator,
) -> tuple[np.ndarray, str]:
    """One row of scores for each walk, from a row of the data to the person."""
    # Every row of the data is used once before any is used twice.
    drawn = np.tile(np.resize(random.permutation(len(data)), len(ranks) // 2), 2)
    rows = person.iloc[np.zeros(len(ranks), dtype=int)], data.iloc[drawn]
    if goal.label is None or model.has_scores:
        scores = walked(partial(goal.score, model), *rows, ranks)  # type: ignore[arg-type]
        kind = "probability" if model.has_proba and are_probabilities(scores) else "score in favor"
        return scores, "the prediction" if goal.label is None else f"the {kind} of {goal}"
    return walked(partial(goal.met, model), *rows, ranks), f"whether the decision is {goal.label!r}"
