"""Letters on a page: one person's, everyone's, and the sender's own words in them."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.background import Background
from fairexplain.dashboard.directions_form import directions_form
from fairexplain.dashboard.downloads import download_button, stored_before_download
from fairexplain.dashboard.fields import action_button, bound
from fairexplain.dashboard.jobs import cluster_switch, live_status
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import next_steps
from fairexplain.present.csv import to_csv
from fairexplain.present.letter import DEFAULT_TEMPLATE

#: A batch's letters go on while their page is closed, for so long.
_PATIENCE_SECONDS = 1800
#: A name that was written for a program, such as n_loans, pay2 or loanAmount.
_RAW_NAME = re.compile(r"_|[a-zA-Z]\d|[a-z][A-Z]")
_WORDING = {
    "lender": ("Sender", "Your organization's name"),
    "refusal": ("A refusal, in your words", "We cannot offer you the loan at this time."),
    "approval": ("An approval, in your words", "We are glad to offer you the loan."),
    "contact": ("Contact", "How a person can reach you"),
    "closing": ("Closing text", "Such as a notice of their rights"),
}
_TEMPLATE_HELP = (
    "Plain text, in which a line that begins with # is a heading. It must have {reasons}. It may "
    "also have {lender}, {date}, {reference}, and a column's name in braces for the person's "
    "value. Clear it to go back to the usual one."
)


def letter_button(case: api.Case, person: api.Person) -> None:
    """The download of one person's letter."""
    reason = api.why_no_letter(case)
    with st.container(horizontal=True, vertical_alignment="center"):
        download_button(
            "Download the what-if letter" if person.is_what_if else "Download the letter",
            lambda: api.letter_of(case, person),
            api.letter_name(person),
            key=f"letter/{case.id}/{person.row}",
            help="The decision, its main reasons and up to three ways to change it."
            if api.has_ways(case)
            else "The decision and its main reasons.",
            type="secondary" if _awaits_directions(case) else "primary",
            disabled=bool(reason),
            icon=":material/mail:",
        )
        _wording_form(case)
        st.caption(escape(reason or " ".join(_letter_notes(case))))
    labels_line(case)
    directions_form(case)


@errors_as_messages()
def everyone_view(case: api.Case, shown: set[str], row: DeltaGenerator) -> None:
    """Everyone's letters and reason codes, with their buttons in ``row``.

    Runs among ``shown`` have their status on the page.
    """
    reason = api.why_no_letter(case)
    has_ways = bool(case.settings.actionable) and api.has_ways(case)
    run = api.letters_run(case) if has_ways else None
    with row:
        if not (has_ways or reason):
            about = "Each has the decision and its main reasons."
            label = "Download the letters (reasons only)"
            _zip_button(label, lambda: api.notices_zip(case), case, about)
        elif run is None or reason:
            is_pressed = action_button(
                "Write everyone's letter", icon=":material/mail:", disabled=bool(reason)
            )
            scheduler = cluster_switch("letters")
            if is_pressed:
                api.ensure_started(api.new_letters_run(case), scheduler=scheduler)
                st.rerun()
        elif run.status == "finished":
            _zip_button("Download the letters", lambda: api.letters_zip(case, run), case)
        _wording_form(case)
        download_button(
            "Download everyone's reason codes",
            lambda: to_csv(fx.reason_codes(case)),
            "reason-codes.csv",
            key=f"reason codes/{case.id}",
            type="tertiary",
            icon=":material/download:",
        )
    labels_line(case)
    directions_form(case)
    if reason:
        st.caption(escape(reason))
    elif run is not None and run.id not in shown and run.status != "finished":
        shown.add(run.id)
        live_status(run)


def batch_letters(made: dict[str, Any]) -> None:
    """The letters to people who are not stored. ``made`` holds their ``batch``, and the work."""
    batch, work = made["batch"], made.get("letters")
    if obstacle := api.why_no_letter(batch):
        st.caption(escape(obstacle), width="content")
        next_steps({"pages/options.py": "Set that on Options"})
    elif work is None or work.was_stopped:
        st.button("Write their letters", on_click=_start, args=[made], icon=":material/mail:")
        if not api.has_ways(batch):
            st.caption("They will give reasons only.", width="content")
    elif work.has_ended():
        try:
            content = work.result()
        except Exception:
            drop_letters(made)  # so that they can be tried again
            raise
        _zip_button("Download their letters", lambda: content, batch)
    else:
        _follow_letters(work)
        st.button(
            "Stop", "stop-letters", on_click=drop_letters, args=[made], icon=":material/stop:"
        )


def drop_letters(made: dict[str, Any]) -> None:
    """Forget a batch's letters, and stop any that are being written."""
    if work := made.pop("letters", None):
        work.stop()


def _start(made: dict[str, Any]) -> None:
    drop_letters(made)
    batch = made["batch"]
    made["letters"] = Background(
        lambda report: api.unkept_letters(batch, on_progress=report),
        "Writing the letters",
        patience=_PATIENCE_SECONDS,
    )


@st.fragment(run_every=0.5)
def _follow_letters(work: Background[bytes]) -> None:
    if work.has_ended():
        st.rerun()
    st.progress(work.fraction, work.words)


def _zip_button(label: str, write: Callable[[], bytes], case: api.Case, about: str = "") -> None:
    look: dict[str, Any] = {"help": about or None, "icon": ":material/mail:"}
    download_button(label, write, "letters.zip", key=f"letters/{case.id}", **look)


def _wording_form(case: api.Case) -> None:
    with st.popover("Wording", icon=":material/edit:"):
        for name, (label, example) in _WORDING.items():
            field = st.text_input if name == "lender" else st.text_area
            tie = stored_before_download(state.setting(case, name))
            field(label, placeholder=example, width=420, **tie)
        _template_field(case)


def _template_field(case: api.Case) -> None:
    """It begins with the usual template, which is not stored unless it is changed."""

    def read(typed: str) -> str | None:
        return None if typed.strip() in ("", DEFAULT_TEMPLATE.strip()) else typed

    tie = state.setting(case, "template", case.settings.template or DEFAULT_TEMPLATE, read)
    st.text_area("Template of a refusal", height=320, width=420, **stored_before_download(tie))
    st.caption(escape(_TEMPLATE_HELP), width=420)


def _letter_notes(case: api.Case) -> list[str]:
    """How the letter differs from what the page shows."""
    settings, notes = case.settings, []
    if not api.has_ways(case):
        notes.append("It gives reasons only.")
    if api.explores_another_outcome(case):
        notes.append("It states the real decision, and not the outcome that is explored here.")
    if api.has_ways(case) and not settings.or_better:
        notes.append(
            "Its ways still work if the person goes further, so they may differ from these."
        )
    return notes


def _awaits_directions(case: api.Case) -> bool:
    """Whether letters give no ways until the user confirms some directions."""
    return bool(case.settings.actionable and api.why_fewer_ways(case)) and not api.has_ways(case)


def labels_line(case: api.Case) -> None:
    """Show how letters word a raw column name, beside the fields that give such names labels."""
    codebook = case.data.codebook
    names = dict.fromkeys([*(each.name for each in case.settings.actionable), *case.data.features])
    raw = [str(name) for name in names if _RAW_NAME.search(str(name))]
    unlabeled = [name for name in raw if name not in codebook.labels]
    if not unlabeled or api.why_no_letter(case):
        return

    def keep(name: str, typed: str) -> None:
        labels = {**api.current(case).data.codebook.labels, name: typed.strip()}
        state.update(case, labels={column: label for column, label in labels.items() if label})

    with st.container(horizontal=True, vertical_alignment="center"):
        example = codebook.spoken(unlabeled[0])
        st.caption(escape(f'Letters say "your {example}" until it has a label.'), width="content")
        with st.popover("Label the columns", type="tertiary", icon=":material/label:"):
            for name in raw:
                label = codebook.labels.get(name, "")
                tie = bound(f"{case.owner}/label of/{name}", label, partial(keep, name))
                st.text_input(escape(name), placeholder=codebook.spoken(name), width=420, **tie)
