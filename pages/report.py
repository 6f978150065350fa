"""One file for a model validator: the data, the choice, the audit, recourse and the limits."""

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
    case_preview,
    comments_form,
    offer,
    preview,
    previous_form,
    warn_of_comments,
    warn_of_search,
    what_is_missing,
)
from fairexplain.dashboard.widgets import empty_page, model_warnings

heading("Report", "Take the evidence away as one file, which opens anywhere and prints well.")
search = None if state.selected("candidate") else api.without_alternative(state.alternatives())
if search is not None:
    warn_of_search(search)
    offer(partial(fx.report, search), search.name)
    preview(partial(fx.report, search))
    st.stop()
case = state.case()
if case.model is None and not case.settings.sensitive:
    empty_page(
        "A report needs a model, or past decisions with sensitive columns.",
        {"pages/models.py": "Bring your own model", "pages/search.py": "Search for models"},
    )
model_warnings(case)
api.require_forward(case)
audit = api.audit_of(case, state.audit)
if not isinstance(audit, str):  # the report says why there is none
    render(api.lowest_ratio(audit))
about_form(case)
download = st.container()
previous = previous_form(case)
with download:
    offer(partial(state.report, case, previous), case.title)  # it does not wait for the preview
what_is_missing(case)
comments = st.container()
views = {
    "Preview": partial(case_preview, case, previous),
    "Comments": partial(comments_form, case),
    "Thresholds": partial(criteria_form, case),
    "Labels": partial(codebook_form, case.owner, case.data, partial(state.update, case)),
}
section_tabs([], views)
with comments:  # last, since the findings may be slow
    warn_of_comments(case)
