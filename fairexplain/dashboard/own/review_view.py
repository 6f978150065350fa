"""The review step: what was understood of a table, and the means to correct it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import get_args

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.downloads import download_button
from fairexplain.dashboard.fields import labels_field
from fairexplain.dashboard.own import upload
from fairexplain.dashboard.own.added_rows import DATE_HELP
from fairexplain.dashboard.own.file_view import reviewing
from fairexplain.dashboard.render import show_table
from fairexplain.dashboard.text import escape
from fairexplain.errors import FairexplainError, listing
from fairexplain.present.blocks import Table
from fairexplain.present.names import file_name
from fairexplain.present.terms import TERMS

#: A list with more entries than this is no way to choose, and slows the browser.
_MOST_OPTIONS = 200
_MOST_LINES = 8
_MISSING = {"keep": "Keep them", "drop": "Drop their rows", "fill": "Fill them in"}


def roles_form(draft: api.Draft, whole: fx.Dataset) -> None:
    review, frame = draft.review, whole.frame
    target = review.target or whole.target
    target = target if target in frame else None
    columns, sets = (
        [name for name in frame if name not in (target, review.identifier, review.date)],
        draft.described().sets,
    )
    others = sets.variables(columns)
    few = target is not None and frame[target].nunique() <= _MOST_OPTIONS
    classes = api.levels_in(frame[target]) if few else ()

    others = [name for name in others if name not in review.probability_columns]

    dates = _dates(whole, review.date, (target, review.identifier))
    first, second, third, *beside, fourth = st.columns(5 if dates else 4)
    first.selectbox(
        "Target",
        list(frame),
        None,
        placeholder="None: outcomes are unknown",
        help="The true outcome or, in a file of past decisions, the decision.",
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
    third.selectbox(
        "Identifier",
        _identifiers(whole, review.identifier, target),
        None,
        placeholder="None: rows are numbered",
        help="A column such as an application number. It keys every table of people, CSV and "
        "letter, and no model reads it.",
        **reviewing(draft, "identifier", review.identifier),
    )
    if dates:
        tie = reviewing(draft, "date", review.date)
        beside[0].selectbox("Date", dates, None, placeholder="None", help=DATE_HELP, **tie)
    fourth.selectbox(
        "Other missing values",
        list(_MISSING),
        format_func=_MISSING.__getitem__,
        help="A search handles them by itself. Filling takes the median or the most common level, "
        "and never makes up a sensitive value.",
        **reviewing(draft, "gaps", review.gaps),
    )
    lists = {
        "sensitive": ("Sensitive columns", TERMS["sensitive"]),
        "actionable": ("Actionable columns", "What a person can change, such as an amount."),
        "drop": ("Columns to drop", "Free text and constants are suggested."),
    }
    for place, (setting, (label, explanation)) in zip(st.columns(3), lists.items(), strict=True):
        options, names = others, sets.variables(getattr(review, setting) or ())
        if setting == "sensitive":
            options, names = [*others, *review.estimated], review.attributes(names)
        tie = reviewing(draft, setting, [name for name in names if name in options])
        place.multiselect(label, options, help=explanation, placeholder="None", wrap=True, **tie)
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


def findings(reviewed: api.Reviewed) -> None:
    flags = [
        f"**{escape(flag.column)}**: {flag.problem}. {escape(flag.advice)}"
        for flag in reviewed.flags
    ]
    left, right = st.columns(2, border=True)
    with left:
        _bullets("What could spoil a study", flags, "The checks found nothing.")
    with right:
        _bullets("What was changed", list(map(escape, reviewed.data.notes)), "Nothing.")


def has_favorable(data: fx.Dataset) -> bool:
    """Whether it has one or needs none. If not, this shows a prompt."""
    is_undecided = data.target is not None and data.favorable is None and not data.is_regression
    if is_undecided:
        st.info("Choose the favorable outcome to go on.", icon=":material/info:")
    return not is_undecided


def next_buttons(draft: api.Draft, data: fx.Dataset) -> None:
    """Each stores the table and goes on with it."""
    steps = {
        "pages/models.py": ("Add a model for it", not has_favorable(data)),
        "pages/search.py": ("Search for models", data.favorable is None),
        "pages/audit.py": ("Audit its past decisions", data.favorable is None),
    }
    with st.container(horizontal=True):
        for position, (page, (label, disabled)) in enumerate(steps.items()):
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
            help="For the next export of this table: here, with `--review`, or in Python.",
            icon=":material/download:",
        )


def columns_table(reviewed: api.Reviewed) -> None:
    st.caption("{:,} rows and {:,} columns are kept.".format(*reviewed.data.frame.shape))
    kinds, rows = st.tabs(["Columns", "First rows"])
    with kinds:
        show_table(Table("", reviewed.columns[["column", "kind", "gaps", "values"]]))
    # As text: a categorical column would carry all of its levels to the browser.
    first = reviewed.data.frame.head(100).astype(str)
    rows.dataframe(first, hide_index=first.index.name is None)


def kind_form(draft: api.Draft, whole: fx.Dataset) -> None:
    """Correct one column's kind, and the order of its levels."""
    review, kinds = draft.review, get_args(api.Kind)
    first, second = st.columns([1, 2], vertical_alignment="bottom")
    name = first.selectbox(
        "Correct the kind of a column", list(whole.frame), None, placeholder="Choose a column"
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


def _bullets(title: str, lines: list[str], if_none: str) -> None:
    st.markdown(f"**{title}**")
    with st.container(height=260 if len(lines) > _MOST_LINES else "content", border=False):
        st.markdown("\n".join(f"- {line}" for line in lines) or if_none)
