"""One person before a panel: the options that the models agree on, and then each set."""

from __future__ import annotations

from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from fairexplain import api
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.options.answer_view import details_view, finding_view
from fairexplain.dashboard.options.deadline import Deadline
from fairexplain.dashboard.render import render
from fairexplain.present.panel import JOINT, UNION, overview, remarks, sets_of, verdict
from fairexplain.present.terms import TERMS

_MERGED = {JOINT: TERMS["joint_set"], UNION: TERMS["sieved_union"]}


def consensus_view(
    case: api.Case,
    person: api.Person,
    consensus: api.Consensus,
    question: object,
    deadline: Deadline,
    details: DeltaGenerator,
) -> None:
    """The finding goes where this is called, and the tables and charts in ``details``."""
    render(verdict(consensus))
    sets: dict[str, Any] = sets_of(consensus)
    if not sets:
        return
    finding = st.container()
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = Form("panel").choice("Set to show", "set", list(sets), width=320)
        st.caption(_MERGED.get(name, "The options of this one model, whatever the others say."))
    with finding:
        ranking = finding_view(case, sets[name], deadline, remarks(consensus, name))
    with details:
        render([overview(consensus)])
        details_view(case, person, ranking, (question, name), deadline, f"options {name}")
