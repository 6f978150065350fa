"""The outcome that options aim at, and a model's decisions in its owner's words."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard.fields import bound, bound_choice
from fairexplain.errors import FairexplainError
from fairexplain.present.terms import amount


def outcome_form(case: api.Case) -> Any:
    """Ask for the desired outcome, and return it. ``None`` stands for the favorable decision.

    Where the stored one is no outcome of this model, the field is drawn, and then this raises.
    """
    outcomes = api.outcomes_of(case)
    column = api.Column.of(outcomes)
    if column.kind == "numeric":
        return _interval(case, float(f"{outcomes.median():.3g}"))
    return _label(case, list(column.levels))


def decision_in_words(decision: Any, models: Iterable[Any], data: fx.Dataset) -> str:
    """A decision of one of these models, such as "repays", "default 0" or "refused"."""
    models = [model for model in models if model is not None]
    name = api.name_of_decisions(models, data)
    words = data.codebook.level(name, decision)
    if isinstance(words, str):
        return words
    if len(models) == 1 and (name != data.target or models[0].rule is not None):
        # A rule approves or refuses, and labels that are not the data's outcomes say nothing.
        approval = models[0].approval_in_words(decision)
        if approval is not None:
            return approval
    return f"{data.codebook.label(name)} {outcome_in_words(decision)}"


def outcome_in_words(outcome: Any) -> str:
    return amount(outcome) if isinstance(outcome, float) else str(outcome)


def _label(case: api.Case, levels: list[Any]) -> Any:
    stated, favorable = case.settings.desired, case.favorable_decision
    words = {level: decision_in_words(level, [case.model], case.data) for level in levels}
    if isinstance(favorable, tuple):
        any_favorable = " or ".join(words.get(each, str(each)) for each in favorable)
        words = {favorable: any_favorable, **words}
    if stated is None and favorable not in words:
        # It is stored, so that a report asks the same.
        api.update_case(case, desired=levels[-1])
        st.rerun()

    def write(chosen: Any) -> None:
        api.update_case(case, desired=None if chosen == favorable else chosen, tolerance=None)

    shown = favorable
    if stated is not None:
        shown = next((each for each in levels if each == stated or str(each) == str(stated)), None)
    st.selectbox("Desired outcome", **bound_choice(f"{case.owner}/desired", words, shown, write))
    if shown is None:
        raise FairexplainError(
            f'The desired outcome is stored as "{stated}", which is not one of the outcomes here. '
            'Choose one under "Desired outcome".'
        )
    return None if shown == favorable else shown


def _interval(case: api.Case, middle: float) -> tuple[float | None, ...]:
    stated: Any = case.settings.desired
    if stated is None:
        # It is stored, so that a report asks the same.
        api.update_case(case, desired=(middle, None))
        st.rerun()
    ends = _ends(stated, case.settings.tolerance or 0)

    def write(place: int, end: float | None) -> None:
        api.update_case(case, desired=(ends[0], end) if place else (end, ends[1]), tolerance=None)

    with st.container(horizontal=True, wrap=False):
        for place, label in enumerate(("At least", "At most")):
            st.number_input(
                label,
                value=None,
                format="%g",
                placeholder="Any",
                help="The desired prediction. For one value, give a narrow interval around it.",
                **bound(f"{case.owner}/{label}", ends[place], partial(write, place)),
            )
    if ends == (None, None):
        raise FairexplainError("Give the desired prediction a lower end, an upper end, or both.")
    return ends


def _ends(desired: Any, tolerance: float) -> tuple[float | None, ...]:
    """A stored desired prediction as an interval. One that is no number has no ends."""
    if isinstance(desired, tuple):
        return desired
    try:
        return float(desired) - tolerance, float(desired) + tolerance
    except ValueError:
        return None, None
