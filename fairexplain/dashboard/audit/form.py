"""Whom a case is examined on, and how. Each control holds one of its settings."""

from __future__ import annotations

from functools import partial
from typing import Any

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.audit.policy_form import policy_form
from fairexplain.dashboard.fields import bound
from fairexplain.dashboard.once import once
from fairexplain.dashboard.own.added_rows import date_inputs
from fairexplain.dashboard.own.model_view import identifier_input, settings_download
from fairexplain.dashboard.text import escape
from fairexplain.errors import FairexplainError
from fairexplain.present.terms import TERMS


def sensitive_input(case: api.Case) -> None:
    columns = [name for name in case.data.features if name in case.people]
    columns += case.settings.estimated
    tie = state.column_setting(case, "sensitive", [*columns, *case.settings.sensitive])
    st.multiselect("Sensitive attributes", help=TERMS["sensitive"], wrap=True, **tie)


def _people(case: api.Case) -> None:
    """The sensitive attributes, a file's identifier and a candidate's rows."""
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        sensitive_input(case)
        if case.model is None:
            identifier_input(case)
        if case.search is not None:
            closed = "" if case.is_chosen else " They open here once you choose this candidate."
            st.segmented_control(
                "Rows",
                ["validation", "test"] if case.is_chosen else ["validation"],
                format_func=str.capitalize,
                required=True,
                help="Validation rows compared the candidates. "
                f"Test rows: {TERMS['test_rows']}{closed}",
                **state.setting(case, "rows"),
            )


def groups_form(case: api.Case, *, is_for_audit: bool = True) -> None:
    """``is_for_audit`` adds the settings that nothing but an audit depends on."""
    settings = case.settings
    # Whether it is open must not follow the settings, or it would close as they are being made.
    is_open = st.session_state.setdefault(f"{case.owner}/is-new", not settings.sensitive)
    with st.expander("Groups and weights", is_open, icon=":material/groups:"):
        _people(case)
        policy_form(case)
        if is_for_audit:
            date_inputs(case)
            _legitimate_columns(case)
        if is_for_audit and case.model is not None and settings.known(settings.sensitive):
            _proxy(case)
            if not settings.proxy:
                _values(case)
        if is_for_audit:
            settings_download(case)


def _legitimate_columns(case: api.Case) -> None:
    settings = case.settings
    roles = (*settings.sensitive, settings.score, settings.decision, settings.weights)
    columns = [
        name for name in case.data.features if name not in roles or name in settings.legitimate
    ]
    st.multiselect(
        "Legitimate columns",
        placeholder="Choose the columns that may rightly decide",
        help="They are the controls of the gap after controls, and two people are comparable by "
        "them. Without any, pairs are matched on every input.",
        wrap=True,
        **state.column_setting(case, "legitimate", columns),
    )


def _proxy(case: api.Case) -> None:
    def first(is_on: bool) -> dict[str, Any]:
        if is_on and not _pairs(case):
            raise FairexplainError("No column has two levels that give the attributes away.")
        return dict([*_pairs(case).items()][:1]) if is_on else {}

    proxy = case.settings.proxy
    st.toggle(
        "Swap a proxy",
        help="In place of the sensitive values, swap two levels of a column that gives them away.",
        **bound(
            f"{case.owner}/swap",
            bool(proxy),
            lambda on: api.update_case(case, proxy=first(on)),
        ),
    )
    if not proxy:
        return
    pairs, (column, pair) = _pairs(case) | proxy, next(iter(proxy.items()))
    levels = api.levels_in(case.data.frame[column])
    left, right = st.columns(2)
    left.selectbox(
        "Proxy",
        list(pairs),
        format_func=case.data.codebook.label,
        help="The strongest come first.",
        **state.setting(case, "proxy", column, lambda name: {name: pairs[name]}),
    )
    right.multiselect(
        "Levels to swap",
        list(dict.fromkeys([*levels, *pair])),
        format_func=partial(case.data.codebook.level_name, column),
        max_selections=2,
        **bound(
            f"{case.owner}/pair",
            list(pair),
            lambda two: api.update_case(case, proxy={column: two}),
        ),
    )


def _pairs(case: api.Case) -> dict[str, tuple[api.Level, ...]]:
    """A study's own proxy, and then each suggested column with its pair."""

    def suggested() -> dict[str, tuple[api.Level, ...]]:
        data, own = case.data, case.as_recorded({}).settings.proxy
        pairs = {name: pair for name, pair in own.items() if name not in data.sensitive}
        known = data.codebook.known(data.sensitive)
        for row in api.suggest_proxies(data.frame[data.features], known).itertuples():
            pairs.setdefault(row.column, (row.first, row.second))
        return pairs

    return once(suggested, (case.key(), case.settings.sensitive), doing="Looking for proxies")


def _values(case: api.Case) -> None:
    def write(name: str, text: str) -> None:
        values = {
            **api.current(case).settings.values,
            name: [w.rstrip(",;") for w in text.split()],
        }
        api.update_case(case, values={each: tried for each, tried in values.items() if tried})

    for name in case.settings.known(case.settings.sensitive):
        if api.is_banded(case.data.frame[name]):
            shown = " ".join(map(str, case.settings.values.get(name, ())))
            st.text_input(
                f"Values of {escape(case.data.codebook.label(name))} to try",
                placeholder="The middle of each band",
                help="Two or more numbers with spaces between them, such as 25 45 65.",
                **bound(f"{case.owner}/values/{name}", shown, partial(write, name)),
            )
