"""Letters on a page: one person's, everyone's, and the sender's own words in them."""

from __future__ import annotations

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.jobs import cluster_switch, live_status
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.present.csv import to_csv

_WORDING = {
    "lender": ("Sender", "Your organization's name"),
    "refusal": ("A refusal, in your words", "We cannot offer you the loan at this time."),
    "approval": ("An approval, in your words", "We are glad to offer you the loan."),
    "contact": ("Contact", "How a person can reach you"),
    "closing": ("Closing text", "Such as a notice of their rights"),
}


def letter_button(case: api.Case, answer: api.Answer, person: api.Person) -> None:
    reason = api.why_no_letter(case)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "Download the what-if letter" if person.is_what_if else "Download the letter",
            lambda: api.letter_of(case, answer, person),
            api.letter_name(person),
            "text/html",
            help="The decision, its main reasons and up to three ways to change it.",
            type="primary",
            disabled=bool(reason),
            on_click="ignore",
            icon=":material/mail:",
        )
        _wording_form(case)
        st.caption(escape(reason or _unlabeled(case)))


@errors_as_messages()
def everyone_view(case: api.Case, shown: set[str]) -> None:
    """Runs among ``shown`` have their status on the page already."""
    reason = api.why_no_letter(case)
    run = api.letters_run(case) if case.settings.actionable else None
    with st.container(horizontal=True, vertical_alignment="center"):
        st.download_button(
            "Download everyone's reason codes",
            lambda: to_csv(fx.reason_codes(case)),
            "reason-codes.csv",
            "text/csv",
            on_click="ignore",
            icon=":material/download:",
        )
        if run is None or reason:
            is_barred = bool(reason) or not case.settings.actionable
            pressed = st.button(
                "Write everyone's letter", icon=":material/mail:", disabled=is_barred
            )
            scheduler = cluster_switch("letters")
            if pressed:
                api.ensure_started(api.new_letters_run(case), scheduler=scheduler)
                st.rerun()
        elif run.status == "finished":
            st.download_button(
                "Download the letters",
                lambda: api.letters_zip(case, run),
                "letters.zip",
                "application/zip",
                on_click="ignore",
                icon=":material/mail:",
            )
        _wording_form(case)
    if reason:
        st.caption(escape(reason))
    elif run is not None and run.id not in shown and run.status != "finished":
        shown.add(run.id)
        live_status(run)


def _wording_form(case: api.Case) -> None:
    with st.popover("Wording", icon=":material/edit:"):
        for name, (label, example) in _WORDING.items():
            field = st.text_input if name == "lender" else st.text_area
            field(label, placeholder=example, width=420, **state.setting(case, name))


def _unlabeled(case: api.Case) -> str:
    names = [a.name for a in case.settings.actionable if a.name not in case.settings.labels]
    return "It calls a column by its name until you give that a label." * bool(names)
