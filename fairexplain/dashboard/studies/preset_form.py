"""Rerunning one of the paper's experiments."""

from __future__ import annotations

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.fields import action_button
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.jobs import cluster_switch
from fairexplain.dashboard.studies.search_form import caption_uninstalled
from fairexplain.dashboard.text import errors_as_messages


@errors_as_messages()
def preset_form(workers: int | None) -> None:
    """``workers`` is the number that is set for a search on the same page."""
    form, labels = Form("preset"), {name: each.label for name, each in api.PRESETS.items()}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = form.choice("Experiment", "name", labels)
        trials = form.number(
            "Trials a model", "trials", least=1, whole=True, placeholder="Full size"
        )
        scheduler = cluster_switch("preset")
        is_clicked = action_button("Rerun it", icon=":material/play_arrow:")
    models = [m for m in api.PRESETS[name].published if api.FAMILIES[m].is_installed]
    st.caption(
        'From "Individual Fairness in AutoML", with its published points drawn on the front. '
        + api.PRESETS[name].describe_budget(models)
    )
    caption_uninstalled(api.PRESETS[name].published)
    if is_clicked:
        study = api.run_preset(
            name, models=models, trials=trials, workers=workers, scheduler=scheduler, wait=False
        )
        state.select_study(study)
        st.switch_page("pages/tradeoffs.py")
