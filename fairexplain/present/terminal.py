"""Blocks as plain text."""

from __future__ import annotations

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
from fairexplain.text import defuse_line, shorten


def as_text(blocks: Iterable[Block]) -> str:
    lines = (line for block in flattened(blocks) for line in _lines(block))
    return "\n".join(defuse_line(line).rstrip() for line in lines).strip("\n")


def _lines(block: Block) -> Iterator[str]:
    match block:
        case str():
            yield block
        case Notes(items, warnings):
            yield from (f"{'Warning' if warnings else 'Note'}: {shorten(item)}" for item in items)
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
            cells = block.as_text().map(_cell).rename(columns=_cell)
            yield from ("", title, *cells.to_string(index=False).splitlines(), note)


def _cell(text: object) -> str:
    """Made fit before the columns are measured, since every row is as wide as the widest."""
    return defuse_line(shorten(str(text)))
