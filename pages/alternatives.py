"""Is there a model that does as well with less disparity? A search, and what it found."""

import streamlit as st

from fairexplain.dashboard import state
from fairexplain.dashboard.alternatives.form import search_form, shown_search
from fairexplain.dashboard.alternatives.results import back_to_champion, search_view
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.widgets import empty_page, model_warnings

purpose = "Look for a model that does as well as yours, with less disparity."
heading("Alternatives", purpose, names_candidate=not state.alternatives())
if opened := state.alternatives():
    back_to_champion(opened)
    search_view(opened)
    st.stop()

champion = state.case()
if champion.model is None:
    empty_page(
        "An alternative needs a model to stand against: the champion.",
        {"pages/models.py": "Bring your model", "pages/start.py": "Try the lender's example"},
    )
model_warnings(champion)
if search := shown_search(champion):
    search_view(search)
with st.expander("New search", icon=":material/add:") if search else st.container():
    search_form(champion)
