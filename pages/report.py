"""One file for a model validator: the data, the choice, the audit, recourse and the limits."""

from contextlib import suppress
from functools import partial

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.audit.views import criteria_form
from fairexplain.dashboard.codebook_form import codebook_form
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.render import render, section_tabs
from fairexplain.dashboard.report_form import (
    about_form,
    comments_form,
    offer,
    preview,
    what_is_missing,
)
from fairexplain.dashboard.widgets import empty_page, model_warnings
from fairexplain.errors import FairexplainError

heading("Report", "Take the evidence away as one file, which opens anywhere and prints well.")
if not state.selected("candidate") and (search := api.without_alternative(state.alternatives())):
    offer(partial(fx.report, search), search.name)
    preview(partial(fx.report, search))
    st.stop()
record = state.record()
if record.model is None and not record.settings.sensitive:
    empty_page(
        "A report needs a model, or past decisions with sensitive columns.",
        {"pages/models.py": "Bring your own model", "pages/search.py": "Search for models"},
    )
model_warnings(record)
with suppress(FairexplainError):  # the report says why there is no audit
    render(api.lowest_ratio(state.audit(record)))
about_form(record)
# The download does not wait for the preview, and has whatever was typed just before.
offer(lambda: state.report(api.current(record)), record.title)
what_is_missing(record)
views = {
    "Preview": partial(preview, partial(state.report, record)),
    "Comments": partial(comments_form, record),
    "Thresholds": partial(criteria_form, record),
    "Labels": partial(codebook_form, record.owner, record.data, partial(state.update, record)),
}
section_tabs([], views)
