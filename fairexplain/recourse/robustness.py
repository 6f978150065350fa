"""Robustness: whether advice holds with other sensitive values, and under other models."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.variants import Variants
from fairexplain.errors import FairexplainError, listing
from fairexplain.fairness.decisions import Decisions
from fairexplain.recourse.answer import Answer
from fairexplain.recourse.explainer import Explainer
from fairexplain.recourse.features import features_read
from fairexplain.recourse.person import Person
from fairexplain.recourse.problem import Problem
from fairexplain.recourse.request import Request
from fairexplain.recourse.sentences import joined
from fairexplain.recourse.solving import solve

_MOST_ROWS_AT_ONCE = 50_000


@dataclass(frozen=True, eq=False)
class RobustnessChecks:
    """The cases in which an option is tried again."""

    variants: Variants | None = None
    others: Mapping[str, Any] = field(default_factory=dict)
    #: Whether to look only for options that hold in all of them.
    required: bool = False

    @property
    def words(self) -> list[str]:
        """Each kind of case, to follow "it holds"."""
        cases = []
        if self.variants is not None:
            cases.append(f"with {joined([*map(str, self.variants.columns)])} changed")
        if self.others:
            cases.append(f"under {'; '.join(self.others)}")
        return cases


class Adviser:
    """An explainer whose options can be checked or, if the checks are required, pass them."""

    def __init__(
        self, model: Any, data: Dataset, request: Request, checks: RobustnessChecks
    ) -> None:
        self.explainer, self.checks = Explainer(model, data, request), checks
        self._others = {
            label: Explainer(other, data, request) for label, other in checks.others.items()
        }
        #: The variants that can matter: none, if the model is built so that they cannot.
        self._variants = checks.variants
        if checks.variants is not None and _ignores(self.explainer, checks.variants):
            self._variants = None
        self._strict = None
        if checks.required:
            if not checks.words:
                raise FairexplainError(
                    "There is nothing for the advice to hold under. Name a sensitive attribute "
                    "with two or more values in the data, or other models."
                )
            self._strict = _Strict(self.explainer, [*self._others.values()], self._variants)

    def explain(self, person: Person) -> Answer:
        if self._strict is None:
            return self.explainer.explain(person)
        plain = self.explainer.problem(person)
        solution = solve(plain)
        if solution.status == "already_met":  # not refused, whatever the other cases say
            return self.explainer.answer(plain, solution)
        # The plain search is cheap. Its options that hold are efficient here too, so they settle
        # the question if all of them do, and otherwise outlast a search that runs out of time.
        held = self.holds(plain.grid.rows(solution.points)).all(axis=1).to_numpy()
        problem = self._strict.problem(person)
        if plain.is_random:
            solution = solve(problem)
        elif not held.all():
            solution = solve(problem, known=solution.points[held])
        answer = self._strict.answer(problem, solution)
        note = f"Only options that also work {' and '.join(self.checks.words)} count here."
        return replace(answer, notes=(*answer.notes, note))

    def holds(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Whether each option works under every variant, and under every other model.

        A check that does not apply has no column, as the variants have none for a random model.
        """
        table = pd.DataFrame(index=rows.index)
        if self.checks.variants is not None and not self.explainer.is_random:
            table["holds_variants"] = self._under_variants(rows)
        if self._others:
            table["holds_models"] = self.under_others(rows).all(axis=1)
        return table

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

    def __init__(self, own: Explainer, others: list[Explainer], variants: Variants | None) -> None:
        models = [model for each in (own, *others) for model in each.models]
        super().__init__(models, own.data, own.request)
        self._own, self._others, self._variants = own, others, variants
        varied = () if variants is None else variants.columns
        if both := [name for name in varied if name in own.request.names]:
            raise FairexplainError(
                f"Advice cannot both change {listing(both)} and hold whatever its value. Take it "
                "out of the actionable variables, or do not ask for advice that holds."
            )
        self.features = list(dict.fromkeys([*features_read(models), *varied]))

    def asking(self, **changes: Any) -> Explainer:
        return _Strict(self._own.asking(**changes), self._others, self._variants)

    def problem(self, person: Person) -> Problem:
        problem, variants = replace(super().problem(person), is_checked=True), self._variants
        row = problem.grid.person
        if variants is None or not variants.affected(row)[0]:
            return problem
        own = variants.own(row)[0]
        grids = [
            replace(problem.grid, person=variants.apply(row, combination))
            for place, combination in enumerate(variants.combinations)
            if place != own
        ]
        deciding = problem.predictors[: len(self._own.models)]
        more = [replace(predictor, grid=grid) for grid in grids for predictor in deciding]
        return replace(problem, predictors=(*problem.predictors, *more))
