"""The people behind an audit's individual figures: a pair, or one person under every variant."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import streamlit as st

from fairexplain import api
from fairexplain.dashboard.downloads import csv_download
from fairexplain.dashboard.render import show_table, table_view
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import side_by_side
from fairexplain.plots.matrix import CELL_NAMES
from fairexplain.present.blocks import Table
from fairexplain.present.csv import with_named_rows
from fairexplain.present.tables import labeled, people_in_words
from fairexplain.present.terms import HEADINGS, Heading

_MOST_LISTED = 1000
#: The columns of a person's variants that follow the values which are tried.
_ANSWERS = ("decision", "probability", "score", "changed")
_CHANGING, _EVERYONE = "Any whose decision changes", "Everyone"
_HURT = "Any whom doing better can hurt"


def pairs_view(audit: api.Audit, label: Callable[[str], str]) -> None:
    if audit.pairs is None or not audit.pairs["comparable"].any():
        return
    pairs, who = audit.pairs.query("comparable"), _identifier_of(audit)
    headings = HEADINGS | {
        "refused": Heading(f"Refused {who}", "d"),
        "approved": Heading(f"Approved {who}", "d"),
        "distance": Heading("Distance", ".2f", "In standard deviations."),
    }
    st.subheader("The closest pairs", anchor=False)
    left, right = side_by_side()
    with left:
        listed = labeled(pairs.head(_MOST_LISTED), label).drop(columns="comparable")
        note = "Each is a refused person, and an approved one of the reference group. Pick a pair."
        table = Table("", listed, audit.pairs, note, name="pairs", headings=headings)
        picked = table_view(
            table, on_select="rerun", selection_mode="single-row-required"
        ).selection.rows
    with right:
        show_table(
            Table("", api.pair_of(audit, pairs.iloc[picked[0] if picked else 0]), headings={})
        )


def people_view(case: api.Case, audit: api.Audit) -> None:
    if audit.affected is None or not (_has_variants(audit) or audit.affected.any(axis=None)):
        return
    st.subheader("The people behind it", anchor=False)
    positions = _chosen_people(audit)
    if not len(positions):
        st.caption("Nobody is in this cell.")
        return
    listed = with_named_rows(audit.frame.iloc[positions[:_MOST_LISTED]])
    picked = show_table(
        people_in_words(listed, case.data.codebook),
        height=250,
        on_select="rerun",
        selection_mode="single-row-required",
    ).selection.rows
    cut = f" The first {len(listed):,} are listed." if len(listed) < len(positions) else ""
    with st.container(horizontal=True, vertical_alignment="center"):
        said = f"People: {len(positions):,}, the least consistent first.{cut} Pick one."
        st.caption(said, width="content")
        csv_download(with_named_rows(audit.frame.iloc[positions]), "people")
    _person_view(case, audit, int(positions[picked[0] if picked else 0]))


def _chosen_people(audit: api.Audit) -> np.ndarray:
    people = audit.people if "consistency" in audit.people else audit.people.assign(consistency=1)
    attributes = [name for name in audit.sensitive if name in audit.affected]
    is_changing = audit.affected[attributes].any(axis=1).to_numpy() | (people["consistency"] < 1)
    is_hurt = audit.affected.drop(columns=attributes).any(axis=1)
    sets = {_CHANGING: is_changing} if _has_variants(audit) else {}
    if is_hurt.any():
        sets[_HURT] = is_hurt
    if "cell" in people and not audit.by_construction:
        sets |= {label: people["cell"] == cell for cell, label in CELL_NAMES.items()}
    sets[_EVERYONE] = people["consistency"].notna()
    default = next(name for name in (_CHANGING, _HURT, _EVERYONE) if np.any(sets.get(name)))
    choice = st.pills(
        "People", list(sets), default=default, required=True, label_visibility="collapsed"
    )
    order = np.argsort(people["consistency"].to_numpy(), kind="stable")
    return order[sets[choice or default].to_numpy()[order]]


def _person_view(case: api.Case, audit: api.Audit, position: int) -> None:
    who = str(audit.frame.index[position])
    if audit.frame.index.name is None:
        who = f"Row {who}"
    heading = f"{who} under every variant" if _has_variants(audit) else who
    st.subheader(escape(heading), anchor=False)
    if turning := api.what_turns(audit, position):
        st.markdown(escape(turning))
    if not _has_variants(audit):
        return
    variants = audit.variants_of(position)
    st.markdown(
        f"The decision is **{escape(variants['decision'].iloc[0])}**. It changes under "
        f"{variants['changed'].sum()} of {len(variants) - 1} variants. The first line is the "
        "person as they are."
    )
    table = people_in_words(variants, case.data.codebook)
    tried = {name: table.headings[name] for name in variants if name not in _ANSWERS}
    table_view(replace(table, name=f"variants {who}", headings=HEADINGS | tried))


def _has_variants(audit: api.Audit) -> bool:
    """Whether other values could change a decision. An estimated attribute has none to try."""
    return "consistency" in audit.people and not audit.by_construction


def _identifier_of(audit: api.Audit) -> str:
    name = audit.frame.index.name
    return "row" if name is None else str(name)
