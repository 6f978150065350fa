"""The review step: what was understood of a table, and the means to correct it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import get_args

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.codebook_form import TITLE, codebook_form
from fairexplain.dashboard.downloads import download_button
from fairexplain.dashboard.fields import labels_field
from fairexplain.dashboard.own import upload
from fairexplain.dashboard.own.added_rows import DATE_HELP
from fairexplain.dashboard.own.file_view import read_or_ask, reading_settings, reviewing
from fairexplain.dashboard.own.second_table import second_table_form
from fairexplain.dashboard.render import show_table
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import side_by_side
from fairexplain.errors import FairexplainError, listing
from fairexplain.present.blocks import Table
from fairexplain.present.names import file_name
from fairexplain.present.terms import TERMS

#: A list with more entries than this is no way to choose, and slows the browser.
_MOST_OPTIONS = 200
_MOST_LINES = 8
_MISSING = {"keep": "Keep them", "drop": "Drop their rows", "fill": "Fill them in"}
#: For each setting that lists columns: its label, its tooltip, and what an empty field shows.
_LISTS = {
    "sensitive": ("Sensitive columns", TERMS["sensitive"], "Such as sex or age"),
    "actionable": (
        "Actionable columns",
        "What a person can change, such as an amount. Options and letters advise only these.",
        "What a person can change",
    ),
    "drop": ("Columns to drop", "Free text and constants are suggested.", "None"),
}


def review_form(draft: api.Draft) -> None:
    """The roles and the next step come first, and what few tables need is folded below them."""
    st.subheader(f"Review {escape(draft.name)}", anchor=False)
    whole = read_or_ask(draft, draft.whole)
    finding, roles, results, folds = (st.container() for _ in range(4))
    reading_settings(draft, expanded=whole is None)
    if whole is None:
        return
    with folds:
        whole = second_table_form(draft, upload.KEY)
        _cleaning_form(draft, whole)
        with st.expander("Correct the kind of a column"), errors_as_messages():
            _kind_form(draft, whole)
    with roles:
        roles_form(draft, whole)
    with results, errors_as_messages():  # the forms must stay, since one may mend the error
        reviewed = read_or_ask(draft, draft.reviewed)
        if reviewed is not None:
            finding.markdown(_summarize(reviewed))
            _next_buttons(draft, reviewed.data)
            _findings(reviewed)
            _columns_table(reviewed)
    st.subheader(TITLE, anchor=False)
    with errors_as_messages():
        codebook_form(f"draft/{draft.name}", draft.described(), draft.describe, in_review=True)


def roles_form(draft: api.Draft, whole: fx.Dataset) -> None:
    """The questions that every use of a table needs answered, the most important first."""
    review, frame, target = draft.review, whole.frame, _target(draft, whole)
    few = target is not None and frame[target].nunique() <= _MOST_OPTIONS
    classes = api.levels_in(frame[target]) if few else ()
    dates = _dates(whole, review.date, (target, review.identifier))
    grid = st.grid(3, min_column_width=260)
    first, second, third, fourth, fifth = (grid.cell() for _ in range(5))
    first.selectbox(
        "Target (the outcome)",
        list(frame),
        None,
        placeholder="None: outcomes are unknown",
        help="The column that says how things turned out, such as whether a loan was repaid.",
        **reviewing(draft, "target", target),
    )
    with second:
        labels_field(
            "Favorable outcome",
            f"{upload.KEY}/review/favorable",
            classes,
            review.favorable,
            lambda labels: draft.change(favorable=labels),
            disabled=not classes,
            help="The outcome that people want, or several. Every other one counts as its "
            "opposite. Leave it empty for a quantity, such as a wage.",
        )
    with third:
        _columns_field(draft, whole, "sensitive")
    with fourth:
        _columns_field(draft, whole, "actionable")
    fifth.selectbox(
        "Identifier",
        _identifiers(whole, review.identifier, target),
        None,
        placeholder="None: rows are numbered",
        help="A column such as an application number. It names each person in tables and "
        "letters, and no model reads it.",
        **reviewing(draft, "identifier", review.identifier),
    )
    if dates:
        tie = reviewing(draft, "date", review.date)
        grid.cell().selectbox("Date", dates, None, placeholder="None", help=DATE_HELP, **tie)
    if target is not None and frame[target].hasnans:
        st.checkbox(
            "Keep the rows with no known outcome",
            help="Refused applicants have none, and an audit without them overstates how many are "
            "approved. They are left out only of fits, and of figures that need an outcome.",
            **reviewing(
                draft,
                "unknown_outcomes",
                review.unknown_outcomes == "keep",
                lambda keep: "keep" if keep else "drop",
            ),
        )


def _cleaning_form(draft: api.Draft, whole: fx.Dataset) -> None:
    with st.expander("Columns to drop, and missing values"):
        left, right = side_by_side(least=260)
        with left:
            _columns_field(draft, whole, "drop")
        right.selectbox(
            "Missing values",
            list(_MISSING),
            format_func=_MISSING.__getitem__,
            help="A search handles them by itself. Filling takes the median or the most common "
            "level, and never makes up a sensitive value.",
            **reviewing(draft, "gaps", draft.review.gaps),
        )


def _target(draft: api.Draft, whole: fx.Dataset) -> str | None:
    target = draft.review.target or whole.target
    return target if target in whole.frame else None


def _columns_field(draft: api.Draft, whole: fx.Dataset, setting: str) -> None:
    """Choose the variables that have one role. A one-hot set is one variable."""
    review, sets = draft.review, draft.described().sets
    taken = (_target(draft, whole), review.identifier, review.date, *review.probability_columns)
    options = sets.variables([name for name in whole.frame if name not in taken])
    names = sets.variables(getattr(review, setting) or ())
    if setting == "sensitive":
        options, names = [*options, *review.estimated], review.attributes(names)
    label, about, if_empty = _LISTS[setting]
    tie = reviewing(draft, setting, [name for name in names if name in options])
    st.multiselect(label, options, help=about, placeholder=if_empty, wrap=True, **tie)


def _identifiers(whole: fx.Dataset, chosen: str | None, target: str | None) -> list[str]:
    """The chosen identifier, and then the columns that could be one, which are looked for once."""
    memory = upload.derived(upload.KEY)
    if memory.get("table") is not whole:
        memory.update(table=whole, identifiers=api.possible_identifiers(whole.frame))
    names = dict.fromkeys([chosen, *memory["identifiers"]])
    return [name for name in names if name is not None and name != target]


def _dates(whole: fx.Dataset, chosen: str | None, taken: Iterable[str | None]) -> list[str]:
    found = [name for name, values in whole.frame.items() if api.holds_dates(values)]
    return [name for name in dict.fromkeys([chosen, *found]) if name and name not in taken]


def _findings(reviewed: api.Reviewed) -> None:
    flags = [
        f"**{escape(flag.column)}**: {flag.problem}. {escape(flag.advice)}"
        for flag in reviewed.flags
    ]
    _bullets("What could spoil a result", flags)
    _bullets("What was changed", list(map(escape, reviewed.data.notes)))


def _summarize(reviewed: api.Reviewed) -> str:
    (rows, columns), count = reviewed.data.frame.shape, len(reviewed.flags)
    found = "The checks found nothing." if not count else f"Things to check below: {count:,}."
    return f"{rows:,} rows and {columns:,} columns are kept. {found}"


def has_favorable(data: fx.Dataset) -> bool:
    """Whether it has one or needs none. This says what a missing answer holds up."""
    if data.target is None:
        st.caption("With no target, accuracy cannot be measured, and no search can run.")
    elif data.favorable is None and not data.is_regression:
        prompt = (
            f'Choose the favorable outcome: the value of "{data.codebook.label(data.target)}" '
            "that is good for a person. If that column is not the outcome, change the target."
        )
        st.info(escape(prompt), icon=":material/info:")
        return False
    return True


def _next_buttons(draft: api.Draft, data: fx.Dataset) -> None:
    """Each stores the table and goes on with it. The likeliest comes first."""
    is_open = not has_favorable(data)
    steps = [
        ("pages/search.py", "Search for models", data.favorable is None),
        ("pages/models.py", "Add a model for it", is_open),
        ("pages/audit.py", "Audit its scores or decisions", is_open),
    ]
    has_model_file = st.session_state.get("model file") is not None
    if has_model_file or data.target is None or data.is_regression:
        steps.insert(0, steps.pop(1))
    with st.container(horizontal=True, vertical_alignment="center"):
        for position, (page, label, disabled) in enumerate(steps):
            if st.button(label, type="secondary" if position else "primary", disabled=disabled):
                key = upload.store()
                state.select(dataset=key, study=None, model=None)
                state.look_at(key)
                st.switch_page(page)
        download_button(
            "Save the review",
            draft.review.to_json,
            file_name(f"{data.name} review", "json"),
            key="review",
            help="Your answers as a file, to apply to the next export of this table.",
            type="tertiary",
            icon=":material/download:",
        )


def _columns_table(reviewed: api.Reviewed) -> None:
    kinds, rows = st.tabs(["Columns", "First rows"])
    with kinds:
        show_table(Table("", reviewed.columns[["column", "kind", "gaps", "values"]]))
    # As text: a categorical column would carry all of its levels to the browser.
    first = reviewed.data.frame.head(100).astype(str)
    rows.dataframe(first, hide_index=first.index.name is None)


def _kind_form(draft: api.Draft, whole: fx.Dataset) -> None:
    """Correct one column's kind, and the order of its levels."""
    review, kinds = draft.review, get_args(api.Kind)
    first, second = st.columns([1, 2], vertical_alignment="bottom")
    name = first.selectbox(
        "Column to correct", list(whole.frame), None, placeholder="Choose a column"
    )
    if name is None:
        return
    values = whole.frame[name]
    now = "ordinal" if name in review.orders else review.kinds.get(name, api.kind_of(values))
    kind = second.radio(
        "Kind",
        kinds,
        kinds.index(now),
        str.capitalize,
        key=f"kind-{name}",
        horizontal=True,
        help="Numeric: a quantity. Ordinal: categories from low to high. Nominal: no order.",
    )
    orders = {other: order for other, order in review.orders.items() if other != name}
    unplaced = []
    if kind == "ordinal" and api.kind_of(values) != "numeric":
        levels = _levels_to_order(values)
        orders[name] = tuple(
            st.multiselect(
                "Pick every level, from low to high",
                levels,
                [level for level in review.orders.get(name, ()) if level in levels],
                key=f"order-{name}",
            )
        )
        unplaced = [level for level in levels if level not in orders[name]]
    st.button(
        "Apply",
        disabled=bool(unplaced),
        help=escape(f"Still to place: {listing(unplaced)}.") if unplaced else None,
        on_click=draft.change,
        kwargs={"kinds": review.kinds | {name: kind}, "orders": orders},
    )


def _levels_to_order(values: pd.Series) -> list[api.Level]:
    if values.nunique() > _MOST_OPTIONS:
        raise FairexplainError(
            f"{values.name!r} has more than {_MOST_OPTIONS} levels, too many to order here. "
            "Leave it nominal, or code its levels as numbers in the file."
        )
    return list(api.levels_in(values))


def _bullets(title: str, lines: list[str]) -> None:
    if not lines:
        return
    with st.container(height=260 if len(lines) > _MOST_LINES else "content", border=True):
        st.markdown("\n".join([f"**{title}**", *(f"- {line}" for line in lines)]))
