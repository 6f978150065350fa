"""Back to the choice: a few candidates on accuracy, consistency, group gaps and recourse."""

from __future__ import annotations

from typing import Any

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard.downloads import csv_download
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.jobs import cluster_switch, live_status
from fairexplain.dashboard.once import once
from fairexplain.dashboard.render import table_view
from fairexplain.dashboard.widgets import next_steps
from fairexplain.present.cohort import comparison_table
from fairexplain.present.csv import with_named_rows
from fairexplain.present.study import candidate_labels

_MOST_CANDIDATES = 5
_MARKS = {
    "complete": "\N{CHECK MARK} Found",
    "partial": "\N{CHECK MARK} Found",
    "impossible": "\N{BALLOT X} No way, by proof",
    "not_found": "? Not found",
    "already_met": "Not refused",
    "referred": "Referred",
}


def comparison_view(study: fx.Study, cohort: api.KeptCohort, shown: set[str]) -> None:
    """``shown`` are the cohorts whose status is on the page. This adds to them."""
    stored, table = cohort.stored, study.candidates
    labels = candidate_labels(table)
    runs = api.counterparts(cohort)
    usual: list[Any] = [stored.candidate, *stored.about["peers"]]
    front = table.index[table["on_model_front"] & ~table["excluded"]].tolist()
    offered = {number: labels[number] for number in [*usual, *runs, *front]}
    numbers = Form(cohort.id).choices(
        "Candidates", "compared", offered, usual, max_selections=_MOST_CANDIDATES
    )
    missing = [number for number in numbers if number not in runs]
    if missing:
        with st.container(horizontal=True, vertical_alignment="center"):
            scheduler = cluster_switch("comparison")
            if st.button(f"Explain everyone under {len(missing)} more", type="primary"):
                for number in missing:
                    api.ensure_started(
                        api.counterpart_for(cohort, study, number), scheduler=scheduler
                    )
                st.rerun()
    done = {n: runs[n] for n in numbers if n in runs and runs[n].status == "finished"}
    for number in numbers:
        if number in runs and number not in done and runs[number].id not in shown:
            st.caption(labels[number])
            live_status(runs[number])
            shown.add(runs[number].id)
    if not done:
        return
    found = once(
        lambda: api.compare_candidates(study, done), done, doing="Comparing the candidates"
    )
    table_view(comparison_table(found.models), height="content")
    csv_download(found.groups, "candidates-compared-by-group", "Download it by group")
    st.markdown("**Who has an option under which candidate**")
    st.dataframe(with_named_rows(found.people.replace(_MARKS), "Person"))
    csv_download(with_named_rows(found.people, "person"), "people-by-model")
    next_steps({"pages/tradeoffs.py": "Back to the choice"})
