"""A stored search, as far as a case needs it: its rows, its candidates and their fitted models."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property, limit_to_one_thread
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.splits import Split
from fairexplain.errors import FairexplainError
from fairexplain.metrics import METRICS
from fairexplain.models.base import Model
from fairexplain.models.searched import OperatingPoint
from fairexplain.search.alternatives.champion import Champion, Standing
from fairexplain.search.alternatives.evaluator import why_no_candidate
from fairexplain.search.alternatives.finding import Finding, finding, rank_candidates
from fairexplain.search.alternatives.spec import AlternativesSpec
from fairexplain.search.kinds import evaluator_for
from fairexplain.search.proxy import Proxy, find_strongest_proxy
from fairexplain.search.ranking import candidate_table, rank, recommended
from fairexplain.search.spec import Spec
from fairexplain.search.trial import Fit, Trial
from fairexplain.workspace import cache, datasets, jobs, studies
from fairexplain.workspace.store import Workspace


class Search:
    """It reads the workspace for whatever can change, and keeps what cannot. ``Study`` wraps it."""

    def __init__(self, workspace: Workspace, key: str) -> None:
        self.workspace, self.id = workspace, key
        #: The candidates when they were last read, with their number and the specification then.
        self._ranked: tuple[object, pd.DataFrame] | None = None
        #: By candidate, whether it is proved to keep the directions of a search for alternatives.
        self._proved: dict[int, bool] = {}

    @property
    def stored(self) -> studies.StoredStudy:
        with self.workspace.read() as db:
            return studies.get(db, self.id)

    @property
    def name(self) -> str:
        return self.stored.name

    @property
    def spec(self) -> Spec:
        return self.stored.spec

    @cached_property
    def evaluator(self) -> Any:
        with self.workspace.read() as db:
            stored = studies.get(db, self.id)
            data, split = datasets.get(db, stored.dataset), studies.split(db, self.id)
        return evaluator_for(data, stored.spec, split)

    @property
    def data(self) -> Dataset:
        return self.evaluator.data.expanded

    def rows(self, part: str) -> pd.DataFrame:
        return self.data.frame.iloc[self.evaluator.split.rows(part)]

    @property
    def candidates(self) -> pd.DataFrame:
        with self.workspace.read() as db:
            spec, last = studies.get(db, self.id).spec, self._ranked
            state = studies.count_candidates(db, self.id), spec  # candidates are only ever added
            if last is not None and last[0] == state:
                return last[1].copy()
            table = candidate_table(studies.candidates(db, self.id), spec)
            trials = studies.trials(db, self.id) if isinstance(spec, AlternativesSpec) else []
        if isinstance(spec, AlternativesSpec):
            table = rank_candidates(table, trials, self.standing, spec, self._prove)
        else:
            table = rank(table, spec)
        self._ranked = state, table
        return table.copy()

    @property
    def choice(self) -> int | None:
        """The candidate that was last chosen."""
        with self.workspace.read() as db:
            looks = studies.looks(db, self.id)
        return looks[-1]["candidate"] if looks else None

    @cached_property
    def champion(self) -> Champion:
        """In a search for alternatives, the champion's score and decision for each row."""
        with self.workspace.read() as db:
            return studies.champion(db, self.id)

    @cached_property
    def standing(self) -> Standing:
        """In a search for alternatives, where the champion stands on the validation rows."""
        evaluator = self.evaluator
        untested = np.setdiff1d(np.arange(len(evaluator.truth)), evaluator.split.rows("test"))
        people = evaluator.validation, evaluator.people(untested)
        is_refitted = evaluator.spec.champion.rows == "refitted"
        return Standing.of(self.champion, *people, is_refitted=is_refitted)

    @cached_property
    def strongest_proxy(self) -> Proxy | None:
        """In a search for a trade-off, the input that best gives a sensitive attribute away."""
        return find_strongest_proxy(self.evaluator)

    def finding(self, candidates: pd.DataFrame, spec: AlternativesSpec) -> Finding:
        """In a search for alternatives, the one to recommend among these, or why there is none."""
        with self.workspace.read() as db:
            history, looks = jobs.history(db, self.id), studies.looks(db, self.id)
        is_finished = not history or history[-1].status == "finished"
        label = self.evaluator.data.codebook.label
        return finding(
            candidates, self.standing, spec, self._prove, looks, label, is_finished=is_finished
        )

    def some_candidates(self) -> pd.DataFrame:
        """The candidates. If there are none, the error says why."""
        table = self.candidates
        if not table.empty:
            return table
        with self.workspace.read() as db:
            trials = studies.trials(db, self.id)
        if not trials:
            raise FairexplainError(
                "No trial has finished. Wait for the study, or resume it with more time."
            )
        spec = self.spec
        if isinstance(spec, AlternativesSpec) and any(t.status == "finished" for t in trials):
            raise FairexplainError(why_no_candidate(spec))
        cause = trials[-1].log.strip().splitlines()[-1]
        raise FairexplainError(f"Every trial so far has failed. The last one said: {cause}")

    def recommended(self) -> int:
        """The candidate to take where none is named. If there is none, the error says why."""
        spec, table = self.spec, self.some_candidates()
        if not isinstance(spec, AlternativesSpec):
            return recommended(table, spec, None)
        found = self.finding(table, spec)
        if found.candidate is None:
            raise FairexplainError(f"{found} Any candidate can still be named by its number.")
        return found.candidate

    def listing_of(self, number: Any) -> dict[str, Any]:
        """A candidate's row of ``candidates``."""
        table = self.some_candidates()
        if not pd.api.types.is_number(number) or number not in range(len(table)):
            raise FairexplainError(
                f"The study has no candidate {number!r}. They run from 0 to {len(table) - 1}."
            )
        return table.iloc[[int(number)]].to_dict("records")[0]

    def model(self, listed: Mapping[str, Any]) -> tuple[Model, tuple[str, ...]]:
        """A listed candidate's model, with a caution if it no longer has its listed scores."""
        with self.workspace.read() as db:
            stored, trial = studies.get(db, self.id), studies.trials(db, self.id)[listed["trial"]]
            points = studies.rules(db, self.id, listed["trial"])
        fit, point = self._fit(listed["trial"], trial, points.values()), points[listed["candidate"]]
        cautions = _moved_scores(fit, point, listed, stored.spec, stored.versions)
        return self.evaluator.model(fit.scorer, point), cautions

    def refitted(self, listed: Mapping[str, Any], rows: np.ndarray) -> Model:
        """A listed candidate's trial, fitted only on the rows at these positions."""
        with self.workspace.read() as db:
            trial = studies.trials(db, self.id)[listed["trial"]]
            point = studies.rules(db, self.id, listed["trial"])[listed["candidate"]]
        is_left = np.ones(len(self.evaluator.truth), np.int8)
        is_left[rows] = 0
        evaluator = evaluator_for(self.data, self.spec, Split(part=is_left, fold=is_left - 1))
        return evaluator.model(evaluator.refit(trial.model, trial.params, [point])[1], point)

    def _prove(self, listed: pd.Series) -> bool:
        """Whether the very model that a candidate hands out keeps the search's directions."""
        number = int(listed["candidate"])
        if number not in self._proved:
            model, _ = self.model(listed.to_dict())
            self._proved[number] = self.evaluator.keeps_directions(model)
        return self._proved[number]

    def _fit(self, number: int, trial: Trial, points: Iterable[OperatingPoint]) -> Fit:
        """A trial's fit from the cache, or else fitted again from the study's record."""
        if content := cache.get(self.workspace, self.id, number):
            with suppress(Exception):  # a pickle that other code wrote can fail in any way
                return Fit.from_bytes(content)
        import_module(self.evaluator.library)  # only libraries that are loaded can be limited
        with limit_to_one_thread():  # as in a worker
            candidates, scorer = self.evaluator.refit(trial.model, trial.params, list(points))
        fit = Fit(scorer, candidates)
        cache.put(self.workspace, self.id, number, fit.to_bytes())
        return fit


def _moved_scores(
    fit: Fit,
    point: OperatingPoint,
    listed: Mapping[str, Any],
    spec: Spec,
    versions: Mapping[str, str],
) -> tuple[str, ...]:
    """A message if the fit does not have the validation scores that its candidate lists."""
    scores = next(candidate.scores for candidate in fit.candidates if candidate.rule == point)
    moves = [
        f"{m.noun} from {listed[m.name]:{m.format}} to {scores[m.name]:{m.format}}"
        for m in map(METRICS.__getitem__, spec.main_scores)
        if m.name in scores and abs(scores[m.name] - listed[m.name]) > 1e-9
    ]
    if not moves:
        return ()
    now = cache.library_versions()
    upgrades = [f"{k} {v} is now {now[k]}" for k, v in versions.items() if now.get(k, v) != v]
    return (
        f"Candidate {listed['candidate']} was fitted again from its record, and its validation "
        f"scores moved: {', '.join(moves)}. "
        + (f"Since the search, {', '.join(upgrades)}." if upgrades else "The machine may differ."),
    )
