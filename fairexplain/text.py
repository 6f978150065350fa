"""Users' text, made fit to show: with nothing in it that acts on its surroundings, and not huge."""

from __future__ import annotations

import re

#: What a terminal would act on, but for tabs and line feeds.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029]+")
#: Unicode's embeddings, overrides and isolates, which reorder all that follows them.
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")
_OPENS_LEFT_TO_RIGHT = re.compile("[\u202a\u202d\u2066]")
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u061c]")
_RIGHT_TO_LEFT_LETTER = re.compile("[\u05d0-\u05f2\u0620-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]")
#: Python's stand-ins for the bytes of a file name that are not text. They cannot be written.
_SURROGATES = re.compile("[\ud800-\udfff]")

_QUOTED = re.compile(r"""(?<![\w\\])('(?:[^'\\\n]++|\\.)*+'|"(?:[^"\\\n]++|\\.)*+")""")
_LONGEST_VALUE = 200
_LONGEST_MESSAGE = 1500


def has_right_to_left(text: str) -> bool:
    """Whether any of it is in a script such as Arabic or Hebrew."""
    return bool(_RIGHT_TO_LEFT_LETTER.search(text))


def defuse(text: str) -> str:
    """Turn control characters into spaces, and drop those that reorder text. Lines stay.

    Arabic, Hebrew and Persian keep their joiners, and the marks that place a number or a full
    stop. Such a mark does no more than a letter of the script would.
    """
    if text.isprintable():
        return text
    if has_right_to_left(text):
        text = _OPENS_LEFT_TO_RIGHT.sub("\N{LEFT-TO-RIGHT MARK}", text)  # as for a phone number
    else:
        text = _DIRECTION_MARKS.sub("", text)
    text = _CONTROLS.sub(" ", _REORDERING.sub("", text).replace("\r\n", "\n"))
    return _SURROGATES.sub("\N{REPLACEMENT CHARACTER}", text)


def defuse_line(text: str) -> str:
    """Defuse text, and join its lines into one."""
    return text if text.isprintable() else re.sub("[\t\n]+", " ", defuse(text))


def pin_columns(table: str) -> str:
    """End each right-to-left cell with a mark, or a terminal would reverse the figures after it."""
    return re.sub(rf"{_RIGHT_TO_LEFT_LETTER.pattern}[^a-zA-Z\n]*?(?=  )", "\\g<0>\u200e", table)


def shorten_value(value: str, longest: int = _LONGEST_VALUE) -> str:
    """Cut the middle out of a text of more than ``longest`` characters."""
    kept = longest // 4
    return value if len(value) <= longest else f"{value[:kept]}...{value[-kept:]}"


def shorten(message: str) -> str:
    """Cut each huge value in a message. Its start and its end, the cause and the remedy, stay."""
    if len(message) <= _LONGEST_VALUE:
        return message
    message = _QUOTED.sub(lambda quoted: shorten_value(quoted[0]), message)
    message = re.sub(r"\S+", lambda word: shorten_value(word[0]), message)
    return shorten_value(message, _LONGEST_MESSAGE)
