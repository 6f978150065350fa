"""One person before a panel: the options that the models agree on, and then each set."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.options.answer_view import Explained, all_options_view, finding_view
from fairexplain.dashboard.options.deadline import Deadline
from fairexplain.dashboard.options.panel_view import ChosenPanel
from fairexplain.dashboard.render import render
from fairexplain.present.panel import JOINT, UNION, overview, remarks, sets_of, verdict
from fairexplain.present.terms import TERMS

_MERGED = {JOINT: TERMS["joint_set"], UNION: TERMS["sieved_union"]}
_FORM = Form("panel")


class Consulted(NamedTuple):
    consensus: api.Consensus
    #: The set of options that the page shows, and its name. There is none if no model is left.
    name: str
    shown: Explained | None


def consult(case: api.Case, chosen: ChosenPanel, person: api.Person, desired: Any) -> Consulted:
    values = person.values(case.data)
    names = ("actionable", "rules", "max_changes", "work", "seed", "max_options")
    options = {"desired": desired, **{name: getattr(case.settings, name) for name in names}}
    sets_aside = _FORM.get("aside", True, lambda given: isinstance(given, bool))
    options["set_aside"] = sets_aside and case.data.target in values
    question = chosen.key, case.key(api.Affects.OPTIONS), values, options
    deadline = Deadline(case, person)
    consensus = deadline.search(
        lambda: fx.explain_panel(chosen.panel, values, **options, seconds=deadline.seconds),
        question,
        doing="Asking each model",
    )
    sets: dict[str, Any] = sets_of(consensus)
    if not sets:
        return Consulted(consensus, "", None)
    name = _FORM.get("set", next(iter(sets)), list(sets).__contains__)
    shown = Explained(
        case, person, sets[name], (question, name), deadline, remarks(consensus, name)
    )
    return Consulted(consensus, name, shown)


def consensus_view(consulted: Consulted, decided: api.DecisionTable) -> None:
    """What the models say, one set of options on the map, and the choice of that set."""
    render(verdict(consulted.consensus))
    if consulted.shown is not None:
        finding_view(consulted.shown, decided)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        if consulted.shown is not None:
            about = _MERGED.get(
                consulted.name, "The options of one model, whatever the others say."
            )
            _FORM.choice(
                "Set to show", "set", [*sets_of(consulted.consensus)], width=320, help=about
            )
        _FORM.switch("Set aside the models that get the recorded outcome wrong", "aside", True)


def consensus_details(consulted: Consulted) -> dict[str, Callable[[], None]]:
    """The tabs below the map, by their titles."""
    shown = consulted.shown
    tabs: dict[str, Callable[[], None]] = {}
    if shown is not None:
        if len(shown.answer.rows):
            tabs["All options"] = partial(all_options_view, shown, f"options {consulted.name}")
        tabs["Each model's set"] = partial(render, [overview(consulted.consensus)])
    return tabs
