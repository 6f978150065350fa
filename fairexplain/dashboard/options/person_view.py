"""The person being explained: picked from a table or typed in, and open to edits."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from fairexplain.api.options.decisions import (
    DecisionTable,
    Verdict,
    name_of_decisions,
    typical_person,
)
from fairexplain.api.options.tables import amount
from fairexplain.dashboard import state
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.options.person_form import people_table, values_form
from fairexplain.dashboard.text import escape
from fairexplain.datasets.dataset import Dataset
from fairexplain.recourse.person import typed_row, values_of

#: In the address, a person who is typed in. Their values stay out of it.
NEW = "new"


def person_view(decided: DecisionTable, data: Dataset) -> dict[str, Any]:
    """The person's values. Their recorded outcome is among them only while nothing is edited."""
    keys = decided.people.index.astype(str)
    key = _selected(keys, keys[decided.start])
    place = None if key == NEW else int((keys == key).argmax())
    original = typical_person(data) if place is None else values_of(decided.people.iloc[[place]])
    memory = Memory.of(data).within(f"person/{key}")
    edits: dict[str, Any] = memory.value("edits", {})

    with st.container(border=True):
        with st.container(horizontal=True, vertical_alignment="center"):
            title = st.empty()
            _steps(keys, place)
            finding = st.toggle("Find a person", key="finding")
            editing = st.toggle("Edit values", key="editing")
            st.button("Type one in", on_click=_begin_typing, type="tertiary", icon=":material/add:")
        decisions = st.container()
        if finding:
            people_table(decided, data)
        if editing:
            values_form(data, original, edits, memory)
        known = f"**Person {escape(key)}**{', edited' if edits else ''}"
        title.markdown("**A new person**" if place is None else known, width="stretch")
        with decisions:
            features = data.frame[data.features]
            now = decided.verdicts(typed_row(original | edits, features, ()))
            before = decided.verdicts(typed_row(original, features, ())) if edits else now
            name = name_of_decisions((model for model, _ in decided.models.values()), data)
            recorded = None if edits else original.get(data.target or "")
            _verdicts(now, before, name, recorded, data.target)
    if edits:
        return {name: value for name, value in (original | edits).items() if name != data.target}
    return original


def _selected(keys: pd.Index, usual: str) -> str:
    key = state.selected("person")
    if key is not None and key != NEW and key not in keys:
        st.info(
            escape(f"Person {key} is not among these {len(keys):,} people, so here is another."),
            icon=":material/info:",
        )
        key = None
    key = usual if key is None else key
    state.select(person=key)
    return key


def _steps(keys: pd.Index, place: int | None) -> None:
    for label, icon, step in (("Previous", "chevron_left", -1), ("Next", "chevron_right", 1)):
        st.button(
            label,
            icon=f":material/{icon}:",
            type="tertiary",
            on_click=state.select,
            kwargs={"person": keys[0 if place is None else (place + step) % len(keys)]},
        )


def _begin_typing() -> None:
    state.select(person=NEW)
    st.session_state.update(editing=True, finding=False)


def _verdicts(
    now: Mapping[str, Verdict],
    before: Mapping[str, Verdict],
    name: str,
    recorded: Any,
    target: str | None,
) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        for label, verdict in now.items():
            st.badge(
                escape(f"{label}: {_named(verdict.decision, name)}"),
                color="green" if verdict.is_desired else "orange",
                icon=":material/check:" if verdict.is_desired else ":material/close:",
            )
        said = []
        if len(now) == 1:
            (verdict,), (was,) = now.values(), before.values()
            if verdict.probability is not None:
                said.append(
                    "Probability of the desired outcome: "
                    f"{_chance(verdict.probability, verdict.needed)}."
                )
            if was != verdict:
                chance = "" if was.probability is None else f", at {was.probability:.1%}"
                said.append(f"Before the edits: {_named(was.decision, name)}{chance}.")
        if not pd.isna(recorded):
            said.append(f"Recorded {target}: {_shown(recorded)}.")
        st.caption(escape(" ".join(said)))


def _chance(probability: float, needed: float | None) -> str:
    """With as many decimals as it takes for a near miss not to look like a pass."""
    if needed is None:
        return f"{probability:.1%}"
    decimals = next((d for d in range(1, 6) if f"{probability:.{d}%}" != f"{needed:.{d}%}"), 1)
    return f"{probability:.{decimals}%} ({needed:.{decimals}%} needed)"


def _named(decision: Any, name: str) -> str:
    """A bare number says little without its name."""
    return decision if isinstance(decision, str) else f"{name} {_shown(decision)}"


def _shown(outcome: Any) -> str:
    return amount(outcome) if isinstance(outcome, float) else str(outcome)
