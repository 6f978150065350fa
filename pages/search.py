"""Pick the data, the sensitive attributes, the models and a budget, and start a search."""

import streamlit as st

import fairexplain as fx
from fairexplain.dashboard import state
from fairexplain.dashboard.fields import action_button
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.studies.data_view import (
    columns_view,
    dataset_picker,
    hold_dataset,
    rates_view,
)
from fairexplain.dashboard.studies.preset_form import preset_form
from fairexplain.dashboard.studies.search_form import search_options
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import small_print

heading("Search", "Find models that trade accuracy against treating like people alike.")
key = dataset_picker()
data = state.dataset(key)
with st.container(horizontal=True, vertical_alignment="center"):
    st.caption(f"{len(data.frame):,} people.", width="content")
    small_print("About this data", [data.description, *data.notes])

if data.is_regression:
    target = data.codebook.label(data.target)
    missing = f"The target {target} is a quantity, and a search needs a decision."
    st.info(escape(missing), icon=":material/info:")
    if st.button("Find options with a model panel", type="primary"):
        state.select(dataset=key, study=None, model=None)
        st.switch_page("pages/panel.py")
else:
    options = search_options(key, data)
    if action_button("Optimize", type="primary", icon=":material/play_arrow:"):
        with errors_as_messages():
            state.select(dataset=key, study=fx.optimize(data, wait=False, **options).id)
            hold_dataset(key)
            st.switch_page("pages/tradeoffs.py")
    with st.expander("Or rerun an experiment of the paper"):
        preset_form(options["workers"])
    with errors_as_messages():
        rates_view(key, options["sensitive"])
columns_view(key)
