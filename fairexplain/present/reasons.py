"""Why a person got their decision, kept apart from what they can change."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from functools import partial

import numpy as np
import pandas as pd

from fairexplain.plots.reasons import ROLES, reasons_chart
from fairexplain.present.blocks import Block, Chart
from fairexplain.present.terms import amount
from fairexplain.recourse.reasons import Reasons
from fairexplain.recourse.sentences import joined

_MOST_BARS = 10


def reason_table(
    reasons: Reasons, actionable: Collection[str], sensitive: Collection[str]
) -> pd.DataFrame:
    """The reasons, the strongest first, each with its value in words and one of ``ROLES``."""
    table = reasons.table
    kinds = [table["column"].isin(sensitive), table["column"].isin(actionable)]
    values = [
        "missing" if pd.isna(value) else f"{value:,.7g}" if isinstance(value, float) else str(value)
        for value in table["value"]
    ]
    return table.assign(value=values, role=np.select(kinds, [ROLES[2], ROLES[0]], ROLES[1]))


def blocks(
    reasons: Reasons, actionable: Collection[str], sensitive: Collection[str], *, is_share: bool
) -> Iterator[Block]:
    table = reason_table(reasons, actionable, sensitive)
    score, baseline = map(
        "{:.1%}".format if is_share else amount, (reasons.score, reasons.baseline)
    )
    said = [f"On {reasons.measure}, this person scores {score}, against an average of {baseline}."]
    for verb, sign in (("Lowered", -1), ("Raised", 1)):
        if strongest := table["column"][sign * table["contribution"] > 0].head(3).tolist():
            said.append(f"{verb} most by {joined(strongest)}.")
    yield " ".join(said)
    yield Chart(
        "",
        partial(reasons_chart, table.head(_MOST_BARS), reasons.measure, is_share=is_share),
        "How much each of the person's values lowers or raises their score",
        "A reason is not advice: the strongest may be something that nobody can change.",
        csv=(table, "reasons", "Download the reasons"),
    )
