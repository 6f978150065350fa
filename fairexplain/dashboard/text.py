"""Users' text stays text, though Streamlit reads most strings as Markdown.

Pass anything that came from a user through ``escape`` before it goes into a label, a title or a
message. ``st.text``, ``st.dataframe`` cells and select options are literal already.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import address
from fairexplain.errors import FairexplainError, Question, RemedyInCode, Unstated
from fairexplain.memory import within_memory
from fairexplain.text import defuse

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Arrows, emoji codes and bare links are replaced after escapes are resolved, so an invisible
# character has to break them up.
_SHORTHAND = re.compile(
    r"(?<!\S)(?=(?:<->|<-|->|--|>=|<=|~=)(?!\S))|(?<=:)(?=\S)|(?<=www)(?=\.)|(?=@)"
)


def escape(text: object) -> str:
    broken = _SHORTHAND.sub("\N{WORD JOINER}", defuse(" ".join(str(text).splitlines())).strip())
    return _PUNCTUATION.sub(r"\\\g<0>", broken)


def show_error(error: FairexplainError) -> None:
    """Show a user's mistake. Where its remedy is for Python or a command, give the page's own."""
    if isinstance(error, api.ReversedDirection):
        _show_reversal(error)
    elif isinstance(error, Unstated) and (case := _open_case_id()) is not None:
        ask(error, partial(_answer, case))
    elif isinstance(error, RemedyInCode):
        st.error(escape(error.on_page), icon=":material/error:")
    elif isinstance(error, Question):
        st.error(escape(error.question), icon=":material/error:")
    else:
        st.error(escape(error), icon=":material/error:")


def ask(question: Question, answer: Callable[[Mapping[str, Any]], None]) -> None:
    """Show a question with a button for each choice, whose settings ``answer`` is given."""
    # Several parts of one page may run into the same question.
    count = st.session_state["questions asked"] = st.session_state.get("questions asked", 0) + 1
    st.warning(escape(question.question), icon=":material/help:")
    with st.container(horizontal=True):
        for label, settings in question.choices.items():
            st.button(
                escape(label), key=f"answer/{count}/{label}", on_click=answer, args=[settings]
            )


def _open_case_id() -> str | None:
    """The id of the model that this page examines. Start, Search and Your data examine none."""
    selection = address.selection()
    if st.session_state.get("page") in ("", "search", "upload"):
        return None
    if "study" in selection:
        return "-".join(selection[part] for part in ("study", "candidate") if part in selection)
    if "model" in selection:
        return selection["model"]
    return api.decisions_id(selection["dataset"]) if "dataset" in selection else None


def _answer(case_id: str, settings: Mapping[str, Any]) -> None:
    case = api.open_case(case_id)
    api.update_case(case, **api.with_answer(case.stated.stated, settings))


def _show_reversal(error: api.ReversedDirection) -> None:
    is_file = address.selection().keys().isdisjoint({"model", "study"})
    page, title = ("pages/audit.py", "Audit") if is_file else ("pages/models.py", "Your models")
    remedy = f"On {title}, correct the rule or the favorable outcome, or say that you mean it."
    with st.container():
        st.error(escape(f"{error.finding} {remedy}"), icon=":material/error:")
        st.page_link(page, label=f"Correct the rule on {title}", icon=":material/arrow_forward:")


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """Show a user's mistake in place of the rest of the block. It also decorates a fragment."""
    try:
        with within_memory("this page"):
            yield
    except FairexplainError as error:
        show_error(error)
