"""Is there a model that does as well with less disparity? A search, and what it found."""

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.alternatives.form import search_form, shown_search
from fairexplain.dashboard.alternatives.results import opened_search, search_beside_champion
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.widgets import empty_page, model_warnings

opened = state.alternatives()
purpose = "Look for a model that does as well as yours, with less disparity."
heading("Alternatives", purpose, names_candidate=opened is None)
if opened is not None:
    opened_search(opened)
    st.stop()

champion = state.case()
if champion.model is None:
    empty_page(
        "An alternative needs a model to stand against: the champion.",
        {"pages/models.py": "Bring your model", "pages/start.py": "Try the lender's example"},
    )
# One place for all that comes and goes, so that the form below is never built anew under the user.
with st.container():
    model_warnings(champion)
    search = shown_search(champion)
    if search is not None:
        search_beside_champion(champion, search)
if search is None:
    search_form(champion)
else:
    is_needed = bool(api.why_search_is_out_of_date(champion, search))
    with st.expander("New search", expanded=is_needed, icon=":material/add:"):
        search_form(champion)
