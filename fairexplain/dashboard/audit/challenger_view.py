"""The Challenger tab: another model or a column, with a rule of its own, beside the champion."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import streamlit as st

from fairexplain import api
from fairexplain.dashboard.audit.file_form import column_cut_off
from fairexplain.dashboard.fields import bound
from fairexplain.dashboard.once import once
from fairexplain.dashboard.own.decision_rule import (
    Entries,
    cut_off_text,
    offer_to_keep,
    rule_sentence,
)
from fairexplain.dashboard.render import render
from fairexplain.dashboard.text import errors_as_messages
from fairexplain.dashboard.widgets import next_steps
from fairexplain.errors import FairexplainError


@errors_as_messages()
def challenger_view(case: api.Case, audit: api.Audit) -> None:
    settings, choices = case.settings, api.challengers_of(case)
    stored = settings.challenger if settings.challenger in choices else None
    picked = Entries(f"{case.owner}/challenger", name=stored)

    def choose(name: str | None) -> None:
        picked.set("name", name)
        if name is None or not _holds_scores(case, name):  # it has a rule already
            with suppress(FairexplainError):  # its form tries it too, and offers the remedy
                api.update_case(case, challenger=name)

    name = picked["name"] if picked["name"] in choices else None
    st.selectbox(
        "Challenger",
        list(choices),
        None,
        choices.__getitem__,
        placeholder="Another model, or a column",
        **bound(f"{case.owner}/challenger/name", name, choose),
    )
    if name is None:
        next_steps({"pages/models.py": "Add a model", "pages/alternatives.py": "Search for one"})
        return
    rival = None if name in case.people else api.open_case(name)
    rule = settings.challenger_threshold, settings.challenger_side, settings.allow_reversed
    inputs = case.key(api.Affects.AUDIT), name, rule, rival and rival.key()
    comparison = None
    # The rule's fields are drawn whatever becomes of the comparison, since they may mend it.
    form, results = st.container(gap="xsmall"), st.container()
    if name == stored:
        with results, errors_as_messages():
            comparison = once(lambda: _compared(case, audit), inputs, doing="Comparing")
    with form, errors_as_messages():
        _rule_form(case, name, rival, is_settled=comparison is not None)
    if comparison is not None:
        with results:
            render(comparison.sections()[0].blocks())
            if len(comparison.swapped):
                render([api.swapped_table(comparison)])


def _compared(case: api.Case, audit: api.Audit) -> Any:
    """The comparison, or ``None`` if the challenger's direction is reversed."""
    try:
        return api.with_challenger(case, audit)
    except api.ReversedDirection:
        return None


def _holds_scores(case: api.Case, name: str) -> bool:
    return name in case.people and case.settings.score is not None


def _rule_form(case: api.Case, name: str, rival: api.Case | None, *, is_settled: bool) -> None:
    """``rival`` is the saved model of that name, and ``None`` for a column."""
    settings, is_stored = case.settings, name == case.settings.challenger
    threshold = settings.challenger_threshold if is_stored else None
    stated_side = settings.challenger_side if is_stored else None
    if rival is None:
        has_scores = _holds_scores(case, name) or threshold is not None
        score, fixed_side = case.data.codebook.label(name) if has_scores else None, None
        cut_off = column_cut_off(case, name, threshold)
    else:
        score, fixed_side = _scale_of(rival)
        is_probability = rival.model is not None and rival.model.has_proba
        cut_off = cut_off_text(threshold, is_probability=is_probability)
    side = fixed_side
    if threshold is not None:  # from Python, it may have been stated on another scale
        ruled = case.remembered(
            ("challenger", case.key(), name, threshold, stated_side, rival and rival.key()),
            lambda: api.challenger_case(case),
        )
        score, side = ruled.score_name, ruled.settings.favorable_side
    entries = Entries(f"{case.owner}/challenger/{name}", score=name, side=side, cut_off=cut_off)
    if score is not None:
        if_empty = "Such as 20% or 530" if rival is None else "Empty for its own rule"
        rule_sentence(entries, {score: name}, if_empty=if_empty, has_side=fixed_side is None)
    changes: dict[str, Any] = {}
    if entries.is_changed("side", "cut_off") or not is_stored:
        threshold, side = entries.threshold, entries["side"]
        if threshold is None and not _holds_scores(case, name):
            side = None
        elif threshold is None or side is None:
            st.caption("Give the challenger's own cut-off, and the side of it that is approved.")
            return
        elif rival is not None and rival.settings.threshold is not None:
            side = stated_side  # a cut-off alone keeps the scale and the side of its rule
        changes = {"challenger": name, "challenger_threshold": threshold, "challenger_side": side}
    if changes or not is_settled:
        offer_to_keep(case, entries, changes, api.preview_challenger)


def _scale_of(rival: api.Case) -> tuple[str | None, str | None]:
    """The score that another cut-off for a saved challenger is on, and its side if that is fixed.

    The score is in words, and ``None`` for a model that can take no cut-off.
    """
    if rival.settings.threshold is not None:
        return rival.score_name, rival.settings.favorable_side
    scores = api.score_choices(rival) if api.own_decisions(rival) else {}
    if set(scores.values()) == {0, 1}:
        return next(words for words, each in scores.items() if each == 1), None
    return (rival.score_name, "above") if scores else (None, None)
