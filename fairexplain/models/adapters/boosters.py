"""What the adapters of LightGBM and XGBoost share: both read a category as a code."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import Level, levels_in, plain
from fairexplain.errors import FairexplainError, Unstated, listing
from fairexplain.models.adapters.adapter import Adapter, recorded
from fairexplain.models.dtypes import meant
from fairexplain.models.unrecorded import how_to_answer

#: For some columns, the levels in the order of their codes, as the model's owner states them.
Stated = Mapping[str, Sequence[Level]]

_MOST_CODES = 1000


class UnstatedLevels(Unstated):
    """A question that the levels of one of its ``columns`` answer."""

    columns: Sequence[str] = ()

    @classmethod
    def about(
        cls, columns: Sequence[str], question: str, choices: Mapping[str, Any]
    ) -> UnstatedLevels:
        how = how_to_answer("`levels`", "--levels COLUMN=A,B,C")
        how += " In --levels, a level with a comma goes in double quotes."
        asked = cls(question, choices, how)
        asked.columns = columns
        return asked


class BareBooster(Adapter):
    """A threshold takes its single output as the probability of class 1."""

    is_known = takes_frames = True

    def __init__(self, booster: Any, names: list[str] | None, width: int, outputs: int) -> None:
        super().__init__(booster)
        self.names = recorded(names)
        self.array_width = None if self.names else width
        self.gives_chance, self.has_proba = outputs == 1, outputs > 1
        self.classes = np.arange(outputs) if self.has_proba else None

    def predict(self, rows: Any, **groups: Any) -> Any:
        outputs = self.predict_proba(rows)
        return outputs.argmax(axis=1) if self.has_proba else outputs


def stated_by_place(stated: Stated, columns: Sequence[pd.Series | None]) -> dict[int, list[Level]]:
    names = {place: str(column.name) for place, column in enumerate(columns) if column is not None}
    return {place: list(stated[name]) for place, name in names.items() if name in stated}


def ask_for_levels(column: pd.Series, highest_code: int, stated: Stated) -> Unstated:
    """The question for a column that the model knows only by its codes.

    The data's own levels are offered unless the model has a code beyond them.
    """
    name, present = str(column.name), list[Any](levels_in(column))
    orders: dict[str, list[Any]] = {}
    if _are_codes(present) and max(present, default=0) < _MOST_CODES:
        codes = range(max(highest_code, int(max(present, default=0))) + 1)
        orders["The numbers are the codes themselves"] = list(codes)
    own = [*map(plain, getattr(column.dtype, "categories", present))]
    by_text = any(isinstance(level, str) for level in present)
    for order in (sorted(present, key=str if by_text else None), own):
        if len(order) > highest_code and order not in orders.values():
            orders[f"Just these {len(order)}, in this order: {listing(order, 8)}"] = order
    lack = ""
    if len(present) <= highest_code:
        lack = (
            f" It has at least {highest_code + 1} codes, and the table has {len(present)} levels."
        )
    return UnstatedLevels.about(
        [name],
        f"The model knows the levels of {name!r} only by their codes, or by parts of their names."
        f"{lack} Which levels was it fitted on, and in what order? List them all, even any that "
        f'this table lacks, under "Levels of {name}, in order".',
        {label: state_levels(stated, name, order) for label, order in orders.items()},
    )


def state_levels(stated: Stated, name: str, levels: Sequence[Level]) -> dict[str, Any]:
    """A choice that adds one column's levels to those that are stated."""
    return {"levels": {**{other: list(each) for other, each in stated.items()}, name: list(levels)}}


def contradiction(column: pd.Series, known: Sequence[Any]) -> FairexplainError:
    """The error for stated levels that are not those in the model."""
    return FairexplainError(
        f"The levels that were given for {column.name!r} differ from those that the model "
        f"records, which are {listing(known, 8)}. Correct them, or leave them out."
    )


def _are_codes(values: Sequence[Any]) -> bool:
    """Whether all are whole numbers from 0 up."""
    return all(type(value) in (int, float) and value >= 0 and value % 1 == 0 for value in values)


def has_text(values: Sequence[Any]) -> bool:
    """Whether any is a word, which a booster can have been given only as a category."""
    return any(isinstance(meant(value), str) for value in values)


def holds_words(column: pd.Series) -> bool:
    """Whether all of a column's levels are words."""
    levels = levels_in(column) if column.dtype.kind == "O" else []
    return bool(levels) and all(has_text([level]) for level in levels)
