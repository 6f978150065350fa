"""For a file with no model: the column that holds its scores or its decisions."""

from __future__ import annotations

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairexplain import api
from fairexplain.dashboard.fields import bound_choice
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

_SCORES, _DECISIONS = "Scores, with a cut-off", "Past decisions"
_RULE = ("score", "favorable_side", "threshold", "refer", "decision", "favorable_decision")


def file_form(case: api.Case) -> None:
    """Until it is stored who was approved, the page ends here. After that, the form is folded."""
    settings = case.settings
    stored_labels = _favorable_decision(case, settings.decision)
    entries = Entries(
        f"{case.id}/rule",
        kind=_SCORES if settings.score else _DECISIONS if settings.decision else None,
        score=settings.score,
        side=settings.favorable_side,
        cut_off=column_cut_off(case, settings.score, settings.threshold),
        band_end=column_cut_off(case, settings.score, settings.refer),
        knockouts=stored_rows(case),
        decision=settings.decision,
        approved=stored_labels,
        favorable=settings.favorable,
    )
    is_cut = stored_labels is not None or settings.threshold is not None
    is_stated = is_cut and (settings.score is None or settings.favorable_side is not None)
    is_reversed = is_stated and is_refused(case)
    box: DeltaGenerator
    if is_stated:
        box = st.expander("Change what is audited", is_reversed, icon=":material/rule:")
    else:
        box = st.container()
        box.markdown("This table has no model, so say where it shows who was approved.")
    with box, errors_as_messages():
        st.radio(
            "What should be audited?",
            [_SCORES, _DECISIONS],
            None,
            captions=["Such as a chance of default, or points", "Such as approved or refused"],
            horizontal=True,
            **entries.tie("kind"),
        )
        if entries["kind"] is not None:
            _rule_form(case, entries, is_stated=is_stated, is_reversed=is_reversed)
    if is_reversed or not is_stated:
        st.stop()


def column_cut_off(case: api.Case, column: str | None, threshold: Any) -> str:
    """A stored cut-off on a column as it is typed: a percentage if the column holds chances."""
    is_probability = column in case.people and api.holds_probabilities(case.people[column])
    return cut_off_text(threshold, is_probability=is_probability)


def _rule_form(case: api.Case, entries: Entries, *, is_stated: bool, is_reversed: bool) -> None:
    """The fields for scores or for decisions and, where they say something new, its preview."""
    has_scores = entries["kind"] == _SCORES
    if has_scores:
        rule, is_edited = _score_rule(case, entries), entries.is_changed()
    else:
        rule = _past_decisions(case, entries, "Approved where")
        is_edited = entries.is_changed("kind", "decision", "approved", "favorable")
    if rule is None or (is_stated and not is_reversed and not is_edited):
        return
    reads_outcomes = has_scores or entries["decision"] != case.settings.target
    outcome = outcome_form(case, entries) if reads_outcomes else {}
    if outcome is not None:
        offer_to_keep(case, entries, dict.fromkeys(_RULE) | rule | outcome, is_first=not is_stated)


def _score_rule(case: api.Case, entries: Entries) -> dict[str, Any] | None:
    """The settings that the fields state, or ``None`` while one is missing."""
    label = case.data.codebook.label
    columns = api.numeric_columns(case)
    scores = {label(name): name for name in columns}
    if len(scores) < len(columns):  # two columns share a label
        scores = {name: name for name in columns}
    rule_sentence(entries, scores, if_empty="Such as 20% or 530")
    score, side = entries["score"], entries["side"]
    if score is None:
        return None
    rule = {"score": score, "favorable_side": side, "threshold": entries.threshold}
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

    names = {name: case.data.codebook.label(name) for name in api.decision_columns(case.data)}
    column = entries["decision"] if entries["decision"] in names else None
    with sentence_row():
        st.markdown(escape(words), width="content")
        st.selectbox(
            "Past decisions",
            index=None,
            placeholder="which column?",
            width=220,
            label_visibility="collapsed",
            **bound_choice(f"{entries.key}/decision", names, column, choose),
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
    """What is known to be favorable in this column. A 0 in another may mean the opposite."""
    settings = case.settings
    wanted = {settings.target: settings.favorable, settings.decision: case.favorable_decision}.get(
        column
    )
    if column not in case.people or wanted is None:
        return None
    known = set(map(str, api.levels_in(case.people[column])))
    return wanted if known.issuperset(map(str, api.as_tuple(wanted))) else None
