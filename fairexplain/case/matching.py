"""Making sure that the model, as it is asked here, is the one that its owner runs.

The owner's recorded scores settle that. Without them, the model is set against the table, and
whatever does not fit or cannot be known becomes a question.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import pandas as pd

from fairexplain.case.case import Case
from fairexplain.case.evidence import result_columns
from fairexplain.case.reconciliation import (
    Reconciliation,
    Scale,
    rank_agreement,
    reconcile,
    scales_for,
)
from fairexplain.case.rule import as_fitted
from fairexplain.case.settings import ASKING
from fairexplain.datasets.arrays import floats_of
from fairexplain.datasets.schema import kind_of
from fairexplain.datasets.spellings import recorded_spellings
from fairexplain.errors import FairexplainError, RemedyInCode, Unstated
from fairexplain.models.base import Model
from fairexplain.models.decision import holds_probabilities
from fairexplain.models.fields import fields_for
from fairexplain.models.unrecorded import how_to_answer
from fairexplain.models.wrapped import as_model

#: A column looks like the model's scores if its ranks agree this well with theirs.
_LEAST_AGREEMENT = 0.8
#: Chances under such a name need agree only loosely, as they would with a model that is misread.
_NAMED_AS_SCORE = re.compile(r"(?i)(?<![a-z])pd(?![a-z])|prob|score|pred|risk")
_LOOSE_AGREEMENT = 0.3
_ROWS_RANKED = 2000


def require_own_model(case: Case) -> None:
    """Refuse a model that differs from its recorded scores, or ask what it leaves in doubt."""
    if case.model is None or case.search is not None:
        return
    require_reproduced(case)
    key = "question", _how_it_is_asked(case), case.settings.confirmed_columns
    question = case.remembered(key, lambda: next(_open_questions(case), None))
    if question is not None:
        raise question


def require_reproduced(case: Case) -> None:
    """Refuse a model that differs from its recorded scores, with a question that may be why."""
    for found in _reconciliations(case).values():
        if found.is_reproduced:
            continue
        model = _asked(case, case.require_model(), found.rows)
        read = found.rows.columns if model.feature_names_in_ is None else model.feature_names_in_
        inputs = [name for name in read if name in found.rows]
        words = found.differences_in_words(inputs)
        for asked in chain(_questions(case, found.rows), _ask_about_cleaning(case, inputs)):
            raise Unstated(f"{words} {asked.question}", asked.choices, asked.how)
        raise RemedyInCode(
            f"{words} Check that this is the model which gave those scores, and that the table "
            "holds its columns as it was given them.",
            "If they are an earlier model's, leave out `recorded_score`, also in a settings file.",
            'If an earlier model gave them, as before a refit, clear "Its recorded scores".',
        )


def reconciliation_in_words(case: Case) -> str:
    """How many of its owner's scores the model reproduces, or that none were checked."""
    sentences = []
    for table, found in _reconciliations(case).items():
        if table == "data" and case.extends_data:  # those rows are among its people
            continue
        count, same = len(found.rows), int((~found.differs).sum())
        whose = "people" if case.extends_data else table
        sentence = (
            f"The model reproduces {same:,} of the {count:,} scores that are recorded in "
            f'"{found.column}" of its {whose}, as {found.scale.words}, to the last recorded digit.'
        )
        if blank := len(_tables(case)[table]) - count:
            sentence += f" None is recorded for the other {blank:,}."
        sentences.append(sentence)
    if sentences and case.holdout is not None and "holdout" not in _reconciliations(case):
        sentences.append("Its holdout has none to check.")
    return " ".join(sentences) or (
        "No recorded scores were checked, so nothing shows that this is the model in use."
    )


def booster_fields(case: Case) -> dict[str, Any]:
    """What a form can ask about its booster, as ``models.fields.fields_for`` lists it."""
    assert case.added is not None
    added = as_fitted(case.added, case.stated.changed({"iterations": None}))  # with all its rounds
    return fields_for(added, next(iter(_tables(case).values())))


def score_columns(case: Case) -> list[Any]:
    """The columns that could hold the model's scores: numbers that it is not known to read."""
    read = case.require_model().feature_names_in_
    taken = {*(() if read is None else read), case.settings.target, *case.settings.sensitive}
    columns = (each for rows in _tables(case).values() for each in rows.items())
    numeric = (name for name, column in columns if kind_of(column) == "numeric")
    return [name for name in dict.fromkeys(numeric) if name not in taken]


def likely_recorded_score(case: Case) -> Any:
    """The column that ranks people most as the model does, if any does so closely."""
    agreement = {}
    for rows in _tables(case).values():
        rows = rows.iloc[:: len(rows) // _ROWS_RANKED + 1]
        with suppress(FairexplainError):  # a model that fails says so where it is added
            scores = _scales(case, rows)[0].scores
            for name in rows.columns.intersection(score_columns(case)):
                rho = rank_agreement(scores, floats_of(rows[name].array))
                is_chance = _NAMED_AS_SCORE.search(str(name)) and holds_probabilities(rows[name])
                if rho >= (_LOOSE_AGREEMENT if is_chance else _LEAST_AGREEMENT):
                    agreement[name] = rho
    return max(agreement, key=agreement.__getitem__, default=None)


def _tables(case: Case) -> dict[str, pd.DataFrame]:
    """The rows that come with the model, in its own columns. Its people are the first."""
    tables = {"data": case.whole.frame}
    if case.holdout is not None:
        tables = {"holdout": case.people} | tables
    return {name: case.whole.sets.expanded(rows) for name, rows in tables.items()}


def _reconciliations(case: Case) -> dict[str, Reconciliation]:
    """One for each of its tables that has recorded scores."""
    column = case.settings.recorded_score
    if column is None or case.model is None:
        return {}

    def compute() -> dict[str, Reconciliation]:
        found: dict[str, Reconciliation] = {}
        for name, rows in reversed(_tables(case).items()):
            if column in rows and rows[column].notna().any():
                scored = rows[rows[column].notna().to_numpy()]
                scales = _scales(case, scored)
                for earlier in found.values():  # one column means one thing in both tables
                    scales = [each for each in scales if each.words == earlier.scale.words]
                found[name] = reconcile(scored[column], scored, scales or _scales(case, scored))
        return found

    key = "reconciliation", _how_it_is_asked(case), case.settings.score_of
    return case.remembered(key, compute)


def _scales(case: Case, rows: pd.DataFrame) -> list[Scale]:
    model = _asked(case, case.require_model(), rows)
    try:
        return scales_for(model, rows, case.predicted_outcome, case.whole.codebook)
    except FairexplainError as error:  # an answer may be what it lacks
        raise next(_questions(case, rows), error) from None


def _open_questions(case: Case) -> Iterator[Unstated]:
    """The questions about its people, but for those that reproduced scores have answered."""
    people, reconciled = next(iter(_tables(case).values())), _reconciliations(case)
    # The data's scores say nothing of what only the cells of an unscored holdout leave in doubt.
    is_data_alone = case.holdout is not None and list(reconciled) == ["data"]
    scored = case.changed(holdout=False) if is_data_alone else case
    settled = [
        question.choices
        for found in reconciled.values()
        for question in _questions(scored, found.rows)
    ]
    return (each for each in _questions(case, people) if each.choices not in settled)


def _ask_about_cleaning(case: Case, inputs: list[Any]) -> Iterator[Unstated]:
    """Ask if it is run on cells that reading cleaned, where those would give its recorded scores.

    Only such scores can show that: the model knows neither "RENT" nor whether it is given that.
    """
    tables = [each for each in (case.dataset, case.holdout) if each is not None]
    cleaned = [str(name) for name in inputs if any(recorded_spellings(t, name) for t in tables)]
    given_as = dict.fromkeys(cleaned, "written") | case.settings.given_as
    if given_as == case.settings.given_as:
        return
    with suppress(FairexplainError):
        tried = _reconciliations(case.changed(given_as=given_as))
        if all(found.is_reproduced for found in tried.values()):
            yield Unstated(
                "It does reproduce them if it is given the cells as the file has them, with their "
                "other spellings and marks. Is that how it is run?",
                {"Give it the cells as the file has them": {"given_as": given_as}},
                how_to_answer("`given_as`", "--given-as NAME=FORM"),
            )


def _questions(case: Case, rows: pd.DataFrame) -> Iterator[Unstated]:
    for model in (case.require_model(), *case.matched_partners):
        try:
            yield from _asked(case, model, rows).questions_about(
                rows, case.settings.confirmed_columns
            )
        except Unstated as question:  # without this answer, the model cannot be asked at all
            yield question
        except FairexplainError:  # such as a column that it lacks, which the verb will name
            continue


def _asked(case: Case, model: Model, rows: pd.DataFrame) -> Model:
    """The model as it scores these rows, whatever its knock-outs read or decide."""
    inputs = [name for name in rows if name not in result_columns(case)]
    return as_model(model.without_policy, inputs)


def _how_it_is_asked(case: Case) -> str:
    names = (*ASKING, "recorded_score", "identifier", "target")
    return repr([getattr(case.settings, name) for name in names])
