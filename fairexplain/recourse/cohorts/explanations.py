"""Recourse for one batch of people, summarized so that memory does not grow with the options.

A cohort's workers run ``prepare`` and ``timed_batch``, and so need not import the layers above.
"""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from time import monotonic
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import arrays_of
from fairexplain.datasets.dataset import Dataset
from fairexplain.errors import FairexplainError, listing
from fairexplain.recourse.answer import Answer
from fairexplain.recourse.cohorts.move_sets import MOVE_SET_COLUMNS, move_sets_of
from fairexplain.recourse.ranking import Ranking, Ways
from fairexplain.recourse.request import Request
from fairexplain.recourse.robustness import Adviser, RobustnessChecks, accepts

#: How many of a person's options are checked, spread evenly from the least effort to the most.
MOST_CHECKED = 50
#: How a variable can take part: alone, in the option of least effort, or in any option.
ROLES = ("alone", "in_least_effort", "in_any")
COLUMNS = {
    "status": "str",
    "options": "int64",
    "least_effort": "float64",
    "advice": "str",
    "score": "float64",
    "holds_variants": "float64",
    "holds_models": "float64",
    "error": "str",
    "least_proved": "bool",
    "least_bound": "float64",
}
#: The row of a person of whom nothing else is known.
BLANK = {"options": 0, "advice": "", "error": "", "least_proved": False}


@dataclass(frozen=True, eq=False)
class Question:
    """What is asked about everyone in a cohort: all that a worker needs, besides the people."""

    model: Any
    data: Dataset
    request: Request
    checks: RobustnessChecks
    #: If everyone is to get a letter, the total by which their options are ranked.
    letters_by: str | None = None

    def adviser(self) -> Adviser:
        return Adviser(self.model, self.data, self.request, self.checks)


@dataclass(frozen=True, eq=False)
class Explanations:
    """What was found for a batch of people, in a summary of each person's options."""

    #: One row a person, by ``position``: ``COLUMNS``, then "ROLE K" for the K-th variable, and
    #: "ways" if they get a letter.
    people: pd.DataFrame
    #: Some rows a person: the distinct sets of moves that their options make.
    move_sets: pd.DataFrame

    @classmethod
    def of(
        cls, people: Sequence[dict[str, Any]], move_sets: Sequence[tuple[Any, ...]] = ()
    ) -> Explanations:
        table = pd.DataFrame([BLANK | person for person in people])
        columns = list(dict.fromkeys(["position", *COLUMNS, *table.columns]))
        return cls(
            table.reindex(columns=columns).astype({"position": "int64", **COLUMNS}),
            pd.DataFrame(move_sets, columns=list(MOVE_SET_COLUMNS)).astype(MOVE_SET_COLUMNS),
        )

    @classmethod
    def joined(cls, batches: Iterable[Explanations]) -> Explanations:
        parts = [cls.of([]), *batches]
        people = pd.concat([part.people for part in parts], ignore_index=True)
        move_sets = pd.concat([part.move_sets for part in parts], ignore_index=True)
        return cls(
            people.sort_values("position", ignore_index=True),
            move_sets.sort_values("position", kind="stable", ignore_index=True),
        )

    @property
    def failed(self) -> int:
        return int((self.people["error"] != "").sum())


def failure(position: int, error: object) -> dict[str, Any]:
    """The row for a failed search. It has proved nothing, so it counts as not found."""
    cause = str(error).strip().splitlines() or [type(error).__name__]
    return {"position": position, "status": "not_found", "error": cause[-1], "least_bound": 0.0}


def require_columns(adviser: Adviser, people: pd.DataFrame) -> None:
    explainer = adviser.explainer
    if not people.columns.is_unique:
        raise FairexplainError("Two columns of the people have the same name. Rename one.")
    needed = [name for name in explainer.needed if name not in explainer.codebook.derived]
    if absent := [name for name in needed if name not in people]:
        raise FairexplainError(
            f"The people have no column {listing(absent)}. Give them every column that the model "
            "reads or that can change."
        )


def explain_batch(
    adviser: Adviser, people: pd.DataFrame, seconds: float, letters_by: str | None
) -> Explanations:
    """Explain ``people``, who are indexed by position, or as many as ``seconds`` allow."""
    is_met = _surely_met(adviser, people)
    found = {k: {"position": k, "status": "already_met"} for k in people.index[is_met]}
    move_sets, own, checked, deadline = [], {}, {}, monotonic() + seconds
    columns, request = arrays_of(people), adviser.explainer.request
    for row, position in zip(np.flatnonzero(~is_met), people.index[~is_met], strict=True):
        if monotonic() > deadline:
            break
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
    return Explanations.of(list(found.values()), move_sets)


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


def prepare(question: bytes) -> Adviser:
    return pickle.loads(question).adviser()


def timed_batch(
    adviser: Adviser, people: pd.DataFrame, seconds: float, letters_by: str | None
) -> tuple[Explanations, float]:
    began = monotonic()
    return explain_batch(adviser, people, seconds, letters_by), monotonic() - began
