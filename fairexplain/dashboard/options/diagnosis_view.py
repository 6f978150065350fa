"""For a person with no option: how near they get, and what would open a way."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from fairexplain.api.options.tables import amount
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import csv_button
from fairexplain.recourse.answer import Diagnosis

_OPENINGS_IN_WORDS = 3


def diagnosis_view(diagnosis: Diagnosis, *, is_regression: bool) -> None:
    near, ways = st.columns([2, 3], border=True)
    with near:
        st.markdown(f"**The nearest that was found**  \n{escape(diagnosis.sentence)}")
        now, then = diagnosis.score_now, diagnosis.score_nearest
        if now is not None and then is not None:
            shown = amount if is_regression else "{:.1%}".format
            measure = "prediction" if is_regression else "probability of the desired outcome"
            st.caption(
                f"The {measure} would go from {shown(now)} to {shown(then)}, which is not enough."
            )
    with ways:
        st.markdown("**What would open a way**")
        openings = diagnosis.openings
        if not openings:
            st.markdown("No single further variable or wider range was found to open one.")
            return
        for opening in openings[:_OPENINGS_IN_WORDS]:
            st.markdown(f"{escape(opening.summary)}  \n:small[{escape(opening.example)}]")
        table = pd.DataFrame(
            [(opening.summary, opening.example) for opening in openings],
            columns=["Loosening", "An option that it opens"],
        )
        if len(table) > _OPENINGS_IN_WORDS:
            with st.expander(f"All {len(table)} loosenings"):
                st.dataframe(table, hide_index=True)
        st.caption(
            "Each is tried alone. Whether the person can really change it is yours to judge."
        )
        csv_button(table, "loosenings")
