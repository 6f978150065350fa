"""Blocks as plain text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from fairexplain.present.blocks import Block, Facts, Notes, Points, Status, Table, flattened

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
        case Table(title, note=note):
            cells = block.as_text().replace(_CONTROL, " ", regex=True)
            yield from ("", title, *cells.to_string(index=False).splitlines(), note)
