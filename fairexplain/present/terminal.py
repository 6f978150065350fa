"""Blocks as plain text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from fairexplain.present.blocks import (
    Block,
    Facts,
    Notes,
    Points,
    Status,
    Table,
    Verdicts,
    flattened,
)

#: Line breaks and escape codes in users' text, which a terminal would act on.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


def as_text(blocks: Iterable[Block]) -> str:
    lines = (line for block in flattened(blocks) for line in _lines(block))
    return "\n".join(_CONTROL.sub(" ", line).rstrip() for line in lines).strip("\n")


def _lines(block: Block) -> Iterator[str]:
    match block:
        case str():
            yield block
        case Notes(items, warnings):
            yield from (f"{'Warning' if warnings else 'Note'}: {item}" for item in items)
        case Points(items):
            yield from (f"  - {item}" for item in items)
        case Facts(items):
            yield from (f"  - {name}: {value}" for name, value in items.items())
        case Status(label, text):
            yield f"{label}. {text}"
        case Verdicts(verdicts, note=note):
            for each in verdicts:
                figure = (
                    f" {each.figure}, against a threshold of {each.threshold}."
                    if each.figure
                    else ""
                )
                yield f"{each.status.upper()}: {each.title}.{figure}"
                yield from (
                    f"    {text}"
                    for text in (each.words, each.comment, each.comment_warning)
                    if text
                )
            yield note
        case Table(title, note=note):
            cells = block.as_text().replace(_CONTROL, " ", regex=True)
            yield from ("", title, *cells.to_string(index=False).splitlines(), note)
