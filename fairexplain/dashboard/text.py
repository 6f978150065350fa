"""Users' text stays text, though Streamlit reads most strings as Markdown.

Pass anything that came from a user through ``escape`` before it goes into a label, a title or a
message. ``st.text``, ``st.dataframe`` cells and select options are literal already.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from fairexplain import api
from fairexplain.dashboard import address
from fairexplain.errors import FairexplainError, Question

_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")
# Arrows, emoji codes and bare links are replaced after escapes are resolved, so an invisible
# character has to break them up.
_SHORTHAND = re.compile(
    r"(?<!\S)(?=(?:<->|<-|->|--|>=|<=|~=)(?!\S))|(?<=:)(?=\S)|(?<=www)(?=\.)|(?=@)"
)


def escape(text: object) -> str:
    broken = _SHORTHAND.sub("\N{WORD JOINER}", " ".join(str(text).splitlines()).strip())
    return _PUNCTUATION.sub(r"\\\g<0>", broken)


def show_error(error: FairexplainError) -> None:
    """Show a user's mistake. Where its remedy is for Python or a command, give the page's own."""
    if isinstance(error, api.ReversedDirection):
        _show_reversal(error)
    elif isinstance(error, Question):
        st.error(escape(error.question), icon=":material/error:")
    else:
        st.error(escape(error), icon=":material/error:")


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
        yield
    except FairexplainError as error:
        show_error(error)
