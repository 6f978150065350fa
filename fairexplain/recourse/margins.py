"""The margin that advice must clear to outlast a refit: a level on the mean score of some refits.

The least effort lies on the edge of one fit's noise. The mean of several fits has less noise to
exploit, and is still one sum of trees or one network. So it is one more condition for the solvers.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model
from fairexplain.models.forms import Form, TreeSum
from fairexplain.models.structure.calibration import join_forms
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.conditions import Condition, MeanCondition
from fairexplain.models.structure.whole import Structure
from fairexplain.recourse.explainer import Explainer
from fairexplain.recourse.goal import Goal
from fairexplain.recourse.predictors import read_structure


@dataclass(frozen=True, eq=False)
class Margin:
    """What the setting ``survival`` comes to, for one model and one set of limits."""

    #: The models whose scores are averaged with the model's own.
    refits: tuple[Model, ...]
    #: The least that their mean must be. It is ``None`` where plain advice lasts often enough.
    level: float | None
    #: How the level was set, for the notes of an answer.
    note: str = ""


class MeanScore(Model):
    """The mean of several models' scores for one condition of a goal. Higher is nearer to it."""

    def __init__(self, structure: Structure | Opaque, scorers: Sequence[Any]) -> None:
        #: For a mean of black boxes, the reason why the model is one.
        self.structure = structure
        #: For each of the models, a function from rows to its scores.
        self.scorers = scorers

    def predict(self, frame: pd.DataFrame) -> np.ndarray:
        return np.mean([score(frame) for score in self.scorers], axis=0)

    def predict_proba(self, frame: pd.DataFrame) -> np.ndarray:
        raise FairexplainError("A mean of scores is no probability.")


def average_scores(explainer: Explainer, refits: Sequence[Model]) -> list[MeanScore]:
    """The mean score of the explainer's model and its refits, for each condition of the goal.

    Where they do not make one structure, the model stands alone, and so keeps its proofs.
    """
    table, goal = explainer.table, explainer.goals[0]

    def average() -> list[MeanScore]:
        models = [explainer.models[0], *(table.models(list(refits)) if refits else ())]
        models = [table.without_policy(each) for each in models]
        has_formulas = bool(table.derived)
        try:
            own = _read_conditions(models[0], goal, has_formulas, table.frame)
        except Opaque as reason:
            return [MeanScore(reason, [partial(_ask_score, each, goal) for each in models])]
        try:
            others = [_read_conditions(m, goal, has_formulas, table.frame) for m in models[1:]]
            return [_average(parts) for parts in zip(own, *others, strict=True)]
        except Opaque:
            return [_average([each]) for each in own]

    return table.remembered(("mean scores", explainer.models[0], goal, tuple(refits)), average)


def _ask_score(model: Model, goal: Goal, rows: pd.DataFrame) -> np.ndarray:
    score = goal.score(model, rows)
    if score is None:
        return goal.met(model, rows).astype(float)
    return score if goal.label is not None else np.minimum(score - goal.low, goal.high - score)


def _read_conditions(
    model: Model, goal: Goal, has_formulas: bool, frame: pd.DataFrame
) -> list[Structure]:
    """For each condition of the goal, the structure of the number by which it is met or missed."""
    structure = read_structure(model, has_formulas, frame)
    if isinstance(structure, Opaque):
        raise structure
    conditions: Sequence[Condition] | MeanCondition
    if goal.label is None:
        conditions = structure.conditions_within(goal.low, goal.high)
    else:
        conditions = structure.conditions_for(goal.label)
    if isinstance(conditions, MeanCondition):  # the sum of its folds' scores stands for it
        conditions = conditions.linear[-1:]
    plain: dict[str, Any] = {"link": "identity", "classes": (), "cuts_points": False}
    plain |= dict.fromkeys(["threshold", "calibration", "rule"])
    return [
        replace(structure, form=_combine(structure.form, each.direction, -each.level), **plain)
        for each in conditions
    ]


def _average(parts: Sequence[Structure]) -> MeanScore:
    first = parts[0]
    blends = [(each.blend, each.variants and each.variants.combinations) for each in parts]
    if any(each != blends[0] for each in blends):
        raise Opaque("its refits average over other variants")
    if not {o.column for each in parts for o in each.outputs} <= {o.column for o in first.outputs}:
        raise Opaque("its refits read other columns")
    form, _ = join_forms([each.form for each in parts])
    varied = [each.varied for each in parts if each.varied is not None]
    mean = replace(
        first,
        encode=lambda rows: np.hstack([each.encode(rows) for each in parts]),
        outputs=[output for each in parts for output in each.outputs],
        form=_combine(form, np.full(len(parts), 1 / len(parts)), 0.0),
        varied=np.hstack(varied) if varied else None,
    )
    # A refit weighs the variants by its own rows, and the mean has one set of weights for all.
    alike = [replace(each, variants=first.variants) for each in parts]
    return MeanScore(mean, [partial(_compute_score, each) for each in alike])


def _compute_score(structure: Structure, rows: pd.DataFrame) -> np.ndarray:
    return structure.scores(rows)[:, 0]


def _combine(form: Form, weights: np.ndarray, constant: float) -> Form:
    """A form with one score, in double precision: a weighted sum of this one's, and a constant."""
    column = np.asarray(weights, dtype=float)[:, None]
    if isinstance(form, TreeSum):
        base = form.base @ column + constant
        return replace(form, value=form.value @ column, base=base, sum_dtype=np.float64)
    layers = [each.astype(float) for each in (*form.weights[:-1], form.weights[-1] @ column)]
    biases = [e.astype(float) for e in (*form.biases[:-1], form.biases[-1] @ column + constant)]
    return replace(form, weights=tuple(layers), biases=tuple(biases))
