"""Back to the choice: a few candidates on accuracy, consistency, group gaps and recourse."""

from __future__ import annotations

from typing import Any

import streamlit as st

from fairexplain.api.cohorts.cohort import KeptCohort, record_of
from fairexplain.api.cohorts.comparison import (
    compare_candidates,
    counterpart_for,
    counterparts,
    side_by_side,
)
from fairexplain.api.cohorts.of_subject import ensure_started
from fairexplain.api.studies.study import Study
from fairexplain.api.studies.tables import candidate_labels
from fairexplain.dashboard.jobs import cluster_switch, live_status
from fairexplain.dashboard.once import once
from fairexplain.dashboard.widgets import csv_button, next_steps
from fairexplain.exports.csv import with_named_rows
from fairexplain.recourse.cohorts.results import Results

_MOST_CANDIDATES = 5
_MARKS = {
    "complete": "\N{CHECK MARK} Found",
    "partial": "\N{CHECK MARK} Found",
    "impossible": "\N{BALLOT X} No way, by proof",
    "not_found": "? Not found",
    "already_met": "Not refused",
}


def comparison_view(study: Study, cohort: KeptCohort, shown: set[str], _: Results) -> None:
    """``shown`` are the cohorts whose status is on the page. This adds to them."""
    record, labels, table = record_of(cohort), candidate_labels(study), study.candidates
    runs = counterparts(cohort)
    usual: list[Any] = [record.candidate, *record.about["peers"]]
    front = table.index[table["on_model_front"] & ~table["excluded"]].tolist()
    numbers = st.multiselect(
        "Candidates",
        list(dict.fromkeys([*usual, *runs, *front])),
        usual,
        format_func=labels.__getitem__,
        max_selections=_MOST_CANDIDATES,
        wrap=True,
        key=f"compared-{cohort.id}",
    )
    if missing := [number for number in numbers if number not in runs]:
        with st.container(horizontal=True, vertical_alignment="center"):
            scheduler = cluster_switch("comparison")
            if st.button(f"Explain everyone under {len(missing)} more", type="primary"):
                for number in missing:
                    ensure_started(counterpart_for(cohort, study, number), scheduler=scheduler)
                st.rerun()
    done = {n: runs[n] for n in numbers if n in runs and runs[n].status == "finished"}
    for number in numbers:
        if number in runs and number not in done and runs[number].id not in shown:
            st.caption(labels[number])
            live_status(runs[number])
            shown.add(runs[number].id)
    if not done:
        return
    found = once(lambda: compare_candidates(study, done), done, doing="Comparing the candidates")
    st.dataframe(
        side_by_side(found.models), height="content", column_config={"_index": {"width": 240}}
    )
    st.caption(
        "On validation rows, because nothing is chosen on test rows. A recourse gap is the widest "
        "between two groups, with its 95% interval. Each candidate refuses different people."
    )
    with st.container(horizontal=True):
        csv_button(found.models, "candidates-compared", "Download the comparison")
        csv_button(found.groups, "candidates-compared-by-group", "Download it by group")
    st.markdown("**Who has an option under which candidate**")
    people = with_named_rows(found.people, "person")
    st.dataframe(with_named_rows(people.replace(_MARKS), "Person"))
    csv_button(people, "people-by-model")
    next_steps({"pages/tradeoffs.py": "Back to the choice"})
