"""Editing a codebook, of a table under review or of a saved model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard.fields import bound_choice, edited_table
from fairexplain.dashboard.once import once
from fairexplain.dashboard.text import ask, errors_as_messages, escape
from fairexplain.errors import Question

#: Keeps some of the codebook's settings, or raises.
Write = Callable[..., Any]
TITLE = "What the columns mean"
_MOST_LEVELS = 12
_MOST_SUGGESTIONS = 12


def codebook_form(key: str, data: fx.Dataset, write: Write, *, in_review: bool = False) -> None:
    _suggestions(key, data, write)
    titles = ["Columns", "Levels", "One-hot sets", "Estimated groups", "Reason codes"]
    columns, levels, sets, estimates, reasons = st.tabs(titles)
    with columns:
        _columns(key, data.collapsed, write, in_review)
    with levels:
        _levels(key, data.collapsed, write)
    with sets:
        _sets(key, data.expanded, write)
    with estimates:
        _estimates(key, data.expanded, write)
    with reasons:
        _reasons(key, data.collapsed, write)


def _suggestions(key: str, data: fx.Dataset, write: Write) -> None:
    inputs = key, [*data.frame.columns], data.frame.shape, data.codebook
    found = once(lambda: api.suggestions(data), inputs, doing="Looking for likely entries")
    for each in found[:_MOST_SUGGESTIONS]:
        with st.container(horizontal=True, vertical_alignment="center"):
            name = f"{key}/{each.setting}/{each.name}"
            pressed = st.button("Accept", key=name, icon=":material/lightbulb:")
            st.markdown(escape(each.words), width="stretch")
        if pressed:
            _apply(write, **each.added_to(data))


def _columns(key: str, data: fx.Dataset, write: Write, in_review: bool) -> None:
    codebook, names = data.codebook, list(data.frame)
    multiples = {n: f"{each.multiple:g}" for n, each in codebook.limits.items() if each.multiple}
    shown = {
        "Label": codebook.labels,
        "Unit": codebook.units,
        "Special codes": {n: ", ".join(map(api.spelling, v)) for n, v in codebook.special.items()},
        "Formula": codebook.derived,
        **({"Multiple of": multiples} if in_review else {}),
    }

    def keep(rows: list[tuple[str, ...]]) -> None:
        typed = {title: {r[0]: r[k] for r in rows if r[k]} for k, title in enumerate(shown, 1)}
        others = {n: label for n, label in codebook.labels.items() if n not in names}
        rounded = typed.get("Multiple of", {})
        limits = {n: dict(codebook.limits.get(n, ())) for n in (*codebook.limits, *rounded)}
        settings: dict[str, dict[str, Any]] = {
            "Label": {"labels": others | typed["Label"]},
            "Unit": {"units": typed["Unit"]},
            "Special codes": {
                "special": {
                    n: api.codes_in(t, data.frame[n]) for n, t in typed["Special codes"].items()
                }
            },
            "Formula": {"derived": typed["Formula"]},
            "Multiple of": {
                "limits": {n: v | {"multiple": rounded.get(n)} for n, v in limits.items()}
            },
        }
        for title, before in shown.items():
            if typed[title] != {name: text for name, text in before.items() if name in names}:
                write(**settings[title])

    st.caption(
        "Letters and reports use the labels and units. A special code, such as -9 for no record, "
        "is never advised. A column with a formula, such as bill / limit, moves with its inputs."
    )
    table = {title: [entries.get(name, "") for name in names] for title, entries in shown.items()}
    edited_table(f"{key}/columns", pd.DataFrame({"Column": names, **table}), [*shown], keep)
    fixed = [name for name in codebook.immutable if name in data.features]
    labels = {name: codebook.label(name) for name in data.features}
    st.multiselect(
        "Columns that never change",
        help="They are not offered as variables, and never proposed to open a way.",
        placeholder="None",
        wrap=True,
        **bound_choice(f"{key}/immutable", labels, fixed, lambda new: write(immutable=new)),
    )


def _levels(key: str, data: fx.Dataset, write: Write) -> None:
    codebook, frame = data.codebook, data.frame
    few = {name: codebook.special[name] for name in codebook.special if name in frame}
    few |= {n: api.levels_in(frame[n]) for n in frame if frame[n].nunique() <= _MOST_LEVELS}
    names = sorted(few, key=lambda name: name != data.target)
    levels = [(name, api.spelling(level)) for name in names for level in few[name]]

    def keep(rows: list[tuple[str, ...]]) -> None:
        labels = {name: each for name, each in codebook.level_labels.items() if name not in few}
        for name, level, label in (row for row in rows if row[-1]):
            labels.setdefault(name, {})[level] = label
        write(level_labels=labels)

    st.caption("Give codes a meaning, such as 0 for repays and 1 for defaults.")
    rows = [(n, level, codebook.level_labels.get(n, {}).get(level, "")) for n, level in levels]
    table = pd.DataFrame(rows, columns=["Column", "Value", "Label"])
    edited_table(f"{key}/levels", table, ["Label"], keep)


def _sets(key: str, data: fx.Dataset, write: Write) -> None:
    st.caption("Columns of 0 and 1 that stand for one variable. Advice changes them together.")
    sets = data.codebook.one_hot
    lines = {name: f"{name}: {', '.join(columns)}" for name, columns in sets.items()}
    _listing(f"{key}/one_hot", lines, lambda gone: write(one_hot=_without(sets, gone)))
    free = [name for name in data.features if name not in data.sets.columns(sets)]
    with st.form(f"{key}/new set", clear_on_submit=True, border=False):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        name = row.text_input("Name of the variable", width=200).strip()
        flags = [column for column in free if data.frame[column].nunique() <= 2]
        columns = row.multiselect("Its columns", flags, format_func=data.codebook.label)
        if row.form_submit_button("Add the set"):
            _apply(write, one_hot=sets | {name: columns})


def _estimates(key: str, data: fx.Dataset, write: Write) -> None:
    st.caption(
        "Columns with each person's probability of being in a group, such as race from names and "
        "addresses. They become one sensitive attribute, whose figures are estimates. No search "
        "reads them, and no letter."
    )
    codebook, asked = data.codebook, f"{key}/estimated/question"
    estimated = codebook.estimated

    def keep(name: str, entries: Mapping[str, Any]) -> None:
        st.session_state.pop(asked, None)
        try:
            write(**entries, sensitive=[*dict.fromkeys([*data.sensitive, name])])
        except Question as question:
            st.session_state[asked] = name, entries, question

    def remove(name: str) -> None:
        write(
            estimated=_without(estimated, name),
            estimated_as=_without(codebook.estimated_as, name),
            sensitive=[each for each in data.sensitive if each != name],
        )

    lines = {
        name: f"{name}: " + ", ".join(f"{g} ({c or 'the rest'})" for g, c in groups.items())
        for name, groups in estimated.items()
    }
    _listing(f"{key}/estimated", lines, remove)
    numeric = [name for name in data.features if api.kind_of(data.frame[name]) == "numeric"]
    with st.form(f"{key}/new estimate", clear_on_submit=True, border=False):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        name = row.text_input("Name of the attribute", placeholder="race", width=200).strip()
        columns = row.multiselect(
            "Its columns of probabilities", numeric, format_func=codebook.label
        )
        if row.form_submit_button("Add the attribute"):
            groups = api.name_groups(columns)
            _apply(partial(keep, name, {"estimated": estimated | {name: groups}}))
    if asked in st.session_state:
        name, entries, question = st.session_state[asked]
        ask(question, lambda answer: keep(name, {**entries, **answer}))


def _reasons(key: str, data: fx.Dataset, write: Write) -> None:
    st.caption(
        "A code sums its columns' contributions. A column with none is a reason of its own. In a "
        "text, a column's name in braces, such as {income}, stands for the person's value."
    )
    codebook = data.codebook
    reasons = {code: dict(each) for code, each in codebook.reasons.items()}
    lines = {c: f"{c}: {r.text} ({', '.join(r.columns)})" for c, r in codebook.reasons.items()}
    _listing(f"{key}/reasons", lines, lambda gone: write(reasons=_without(reasons, gone)))
    used = data.sets.variables(name for each in codebook.reasons.values() for name in each.columns)
    with st.form(f"{key}/new reason", clear_on_submit=True, border=False):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        code, text = row.text_input("Code", width=100), row.text_input("Text for the letter")
        free = [name for name in data.features if name not in used]
        columns = row.multiselect("Columns of the reason", free, format_func=codebook.label)
        if row.form_submit_button("Add the code"):
            reason = reasons.get(code, {}) | {"text": text, "columns": columns}
            _apply(write, reasons=reasons | {code: reason})
    if reasons:
        _wordings(key, reasons, write)


def _wordings(key: str, reasons: dict[str, dict[str, Any]], write: Write) -> None:
    """The texts that take the place of a code's own, for the people who meet their conditions."""

    def keep(code: str, wordings: list[Any]) -> None:
        write(reasons=reasons | {code: reasons[code] | {"when": wordings}})

    def remove(code: str, gone: str) -> None:
        keep(code, [each for k, each in enumerate(reasons[code]["when"]) if str(k) != gone])

    st.caption("A code can have other texts. A person gets the first whose condition they meet.")
    for code, reason in reasons.items():
        lines = {
            str(place): f"{code}, where {each.condition}: {each.text}"
            for place, each in enumerate(reason["when"])
        }
        _listing(f"{key}/wordings/{code}", lines, partial(remove, code))
    with st.form(f"{key}/new wording", border=False):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        code = row.selectbox("For the code", list(reasons), width=140)
        condition = row.text_input("Where", placeholder="late_payments >= 2")
        text = row.text_input("Text for these people")
        if row.form_submit_button("Add the text"):
            others = [each for each in reasons[code]["when"] if each.condition != condition.strip()]
            _apply(partial(keep, code, [*others, {"condition": condition, "text": text}]))


def _listing(key: str, lines: dict[str, str], remove: Callable[[str], object]) -> None:
    for name, line in lines.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(escape(line), width="stretch")
            pressed = st.button("Remove", key=f"{key}/{name}/remove", type="tertiary")
        if pressed:
            _apply(partial(remove, name))


@errors_as_messages()
def _apply(write: Write, **settings: Any) -> None:
    write(**settings)
    st.rerun()


def _without(entries: dict[str, Any], name: str) -> dict[str, Any]:
    return {other: entry for other, entry in entries.items() if other != name}
