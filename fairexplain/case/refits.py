"""A case's refits: its own recipe on most of its training rows, at its own approval rate."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from fairexplain.case.case import Case
from fairexplain.case.evidence import result_columns
from fairexplain.case.settings import ASKING, RULE
from fairexplain.datasets.schema import is_among
from fairexplain.errors import Unstated
from fairexplain.models.base import Model
from fairexplain.models.refitting import CannotRefit, outcomes_as_classes, refit, require_recipe
from fairexplain.models.stating import decision_of, with_decision
from fairexplain.models.wrapped import as_model

#: The share of the training rows that each refit sees.
ROWS_SEEN = 0.9
#: The refits by their numbers: those whose scores are averaged, those that the margin is fitted
#: on, and those that the report measures on.
AVERAGED, JUDGES, UNSEEN = range(5), range(5, 20), range(20, 30)

_ROWS_COMPARED = 20_000
#: A refit whose answers correlate less than this with the model's was not made as the model was.
_LEAST_LIKENESS = 0.5
_DEPENDS_ON = (*RULE, *ASKING, "target", "favorable", "identifier", "one_hot", "weights", "seed")

#: Fits the recipe on the training rows at some positions, with a seed for steps that have none.
_Fit = Callable[[np.ndarray, int], Model]


def require_refittable(case: Case) -> None:
    """Raise ``CannotRefit`` for what can be told without a fit, or ask about the training rows."""
    if case.search is not None:
        return
    require_recipe(case.require_model())
    settings = case.settings
    if settings.training_rows is False:
        raise CannotRefit("its data is not what it was fitted on")
    if settings.target not in case.whole.frame:
        raise CannotRefit("its data names no outcome", "Name that column as the target.")
    if settings.training_rows is None:
        raise Unstated(
            "Advice that survives a refit needs the model's training rows. Was it fitted on the "
            "rows of its data?",
            {"Yes": {"training_rows": True}, "No": {"training_rows": False}},
            "Give the answer to `explain` or to the saved model's `update`, or use "
            "--training-rows. Or else give models that stand for its refits, as `others`.",
        )


def make_refits(case: Case, numbers: range) -> list[Model]:
    """These refits of the case's model, without its policy. Each is seeded, and fitted once."""
    require_refittable(case)
    key = repr([getattr(case.settings, name) for name in _DEPENDS_ON])
    refitter = case.remembered(("refitter", key), lambda: _Refitter(case))
    return [case.remembered(("refit", key, n), partial(refitter.make, n)) for n in numbers]


class _Refitter:
    def __init__(self, case: Case) -> None:
        frame, self._seed = case.whole.expanded.frame, case.settings.seed
        inputs = [name for name in frame if name not in result_columns(case)]
        self._model = as_model(case.require_model().without_policy, inputs)
        if case.search is None:
            self._positions = np.flatnonzero(frame[case.settings.target].notna())
        else:
            self._positions = case.search.evaluator.split.fitted_finally()
            # Under a run's recorded settings, it is in a wrapper that leaves the rule to it.
            self._model = with_decision(self._model, decision_of(self._model))
        self._compared = frame.iloc[self._positions[:: len(self._positions) // _ROWS_COMPARED + 1]]
        self._answers = _numbers_given(self._model, self._compared)
        if case.search is None:
            self._fit = self._choose_fit(case, frame)
        else:
            search, listed = case.search, case.search.listing_of(case.candidate)
            self._fit = lambda rows, _: with_decision(
                search.refitted(listed, rows), decision_of(self._model)
            )

    def make(self, number: int) -> Model:
        fitted = self._fit(*self._draw(number))
        answers = _numbers_given(fitted, self._compared)
        if self._likeness(answers) < _LEAST_LIKENESS:
            raise CannotRefit("its recipe on its data gives a model that is unlike it")
        rule = decision_of(self._model).rule
        if rule is None or self._model.rule is None:
            return fitted
        approved = int(rule.approves(self._answers).sum())
        if approved in (0, len(answers)):
            return fitted
        best_first = np.argsort(-rule.merit(answers), kind="stable")
        moved = replace(rule, threshold=float(answers[best_first[approved - 1]]))
        return with_decision(fitted, replace(decision_of(self._model), rule=moved))

    def _draw(self, number: int) -> tuple[np.ndarray, int]:
        """The rows of one refit, and its seed."""
        random = np.random.default_rng([self._seed, number])
        count = round(ROWS_SEEN * len(self._positions))
        rows = random.choice(self._positions, count, replace=False)
        return np.sort(rows), int(random.integers(2**31))

    def _choose_fit(self, case: Case, frame: pd.DataFrame) -> _Fit:
        """No model records whether it was fitted with the weights, so the likelier way is taken."""
        settings, model = case.settings, self._model
        outcomes = frame[settings.target]
        labels = outcomes.to_numpy()
        if model.classes_ is not None:
            is_good = None if settings.favorable is None else is_among(labels, settings.favorable)
            labels = outcomes_as_classes(model, case.favorable_decision, outcomes, is_good)

        def fit(weights: np.ndarray | None, rows: np.ndarray, seed: int) -> Model:
            own = None if weights is None else weights[rows]
            return refit(model, frame.iloc[rows], labels[rows], own, seed)

        def likeness(fit: _Fit) -> float:
            return self._likeness(_numbers_given(fit(self._positions, self._seed), self._compared))

        if settings.weights in frame:
            weighted = partial(fit, frame[settings.weights].to_numpy(float))
            with suppress(CannotRefit):
                return max(partial(fit, None), weighted, key=likeness)
        return partial(fit, None)

    def _likeness(self, answers: np.ndarray) -> float:
        """The correlation with the model's own answers. For labels, it is their agreement."""
        if self._model.rule is None and self._model.classes_ is not None:
            return 2 * float(np.mean(answers == self._answers)) - 1
        if not (answers.std() and self._answers.std()):
            return 0.0
        return float(np.corrcoef(answers, self._answers)[0, 1])


def _numbers_given(model: Model, rows: pd.DataFrame) -> np.ndarray:
    """The score that its rule cuts or, with no rule, what it predicts."""
    return model.predict(rows) if model.rule is None else model.scores(rows)
