"""A search for alternatives: a study whose candidates are measured against a champion."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
import pandas as pd

from fairexplain.api.studies.lockouts import has_limits_of_search
from fairexplain.api.studies.scoring import ModelScores, on_rows_of
from fairexplain.api.studies.study import Study, candidate_rule_in_words, current_codebook
from fairexplain.case.case import Case
from fairexplain.case.evidence import Decided, decide
from fairexplain.case.opening import candidate_case
from fairexplain.case.settings import Affects
from fairexplain.concurrency import cached_property
from fairexplain.errors import FairexplainError
from fairexplain.metrics.metric import Sample
from fairexplain.models.decision import DecisionRule
from fairexplain.plots.alternatives import alternatives_chart
from fairexplain.present import alternatives as present
from fairexplain.present.blocks import Block, Section
from fairexplain.search.alternatives.confirmation import confirmation, look
from fairexplain.search.alternatives.evaluator import tilts_of
from fairexplain.search.alternatives.finding import Finding
from fairexplain.search.alternatives.scoring import (
    OF_VARIANTS,
    EvaluationSet,
    group_rates,
    scores_of,
)
from fairexplain.search.alternatives.spec import AlternativesSpec
from fairexplain.workspace import studies

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

#: A column that predicts an attribute this well is that attribute under another name.
_GIVES_AWAY = 0.95
_UNUSED_HOLDOUT = "The holdout has no outcomes, so the search could not use it."
_OF_ESTIMATES = (
    "For an estimated attribute, a proxy's strength is against groups drawn by the probabilities, "
    "and so is understated. A model that follows names or addresses less can gain in the estimate "
    "more than in the real groups."
)
_UNUSED_WEIGHTS = "The search counts each row once. Audit a candidate to see it under the weights."

#: Puts the same people into other groups, as a report does to pool the small ones.
Regroup = Callable[[EvaluationSet], EvaluationSet]


class AlternativesStudy(Study):
    """A search for alternatives and its results. Get one from :func:`fairexplain.alternatives`.

    Its ``candidates`` also have ``impact_ratio``, ``approval_rate``, ``trained_with_sensitive``,
    ``dropped``, ``strongest_proxy``, ``within_tolerance``, and the standard errors ``auc_error``
    and ``impact_ratio_error``. The column ``knee`` marks the recommended one.
    """

    @property
    def spec(self) -> AlternativesSpec:
        return cast(AlternativesSpec, super().spec)

    @property
    def notes(self) -> tuple[str, ...]:
        spec = self.spec
        notes = [*super().notes, *spec.champion.inherited]
        if spec.champion.estimated:
            notes.append(_OF_ESTIMATES)
        if spec.recourse is not None and spec.champion.rows == "refitted":
            notes.append(
                "Who is locked out is measured under the champion itself, and not its copy."
            )
        if spec.has_unused_holdout:
            notes.append(_UNUSED_HOLDOUT)
        if spec.has_unused_weights:
            notes.append(_UNUSED_WEIGHTS)
        notes += [
            f"The column {self.data.codebook.label(name)!r} all but gives a sensitive attribute "
            "away. If it is that attribute in another form, leave it out of the columns."
            for name in spec.columns
            if spec.strengths[name] >= _GIVES_AWAY
        ]
        return tuple(notes)

    @property
    def champion(self) -> pd.Series:
        """The champion's validation scores. The Series' name says if it was refitted."""
        about = self.spec.champion
        lockouts = dict(about.lockouts.get("validation", ()))
        return pd.Series(self._search.standing.scores | lockouts, name=about.label)

    @property
    def recommendation(self) -> str:
        """Its ``finding``, as text."""
        return str(self.finding())

    def finding(self, tolerance: float | None = None) -> Finding:
        """The best alternative for at most this loss of AUC, or why there is none, in words.

        Its ``status`` is "found", "none found" or "inconclusive".
        """
        spec = self.spec if tolerance is None else self.spec.changed(tolerance=tolerance)
        return self._search.finding(self._search.some_candidates(), spec)

    def recommend(  # type: ignore[override]
        self,
        *,
        tolerance: float | None = None,
        min_consistency: float | None = None,
        blind: bool = False,
    ) -> int | None:
        """The number of the candidate that ``finding`` recommends, or ``None``.

        ``min_consistency`` and ``blind`` change nothing, since no candidate's score reads a
        sensitive column.
        """
        return self.finding(tolerance).candidate

    def confirmation(self, candidate: int | None = None) -> pd.DataFrame:
        """A chosen candidate beside the champion on the test rows, with paired 95% intervals."""
        number = (
            self.choice if candidate is None else self._search.listing_of(candidate)["candidate"]
        )
        if (recorded := first_look(self, number)) is None:
            raise FairexplainError(
                "The test rows are closed until that candidate is chosen, which the study records."
            )
        return confirmation(recorded).rename_axis(columns=self.spec.champion.label)

    def score(self, model: Any) -> ModelScores:
        """Another model on the validation rows, at the champion's approval rate and knock-outs."""
        people = self._evaluator.validation
        scores = self._sample_of(model, people).scores
        threshold = people.threshold_for(scores, self.spec.champion.approval_rate)
        if threshold is None:
            raise FairexplainError("Its scores tie too often to give the champion's approval rate.")
        found = pd.Series(
            scores_of(people.sample(scores, DecisionRule(threshold).approves(scores)))
        )
        found["fairness"] = found["impact_ratio"]
        return ModelScores.among(self.candidates, self.spec, found, len(scores), ())

    def plot(self, axes: Sequence[str] | None = None) -> Figure:
        """The candidates and the champion, with the tolerance and the choice."""
        if axes is not None:
            raise FairexplainError("A search for alternatives has no axes to choose.")
        return alternatives_chart(self.candidates, self.champion, self.spec, self.choice)

    def sections(self) -> list[Section]:
        def found() -> Iterable[Block]:
            if self.candidates.empty:
                return ["No trial has given a model."]
            return present.overview(self.finding(), self.candidates, self.champion, self.spec)

        def confirmed() -> Iterable[Block]:
            return [] if self.choice is None else confirmation_blocks(self, self.choice)

        return [
            super().sections()[0],
            Section("Front", found),
            Section("Test rows", confirmed),
            *self._proof_sections(),
        ]

    def update(
        self,
        *,
        name: str | None = None,
        floors: Sequence[float] | None = None,
        tolerance: float | None = None,
        max_locked_out: float | Literal["champion"] | None = None,
    ) -> None:
        """Rename the study, or change its ``tolerance`` or its ``max_locked_out``."""
        if floors is not None:
            raise FairexplainError("A search for alternatives has a tolerance, and no floors.")
        limit = read_lockout_limit(max_locked_out, self.spec)
        self._update(name, tolerance=tolerance, max_locked_out=limit)

    @cached_property
    def _test_people(self) -> EvaluationSet:
        return self._evaluator.people(self._evaluator.split.rows("test"))

    def _test(self, case: Case) -> dict[str, float]:
        people, spec = self._test_people, self.spec
        tested = self._sample_of(case.require_model().without_policy, people)
        terms = {
            "tolerance": spec.tolerance,
            "was_recommended": case.candidate == self.recommend(),
        }
        scores = look(self._search.champion.on(people), tested, spec.seed) | terms
        if spec.recourse is not None:
            survey = self._evaluator.draw_survey("test")
            scores |= survey.measure(survey.settle(case.added))
        unknown = OF_VARIANTS if spec.champion.read_by_knockouts else []
        return {name: score for name, score in scores.items() if name not in unknown}

    def _sample_of(self, model: Any, people: EvaluationSet) -> Sample:
        """The model's scores, and its decisions under the search's knock-outs."""
        case = on_rows_of(model, self.data)
        sample = ranked_sample(decide(case, case.people.iloc[people.rows]))
        return people.sample(sample.scores, sample.decisions)


def read_lockout_limit(limit: Any, spec: AlternativesSpec) -> Any:
    """``max_locked_out`` as a share, where it is given as "champion"."""
    if not isinstance(limit, str):
        return limit
    if limit != "champion":
        raise FairexplainError(
            f"The most to lock out is a share from 0 to 1, or 'champion'; got {limit!r}."
        )
    own = spec.champion.lockouts.get("validation")
    return 0 if own is None else own.locked_out  # with none, the specification refuses any limit


def ranked_sample(decided: Decided) -> Sample:
    """The decisions, with the scores that an AUC needs."""
    sample = decided.scored
    if not sample.has("scores"):
        raise FairexplainError(
            "The model gives decisions but no probabilities, so it has no AUC to compare. Give one "
            "with predict_proba or, if it returns a score, state its cut-off."
        )
    # Those who are knocked out and cannot be scored come last.
    return replace(sample, scores=np.nan_to_num(sample.scores, nan=np.nanmin(sample.scores)))


def why_search_is_out_of_date(champion: Case, study: AlternativesStudy) -> str:
    """A sentence, or nothing if the search has the champion's settings as they are now."""
    recorded = study.spec.champion.settings
    if recorded is None:
        return (
            "The settings of this search for alternatives were not recorded, since an earlier "
            "version made it. It may be out of date."
        )
    changed = champion.changed_since(recorded, Affects.ALTERNATIVES)
    if not changed and study.spec.recourse and not has_limits_of_search(champion, study.spec):
        changed = "what may change"
    if changed:
        return (
            "Out of date: since this search for alternatives, there has been a change to "
            f"{changed}. Search again."
        )
    return ""


def first_look(study: AlternativesStudy, candidate: int | None) -> pd.Series | None:
    """The look that first tested the candidate. A later one knew the result."""
    looks = study.looks
    own = looks[looks["candidate"] == candidate]
    return own.iloc[0] if len(own) else None


def finding_among(study: AlternativesStudy, candidates: pd.DataFrame) -> Finding:
    """For the candidates as they were a moment ago, so that a page agrees with its chart."""
    return study._search.finding(candidates, study.spec)


def champion_groups(study: AlternativesStudy, regroup: Regroup | None = None) -> pd.DataFrame:
    """Its approval rate and impact ratio in each group, on the validation rows."""
    people = study._evaluator.validation
    if regroup is not None:
        people = regroup(people)
    return group_rates(people, study._search.champion.on(people))


def sample_on(study: AlternativesStudy, candidate: int | None, people: EvaluationSet) -> Sample:
    """A candidate's scores and decisions on these people, or with ``None`` the champion's."""
    if candidate is None:
        return study._search.champion.on(people)
    model = candidate_case(study._search, candidate).require_model()
    return study._sample_of(model.without_policy, people)


def confirmation_blocks(
    study: AlternativesStudy, candidate: int, regroup: Regroup | None = None
) -> Iterable[Block]:
    """For a candidate that has been chosen."""
    recorded, people = first_look(study, candidate), study._test_people
    if regroup is not None:
        people = regroup(people)
    before, after = (group_rates(people, sample_on(study, n, people)) for n in (None, candidate))
    label = current_codebook(study).label
    return present.confirmed(recorded, before, after, study.looks, study.spec, label)


def recipe_blocks(study: AlternativesStudy, candidate: int) -> Iterable[Block]:
    """How a candidate was made, and what a reader must know of it."""
    row = study.candidates.loc[candidate]
    with study._workspace.read() as db:
        params = studies.trials(db, study.id)[row["trial"]].params
        tilts = tilts_of(studies.rules(db, study.id, int(row["trial"]))[candidate])
    constraints = study._evaluator.constraints(params)
    rule = candidate_rule_in_words(study, row)
    return present.recipe(
        row, params, tilts, constraints, rule, study.spec, current_codebook(study).label
    )
