"""One file for a model validator: the data, the choice, the audit, recourse and the limits."""

from functools import partial

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.audit.views import criteria_form
from fairexplain.dashboard.codebook_form import codebook_form
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.headline import Headline
from fairexplain.dashboard.render import section_tabs
from fairexplain.dashboard.report_form import (
    about_form,
    case_preview,
    comments_form,
    count_findings,
    offer,
    outdated_comments,
    preview,
    previous_form,
    what_is_missing,
)
from fairexplain.dashboard.widgets import cautions_about, empty_page, warnings

heading("Report", "Take the evidence away as one file, which opens anywhere and prints well.")
search = None if state.selected("candidate") else api.without_alternative(state.alternatives())
if search is not None:
    warnings(filter(None, [api.why_reported_search_is_out_of_date(search)]))
    offer(partial(fx.report, search), search.name)
    preview(partial(fx.report, search))
    st.stop()
case = state.case()
if case.model is None and not case.settings.sensitive:
    empty_page(
        "A report needs a model, or past decisions with sensitive columns.",
        {"pages/models.py": "Bring your own model", "pages/search.py": "Search for models"},
    )
if not case.has_decisions:
    empty_page(
        "Nothing says yet who was approved in this table.",
        {"pages/audit.py": "Say what to audit"},
    )
top = Headline()
top.warn(cautions_about(case))
api.require_forward(case)
audit = api.audit_of(case, state.audit)
top.show([audit] if isinstance(audit, str) else api.lowest_ratio(audit))
figures = top.body.empty()
if st.session_state.get("reported") != case.key():  # or they would flicker at every click
    count_findings(figures)
about_form(case)
previous = previous_form(case)
with top.main_action:
    offer(partial(state.report, case, previous), case.title)  # it does not wait for the preview
what_is_missing(case, top)
views = {
    "Preview": partial(case_preview, case, previous),
    "Comments": partial(comments_form, case),
    "Thresholds": partial(criteria_form, case),
    "Labels": partial(codebook_form, case.owner, case.data, partial(state.update, case)),
}
section_tabs([], views)
findings = api.findings_of(case, *state.report_parts(case))  # last, since they may be slow
count_findings(figures, findings)
st.session_state["reported"] = case.key()
top.warn(outdated_comments(findings))
