"""Preparing a model, as it was added, to be asked about a case's people.

It loses the identifier, is told how it was fitted, is matched to the tables' cells, and is put
under its rule and its knock-outs, in that order.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pandas as pd

from fairexplain.case.identity import Identity, not_given
from fairexplain.case.rule import as_fitted, under_knockouts, under_rule
from fairexplain.case.settings import ASKING, RESULT_COLUMNS, Settings
from fairexplain.concurrency import cached_property
from fairexplain.datasets.dataset import Dataset
from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model
from fairexplain.models.cells import Match, match_cells, restore_cells
from fairexplain.models.decision import DecisionRule
from fairexplain.models.knockouts import columns_of

T = TypeVar("T")

_PEOPLE_TRIED = 200


class Memo(dict[Hashable, Any]):
    """Results that are dear to work out from one model and one set of rows."""

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self:
            self[key] = compute()
        return self[key]


@dataclass(frozen=True, eq=False)
class Preparation:
    """Each step is taken when it is first needed. With no model, only the identifier is found."""

    added: Model | None
    partners: tuple[Model, ...]
    dataset: Dataset
    holdout: Dataset | None
    stated: Settings
    #: What ``fill_roles`` made of the stated settings.
    roles: Mapping[str, Any]
    #: The columns that estimate a sensitive attribute.
    probability_columns: list[str]
    is_stored: bool
    memo: Memo

    @cached_property
    def identity(self) -> Identity:
        values = self.roles
        stated, target = values.get("identifier"), values["target"]
        in_use = (
            *values["sensitive"],
            *(values.get(name) for name in ("score", "decision", "weights", "challenger")),
            values.get("recorded_score"),
            values["date"],
            *(action.name for action in values.get("actionable", ())),
            *(name for each in self.partners for name in each.input_names or self._examined.frame),
        )
        knockouts = values.get("knockouts", () if self.added is None else self.added.knockouts)
        roles = stated, target, in_use, self._results, tuple(columns_of(knockouts))
        return self.memo.remember(
            ("identity", *roles),
            lambda: Identity.of(self.added, self._examined, self.dataset.frame, *roles),
        )

    @cached_property
    def matches(self) -> list[Match]:
        """What the model and each of its partners needs of the tables."""
        models = [] if self._fitted is None else [self._fitted, *self.partners]
        key = "cells", self._matching_key
        return self.memo.remember(key, lambda: [self.match(each) for each in models])

    def match(self, model: Model) -> Match:
        tables = [self._indexed(each) for each in (self.dataset, self.holdout) if each is not None]
        return match_cells(model, tables, self._results, guess=self.is_stored)

    def finish_model(self) -> Model | None:
        if self._fitted is None:
            return None
        model = under_rule(self.matches[0].applied_to(self._fitted), self.stated)
        return under_knockouts(model, self.stated, self.roles["favorable"])

    def finish_partners(self) -> tuple[Model, ...]:
        pairs = zip(self.matches[1:], self.partners, strict=True)
        return tuple(match.applied_to(partner) for match, partner in pairs)

    def restore_rows(self, which: str, table: Dataset) -> pd.DataFrame:
        """The rows of the data or the holdout, indexed by the identifier.

        Cells that reading merged are restored, where a model tells them apart.
        """
        apart = {name: each for match in self.matches for name, each in match.apart.items()}
        key = which, self.identity.name, self._matching_key if apart else None
        return self.memo.remember(
            key, lambda: self.identity.applied_to(restore_cells(table, apart))
        )

    def gives_probabilities(
        self, model: Model, rule: DecisionRule, people: pd.DataFrame, data: Dataset
    ) -> bool:
        """Whether the rule's score is one. A function does not say, so a few people are scored."""
        if rule.score_of is not None or not rule.is_on_probability:
            return rule.is_on_probability

        def try_people() -> bool:
            few = people.iloc[:: len(people) // _PEOPLE_TRIED + 1]
            if model.feature_names_in_ is None:
                few = few.drop(columns=[*self._results], errors="ignore")
            with suppress(FairexplainError):  # a model that fails says so where it is needed
                return rule.shows_as_percentage(model.scores(data.sets.expanded(few)))
            return True

        return self.memo.remember("gives probabilities", try_people)

    @property
    def _examined(self) -> Dataset:
        return self.holdout or self.dataset

    @cached_property
    def _fitted(self) -> Model | None:
        model = self.identity.model
        if model is not None and self.probability_columns:
            rows = self._indexed(self._examined)
            model = not_given(model, self.probability_columns, rows, self.roles["target"])
        return None if model is None else as_fitted(model, self.stated)

    @cached_property
    def _results(self) -> tuple[Any, ...]:
        """The columns that describe nobody, which a function is not given."""
        return (*(self.roles.get(name) for name in RESULT_COLUMNS), *self.probability_columns)

    @cached_property
    def _matching_key(self) -> str:
        asking = [getattr(self.stated, name) for name in ASKING]
        return repr([self.identity.name, self._results, asking])

    def _indexed(self, table: Dataset) -> Dataset:
        return replace(table, frame=self.identity.applied_to(table.frame))
