"""For a file with no model: the column that holds its decisions or its scores."""

from __future__ import annotations

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.fields import bound

_SIDES = {"below": "At or below the cut-off", "above": "At or above the cut-off"}


def file_form(case: api.Case) -> None:
    """Until it is known who was favored, the page ends here."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Scores",
            api.numeric_columns(case),
            None,
            placeholder="None",
            help="A column of scores on any scale, such as the chance of default.",
            **bound(
                f"{case.owner}/score",
                case.settings.score,
                lambda name: api.update_case(case, score=name, threshold=None, decision=None),
            ),
        )
        is_complete = _past_decisions(case) if case.settings.score is None else _cut_off(case)
    if not is_complete:
        st.caption("Say who was favored, and the audit appears here.")
        st.stop()


def _cut_off(case: api.Case) -> bool:
    settings = case.settings
    side = state.setting(case, "favorable_side")
    st.selectbox("Favored", list(_SIDES), None, _SIDES.__getitem__, **side)
    if settings.decision is None:
        st.number_input("Cut-off", value=None, format="%g", **state.setting(case, "threshold"))
    return settings.favorable_side is not None and (settings.decision, settings.threshold) != (
        None,
        None,
    )


def _past_decisions(case: api.Case) -> bool:
    data, settings, names = case.data, case.settings, api.decision_columns(case.data)
    column = settings.decision or data.target
    st.selectbox(
        "Past decisions",
        names,
        None,
        help="If this is not the target, the target is read as the true outcome.",
        **bound(
            f"{case.owner}/decision",
            column if column in names else None,
            lambda name: api.update_case(case, decision=name, favorable_decision=None),
        ),
    )
    stated = settings.favorable_decision
    if column is None or (column == data.target and data.favorable is not None and stated is None):
        return column is not None
    labels = api.levels_in(data.frame[column])
    wanted = str(data.favorable if stated is None else stated)
    known = next((label for label in labels if str(label) == wanted), None)
    st.selectbox(
        "Favorable decision", labels, None, **state.setting(case, "favorable_decision", known)
    )
    return known is not None
