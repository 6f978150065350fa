"""The choices that make an audit, as arguments of ``audit``."""

from __future__ import annotations

from typing import Any

import streamlit as st

from fairexplain.api.subject import Subject
from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.studies.search_form import sensitive_input
from fairexplain.dashboard.text import escape
from fairexplain.datasets.dataset import MOST_CLASSES
from fairexplain.datasets.groups import is_banded
from fairexplain.datasets.schema import Level, levels_in
from fairexplain.fairness.proxies import suggest_proxies


def audit_options(subject: Subject) -> tuple[str | None, dict[str, Any]]:
    """The part of a study's rows to audit, and the arguments."""
    data = subject.data
    left, right = st.columns(2)
    with left:
        # The choices for past decisions must outlive the change of data that keeps dropped rows.
        owner = "past" if subject.model is None else subject.key
        sensitive = sensitive_input(data, f"audit-sensitive-{owner}")
    options: dict[str, Any] = {"sensitive": sensitive}
    with right:
        part = _part(subject)
        if subject.model is None:
            options |= _past_decisions(subject)
    if subject.model is not None and sensitive:
        with st.expander("Expert settings"):
            options["proxy"] = _proxy(subject, sensitive)
            options["values"] = None if options["proxy"] else _values(subject, sensitive)
    return part, options


def _part(subject: Subject) -> str | None:
    if not (parts := subject.open_parts):
        return None
    closed = "" if "test" in parts else " They open here once you choose this candidate."
    return st.segmented_control(
        "Rows",
        parts,
        default=parts[0],
        format_func=str.capitalize,
        required=True,
        help=f"Validation rows compared the candidates. Test rows: {TERMS['test_rows']}{closed}",
    )


def _past_decisions(subject: Subject) -> dict[str, Any]:
    data = subject.data
    distinct = data.frame.nunique()
    names = [name for name in data.frame if 1 < distinct[name] <= MOST_CLASSES]
    column = st.selectbox(
        "Past decisions",
        names,
        names.index(data.target) if data.target in names else None,
        key="audit-decision",
        help="If this is not the target, the target is read as the true outcome.",
    )
    if column is None or (column == data.target and data.favorable is not None):
        return {}
    labels = levels_in(data.frame[column])
    wanted = st.selectbox(
        "Favorable decision",
        labels,
        labels.index(data.favorable) if data.favorable in labels else None,
        key=f"audit-favorable-{column}",
    )
    if wanted is None:
        st.stop()
    return {"decision": None if column == data.target else column, "favorable_decision": wanted}


def _proxy(subject: Subject, sensitive: list[str]) -> dict[str, tuple[Level, ...]] | None:
    if not st.toggle(
        "Swap a proxy",
        bool(subject.proxy),
        key=f"audit-swap-{subject.key}",
        help="In place of the sensitive values, swap two levels of a column that gives them away.",
    ):
        return None
    pairs = _pairs(subject, subject.key, sensitive)
    left, right = st.columns(2)
    column = left.selectbox("Proxy", list(pairs), help="The strongest come first.")
    if column is None:
        return None
    levels = levels_in(subject.data.frame[column])
    pair = right.multiselect("Levels to swap", levels, pairs[column], max_selections=2)
    return {column: tuple(pair)}


@st.cache_data(max_entries=16, show_spinner="Looking for proxies")
def _pairs(_subject: Subject, key: str, sensitive: list[str]) -> dict[str, tuple[Level, Level]]:
    """A study's own proxy, and then each suggested column with its pair."""
    data = _subject.data
    pairs = {name: pair for name, pair in (_subject.proxy or {}).items() if name not in sensitive}
    for row in suggest_proxies(data.frame[data.features], sensitive).itertuples():
        pairs.setdefault(row.column, (row.first, row.second))
    return pairs


def _values(subject: Subject, sensitive: list[str]) -> dict[str, list[str]] | None:
    stated = {
        name: st.text_input(
            f"Values of {escape(name)} to try",
            placeholder="The middle of each fifth of the people",
            key=f"audit-values-{subject.key}-{name}",
            help="Two or more numbers with spaces between them, such as 25 45 65.",
        )
        for name in sensitive
        if is_banded(subject.data.frame[name])
    }
    numbers = {name: [word.rstrip(",;") for word in text.split()] for name, text in stated.items()}
    return {name: words for name, words in numbers.items() if words} or None
