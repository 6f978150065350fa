"""Robustness: whether advice holds with other sensitive values, other models, and a refit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.datasets.codebook import Codebook
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.variants import Variants
from fairexplain.errors import FairexplainError, listing
from fairexplain.fairness.decisions import Decisions
from fairexplain.models.structure.columns import Opaque
from fairexplain.recourse.answer import Answer
from fairexplain.recourse.diagnosis import diagnose
from fairexplain.recourse.explainer import Explainer
from fairexplain.recourse.features import Features, features_read
from fairexplain.recourse.goal import Goal
from fairexplain.recourse.margins import Margin, average_scores
from fairexplain.recourse.person import Person, Typed
from fairexplain.recourse.posing import Problems
from fairexplain.recourse.predictors import Decider
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.request import Request
from fairexplain.recourse.sentences import joined
from fairexplain.recourse.solving import Solution, solve
from fairexplain.recourse.tasks import Task

_MOST_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False)
class RobustnessChecks:
    """The cases in which an option is tried again."""

    variants: Variants | None = None
    others: Mapping[str, Any] = field(default_factory=dict)
    #: Whether to look only for options that hold in all of them.
    required: bool = False
    #: If set, only options count that clear this margin, whether or not the rest is required.
    margin: Margin | None = None
    #: For the labels of the columns that the variants change.
    codebook: Codebook = field(default_factory=Codebook)

    @property
    def words(self) -> list[str]:
        """Each kind of case, to follow "it holds"."""
        cases = []
        if self.variants is not None:
            changed = joined([*map(self.codebook.label, self.variants.columns)])
            cases.append(f"with {changed} changed")
        if self.others:
            cases.append(f"under {'; '.join(self.others)}")
        return cases

    @property
    def margin_note(self) -> str:
        """How the margin was set and what it costs. Empty if there is none."""
        return "" if self.margin is None else self.margin.note


class Adviser:
    """An explainer whose options can be checked or, if the checks are required, pass them."""

    def __init__(
        self, model: Any, data: Dataset | Features, request: Request, checks: RobustnessChecks
    ) -> None:
        self.explainer, self.checks = Explainer(model, data, request), checks
        self._others = {
            label: Explainer(other, data, request) for label, other in checks.others.items()
        }
        #: The variants that can matter: none, if the model is built so that they cannot.
        self._variants = checks.variants
        if checks.variants is not None and _ignores(self.explainer, checks.variants):
            self._variants = None
        #: The explainer whose options are the advice.
        self.solver = self.explainer
        if checks.required:
            if not checks.words:
                raise FairexplainError(
                    "There is nothing for the advice to hold under. Name a sensitive attribute "
                    "with two or more values in the data, or other models."
                )
            others = [*self._others.values()]
            self.solver = _Strict(self.explainer, others, self._variants, self)
        if checks.margin is not None:
            self.solver = _Lasting(self.solver, self.explainer, checks.margin)

    def explain(self, person: Person) -> Answer:
        return self.solver.explain(person)

    @cached_property
    def check_names(self) -> list[str]:
        """The checks that apply. The variants do not, for a random model."""
        has_variants = self.checks.variants is not None and not self.explainer.is_random
        applies = {"holds_variants": has_variants, "holds_models": bool(self._others)}
        return [name for name in applies if applies[name]]

    @cached_property
    def cases(self) -> int:
        """In how many cases an option has to be tried, to know whether it holds."""
        is_varied = self._variants is not None and "holds_variants" in self.check_names
        return len(self._others) + (len(self._variants.combinations) if is_varied else 0)  # type: ignore[union-attr]

    def holds(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Whether each option works under every variant, and under every other model."""
        return pd.DataFrame(self.marks(rows), rows.index, self.check_names, dtype=bool)

    def marks(self, rows: pd.DataFrame) -> np.ndarray:
        """The same as an array, with one column for each of ``check_names``."""
        marks = np.empty((len(rows), len(self.check_names)), dtype=bool)
        if "holds_variants" in self.check_names:
            marks[:, 0] = self._under_variants(rows)
        if self._others:
            marks[:, -1] = self.under_others(rows).all(axis=1)
        return marks

    def under_others(self, rows: pd.DataFrame) -> pd.DataFrame:
        """One column for each other model: whether it accepts the option."""
        verdicts = {label: accepts(other, rows) for label, other in self._others.items()}
        return pd.DataFrame(verdicts, index=rows.index, dtype=bool)

    def _under_variants(self, rows: pd.DataFrame) -> np.ndarray:
        holds, variants = np.ones(len(rows), dtype=bool), self._variants
        rows = self.explainer.data.sets.collapsed(rows)
        if variants is None or not len(rows):
            return holds
        # A call costs more than its rows, so the variants of a few rows go in together.
        combinations, together = variants.combinations, max(1, _MOST_ROWS_AT_ONCE // len(rows))
        for start in range(0, len(combinations), together):
            copies = [variants.apply(rows, each) for each in combinations[start : start + together]]
            met = accepts(self.explainer, pd.concat(copies, ignore_index=True))
            holds &= met.reshape(len(copies), -1).all(axis=0)
        return holds


def accepts(explainer: Explainer, rows: pd.DataFrame) -> np.ndarray:
    """Whether each row gets the desired outcome from all of the explainer's models."""
    pairs = zip(explainer.models, explainer.goals, strict=True)
    return np.all([goal.met(model, rows) for model, goal in pairs], axis=0)


def _ignores(explainer: Explainer, variants: Variants) -> bool:
    return all(
        Decisions(model, explainer.frame, goal.label or "").by_construction(variants)
        for model, goal in zip(explainer.models, explainer.goals, strict=True)
    )


class _Strict(Explainer):
    """An explainer whose options must pass every check.

    Each variant of the person is one more predictor on the same grid, so proofs carry over.
    """

    def __init__(
        self, own: Explainer, others: list[Explainer], variants: Variants | None, adviser: Adviser
    ) -> None:
        models = [model for each in (own, *others) for model in each.models]
        super().__init__(models, own.table, own.request)
        self._own, self._others, self._variants = own, others, variants
        self._adviser, self.deciding = adviser, own.deciding
        varied = () if variants is None else variants.columns
        if both := [name for name in varied if name in own.request.names]:
            raise FairexplainError(
                f"Advice cannot both change {listing(both)} and hold whatever its value. Take it "
                "out of the actionable variables, or do not ask for advice that holds."
            )
        self.features = list(dict.fromkeys([*features_read(models), *varied]))

    def asking(self, **changes: Any) -> Explainer:
        return _Strict(self._own.asking(**changes), self._others, self._variants, self._adviser)

    def problems(self, people: Typed) -> list[Problems]:
        return [
            replace(each, versions=[*self._versions(each)], is_checked=True)
            for each in super().problems(people)
        ]

    def solve(self, problem: Problem) -> Task[Solution]:
        deciding = problem.predictors[: self.deciding]
        plain = replace(problem, predictors=deciding, is_checked=False)
        solution = yield from solve(plain)
        if solution.status == "already_met":  # not refused, whatever the other cases say
            return solution
        problem.budget.work += problem.budget.spent  # the second search has as much again
        if plain.is_random:
            return (yield from solve(problem))
        # The plain search is cheap. Its options that hold are efficient here too, so they settle
        # the question if all of them do, and otherwise outlast a search that runs out of work.
        if not len(solution.points):
            return solution
        if problem.or_better:  # an option may hold in every case, and yet not further on
            return (yield from solve(problem))
        problem.budget.spend(len(solution.points))
        marks = yield from problem.ask(
            self._adviser.marks, problem.grid, solution.points, whole_rows=True
        )
        held = marks.all(axis=1)
        return solution if held.all() else (yield from solve(problem, solution.points[held]))

    def answer(self, problem: Problem, solution: Solution) -> Answer:
        answer = super().answer(problem, solution)
        if answer.status == "already_met":
            return answer
        note = f"Only options that also work {' and '.join(self._adviser.checks.words)} count here."
        return replace(answer, notes=(*answer.notes, note))

    def _versions(self, problems: Problems) -> Iterator[tuple[int, Decider, np.ndarray]]:
        variants, people = self._variants, problems.grids.people
        if variants is None:
            return
        rows = people.frame
        is_affected, own = variants.affected(rows), variants.own(rows)
        for number, combination in enumerate(variants.combinations):
            counts = is_affected & (own != number)
            if counts.any():
                varied = people.with_cells(variants.apply(rows, combination))
                grids = replace(problems.grids, people=varied)
                for place, decider in enumerate(problems.deciders[: self.deciding]):
                    yield place, replace(decider, grids=grids), counts


class _Lasting(Explainer):
    """An explainer whose options must also clear a margin on the mean score of some refits.

    That mean is one more predictor on the grid of the ``inner`` explainer, so proofs carry over.
    """

    def __init__(self, inner: Explainer, own: Explainer, margin: Margin) -> None:
        super().__init__(inner.models, inner.table, inner.request)
        self._inner, self._own, self._margin = inner, own, margin
        self.features, self.deciding = inner.features, own.deciding
        self._means = [] if margin.level is None else average_scores(own, margin.refits)

    def asking(self, **changes: Any) -> Explainer:
        return _Lasting(self._inner.asking(**changes), self._own.asking(**changes), self._margin)

    def explain(self, person: Person) -> Answer:
        answer = super().explain(person)
        if answer.status == "already_met":
            return answer
        plain = answer
        if self._means:
            least_only = {"distance": self.request.total, "objectives": (), "method": "auto"}
            plain = self._inner.asking(**least_only).explain(person)
        # An option that clears the margin is one without it too, which a search may have missed.
        efforts = [*plain.effort(), *answer.effort()]
        if not efforts:
            return answer
        answer = replace(answer, plain_effort=min(efforts))
        notes = [_compare_efforts(answer, plain.least_proved)] if self._means else []
        return replace(answer, notes=(*answer.notes, *notes))

    def problems(self, people: Typed) -> list[Problems]:
        return [
            replace(each, versions=[*each.versions, *self._deciders(each)])
            for each in self._inner.problems(people)
        ]

    def solve(self, problem: Problem) -> Task[Solution]:
        if not self._means:
            return (yield from self._inner.solve(problem))
        plain = replace(problem, predictors=problem.predictors[:1], is_checked=False)
        if (yield from plain.models_accept(problem.spots[:1])):  # whatever the refits say
            return (yield from solve(plain))
        return (yield from solve(replace(problem, deciders="the model with a margin for refits")))

    def answer(self, problem: Problem, solution: Solution) -> Answer:
        answer = self._inner.answer(problem, solution)
        if answer.status == "already_met":
            return answer
        notes = (*answer.notes, self._margin.note)
        diagnosing = partial(diagnose, self, answer.own_values)
        return replace(answer, notes=notes, _diagnose=diagnosing, _explainer=self)

    def _deciders(self, problems: Problems) -> Iterator[tuple[int, Decider, np.ndarray]]:
        everyone = np.ones(len(problems), dtype=bool)
        for mean in self._means:
            assert self._margin.level is not None
            structure = mean.structure if self.request.method == "auto" else Opaque()
            goal = Goal(low=self._margin.level)
            yield 0, Decider(mean, goal, structure, problems.grids), everyone


def _compare_efforts(answer: Answer, is_plain_proved: bool) -> str:
    """The extra effort of advice that lasts, in words."""
    plain, verb = answer.plain_effort, "is" if is_plain_proved else "found is"
    before = f"Without the margin, the least effort {verb} {plain:.3g}"
    if not len(answer.rows):
        return f"{before}: the model has a way out today, which may not last."
    effort = answer.effort().min()
    if effort == plain:
        return f"{before}. Advice that lasts takes no more."
    extra = f", or {effort / plain - 1:,.0%} more" if plain else ""
    return f"{before}. Advice that lasts takes {effort:.3g}{extra}."
