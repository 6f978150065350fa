"""Reason codes: the most adverse sums of Shapley values, against a background that never varies."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairexplain.errors import FairexplainError
from fairexplain.models.attribution.shapley import Shapley, background_of
from fairexplain.models.base import Model
from fairexplain.recourse.features import Features, features_read
from fairexplain.recourse.goal import Goal
from fairexplain.recourse.sentences import capitalized

MOST_CODES = 4
#: The permutations to sample for each person, where the values are not exact.
_WALKS = 60
_PEOPLE_AT_ONCE = 200
#: Less than this share of a person's largest contribution is rounding.
_NOISE = 1e-9


@dataclass(frozen=True, eq=False)
class Attribution:
    """Some people's Shapley values on the model's additive scale."""

    #: One row a person, and one column a variable.
    values: pd.DataFrame
    #: One row for each of a person's most adverse reasons: ``position``, ``code``, ``text``,
    #: ``contribution``, and the ``variable`` if the code is no more than that one's name.
    codes: pd.DataFrame
    scale: str
    is_exact: bool


def attribution(model: Model, goal: Goal, table: Features, people: pd.DataFrame) -> Attribution:
    variables = features_read([model])
    background = _background(model, table.frame, variables)
    shapley, people = Shapley(model, goal.label, variables, background), _like(people, background)
    values = shapley.exact(people) if shapley.is_exact else _estimated(shapley, people)
    is_high = np.full(len(people), math.isinf(goal.low) and not math.isinf(goal.high))
    if goal.label is None and len(people):  # above the goal, what raises the prediction is adverse
        is_high |= model.predict(people).astype(float) > goal.high
    found = pd.DataFrame(values, columns=variables)
    return Attribution(found, _codes(found, is_high, table), shapley.scale, shapley.is_exact)


def _codes(values: pd.DataFrame, is_high: np.ndarray, table: Features) -> pd.DataFrame:
    """Sum Shapley values into each person's most adverse reasons.

    A variable with no code is a reason of its own, so that no main reason goes unsaid.
    """
    codebook, sets = table.data.codebook, table.data.sets
    stated = {code: sets.variables(each.columns) for code, each in codebook.reasons.items()}
    loose = [name for name in values if not any(str(name) in each for each in stated.values())]
    reasons = [(code, each.text, None) for code, each in codebook.reasons.items()]
    reasons += [(str(name), capitalized(codebook.spoken(name)), name) for name in loose]
    members = [[str(name) in each for name in values] for each in stated.values()]
    members += [[name == each for name in values] for each in loose]
    sums = values.to_numpy() @ np.array(members, dtype=float).T
    harm = np.where(is_high[:, None], sums, -sums)
    worst = np.argsort(-harm, axis=1, kind="stable")[:, :MOST_CODES]
    noise = _NOISE * np.abs(sums).max(axis=1, keepdims=True)
    position, rank = np.nonzero(np.take_along_axis(harm, worst, axis=1) > noise)
    found = pd.DataFrame(reasons, columns=["code", "text", "variable"], dtype=object)
    found = found.iloc[worst[position, rank]].astype({"code": str, "text": str})
    found.insert(2, "contribution", sums[position, worst[position, rank]])
    return found.assign(position=position).reset_index(drop=True)


def _background(model: Model, frame: pd.DataFrame, variables: list[str]) -> pd.DataFrame:
    rows = background_of(frame)
    try:
        if rows[variables].isna().any(axis=None):
            model.predict(rows)
    except FairexplainError:  # the data has missing values, which the model does not take
        rows = background_of(frame.dropna(subset=variables))
        if not len(rows):
            raise
    return rows


def _like(people: pd.DataFrame, background: pd.DataFrame) -> pd.DataFrame:
    """Turn people's integer columns into floats, where the background has fractions or NaN."""
    floats = background.select_dtypes("floating").dtypes
    return people.astype({n: t for n, t in floats.items() if n in people.select_dtypes("integer")})


def _estimated(shapley: Shapley, people: pd.DataFrame) -> np.ndarray:
    """Estimate Shapley values by sampling.

    Everyone takes the same walks, so their values do not depend on who else is explained.
    """
    parts = [np.empty((0, len(shapley.columns)))]
    for start in range(0, len(people), _PEOPLE_AT_ONCE):
        places = np.arange(len(people))[start : start + _PEOPLE_AT_ONCE]
        walks = np.tile(np.arange(_WALKS), len(places))
        each = shapley.along(people.iloc[places.repeat(_WALKS)], walks)
        parts.append(each.reshape(len(places), _WALKS, -1).mean(axis=1))
    return np.vstack(parts)
