"""An audit's headline figures."""

from __future__ import annotations

from typing import Any

import streamlit as st

from fairexplain.api.audit_subject import audit_subject, direction_of, notes_by_weight
from fairexplain.api.subject import Subject
from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import key_figure, warnings
from fairexplain.fairness.audit import Audit
from fairexplain.fairness.wording import LABELS

_HEADLINE = (
    *("balanced_accuracy", "consistency", "affected_consistency", "strict_consistency"),
    *("demographic_parity_gap", "equalized_odds_gap", "selection_rate"),
)


def audited(subject: Subject, part: str | None, options: dict[str, Any]) -> Audit:
    return _audited(subject, subject.key, part, options)


def headline_view(audit: Audit) -> None:
    summary = audit.summary
    skipped = "strict_consistency" if "affected_consistency" in summary.index else None
    shown = [name for name in _HEADLINE if name in summary.index and name != skipped][:5]
    with st.container(horizontal=True):
        for name in shown:
            value, low, high = summary.loc[name]
            is_certain = audit.by_construction and name.endswith("consistency")
            detail = "By construction" if is_certain else f"{low:.2%} to {high:.2%}"
            key_figure(LABELS[name], f"{value:.2%}", TERMS[name], detail)
    plain = "" if audit.accuracy is None else f" Plain accuracy is {audit.accuracy:.2%}."
    grave, notes = notes_by_weight(audit)
    lines = [f"{len(audit.frame):,} people, with 95% intervals.{plain} {direction_of(audit)}"]
    lines += notes
    st.caption("  \n".join(map(escape, lines)))
    warnings(grave)


@st.cache_resource(max_entries=8, show_spinner="Auditing")
def _audited(_subject: Subject, key: str, part: str | None, options: dict[str, Any]) -> Audit:
    audit = audit_subject(_subject, part, options)
    _ = audit.summary  # here, so that the spinner covers the work
    return audit
