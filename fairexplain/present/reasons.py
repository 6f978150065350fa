"""Why a person got their decision, kept apart from what they can change."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.dataset import Dataset
from fairexplain.plots.reasons import ROLES, reasons_chart
from fairexplain.present.blocks import Block, Chart, Table
from fairexplain.present.terms import Heading
from fairexplain.recourse.reason_codes import Attribution
from fairexplain.recourse.sentences import value_in_words

_MOST_BARS = 10


def blocks(
    found: Attribution, person: Mapping[str, Any], actionable: Collection[str], data: Dataset
) -> Iterator[Block]:
    """Show one person's most adverse reasons, and a chart of their Shapley values."""
    values, codebook = found.values.iloc[0].sort_values(key=abs, ascending=False), data.codebook
    roles = [values.index.isin(data.sensitive), values.index.isin(actionable)]
    table = pd.DataFrame(
        {
            "column": values.index.map(codebook.label),
            "value": [value_in_words(name, person[name], codebook) for name in values.index],
            "contribution": values.to_numpy(),
            "role": np.select(roles, [ROLES[2], ROLES[0]], ROLES[1]),
        }
    )
    method = "exact" if found.is_exact else "estimated, along the same walks for everyone"
    whom = "are accepted" if found.is_against_accepted else "come nearest, as nobody is accepted"
    note = ["A letter of refusal gives these reasons."]
    if found.codes["is_knockout"].any():
        note.append("A knock-out refuses whatever the score, and so has no effect on it.")
    if not found.codes["is_knockout"].all():
        whose = "Those of the score" if found.codes["is_knockout"].any() else "They"
        note.append(f"{whose} are measured against people who {whom}.")
        note.append(f"The contributions are {method}.")
    if found.is_referred[0]:
        yield "This person is referred, so there is no refusal to give reasons for."
    elif found.codes.empty:
        yield "No single value counts against this person."
    else:
        yield Table(
            "The most adverse reasons",
            found.codes[["code", "text", "contribution"]],
            note=" ".join(note),
            name="reason-codes",
            headings={
                "code": Heading("Code"),
                "text": Heading("Reason"),
                "contribution": Heading(f"Effect on the {found.scale}", "+.3g"),
            },
            blank="\N{EN DASH}",
        )
    if values.isna().all():
        yield "The model cannot score this person, so none of their values has an effect to show."
        return
    yield Chart(
        "",
        partial(reasons_chart, table.head(_MOST_BARS), f"the {found.scale}"),
        "How much each of the person's values lowers or raises their score",
        "A reason is not advice: the strongest may be something that nobody can change.",
        csv=(table, "reasons", "Download the reasons"),
    )
