"""The decision rule as a sentence to fill in, which is tried before it is stored.

A model, a column of scores and a challenger all use it: "Approve where [the chance of default] is
[at most] [20%] and refer up to [30%]".
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairexplain import api
from fairexplain.dashboard.fields import action_button, bound, labels_field
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.text import escape
from fairexplain.errors import FairexplainError

_SIDES = {"below": "at most", "above": "at least"}


class Entries:
    """A form's fields: the ``stored`` values, under the user's edits that are not kept yet.

    The edits outlive a change of page. They lapse when the stored values change.
    """

    def __init__(self, key: str, **stored: Any) -> None:
        self.key, self.stored = key, stored
        memory = Memory(key).value("unsaved", dict[str, Any]())
        if memory.get("stored") != stored:
            memory.update(stored=stored, edits={})
        self._edits: dict[str, Any] = memory["edits"]

    def __getitem__(self, name: str) -> Any:
        return self._edits.get(name, self.stored[name])

    def is_changed(self, *names: str) -> bool:
        """Whether any of these fields, or with none named any at all, differs from the stored."""
        return any(self[name] != self.stored[name] for name in names or self.stored)

    def set(self, name: str, value: Any) -> None:
        self._edits[name] = value

    def discard(self) -> None:
        self._edits.clear()

    def tie(self, name: str) -> dict[str, Any]:
        """Arguments that tie a widget to one field."""
        return bound(f"{self.key}/{name}", self[name], partial(self.set, name))

    def labels_field(self, label: str, name: str, levels: Any, **widget: Any) -> None:
        key = f"{self.key}/{name}"
        labels_field(label, key, levels, self[name], partial(self.set, name), **widget)

    @property
    def threshold(self) -> float | None:
        """The field ``cut_off`` as a number."""
        text = self["cut_off"].strip()
        return api.parse_threshold(text) if text else None

    @property
    def refer(self) -> float | Literal[False]:
        """The field ``band_end`` as a number, or ``False`` for no band."""
        text = self["band_end"].strip()
        return api.parse_band_end(text) if text else False


def sentence_row() -> DeltaGenerator:
    return st.container(horizontal=True, vertical_alignment="center", gap="xsmall")


def rule_sentence(
    entries: Entries,
    scores: Mapping[str, Any],
    *,
    if_empty: str,
    has_side: bool = True,
) -> None:
    """The fields ``score``, ``side``, ``cut_off`` and, if the entries have it, ``band_end``.

    ``scores`` holds each choice by its words, and ``if_empty`` stands in an empty cut-off. Without
    ``has_side``, the side cannot be changed.
    """
    chosen = next((words for words, each in scores.items() if each == entries["score"]), None)
    hidden: dict[str, Any] = {"label_visibility": "collapsed"}
    with sentence_row():
        st.markdown("Approve where", width="content")
        st.selectbox(
            "Score",
            list(scores),
            None,
            placeholder="which score?",
            disabled=len(scores) == 1 and chosen is not None,
            width=290,
            **hidden,
            **bound(
                f"{entries.key}/score",
                chosen,
                lambda words: entries.set("score", scores.get(words)),
            ),
        )
        st.markdown("is", width="content")
        st.selectbox(
            "Side of the cut-off",
            list(_SIDES),
            None,
            _SIDES.__getitem__,
            placeholder="which side?",
            disabled=not has_side,
            width=150,
            **hidden,
            **entries.tie("side"),
        )
        st.text_input(
            "Cut-off", placeholder=if_empty, width=210, **hidden, **entries.tie("cut_off")
        )
    if "band_end" in entries.stored and entries["cut_off"].strip():
        with sentence_row():
            way = "down" if entries["side"] == "above" else "up"
            st.markdown(f"and refer from there {way} to", width="content")
            tie = entries.tie("band_end")
            st.text_input("Referral band", placeholder="Empty for none", width=210, **hidden, **tie)


def cut_off_text(threshold: Any, *, is_probability: bool) -> str:
    """A stored threshold as it is typed, such as 20% or 1200."""
    if threshold is None:
        return ""
    return api.score_in_words(threshold, is_probability).replace(",", "")


def model_entries(key: str, case: api.Case, **more: Any) -> Entries:
    """The fields of a model's rule, as that was stated."""
    settings, score = case.settings, case.settings.score_of
    if settings.threshold is None:
        choices = list(api.score_choices(case).values())
        score = next((each for each in choices if each == 1), None)
    is_probability = settings.score_of is not None or case.require_model().has_proba
    decision = case.favorable_decision
    labels = api.as_tuple(decision)
    return Entries(
        key,
        score=score,
        side=settings.favorable_side,
        cut_off=cut_off_text(settings.threshold, is_probability=is_probability),
        band_end=cut_off_text(settings.refer, is_probability=is_probability),
        predicts=decision if set(labels) <= set(api.own_decisions(case)) else None,
        **more,
    )


def model_rule_form(case: api.Case, entries: Entries) -> dict[str, Any] | None:
    """The changes to its settings that the fields state, or ``None`` while one is missing."""
    scores, decisions = api.score_choices(case), api.own_decisions(case)
    if case.data.is_regression and not decisions and case.settings.threshold is None:
        return {}  # it predicts a quantity, and so approves nobody
    if scores:
        if_empty = "Empty for its own rule" if decisions else "Such as 20% or 530"
        rule_sentence(entries, scores, if_empty=if_empty)
    threshold = entries.threshold
    if threshold is None:
        return _own_rule(case, entries)
    if entries["side"] is None or entries["score"] not in scores.values():
        st.caption("Choose the score, and the side of the cut-off that is approved.")
        return None
    if case.settings.threshold is not None and not entries.is_changed("score", "side"):
        changes = {"threshold": threshold} if entries.is_changed("cut_off") else {}
        return changes | {"refer": entries.refer} if entries.is_changed("band_end") else changes
    rule = {"threshold": threshold, "favorable_side": entries["side"], "score_of": entries["score"]}
    rule["refer"] = entries.refer
    return {name: value for name, value in rule.items() if value is not None}


def _own_rule(case: api.Case, entries: Entries) -> dict[str, Any] | None:
    """With no cut-off, the model decides by itself, if it can."""
    changes: dict[str, Any] = {} if case.settings.threshold is None else {"threshold": "own"}
    decisions = api.own_decisions(case)
    if not decisions:
        if case.id:  # a stored function may give decisions. If it does not, the change says so.
            return changes
        st.caption("Give the cut-off that is used in practice, and the side that is approved.")
        return None
    if not isinstance(case.added, api.WrappedModel):  # a study's candidate knows its own
        return changes
    with sentence_row():
        st.markdown("With no cut-off, approve where the model predicts", width="content")
        entries.labels_field(
            "Favorable decision", "predicts", decisions, width=290, label_visibility="collapsed"
        )
    if entries["predicts"] is None:
        return None
    if entries.is_changed("predicts"):
        changes["favorable_decision"] = entries["predicts"]
    return changes


def outcome_form(case: api.Case, entries: Entries) -> dict[str, Any] | None:
    """The field ``favorable``, where outcomes are known, and the change that it states."""
    target, data = case.settings.target, case.whole
    if target not in data.frame or case.data.is_regression:
        return {}
    with sentence_row():
        st.markdown(escape(f"The favorable outcome in {data.codebook.label(target)} is"))
        levels = api.levels_in(data.frame[target])
        entries.labels_field(
            "Favorable outcome", "favorable", levels, width=290, label_visibility="collapsed"
        )
    if entries["favorable"] is None:
        return None
    return {"favorable": entries["favorable"]} if entries.is_changed("favorable") else {}


def is_refused(case: api.Case) -> bool:
    """Whether its direction is reversed. Any other fault is shown where the rule is applied."""
    try:
        api.require_forward(case)
    except FairexplainError as error:
        return isinstance(error, api.ReversedDirection)
    return False


def show_preview(preview: api.Preview, key: str, *, is_insisted: bool = False) -> bool:
    """Show what a rule does, and return whether it may be stored.

    A reversed one may only if the user insists. ``is_insisted`` says that this is stored already.
    """
    if not preview.reversal:
        st.info(escape(preview.words), icon=":material/rule:")
        return True
    if is_insisted:
        said = f"{preview.words} Its direction looks reversed, and is as its owner means it."
        st.warning(escape(said), icon=":material/warning:")
        return True
    remedy = "Check the score, the side of the cut-off and the favorable outcome."
    st.error(escape(f"{preview.reversal} {preview.approvals} {remedy}"), icon=":material/error:")
    # The user insists on one rule, so another rule gets a box of its own.
    insisted = Memory(key).value("insisted", dict[str, bool]())
    answer = insisted.get(preview.words, False)
    tie = bound(f"{key}/insist", answer, partial(insisted.__setitem__, preview.words))
    st.checkbox("The direction is as I mean it", **tie)
    return answer


def offer_to_keep(
    case: api.Case,
    entries: Entries,
    changes: Mapping[str, Any],
    preview: Callable[[api.Case], api.Preview] = api.preview_rule,
    *,
    is_first: bool = False,
) -> None:
    """Preview these changes to a stored rule, or a first rule, with the button that keeps them."""
    with st.spinner("Trying the rule", show_time=True):
        tried = preview(case.changed(**changes))
    was_insisted = case.settings.allow_reversed and not changes
    is_allowed = show_preview(tried, entries.key, is_insisted=was_insisted)
    if tried.reversal and is_allowed and not was_insisted:
        changes = {**changes, "allow_reversed": True}
    elif changes and case.settings.allow_reversed and "challenger" not in changes:
        changes = {**changes, "allow_reversed": None}  # it was for the rule that this replaces
    if not changes:
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        label = "Start the audit" if is_first else "Keep this rule"
        is_pressed = action_button(
            label, key=f"{entries.key}/keep", type="primary", disabled=not is_allowed
        )
        if not is_first:
            st.button("Discard", key=f"{entries.key}/discard", on_click=entries.discard)
            st.caption("Until you keep it, every other figure is of the stored rule.")
    if is_pressed:
        api.update_case(case, **changes)
        entries.discard()
        st.rerun()
