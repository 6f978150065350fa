"""Which label is the favorable one, among the decisions and among the true outcomes.

A wrong guess here would turn every rate upside down without a sign, so a label that cannot be
found is refused. It may be absent only where the other side vouches for its spelling.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

import pandas as pd

from fairexplain.datasets.dataset import MOST_CLASSES
from fairexplain.datasets.schema import Level, find_level, kind_of, levels_in
from fairexplain.errors import FairexplainError, listing
from fairexplain.models.base import Model


def classes_in(values: pd.Series, what: str) -> tuple[Level, ...]:
    classes = levels_in(values)
    if kind_of(values) == "numeric" and len(classes) > MOST_CLASSES:
        raise FairexplainError(
            f"{what} is a quantity ({listing(classes, 3)}), and an audit needs classes. Cut it at "
            "a threshold first. For a model's probabilities, fairexplain.wrap does that."
        )
    return classes


def favorable_labels(
    model: Model | None,
    decisions: pd.Series,
    outcomes: Sequence[Level],
    favorable: Level | None,
    favorable_decision: Level | None,
) -> tuple[Level, Level | None]:
    """The favorable decision and, if there are ``outcomes``, the favorable one of those.

    The decision is the stated one, or else the model's own, or else spelled as the outcome.
    """
    declared = None if model is None else model.classes_
    possible = classes_in(decisions, "The decision") if declared is None else declared.tolist()
    choices = favorable_decision, None if model is None else model.favorable, favorable
    wanted = next((choice for choice in choices if choice is not None), None)
    spelled_apart = bool(outcomes) and not set(possible) & set(outcomes)
    if wanted is None or (outcomes and favorable is None):
        raise FairexplainError(
            f"Name the favorable outcome: one of {listing(outcomes or possible)}."
        )
    if declared is None and favorable_decision is None and set(possible) <= set(outcomes):
        possible = outcomes  # it may refuse everyone, and so never show the favorable label
    elif declared is None and len(possible) == 1 and not outcomes:
        with suppress(FairexplainError):
            return find_level(wanted, possible, "the decisions"), None
        return wanted, None  # it refuses everyone
    try:
        decision = find_level(wanted, possible, "the decisions")
    except FairexplainError as error:
        hint = " The outcomes are spelled differently: name the favorable decision as well."
        raise FairexplainError(f"{error}{hint if spelled_apart else ''}") from None
    if not outcomes:
        return decision, None
    known = possible if set(outcomes) <= set(possible) else outcomes
    return decision, find_level(favorable, known, "the target")
