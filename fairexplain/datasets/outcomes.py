"""A holdout whose outcomes are spelled otherwise than those of its data."""

from __future__ import annotations

from dataclasses import replace

import pandas as pd

from fairexplain.datasets.cleaning import spelling_key
from fairexplain.datasets.dataset import MOST_CLASSES, Dataset
from fairexplain.datasets.review import Unclear
from fairexplain.datasets.schema import Level, find_level, kind_of, levels_in
from fairexplain.errors import FairexplainError, listing


def with_outcomes_of(data: Dataset, holdout: Dataset) -> Dataset:
    """The holdout with the data's outcomes, for which it must name its own favorable one.

    A guess could mirror every error rate: 1 and 2 may stand for 0 and 1, or for 1 and 0.
    """
    target = data.target
    if target is None or target not in holdout.frame or data.is_regression:
        return holdout
    values = holdout.frame[target]
    own, usual = levels_in(values), levels_in(data.frame[target])
    spelled, known = {_key(level) for level in own}, {_key(level) for level in usual}
    # Words that the data lacks can only be other outcomes, as long as the favorable one is there.
    is_plain = kind_of(values) != "numeric" and _key(data.favorable) in spelled
    if spelled <= known or known <= spelled or is_plain:
        return holdout
    differ = f"{target!r} holds {listing(usual)} in the data, and {listing(own)} in the holdout."
    others = [level for level in usual if level != data.favorable]
    if len(others) != 1 or len(own) > MOST_CLASSES:
        raise FairexplainError(f"{differ} Code the outcomes alike.")
    if holdout.favorable is None:
        raise Unclear(
            f"{differ} Which of the holdout's stands for {data.favorable!r}?",
            {str(level): {"favorable": level} for level in own},
            "Answer with --holdout-favorable, or load the holdout with its own `favorable`.",
        )
    wanted = find_level(holdout.favorable, own, "the holdout's outcomes")
    recoded = {level: data.favorable if level == wanted else others[0] for level in own}
    note = f"Read the outcome {wanted!r} as {data.favorable!r}, and the rest as {others[0]!r}."
    column = pd.Series(values.astype(object).map(recoded)).infer_objects()
    return replace(
        holdout, frame=holdout.frame.assign(**{target: column}), notes=(*holdout.notes, note)
    )


def _key(level: Level | None) -> str:
    is_whole = isinstance(level, bool) or (isinstance(level, float) and level.is_integer())
    return spelling_key(str(int(level or 0) if is_whole else level))
