"""What audits, recourse and reports examine: a model, with the rows that go with it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from warnings import catch_warnings

import pandas as pd

from fairexplain.api.studies.fits import ScoresMovedWarning
from fairexplain.api.studies.study import Study
from fairexplain.api.studies.tables import candidate_label
from fairexplain.datasets.corrections import dropped_missing_notes, dropped_outcome_notes
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Level, find_level
from fairexplain.errors import FairexplainError, require_known
from fairexplain.fairness.decisions import Decisions
from fairexplain.fairness.direction import SET_FOR_A_MODEL, Direction
from fairexplain.fairness.groups import Cases
from fairexplain.models.base import Model
from fairexplain.models.wrapped import as_model

#: Enough people to show a reversed direction, and few enough not to hold up a page.
_MOST_CHECKED = 20_000


@dataclass(frozen=True, eq=False)
class Subject:
    """A study's candidate, a model that a user brought, or past decisions with no model."""

    #: Tells subjects apart in caches and widget keys.
    key: str
    label: str
    model: Model | None
    #: The rows that give ranges and categories, with the target and the sensitive columns.
    #: For a candidate, they are its training rows.
    data: Dataset
    #: The people to look at. For a candidate, they are its test rows.
    people: pd.DataFrame
    proxy: Mapping[str, tuple[Level, Level]] | None = None
    study: Study | None = None
    candidate: int | None = None
    #: What the user should know before trusting the model, such as that its scores moved.
    cautions: tuple[str, ...] = ()
    #: The notes on how the people were read, if they are a holdout and not the data's own rows.
    holdout_notes: tuple[str, ...] | None = None

    @classmethod
    def of_candidate(cls, study: Study, candidate: int | None = None) -> Subject:
        candidate = usual_candidate(study) if candidate is None else candidate
        with catch_warnings(record=True, action="always") as caught:
            model = study.model(candidate)
        spec = study.spec
        return cls(
            f"{study.id}-{candidate}",
            candidate_label(study.candidates.loc[candidate]),
            model,
            replace(study.data, frame=study.rows("train"), sensitive=spec.sensitive),
            study.rows("test"),
            spec.proxy,
            study,
            candidate,
            tuple(str(w.message) for w in caught if w.category is ScoresMovedWarning),
        )

    @classmethod
    def of_data(cls, key: str, data: Dataset) -> Subject:
        return cls(key, f"The outcomes recorded in {data.name}", None, data, data.frame)

    @property
    def title(self) -> str:
        """The label, with the study's name as it is now."""
        return self.label if self.study is None else f"{self.label} of {self.study.name}"

    @property
    def dropped_rows(self) -> list[str]:
        """A warning if people with no outcome were dropped before they could be examined."""
        notes = self.data.notes if self.holdout_notes is None else self.holdout_notes
        no_outcome = dropped_outcome_notes(notes, searched=self.study is not None)
        return no_outcome + dropped_missing_notes(self.data, notes)

    @cached_property
    def warnings(self) -> tuple[str, ...]:
        """All that belongs beside any figure about a brought model, and a candidate's cautions."""
        if self.study is not None or self.model is None:
            return self.cautions
        try:
            reversal = _reversal_notes(self.model, self.data, self.people)
        except FairexplainError:  # a model that fails says so where its answers are needed
            reversal = []
        return (*reversal, *self.cautions, *self.dropped_rows)

    @property
    def open_parts(self) -> list[str]:
        """The rows that a candidate may be measured on. Other subjects have only their people."""
        if self.study is None:
            return []
        was_chosen = (self.study.looks["candidate"] == self.candidate).any()
        return ["validation", "test"] if was_chosen else ["validation"]

    def rows(self, part: str | None = None) -> pd.DataFrame:
        """The people to measure it on: for a candidate, by default its validation rows."""
        if self.study is None:
            return self.people
        part = part or "validation"
        require_known([part], ["validation", "test"], "rows")
        if part not in self.open_parts:
            raise FairexplainError(
                f"Candidate {self.candidate} has not been chosen, so its test rows are closed. "
                "Choose it first, which the study records, or use the validation rows."
            )
        return self.study.rows(part)


def usual_candidate(study: Study) -> int:
    """The one that was last chosen, or else the knee."""
    chosen = study.choice
    return study.recommend() if chosen is None else chosen


def _reversal_notes(model: Model, data: Dataset, people: pd.DataFrame) -> list[str]:
    wanted = data.favorable if model.favorable is None else model.favorable
    if wanted is None or data.favorable is None or data.target not in people:
        return []
    known = people[people[data.target].notna().to_numpy()]
    rows = known.sample(min(len(known), _MOST_CHECKED), random_state=0)
    if model.classes_ is not None:
        wanted = find_level(wanted, model.classes_.tolist(), "the model's classes")
    decisions = Decisions(as_model(model, data.features), rows, wanted)
    cases = Cases.of(decisions.favored, rows[data.target], data.favorable)
    direction = Direction(wanted, data.target, data.favorable, SET_FOR_A_MODEL)
    return direction.reversal_notes(cases, decisions.probability)
