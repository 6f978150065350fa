"""A search for alternatives: a study whose candidates are measured against a champion."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from fairexplain.api.alternatives.rows import UNUSED_HOLDOUT, UNWEIGHTED
from fairexplain.api.alternatives.scoring import favorable_sample
from fairexplain.api.records.record import Record
from fairexplain.api.studies.scoring import ModelScores
from fairexplain.api.studies.study import Study
from fairexplain.errors import FairexplainError
from fairexplain.metrics.metric import Sample
from fairexplain.models.base import Model
from fairexplain.models.wrapped import as_model
from fairexplain.plots.alternatives import alternatives_chart
from fairexplain.present import alternatives as present
from fairexplain.present.blocks import Block, Section
from fairexplain.search.alternatives.champion import Champion, Standing
from fairexplain.search.alternatives.confirmation import confirmation, look
from fairexplain.search.alternatives.evaluator import AlternativesEvaluator, tilts_of
from fairexplain.search.alternatives.finding import Finding, finding, ranked
from fairexplain.search.alternatives.people import People, group_rates, scores_of, threshold_for
from fairexplain.search.alternatives.spec import AlternativesSpec
from fairexplain.workspace import studies
from fairexplain.workspace.store import Connection

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

#: A column that predicts an attribute this well is that attribute under another name.
_GIVES_AWAY = 0.95


class AlternativesStudy(Study):
    """Get one from :func:`fairexplain.alternatives`.

    Its ``candidates`` also have ``impact_ratio``, ``approval_rate``, ``trained_with_sensitive``,
    ``dropped``, ``strongest_proxy`` and ``within_tolerance``. The ``knee`` is the recommended one.
    """

    _evaluator: AlternativesEvaluator

    @property
    def spec(self) -> AlternativesSpec:
        return cast(AlternativesSpec, super().spec)

    @property
    def notes(self) -> tuple[str, ...]:
        spec = self.spec
        same = [
            f"The column {name!r} all but gives a sensitive attribute away. If it is that "
            "attribute in another form, leave it out of the columns."
            for name in spec.columns
            if spec.strengths[name] >= _GIVES_AWAY
        ]
        return (
            *super().notes,
            *(n for n in self.data.notes if n in (UNUSED_HOLDOUT, UNWEIGHTED)),
            *same,
        )

    @property
    def champion(self) -> pd.Series:
        """Its scores on the validation rows. The name says if it may have been fitted on them."""
        return pd.Series(self._standing.scores, name=self.spec.champion.label)

    def finding(self, tolerance: float | None = None) -> Finding:
        """The best alternative for at most this loss of AUC, or that none was found, in words."""
        spec = self.spec if tolerance is None else self.spec.changed(tolerance=tolerance)
        if (table := self.candidates).empty:
            raise FairexplainError(self._why_empty())
        return finding(table, self._standing, spec)

    def recommend(  # type: ignore[override]
        self,
        *,
        tolerance: float | None = None,
        min_consistency: float | None = None,
        blind: bool = False,
    ) -> int | None:
        """The candidate of that ``finding``, or ``None`` to keep the champion.

        Every candidate is consistent and blind, so those filters change nothing.
        """
        return self.finding(tolerance).candidate

    def confirmation(self, candidate: int | None = None) -> pd.DataFrame:
        """A chosen candidate beside the champion on the test rows, with paired 95% intervals."""
        number = self.choice if candidate is None else self._row(candidate)["candidate"]
        if (recorded := first_look(self, number)) is None:
            raise FairexplainError(
                "The test rows are closed until that candidate is chosen, which the study records."
            )
        return confirmation(recorded).rename_axis(columns=self.spec.champion.label)

    def score(self, model: Any) -> ModelScores:
        """Another model on the validation rows, cut at the champion's approval rate."""
        people = self._evaluator.validation
        scores = self._sample_of(as_model(model, self.data.features), people).scores
        threshold = threshold_for(scores, self.spec.champion.approval_rate)
        if threshold is None:
            raise FairexplainError("Its scores tie too often to give the champion's approval rate.")
        found = pd.Series(scores_of(people.sample(scores, scores >= threshold)))
        found["fairness"] = found["impact_ratio"]
        return ModelScores.among(self.candidates, self.spec, found, len(scores), ())

    def plot(self) -> Figure:
        """The candidates and the champion, with the tolerance and the choice."""
        return alternatives_chart(self.candidates, self.champion, self.spec, self.choice)

    def sections(self) -> list[Section]:
        def found() -> Iterable[Block]:
            if self.candidates.empty:
                return ["No trial has given a model."]
            return present.overview(self.finding(), self.candidates, self.champion, self.spec)

        def confirmed() -> Iterable[Block]:
            return [] if self.choice is None else confirmation_blocks(self, self.choice)

        return [super().sections()[0], Section("Front", found), Section("Test rows", confirmed)]

    def update(
        self,
        *,
        name: str | None = None,
        floors: tuple[float, float] | None = None,
        tolerance: float | None = None,
    ) -> None:
        """Rename the study, or change the most AUC that its recommendation may give up."""
        if floors is not None:
            raise FairexplainError("A search for alternatives has a tolerance, and no floors.")
        self._update(name, tolerance=tolerance)

    @cached_property
    def _champion(self) -> Champion:
        with self._workspace.read() as db:
            return studies.champion(db, self.id)

    @cached_property
    def _standing(self) -> Standing:
        evaluator = self._evaluator
        untested = np.setdiff1d(np.arange(len(evaluator.truth)), self._test_people.rows)
        return Standing.of(self._champion, evaluator.validation, evaluator.people(untested))

    @cached_property
    def _test_people(self) -> People:
        return self._evaluator.people(self._evaluator.split.rows("test"))

    @property
    def _group_labels(self) -> pd.DataFrame:
        return self._evaluator.groups.labels

    def _rank(self, db: Connection, table: pd.DataFrame, spec: Any) -> pd.DataFrame:
        return ranked(table, studies.trials(db, self.id), self._standing, spec)

    def _advised(self) -> int:
        if (found := self.finding()).candidate is None:
            raise FairexplainError(f"{found} Any candidate can still be named by its number.")
        return found.candidate

    def _test(self, record: Record) -> dict[str, float]:
        people, spec = self._test_people, self.spec
        tested = self._sample_of(record.require_model(), people)
        terms = {
            "tolerance": spec.tolerance,
            "was_recommended": record.candidate == self.recommend(),
        }
        return look(self._champion.on(people), tested, spec.seed) | terms

    def _sample_of(self, model: Model, people: People) -> Sample:
        sample = favorable_sample(model, self.data.frame.iloc[people.rows], self.data)
        return people.sample(sample.scores, sample.decisions)


def first_look(study: AlternativesStudy, candidate: int | None) -> pd.Series | None:
    """The one that tested the candidate. A later one knew the result."""
    looks = study.looks
    own = looks[looks["candidate"] == candidate]
    return own.iloc[0] if len(own) else None


def finding_among(study: AlternativesStudy, candidates: pd.DataFrame) -> Finding:
    """For the candidates as they were a moment ago, so that a page agrees with its chart."""
    return finding(candidates, study._standing, study.spec)


def champion_groups(study: AlternativesStudy) -> pd.DataFrame:
    """Its approval rate and impact ratio in each group, on the validation rows."""
    people = study._evaluator.validation
    return group_rates(people, study._champion.on(people))


def confirmation_blocks(study: AlternativesStudy, candidate: int) -> Iterable[Block]:
    """For a candidate that has been chosen."""
    recorded, people = first_look(study, candidate), study._test_people
    chosen = study._sample_of(study._candidate(candidate).require_model(), people)
    before, after = (group_rates(people, each) for each in (study._champion.on(people), chosen))
    return present.confirmed(recorded, before, after, study.looks, study.spec)


def recipe_blocks(study: AlternativesStudy, candidate: int) -> Iterable[Block]:
    """How a candidate was made, and what a reader must know of it."""
    row = study.candidates.loc[candidate]
    with study._workspace.read() as db:
        params = studies.trials(db, study.id)[row["trial"]].params
        tilts = tilts_of(studies.rules(db, study.id, int(row["trial"]))[candidate])
    trends = study._evaluator.trends() if params["monotone"] == "trend" else {}
    return present.recipe(row, params, tilts, trends, study._evaluator.outcome, study.spec)
