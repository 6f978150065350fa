"""One person before a panel: every set at a glance, the sieve matrix, then one set in full."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import streamlit as st

from fairexplain.api.options.panel_tables import JOINT, UNION, finders, set_table, sets_of
from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.options.answer_view import answer_view
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import chart, csv_button, side_by_side
from fairexplain.plots.panel import sieve_chart
from fairexplain.recourse.consensus import Consensus

_MERGED = {JOINT: TERMS["joint_set"], UNION: TERMS["sieved_union"]}


def consensus_view(consensus: Consensus, question: Mapping[str, Any], memory: Memory) -> None:
    _overview(consensus)
    sets = sets_of(consensus)
    name = st.selectbox(
        "Set to show",
        list(sets),
        format_func=lambda each: f"{each} (set aside)" if each in consensus.set_aside else each,
        width=320,
    )
    st.caption(_MERGED.get(name, "The options of this one model, whatever the others say of them."))
    answer_view(
        sets[name],
        {**question, "set": name},
        memory,
        name=f"options {name}",
        remarks=finders(consensus) if name == UNION else None,
    )


def _overview(consensus: Consensus) -> None:
    left, right = side_by_side(least=460)
    with left:
        st.markdown("**The sets of options**")
        table = set_table(consensus)
        st.dataframe(table)
        csv_button(table, "panel-sets", "Download this table")
    with right:
        st.markdown("**Sieve matrix**", help=TERMS["sieve"])
        if consensus.joint is None:
            st.markdown("Every model is set aside, so there is nothing to sieve or to merge.")
        else:
            chart(
                sieve_chart(consensus.sieve), alt="How many of each model's options others accept"
            )
            csv_button(consensus.sieve.rename_axis("options of"), "sieve", "Download the matrix")
    for name, reason in consensus.set_aside.items():
        st.markdown(f"**{escape(name)} is set aside** from the merged sets. {escape(reason)}")
