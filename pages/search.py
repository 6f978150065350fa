"""Pick the data, the sensitive attributes, the models and a budget, and start a search."""

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.studies.data_view import columns_view, rates_view
from fairexplain.dashboard.studies.preset_form import preset_form
from fairexplain.dashboard.studies.search_form import search_options
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import empty_page, heading

heading("Search", "Find models that trade accuracy against treating like people alike.")

choices = api.dataset_choices()
current = state.selected("dataset")
key = st.selectbox(
    "Dataset",
    list(choices),
    list(choices).index(current) if current in choices else 0,
    format_func=choices.__getitem__,
)
if key != (current or next(iter(choices))) or not state.has_model():
    state.select(dataset=key)  # only looking at this page must not close what is open
data = state.dataset(key)
st.caption(escape(" ".join([f"{len(data.frame):,} people.", data.description, *data.notes])))

if data.is_regression:
    columns_view(key)
    empty_page(
        f"The target {data.target} is a quantity, and a search needs a decision.",
        {"pages/panel.py": "Find options with a model panel"},
    )

options = search_options(key, data)
if st.button("Optimize", type="primary", icon=":material/play_arrow:"):
    with errors_as_messages():
        state.select(dataset=key, study=fx.optimize(data, wait=False, **options).id)
        st.switch_page("pages/tradeoffs.py")

with st.expander("Or rerun an experiment of the paper"):
    preset_form()

with errors_as_messages():
    rates_view(key, options["sensitive"])
columns_view(key)
