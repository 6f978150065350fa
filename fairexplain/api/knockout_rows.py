"""Knock-outs as a form holds them: rows of choices, which may be unfinished or wrong."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from fairexplain.case.case import Case
from fairexplain.case.knockouts import doubt_about, knockout_columns
from fairexplain.datasets.codebook import spelling
from fairexplain.datasets.condition_text import (
    GAP_RELATIONS,
    LEVEL_RELATIONS,
    NUMBER_RELATIONS,
    SimpleCondition,
    simplify,
)
from fairexplain.datasets.schema import Level, kind_of, levels_in
from fairexplain.errors import FairexplainError
from fairexplain.models.base import apply_knockouts
from fairexplain.models.decision import Percentage, parse_threshold
from fairexplain.models.knockouts import Knockout

#: A column with more levels holds names, which no list can offer.
_MOST_LEVELS = 500


@dataclass(frozen=True)
class KnockoutRow:
    """A column in a relation, or else a typed condition, with its reason."""

    column: str | None = None
    relation: str | None = None
    #: The limit as it was typed, and the levels that were chosen.
    number: str = ""
    levels: tuple[Level, ...] = ()
    #: ``None`` while the condition is put together from the choices.
    typed: str | None = None
    reason: str = ""
    confirmed: bool = False

    @property
    def condition(self) -> str:
        """As it would be typed. It is empty while a choice is missing."""
        if self.typed is not None:
            return self.typed.strip()
        if self.column is None or self.relation is None:
            return ""
        if self.relation in GAP_RELATIONS:
            return SimpleCondition(self.column, self.relation).text
        values = self.levels if self.takes_levels else _read_limit(self.number)
        return SimpleCondition(self.column, self.relation, values).text if values else ""

    @property
    def takes_levels(self) -> bool:
        return self.relation in LEVEL_RELATIONS

    @property
    def takes_number(self) -> bool:
        return self.relation in NUMBER_RELATIONS

    def changed(self, **fields: Any) -> KnockoutRow:
        """With other entries. Another condition is no longer confirmed."""
        is_same = fields.keys() <= {"reason", "confirmed"}
        return replace(self, **fields) if is_same else replace(self, confirmed=False, **fields)

    def as_typed(self) -> KnockoutRow:
        """With the choices so far as the start of a typed condition."""
        with suppress(FairexplainError):
            return replace(self, typed=self.condition)
        return replace(self, typed="")


@dataclass(frozen=True)
class KnockoutChoices:
    """What a form offers for the knock-outs of a case, and what each row of it would do."""

    case: Case

    @property
    def columns(self) -> dict[str, str]:
        """Each column's label."""
        label = self.case.whole.codebook.label
        return {str(name): label(name) for name in knockout_columns(self.case)}

    def relations(self, column: str | None) -> dict[str, str]:
        """Each relation that suits the column, with its words."""
        if column is None:
            return {}
        is_numeric = kind_of(self.case.whole.expanded.frame[column]) == "numeric"
        own = NUMBER_RELATIONS if is_numeric else LEVEL_RELATIONS if self.levels(column) else {}
        return own | GAP_RELATIONS

    def levels(self, column: str) -> dict[Level, str]:
        """The label of each level that occurs in the data or among the people."""
        data = self.case.whole
        tables = data.expanded.frame, data.sets.expanded(self.case.people)
        levels = dict.fromkeys(level for rows in tables for level in levels_in(rows[column]))
        if len(levels) > _MOST_LEVELS:
            return {}
        return {level: spelling(data.codebook.level(column, level)) for level in levels}

    def with_column(self, row: KnockoutRow, column: str | None) -> KnockoutRow:
        """The row on another column. It keeps its relation where that suits the column."""
        relations = self.relations(column)
        relation = row.relation if row.relation in relations else next(iter(relations), None)
        return row.changed(column=column, relation=relation, levels=(), typed=None)

    def as_row(self, knockout: Knockout) -> KnockoutRow:
        """A stored knock-out as choices, or as its text where the choices cannot state it."""
        row = KnockoutRow(reason=knockout.reason, confirmed=knockout.confirmed)
        simple = simplify(knockout.parsed)
        if simple is not None and simple.column in self.columns:
            column, relation, values = simple.column, simple.relation, simple.values
            relations = self.relations(column)
            is_number = len(values) == 1 and type(values[0]) in (int, float)
            if is_number and relation not in relations:
                relation = {"in": "==", "not in": "!="}.get(relation, relation)
            row = replace(row, column=column, relation=relation)
            if relation in relations and row.takes_number:
                return replace(row, number=spelling(values[0]))
            if relation in relations and (not values or set(values) <= set(self.levels(column))):
                return replace(row, levels=values)
        return replace(row, typed=knockout.condition)

    def as_knockouts(self, rows: Sequence[KnockoutRow]) -> list[Knockout]:
        """Finished rows as knock-outs. One that was not edited stays as it was written."""
        stored = {self.as_row(each): each for each in self.case.settings.knockouts}
        return [
            stored.get(row) or Knockout(row.condition, row.reason, confirmed=row.confirmed)
            for row in rows
        ]

    def try_condition(self, condition: str) -> tuple[str, str]:
        """How many people it refuses, in words, and the question that it leaves open, if any."""
        knockout, case = Knockout(condition, reason="Not given yet"), self.case
        doubt = doubt_about(case, knockout)
        people = case.whole.sets.expanded(case.people)
        refused = apply_knockouts([replace(knockout, confirmed=True)], people)
        count = f"{refused.sum():,} of {len(people):,} people ({refused.mean():.2%})"
        return f"It refuses {count}.", doubt


def _read_limit(text: str) -> tuple[float, ...]:
    if not text.strip():
        return ()
    limit = parse_threshold(text, "limit")
    if isinstance(limit, Percentage):
        raise FairexplainError(
            f"Write {text.strip()} as the table holds it, without the sign: {100 * limit:g}, or "
            f"{limit:g}."
        )
    return (limit,)
