"""A cohort's results: the headline, the groups, what helps, and each person."""

from __future__ import annotations

import pandas as pd
import streamlit as st

from fairexplain.api.cohorts.cohort import KeptCohort, notes_on, results_of
from fairexplain.api.options.tables import STATUS_WORDS
from fairexplain.dashboard.once import once
from fairexplain.dashboard.tables import columns_in_words, show_table
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import chart, csv_button, key_figure, side_by_side
from fairexplain.exports.csv import with_named_rows
from fairexplain.plots.cohort import effort_chart, fates_chart, score_chart
from fairexplain.recourse.cohorts import wording
from fairexplain.recourse.cohorts.groups import FATES, is_refused
from fairexplain.recourse.cohorts.results import Results
from fairexplain.recourse.cohorts.wording import EFFORTS, LABELS, MEANINGS, SHARES

_HOLDS = ["holds_variants", "holds_models"]
_FORMATS = dict.fromkeys(SHARES, "percent") | dict.fromkeys(EFFORTS, "%.3f")


def read_results(cohort: KeptCohort) -> Results:
    inputs = cohort.id, cohort.progress.people_done
    return once(lambda: results_of(cohort), inputs, doing="Reading the results")


def headline_view(results: Results) -> None:
    summary = results.summary
    with st.container(horizontal=True):
        _metric("refused", f"{summary['refused']:,}", f"of {summary['people']:,} people")
        for fate in FATES:
            bounds = f"{summary[f'{fate}_low']:.1%} to {summary[f'{fate}_high']:.1%}"
            _metric(fate, f"{summary[fate]:.1%}", bounds)
        if summary["way_out"]:
            middle = f"half need {summary['effort_q1']:.2f} to {summary['effort_q3']:.2f}"
            _metric("effort_median", f"{summary['effort_median']:.2f}", middle)
    is_flagged = results.gaps["clear"][results.gaps["measure"] != "unknown"].any()
    said = "  \n".join(map(escape, wording.conclusions(results)))
    if is_flagged:
        st.warning(said, icon=":material/flag:")
    else:
        st.markdown(said)
    lines = ["Shares are of the refused, with 95% intervals.", *notes_on(results)]
    st.caption(escape(" ".join(lines)))


def groups_view(results: Results) -> None:
    groups = results.groups
    if groups.empty:
        st.caption("This run has no sensitive attribute. Choose one above to compare groups.")
        return
    attributes = groups["attribute"].unique().tolist()
    attribute = (
        st.selectbox("Groups by", attributes, width=360) if attributes[1:] else attributes[0]
    )
    rows = groups[(groups["attribute"] == attribute) & (groups["refused"] > 0)]
    left, right = side_by_side(least=480)
    with left:
        st.markdown("**Who has a way out**")
        chart(fates_chart(rows), alt="Each group's shares with a way out, with none, and unknown")
    with right:
        st.markdown("**The least effort, for those who do**", help=MEANINGS["effort_median"])
        chart(effort_chart(rows), alt="The distribution of the least effort in each group")
    st.caption(
        escape(MEANINGS["effort_median"])
        + " Boxes span the middle half of a group, and whiskers its 5th to its 95th percentile."
    )
    _table(rows[["group", "people", "refused", *FATES, "effort_median", "effort_mean"]])
    csv_button(groups, "recourse-groups", "Download the groups")
    if len(gaps := results.gaps[results.gaps["attribute"] == attribute]):
        st.markdown("**Gaps: the highest group less the lowest**")
        st.dataframe(wording.gaps_in_words(gaps).drop(columns="Attribute"), hide_index=True)
        csv_button(results.gaps, "recourse-gaps", "Download the gaps")


def actions_view(results: Results) -> None:
    openers, actions, keys = results.openers, results.actions, ["attribute", "group"]
    choices = list(openers[keys].drop_duplicates().itertuples(index=False, name=None))
    names = [choices[0][1], *(f"{attribute}: {group}" for attribute, group in choices[1:])]
    chosen = choices[st.selectbox("Among", range(len(names)), format_func=names.__getitem__) or 0]
    st.markdown("**The few actions that help the most people**", help=MEANINGS["helped"])
    best = actions[(actions[keys] == list(chosen)).all(axis=1)]
    for number, row in enumerate(best.itertuples(), 1):
        so_far = f" With those above: {row.cumulative_share:.1%}." if number > 1 else ""
        st.markdown(
            f"{number}. {escape(row.action)}.  \n   Helps **{row.share:.1%}** of the refused "
            f"({row.helped:,}), at a median effort of {row.median_effort:.2f}.{so_far}"
        )
    if best.empty:
        st.caption("Nobody here has an option with three changes or fewer.")
    csv_button(actions, "recourse-actions", "Download the actions")
    st.markdown("**The variables that open a way**")
    _table(openers[(openers[keys] == list(chosen)).all(axis=1)].drop(columns=keys))
    csv_button(openers, "recourse-openers", "Download the variables")


def holds_view(results: Results) -> None:
    measured = [name for name in _HOLDS if pd.notna(results.summary[name])]
    if not measured:
        st.caption("This needs options, and a sensitive attribute or other models to try them on.")
        return
    with st.container(horizontal=True):
        for name in measured:
            _metric(name, f"{results.summary[name]:.1%}", "of a person's options, on average")
    if len(results.groups):
        table = results.groups[["attribute", "group", "refused", *measured]].dropna()
        _table(table)
        csv_button(table, "advice-holds")


def people_view(results: Results) -> None:
    people = with_named_rows(results.people, "person")
    refused = people[is_refused(people).to_numpy()]
    if refused["score"].notna().any():
        st.markdown("**Score against the number of options**")
        is_share = results.request.tolerance is None and not isinstance(
            results.request.desired, tuple
        )
        chart(score_chart(refused, is_share=is_share), alt="Scores against numbers of options")
    shown = refused.assign(status=refused["status"].map(STATUS_WORDS)).replace("", None)
    shown = shown[[*shown.columns.drop("advice"), "advice"]]  # the widest goes last
    _table(shown.dropna(axis=1, how="all"), hide_index=False)
    csv_button(people, "recourse-people", "Download everyone")


def _table(table: pd.DataFrame, *, hide_index: bool = True) -> None:
    config = columns_in_words(table, LABELS, _FORMATS, MEANINGS)
    config["_index"] = st.column_config.Column("Person")
    show_table(table, config, hide_index=hide_index)


def _metric(name: str, value: str, detail: str) -> None:
    key_figure(LABELS[name], value, MEANINGS[name], detail)
