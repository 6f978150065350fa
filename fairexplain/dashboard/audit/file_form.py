"""For a file with no model: the column that holds its scores or its decisions."""

from __future__ import annotations

from typing import Any

import streamlit as st

from fairexplain import api
from fairexplain.dashboard.fields import bound
from fairexplain.dashboard.own.decision_rule import (
    Entries,
    cut_off_text,
    is_refused,
    offer_to_keep,
    outcome_form,
    rule_sentence,
    sentence_row,
)
from fairexplain.dashboard.own.knockouts_form import knockouts_form, stored_rows
from fairexplain.dashboard.text import errors_as_messages, escape


def file_form(case: api.Case) -> None:
    """Until it is stored who was approved, the page ends here."""
    settings = case.settings
    column = settings.decision
    if column is None and settings.score is None:
        column = settings.target
    stored_labels = _favorable_decision(case, column)
    entries = Entries(
        f"{case.id}/rule",
        score=settings.score,
        side=settings.favorable_side,
        cut_off=column_cut_off(case, settings.score, settings.threshold),
        band_end=column_cut_off(case, settings.score, settings.refer),
        knockouts=stored_rows(case),
        decision=column,
        approved=stored_labels,
        favorable=settings.favorable,
    )
    has_decisions = stored_labels is not None or settings.threshold is not None
    is_stated = has_decisions and (settings.score is None or settings.favorable_side is not None)
    is_reversed = is_stated and is_refused(case)
    with st.container(gap="xsmall"), errors_as_messages():
        rule = _rule(case, entries)
        outcome: dict[str, Any] | None = {}
        # A cut-off and a side say nothing until there is a score.
        names = ("score", "decision", "approved") if entries["score"] is None else ()
        is_edited = entries.is_changed(*names) or entries.is_changed("favorable")
        is_edited = is_edited or is_reversed or not is_stated
        reads_outcomes = entries["score"] is not None or entries["decision"] != settings.target
        if is_edited and reads_outcomes:
            outcome = outcome_form(case, entries)
        if is_edited and rule is not None and outcome is not None:
            offer_to_keep(case, entries, rule | outcome)
    if not is_stated:
        st.caption("Say who was approved, and the audit appears here.")
    if is_reversed or not is_stated:
        st.stop()


def column_cut_off(case: api.Case, column: str | None, threshold: Any) -> str:
    """A stored cut-off on a column as it is typed: a percentage if the column holds chances."""
    is_probability = column in case.people and api.holds_probabilities(case.people[column])
    return cut_off_text(threshold, is_probability=is_probability)


def _rule(case: api.Case, entries: Entries) -> dict[str, Any] | None:
    """The settings that the fields state, or ``None`` while one is missing."""
    label = case.data.codebook.label
    columns = api.numeric_columns(case)
    scores = {label(name): name for name in columns}
    if len(scores) < len(columns):  # two columns share a label
        scores = {name: name for name in columns}
    rule_sentence(entries, scores, if_empty="Such as 20% or 530", needs_score=False)
    score, side = entries["score"], entries["side"]
    rule = dict.fromkeys(
        ["score", "favorable_side", "threshold", "refer", "decision", "favorable_decision"]
    )
    if score is None:
        decisions = _past_decisions(case, entries, "Or, for past decisions, where")
        return None if decisions is None else rule | decisions
    rule |= {"score": score, "favorable_side": side, "threshold": entries.threshold}
    if rule["threshold"] is None and case.settings.score and case.settings.decision:
        decisions = _past_decisions(case, entries, "With no cut-off, where")
        return None if decisions is None or side is None else rule | decisions
    if rule["threshold"] is None or side is None:
        st.caption("Give the cut-off, and the side of it that is approved.")
        return None
    # Its label is fixed, since another would close it.
    with st.expander("Knock-outs", icon=":material/block:"):
        knockouts = knockouts_form(case, entries)
    return None if knockouts is None else rule | {"refer": entries.refer} | knockouts


def _past_decisions(case: api.Case, entries: Entries, words: str) -> dict[str, Any] | None:
    def choose(name: str | None) -> None:
        entries.set("decision", name)
        entries.set("approved", _favorable_decision(case, name))

    names = api.decision_columns(case.data)
    column = entries["decision"] if entries["decision"] in names else None
    with sentence_row():
        st.markdown(escape(words), width="content")
        st.selectbox(
            "Past decisions",
            names,
            None,
            placeholder="which column?",
            width=220,
            label_visibility="collapsed",
            **bound(f"{entries.key}/decision", column, choose),
        )
        if column is None:
            return None
        st.markdown("is", width="content")
        levels = api.levels_in(case.data.frame[column])
        entries.labels_field(
            "Favorable decision", "approved", levels, width=290, label_visibility="collapsed"
        )
    if entries["approved"] is None:
        return None
    return {"decision": column, "favorable_decision": entries["approved"]}


def _favorable_decision(case: api.Case, column: str | None) -> Any:
    """The case's favorable decision, if this column has it."""
    wanted = case.favorable_decision
    if column not in case.people or wanted is None:
        return None
    known = set(map(str, api.levels_in(case.people[column])))
    return wanted if known.issuperset(map(str, api.as_tuple(wanted))) else None
