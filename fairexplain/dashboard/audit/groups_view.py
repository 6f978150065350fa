"""An audit's views of groups: their rates, their calibration, and what gives them away."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from fairexplain.dashboard.glossary import TERMS
from fairexplain.dashboard.tables import table_view
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import chart, csv_button, side_by_side
from fairexplain.fairness.audit import Audit
from fairexplain.fairness.wording import DECIMALS, LABELS, SHARES
from fairexplain.plots.calibration import calibration_chart
from fairexplain.plots.groups import groups_chart
from fairexplain.plots.ranking import ranking_chart

_MOST_BARS = 40
_MOST_CURVES = 7
_MOST_PROXIES = 8


def groups_view(audit: Audit) -> None:
    with st.spinner("Measuring each group"):
        groups = audit.groups
    left, right = st.columns(2)
    attribute = left.selectbox("Groups of", groups["attribute"].unique())
    measures = [name for name in groups if name in SHARES or name in DECIMALS]
    measure = right.selectbox("Measure", measures, format_func=LABELS.__getitem__)
    own = groups[groups["attribute"] == attribute]
    shown = own.nlargest(_MOST_BARS, "people").sort_index()
    chart(groups_chart(shown, measure), alt=f"{LABELS[measure]} in each group")
    cut = f" These are the {len(shown)} largest groups." if len(shown) < len(own) else ""
    st.caption(f"{TERMS.get(measure, '')} Beside each group is its number of people.{cut}")
    st.subheader("Gaps between groups", anchor=False)
    table_view(audit.gaps, "gaps")
    st.subheader("Every group", anchor=False)
    table_view(groups, "groups")


def calibration_view(audit: Audit) -> None:
    bins = audit.calibration
    if bins is None:
        st.caption("Calibration needs true outcomes, and a model that gives probabilities.")
        return
    own = bins[bins["attribute"] == st.selectbox("Calibration by", audit.sensitive)]
    people = own.groupby("group")["people"].sum()
    shown = own[own["group"].isin(people.nlargest(_MOST_CURVES).index)]
    chart(calibration_chart(shown), alt="The model's probability against the observed rate")
    cut = f" These are the {_MOST_CURVES} largest groups." if len(people) > _MOST_CURVES else ""
    st.caption(
        "Above the diagonal, the model underrates a group. Class weights move every curve off "
        f"it, so compare the groups with each other. Larger marks hold more people.{cut}"
    )
    csv_button(bins, "calibration")


def proxies_view(audit: Audit) -> None:
    with st.spinner("Predicting each attribute from the other columns"):
        proxies = audit.proxies
    st.caption(
        "A model can treat groups differently without reading an attribute, if its other inputs "
        f"give that away. {TERMS['strength']}"
    )
    each = list(proxies.groupby("attribute", sort=False))
    for cell, (attribute, rows) in zip(side_by_side(len(each)), each, strict=True):
        top = rows.head(1 + _MOST_PROXIES)
        names = top["column"].fillna("All columns together")
        strengths = pd.Series(top["strength"].to_numpy(), index=names)
        with cell:
            st.markdown(f"**What gives away {escape(attribute)}**")
            figure = ranking_chart(strengths, title="Strength", number_format=".2f")
            chart(
                figure,
                alt="How well other columns predict the attribute",
                key=f"proxies-{attribute}",
            )
    csv_button(proxies, "proxies")
