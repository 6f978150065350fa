"""One person before a panel: every set at a glance, the sieve matrix, then one set in full."""

from __future__ import annotations

from typing import Any

import streamlit as st

from fairexplain import api
from fairexplain.dashboard.options.answer_view import answer_view
from fairexplain.dashboard.render import render
from fairexplain.present.panel import JOINT, UNION, overview, remarks, sets_of
from fairexplain.present.terms import TERMS

_MERGED = {JOINT: TERMS["joint_set"], UNION: TERMS["sieved_union"]}


def consensus_view(record: api.Record, consensus: api.Consensus, question: object) -> None:
    render(overview(consensus))
    sets: dict[str, Any] = sets_of(consensus)
    if sets:
        name = st.selectbox("Set to show", list(sets), width=320)
        st.caption(_MERGED.get(name, "The options of this one model, whatever the others say."))
        about = remarks(consensus, name)
        answer_view(record, sets[name], (question, name), name=f"options {name}", remarks=about)
