"""What only the user can put in a report: the purpose, the owner, comments, and their own words."""

from __future__ import annotations

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.render import verdicts_view
from fairexplain.dashboard.text import escape
from fairexplain.present.blocks import Verdicts


def about_form(record: api.Record) -> None:
    left, right = st.columns([2, 1])
    left.text_area(
        "Purpose",
        placeholder="What the model is for",
        height=68,
        **state.checked_setting(record, "purpose"),
    )
    right.text_input(
        "Owner", placeholder="Who answers for it", **state.checked_setting(record, "owner")
    )


def comments_form(record: api.Record, findings: Verdicts) -> None:
    def comment(place: int) -> None:
        name, each = findings.whole["finding"].iloc[place], findings.items[place]
        st.text_input(
            f"Comment on {escape(each.title.lower())}",
            placeholder="Your comment, for the report",
            label_visibility="collapsed",
            **state.entry(record, "comments", name, each.comment),
        )

    verdicts_view(findings, comment)
