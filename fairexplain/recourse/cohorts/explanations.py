"""Recourse for one batch of people, summarized so that memory does not grow with the options.

A cohort's workers run ``explain_batch``, and so need not import the layers above.
"""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import arrays_of
from fairexplain.errors import FairexplainError
from fairexplain.recourse.answer import Answer
from fairexplain.recourse.cohorts.batch import ROLES, Explanations, failure
from fairexplain.recourse.cohorts.move_sets import move_sets_of
from fairexplain.recourse.ranking import Ranking, Ways
from fairexplain.recourse.request import Request
from fairexplain.recourse.robustness import Adviser, accepts

#: How many of a person's options are checked, spread evenly from the least effort to the most.
MOST_CHECKED = 50


def explain_batch(adviser: Adviser, people: pd.DataFrame, letters_by: str | None) -> Explanations:
    """Explain ``people``, who are indexed by position."""
    is_met = _surely_met(adviser, people)
    found = {k: {"position": k, "status": "already_met"} for k in people.index[is_met]}
    move_sets, own, checked = [], {}, {}
    columns, request = arrays_of(people), adviser.explainer.request
    for row, position in zip(np.flatnonzero(~is_met), people.index[~is_met], strict=True):
        try:
            answer = adviser.explain({name: column[row] for name, column in columns.items()})
            letter = {"ways": _ways(answer, request, letters_by)} if letters_by else {}
        except Exception as error:  # one person's trouble must not end everyone's job
            found[position] = failure(position, error)
            continue
        found[position] = {"position": position, "status": answer.status, **letter}
        if answer.status != "already_met":
            own[position] = answer.own_values
            found[position] |= {
                "least_proved": answer.least_proved,
                "least_bound": answer.least_bound,
            }
        if count := len(answer.rows):
            changed = answer.changed.to_numpy()
            effort = answer.effort()
            found[position] |= _options(answer, changed, effort)
            own_sets = move_sets_of(answer, changed, effort, adviser.explainer)
            move_sets += [(position, *move_set) for move_set in own_sets]
            spread = np.linspace(0, count - 1, min(count, MOST_CHECKED)).round().astype(int)
            checked[position] = answer.new_values.iloc[
                spread if count > MOST_CHECKED else slice(None)
            ]
    for rows, measure in ((own, _scores), (checked, Adviser.holds)):
        for position, means in _means(adviser, rows, measure).items():
            found[position] |= means
    work = len(people) + 1_500 * int((~is_met).sum())
    return Explanations.of(list(found.values()), move_sets, work)


def _surely_met(adviser: Adviser, people: pd.DataFrame) -> np.ndarray:
    """Who has the desired outcome already, found in one call if the rows need no retyping."""
    frame = adviser.explainer.frame
    shared = [name for name in frame if name in people]
    if people.dtypes[shared].equals(frame.dtypes[shared]):
        with suppress(FairexplainError):  # asked one by one, only the culprit fails
            rows = adviser.explainer.table.refreshed(people[shared].reset_index(drop=True))
            return accepts(adviser.explainer, rows)
    return np.zeros(len(people), dtype=bool)


def _ways(answer: Answer, request: Request, total: str) -> str:
    ranking = Ranking.of(answer, request.costs, total, is_as_asked=total == request.total)
    return Ways.of(ranking).to_json()


def _options(answer: Answer, changed: np.ndarray, effort: pd.Series) -> dict[str, Any]:
    least = int(effort.argmin())
    roles: Any = (
        changed[changed.sum(axis=1) == 1].any(axis=0),
        changed[least],
        changed.any(axis=0),
    )
    return {
        "options": len(effort),
        "least_effort": effort.iloc[least],
        "advice": answer.sentence(effort.index[least]),
        **{
            f"{role} {place}": float(mark)
            for role, marks in zip(ROLES, roles, strict=True)
            for place, mark in enumerate(marks)
        },
    }


def _scores(adviser: Adviser, rows: pd.DataFrame) -> pd.DataFrame:
    """The score that the rule cuts or, for another aim or no rule, one that rises toward it."""
    goal, model = adviser.explainer.goals[0], adviser.explainer.models[0]
    score = model.scores(rows) if model.is_scored_by_rule(goal.label) else goal.score(model, rows)
    return pd.DataFrame({"score": np.nan if score is None else score}, index=rows.index)


def _means(adviser: Adviser, rows: dict[int, pd.DataFrame], measure: Any) -> dict[int, Any]:
    """Each person's mean of ``measure``, which is called once for them all unless that fails."""
    if not rows:
        return {}
    try:
        table = measure(adviser, pd.concat(rows.values(), ignore_index=True))
    except FairexplainError:
        each = [_means(adviser, {k: v}, measure) for k, v in rows.items() if len(rows) > 1]
        return {position: means for one in each for position, means in one.items()}
    owners = np.repeat(list(rows), [len(part) for part in rows.values()])
    return table.groupby(owners).mean().to_dict("index")
