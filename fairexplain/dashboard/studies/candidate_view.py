"""One candidate: its scores, what they do and do not mean, and choosing it."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from fairexplain.api.studies.study import Study
from fairexplain.api.studies.tables import (
    candidate_label,
    cautions,
    holdout_table,
    hyperparameter_table,
)
from fairexplain.dashboard import state
from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import chart, csv_button, key_figure, side_by_side
from fairexplain.exports.names import file_name
from fairexplain.fairness.wording import LABELS
from fairexplain.plots.holdout import holdout_chart
from fairexplain.plots.matrix import matrix_chart


def candidate_view(study: Study, row: pd.Series) -> None:
    spec = study.spec
    role = " (the knee)" if row["knee"] else ""
    title = candidate_label(row) + role
    st.subheader(title, anchor=False, help=TERMS["knee" if row["knee"] else "candidate"])
    third = "affected_consistency" if spec.proxy else "strict_consistency"
    gap = "equalized_odds" if spec.objective == "equalized_odds" else "demographic_parity"
    with st.container(horizontal=True):
        for name in ("balanced_accuracy", "consistency", third, "accuracy", f"{gap}_gap"):
            key_figure(LABELS[name], f"{row[name]:.2%}", TERMS[name])
    st.caption(
        escape(" ".join(["Scores on validation rows.", *cautions(row, spec), *study.notes])),
        help=TERMS["validation_rows"],
    )

    looks = study.looks
    own = looks[looks["candidate"] == row["candidate"]]
    left, right = side_by_side()
    with left:
        st.markdown("**Fairness-accuracy matrix on validation rows**", help=TERMS["matrix"])
        chart(matrix_chart(row), alt="Shares of people by correctness and consistency")
        with st.expander("Hyperparameters and decision rule"):
            st.dataframe(hyperparameter_table(study, row), hide_index=True)
    with right:
        st.markdown("**Scores on test rows**", help=TERMS["test_rows"])
        if len(own):
            scores = holdout_table(row, own.iloc[-1], spec)
            chart(holdout_chart(scores), alt="Validation scores beside test scores")
            with st.container(horizontal=True):
                csv_button(scores, "validation-and-test")
                _download_model(study, row)
        if study.choice != row["candidate"]:
            _choose(study, int(row["candidate"]))
        else:
            reason = escape(own["reason"].iloc[-1])
            st.markdown(f":green-badge[:material/check: Chosen] {reason}")
        if len(looks):
            st.caption(f"Looks at the test rows recorded in this study: {len(looks)}.")


def _choose(study: Study, candidate: int) -> None:
    if study.choice is not None:
        st.caption(f"This would replace your choice of candidate {study.choice}.")
    with st.form("choose", border=False):
        reason = st.text_input("Why this candidate?", placeholder="Optional, for the report")
        if st.form_submit_button("Choose it and see test scores", type="primary"):
            state.select(candidate=candidate)
            for caution in state.subject().cautions:
                st.toast(escape(caution), duration="infinite")
            study.choose(candidate, reason=reason)
            st.rerun()


def _download_model(study: Study, row: pd.Series) -> None:
    from fairexplain.models.files import SUFFIX, model_to_bytes

    reads = " reads sensitive" if row["reads_sensitive"] else ""
    st.download_button(
        "Download the model",
        lambda: model_to_bytes(study.model(row["candidate"])),
        file_name(f"{study.name} {row['candidate']}{reads}", SUFFIX.lstrip(".")),
        help="Open it with fairexplain.load_model. It keeps its threshold and blend."
        + (f" {TERMS['reads_sensitive']}" if reads else ""),
        on_click="ignore",
        icon=":material/download:",
    )
