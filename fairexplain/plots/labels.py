"""Users' text in charts, where it must stay text and must fit."""

from __future__ import annotations

import html
from textwrap import wrap


def literal(text: object) -> str:
    """Plotly would otherwise read it as tags, TeX or a template."""
    return html.escape(str(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def literal_in_3d(text: str) -> str:
    """A 3D scene reads tags but not entities, so an invisible character breaks tags up instead."""
    return text.replace("<", "<\N{WORD JOINER}")


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}\N{HORIZONTAL ELLIPSIS}"


def wrapped(text: str, width: int) -> str:
    """Literal, and on two lines at most."""
    first, *rest = wrap(text, width, break_long_words=False) or [""]
    lines = (line for line in (first, " ".join(rest)) if line)
    return "<br>".join(literal(clipped(line, width + 6)) for line in lines)


def group_label(group: object, people: int, is_small: bool) -> str:
    return f"{wrapped(str(group), 30)} ({people:,}{', small' if is_small else ''})"
