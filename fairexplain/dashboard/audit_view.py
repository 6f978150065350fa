"""An audit's headline figures, and how it shows a table."""

from __future__ import annotations

from typing import Any

import pandas as pd
import streamlit as st

from fairexplain.api.audit_subject import audit_subject
from fairexplain.api.subject import Subject
from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import csv_button, percent_column
from fairexplain.fairness.audit import Audit
from fairexplain.fairness.wording import DECIMALS, LABELS, SHARES

MEANINGS = TERMS | {
    "selection_rate": "The share of people who get the favorable decision.",
    "impact_ratio": "A group's selection rate over the highest, small groups aside.",
    "lowest_impact_ratio": "The lowest selection rate of a group over the highest.",
    "false_positive_rate": "Of those without the favorable outcome, the share who were favored.",
    "false_negative_rate": "Of those with the favorable outcome, the share who were refused.",
    "auc": "How often a person with the favorable outcome scores above one without. "
    "Guessing gives 0.5.",
    "base_rate": "The share who really had the favorable outcome.",
    "calibration_error": "How far the probabilities lie from the observed rates, on average.",
    "strength": "Strength is measured on held-out rows, from 0 for a guess to 1 for certainty.",
    "small": "Fewer than 30 people, which is too few to judge by.",
}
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
            st.metric(
                LABELS[name],
                f"{value:.2%}",
                delta_description="By construction" if is_certain else f"{low:.2%} to {high:.2%}",
                help=MEANINGS[name],
                width="content",
                border=True,
            )
    among = (
        " Each gap is the widest among groups large enough to judge."
        if len(audit.sensitive) > 1
        else ""
    )
    plain = "" if audit.accuracy is None else f" Plain accuracy is {audit.accuracy:.2%}."
    lines = [f"{len(audit.frame):,} people, with 95% intervals.{among}{plain}", *audit.notes]
    st.caption("  \n".join(map(escape, lines)))


def table_view(table: pd.DataFrame, name: str, label: str = "Download CSV") -> None:
    """One of an audit's tables in users' words. Its CSV keeps the library's column names."""
    st.dataframe(table, hide_index=True, column_config=columns_in_words(table), placeholder="")
    csv_button(table, name, label)


def columns_in_words(table: pd.DataFrame) -> dict[str, Any]:
    config = {}
    for name in table.columns.intersection(list(LABELS)):
        label, meaning = LABELS[name], MEANINGS.get(name)
        if name in SHARES:
            config[name] = percent_column(label, meaning)
        elif name in DECIMALS:
            config[name] = st.column_config.NumberColumn(label, format="%.2f", help=meaning)
        elif name in ("people", "favored", "with_outcome"):
            config[name] = st.column_config.NumberColumn(label, format="localized")
        else:
            config[name] = st.column_config.Column(label, help=meaning, pinned=name == "group")
    return config


@st.cache_resource(max_entries=8, show_spinner="Auditing")
def _audited(_subject: Subject, key: str, part: str | None, options: dict[str, Any]) -> Audit:
    audit = audit_subject(_subject, part, options)
    _ = audit.summary  # here, so that the spinner covers the work
    return audit
