"""A study: a handle on its rows in the workspace."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from datetime import datetime
from typing import TYPE_CHECKING, Any

import pandas as pd

from fairexplain.api.deletion import delete_study
from fairexplain.api.jobs.executor import Executor
from fairexplain.api.jobs.resumable import Resumable
from fairexplain.api.saved import SavedModel
from fairexplain.api.studies.lockouts import Lockouts, find_lockouts
from fairexplain.api.studies.progress import StudyProgress, progress_of
from fairexplain.api.studies.scoring import ModelScores, score_model
from fairexplain.api.verify import proofs_as_audited
from fairexplain.case.case import Case
from fairexplain.case.opening import candidate_case, current
from fairexplain.case.searches import Search
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.corrections import dropped_row_warnings
from fairexplain.datasets.dataset import Dataset
from fairexplain.errors import FairexplainError, require_type
from fairexplain.models.decision import DecisionRule, score_name
from fairexplain.models.knockouts import knockouts_in_words
from fairexplain.models.searched import SearchedModel
from fairexplain.plots.front import front_chart
from fairexplain.plots.objectives import USUAL_AXES, objectives_chart
from fairexplain.present import html
from fairexplain.present.blocks import Block, Notes, Section
from fairexplain.present.lockouts import describe_way_out
from fairexplain.present.study import describe_candidate, overview
from fairexplain.search.alternatives.spec import AlternativesSpec
from fairexplain.search.insights.insights import Insights
from fairexplain.search.lockout import MOST_PEOPLE
from fairexplain.search.presets import PRESETS
from fairexplain.search.proxy import Proxy
from fairexplain.search.ranking import rank, recommended
from fairexplain.search.spec import Spec, with_third_floor
from fairexplain.search.trial import Trial
from fairexplain.workspace import studies

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class ScoresMovedWarning(UserWarning):
    """A model that was fitted again no longer has the scores that its study lists."""


class Study(Resumable):
    """A search and its results. Every property reads the workspace, so it is always current.

    Get one from :func:`fairexplain.optimize`, :func:`fairexplain.alternatives` or
    :func:`fairexplain.open_study`.
    """

    def __init__(self, search: Search) -> None:
        super().__init__(search.workspace, search.id)
        self._search = search

    def __repr__(self) -> str:
        return f"Study({self.id!r})"

    def _repr_html_(self) -> str:
        return html.notebook(self.name, self.sections())

    @property
    def name(self) -> str:
        return self._search.stored.name

    @property
    def spec(self) -> Spec:
        """The arguments of ``optimize`` that decide its results."""
        return self._search.stored.spec

    @property
    def versions(self) -> dict[str, str]:
        """The version of each library when the study began."""
        return self._search.stored.versions

    @property
    def data(self) -> Dataset:
        return self._evaluator.data.expanded

    @property
    def notes(self) -> tuple[str, ...]:
        """Cautions about the study's people and groups, a sentence each."""
        published = PRESETS[self.spec.preset].notes if self.spec.preset else []
        return (*dropped_row_warnings(self.data), *published, *self._recourse_notes)

    @property
    def progress(self) -> StudyProgress:
        with self._workspace.read() as db:
            return progress_of(db, studies.get(db, self.id))

    @property
    def trials(self) -> pd.DataFrame:
        """One row a fit: trial, model, status, seconds, hyperparameters, elapsed and log."""
        with self._workspace.read() as db:
            rows = [vars(trial) for trial in studies.trials(db, self.id)]
        table = pd.DataFrame(rows, columns=[field.name for field in fields(Trial)])
        table = table.rename(columns={"params": "hyperparameters"}).reset_index(names="trial")
        return table[["trial", "model", "status", "seconds", "hyperparameters", "elapsed", "log"]]

    @property
    def candidates(self) -> pd.DataFrame:
        """One row a fit and decision rule, with its validation scores and place on the front."""
        return self._search.candidates

    @property
    def looks(self) -> pd.DataFrame:
        """Every look at the test rows: its time, candidate, reason and scores. The last is the
        study's choice."""
        with self._workspace.read() as db:
            rows = studies.looks(db, self.id)
        table = pd.DataFrame(rows or None, columns=None if rows else ["created", "candidate"])
        times = pd.to_datetime(table.pop("created"), unit="s", utc=True).dt.floor("s")
        return pd.concat([times.rename("time"), table], axis=1)

    @property
    def choice(self) -> int | None:
        """The candidate that was last chosen."""
        return self._search.choice

    @property
    def recommendation(self) -> str:
        """The knee in a sentence, with its lowest impact ratio and its strongest proxy.

        Where nothing meets the floors, it says what the best reached, and which floors would do.
        """
        try:
            table = self._search.some_candidates()
            knee = table.loc[recommended(table, self.spec)]
        except FairexplainError as nothing:
            return str(nothing)
        return candidate_in_words(self, knee, is_recommended=True)

    def rows(self, part: str) -> pd.DataFrame:
        """The "train", "validation" or "test" rows, the target included."""
        return self._search.rows(part)

    def recommend(self, *, min_consistency: float | None = None, blind: bool = False) -> int:
        """The number of the recommended candidate, which is called the knee.

        With ``min_consistency``, it is instead the most accurate candidate that is at least so
        consistent. ``blind`` considers only candidates that read no sensitive value.
        """
        table = self._search.some_candidates()
        if blind:
            table = rank(table[~table["reads_sensitive"]], self.spec)
        return recommended(table, self.spec, min_consistency)

    def model(self, candidate: int | None = None) -> SavedModel:
        """A candidate, by default the knee, as a saved model that decides on raw rows."""

        case = candidate_case(self._search, candidate)
        _warn(case.cautions)
        return SavedModel(case)

    def choose(self, candidate: int | None = None, *, reason: str = "") -> dict[str, float]:
        """Choose a candidate, by default the knee, and return its scores on the test rows.

        The study records each such look, because choosing again after one spoils the test.
        """
        case = candidate_case(self._search, candidate)
        _warn(case.cautions)
        scores = self._test(case)
        with self._workspace.write() as db:
            studies.add_look(db, self.id, case.candidate or 0, reason, scores)
        return scores

    def score(self, model: Any) -> ModelScores:
        """A model from elsewhere, scored on the validation rows as the candidates were."""
        return score_model(model, self._evaluator, self.candidates)

    def insights(self) -> Insights:
        """What the trials so far say: which hyperparameters mattered, and whether to search on."""
        return Insights(self.trials, self.candidates, self.spec)

    def lockouts(self, candidate: int | None = None) -> Lockouts:
        """Who is locked out under a candidate, by default the knee. It needs ``recourse=True``."""
        return find_lockouts(candidate_case(self._search, candidate))

    def plot(self, axes: Sequence[str] | None = None) -> Figure:
        """The candidates on the objectives, with the fronts, the knee and the choice.

        In a study with three objectives, ``axes`` names two, such as ("locked_out", "consistency"),
        and the third is the color.
        """
        if self.spec.weighs_recourse:
            table, axes = self.candidates, USUAL_AXES if axes is None else axes
            return objectives_chart(table, self.spec, axes, selected=self.choice)
        if axes is not None:
            raise FairexplainError("This study has two objectives, so it has no axes to choose.")
        return front_chart(self.candidates, self.spec, selected=self.choice)

    def sections(self) -> list[Section]:
        progress = self.progress
        state: list[Block] = [
            f"Study {self.id} is {progress.status}: {progress.words}.",
            Notes(self.notes),
        ]

        def front() -> Iterable[Block]:
            if self.candidates.empty:
                return ["No trial has given a model."]
            return overview(self.candidates, self.spec, self.recommendation)

        return [Section("Study", state.copy), Section("Front", front), *self._proof_sections()]

    def update(self, *, name: str | None = None, floors: Sequence[float] | None = None) -> None:
        """Rename the study, or move its floors. Giving two floors leaves a third as it is."""
        if self.spec.weighs_recourse:
            floors = with_third_floor(floors, self.spec.floors[2])
        self._update(name, floors=floors)

    def resume(
        self,
        *,
        add_trials: int | None = None,
        add_seconds: float | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
        wait: bool = True,
        progress: bool = False,
    ) -> None:
        """Go on to the end of the budget, first adding trials for each model, or seconds.

        By default it has as many ``workers`` as it last had.
        """
        executor = Executor(workers, scheduler)
        with self._workspace.write() as db:
            stored = studies.get(db, self.id)
            if executor.scheduler is None:
                stored.spec.require_installed()
            done = [trial.model for trial in studies.trials(db, self.id)]
            spec = stored.spec.extended(
                add_trials, add_seconds, done, progress_of(db, stored).seconds
            )
            job = executor.job(db, "search", self.id, background=not wait)
            studies.update(db, self.id, name=stored.name, spec=spec)
        self._begin(job, with_bar=progress)

    def delete(self) -> None:
        """Stop and delete the study, and its data once nothing else needs that."""
        delete_study(self._workspace, self.id)

    @property
    def _recourse_notes(self) -> list[str]:
        request = self.spec.recourse
        if request is None:
            return []
        notes = [describe_way_out(request, self.data.codebook.label)]
        if len(self._evaluator.split.scored()) > MOST_PEOPLE["validation"]:
            drawn, tested = len(self._evaluator.lockout.rows), MOST_PEOPLE["test"]
            notes.append(
                f"Who is locked out is measured on a fixed sample of {drawn:,} validation people, "
                f"drawn by group, and on up to about {tested:,} test people."
            )
        return notes

    @property
    def _evaluator(self) -> Any:
        return self._search.evaluator

    def _proof_sections(self) -> list[Section]:
        """What is proved about the chosen candidate, if there is one."""
        choice = self.choice

        def blocks() -> Iterator[Block]:
            case = candidate_case(self._search, choice)
            yield f"What is proved about the chosen candidate {choice}, on {case.whom}:"
            yield from proofs_as_audited(case)

        return [] if choice is None else [Section("The chosen candidate", blocks)]

    def _update(self, name: str | None, **changes: Any) -> None:
        require_type(name, str | None, "A study's name must be text")
        if name is not None and not name.strip():
            raise FairexplainError("A study's name cannot be empty.")
        with self._workspace.write() as db:
            stored = studies.get(db, self.id)
            spec = stored.spec.changed(**{n: v for n, v in changes.items() if v is not None})
            studies.update(db, self.id, name=name or stored.name, spec=spec)

    def _test(self, case: Case) -> dict[str, float]:
        """A study scores its candidates as it listed them, with no knock-out and no band."""
        model = case.require_model()
        return self._evaluator.test(model if isinstance(model, SearchedModel) else case.added)


def created_at(study: Study) -> datetime:
    """When it was begun, in local time."""
    return datetime.fromtimestamp(study._search.stored.created)


def dataset_key_of(study: Study) -> str:
    return study._search.stored.dataset


def advised_candidate(study: Study) -> int:
    """The recommended candidate. Where there is none, the error says why."""
    return study._search.recommended()


def candidate_in_words(study: Study, listed: pd.Series, *, is_recommended: bool) -> str:
    """A row of ``candidates`` in a sentence, with the study's strongest proxy by its label."""
    proxy = study._search.strongest_proxy
    if proxy is not None:
        label = current_codebook(study).label
        proxy = Proxy(label(proxy.column), label(proxy.attribute), proxy.strength)
    return describe_candidate(listed, study.spec, proxy, is_recommended=is_recommended)


def varied_in_words(study: Study) -> str:
    """The columns whose values a study's consistency changes, by their labels."""
    spec = study.spec
    return " and ".join(map(current_codebook(study).label, spec.proxy or spec.sensitive))


def candidate_rule_in_words(study: Study, listed: pd.Series) -> str:
    """The rule of a row of ``candidates`` in words, without fitting its model again."""
    codebook, outcome = current_codebook(study), study._evaluator.outcome
    rule = DecisionRule(listed["threshold"], "above", outcome.favorable)
    said = [rule.in_words(score_name(rule.score_of, outcome.target, codebook))]
    if isinstance(spec := study.spec, AlternativesSpec):
        if spec.champion.referral_rate:
            said.append(
                f"A band below that refers about {spec.champion.referral_rate:.0%} of people."
            )
        said.append(knockouts_in_words(spec.champion.knockouts, codebook))
    return " ".join(filter(None, said))


def current_codebook(study: Study) -> Codebook:
    """The labels of a study's columns and levels, with any that were given after it began."""
    search = study._search
    return current(Case(study.id, "", None, search.data, search=search)).described.codebook


def _warn(cautions: tuple[str, ...]) -> None:
    for caution in cautions:
        warnings.warn(caution, ScoresMovedWarning, stacklevel=3)
