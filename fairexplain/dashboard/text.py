"""Users' text stays text, though Streamlit reads most strings as Markdown.

Pass anything that came from a user through ``escape`` before it goes into a label, a title or a
message. ``st.text``, ``st.dataframe`` cells and select options are literal already.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st

from fairexplain.errors import FairexplainError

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
    st.error(escape(error), icon=":material/error:")


@contextmanager
def errors_as_messages() -> Iterator[None]:
    """Show a user's mistake in place of the rest of the block. It also decorates a fragment."""
    try:
        yield
    except FairexplainError as error:
        show_error(error)
