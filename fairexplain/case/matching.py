"""Making sure that the model, as it is asked here, is the one that its owner runs."""

from __future__ import annotations

from fairexplain.case.case import Case
from fairexplain.case.evidence import result_columns
from fairexplain.errors import Unstated
from fairexplain.models.wrapped import as_model


def require_own_model(case: Case) -> None:
    """Ask the first question that the model raises about its people."""
    if case.model is None or case.search is not None:
        return
    settings = case.settings
    key = repr([settings.levels, settings.iterations, settings.missing, settings.confirmed_columns])
    if (question := case.remembered(("question", key), lambda: _first_question(case))) is not None:
        raise question


def _first_question(case: Case) -> Unstated | None:
    rows = case.whole.sets.expanded(case.people)
    inputs = [name for name in rows if name not in result_columns(case)]
    model = as_model(case.require_model(), inputs)
    return next(model.questions_about(rows, case.settings.confirmed_columns), None)
