"""What a result is made of on any medium. Text is always literal, never markup."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from fairexplain.present.terms import HEADINGS, Heading

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True)
class Notes:
    """Small print or, as ``warnings``, what the figures mislead without.

    A page shows one note as a line, and folds several away.
    """

    items: Sequence[str]
    warnings: bool = False
    #: If given, a page folds even one note away, behind these words.
    label: str = ""


@dataclass(frozen=True)
class Points:
    items: Sequence[str]
    numbered: bool = False


@dataclass(frozen=True)
class Facts:
    items: Mapping[str, str]
    #: The names of those that are for a program to read. A document folds them away.
    folded: Collection[str] = ()


@dataclass(frozen=True)
class Status:
    label: str
    text: str
    tone: Literal["good", "partial", "doubtful", "bad"]


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: str
    detail: str = ""
    meaning: str | None = None


@dataclass(frozen=True, eq=False)
class Figures:
    """Key figures, the most important first. ``whole`` holds them as numbers, for a CSV file."""

    title: str
    items: Sequence[KeyFigure]
    whole: pd.DataFrame | None = None
    note: str = ""

    @property
    def table(self) -> Table:
        rows = [(each.label, each.value, each.detail) for each in self.items]
        shown = pd.DataFrame(rows, columns=["measure", "value", "detail"])
        return Table(
            self.title, shown, self.whole, self.note, headings={**HEADINGS, "detail": Heading("")}
        )


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    #: The rows and columns to show, narrow enough for paper. Only a named index is shown.
    shown: pd.DataFrame
    #: What its CSV file holds, if that is more.
    whole: pd.DataFrame | None = None
    note: str = ""
    _: KW_ONLY
    #: What a screen shows in place of ``shown``, since it can scroll.
    wide: pd.DataFrame | None = None
    #: The stem of its CSV file, if not the title, and the label of the button that downloads it.
    name: str = ""
    button: str = "Download CSV"
    #: A column with no heading here keeps its name, as a user's own column must.
    headings: Mapping[Any, Heading] = field(default_factory=lambda: HEADINGS)
    #: The text of an empty cell.
    blank: str = ""

    @property
    def stem(self) -> str:
        """The name of the table in a link, and as a file."""
        return self.name or self.title.lower()

    @property
    def csv(self) -> pd.DataFrame:
        return self.shown if self.whole is None else self.whole

    def heading(self, column: Any) -> Heading:
        return self.headings.get(column) or Heading(str(column))

    def as_text(self, most: int | None = None) -> pd.DataFrame:
        flat = self.shown.iloc[:most]
        flat = flat.reset_index(allow_duplicates=True) if any(flat.index.names) else flat
        headings = [self.heading(name) for name in flat.columns]
        rows = [
            [
                self.blank if pd.isna(value) else h.text(value)
                for h, value in zip(headings, row, strict=True)
            ]
            for row in flat.astype(object).itertuples(index=False)
        ]
        return pd.DataFrame(rows, columns=[heading.label for heading in headings])


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    draw: Callable[[], Figure]
    #: What it shows, for a screen reader.
    alt: str
    note: str = ""
    _: KW_ONLY
    #: For a page that runs no script: a macro of ``templates/charts.html``, and its arguments.
    static: tuple[str, Mapping[str, Any]] | None = None
    #: Its numbers, the stem of their CSV file and, optionally, the label of its button.
    csv: tuple[Any, ...] | None = None


@dataclass(frozen=True)
class Verdict:
    """A finding, in words. ``table`` is the stem of the table that it comes from."""

    status: str
    title: str
    words: str
    figure: str
    threshold: str
    table: str
    comment: str = ""
    #: A sentence, if the comment was written about another figure than this one.
    comment_warning: str = ""
    #: What the last report said of it, if that is set beside this one.
    previous: str = ""


@dataclass(frozen=True, eq=False)
class Verdicts:
    items: Sequence[Verdict]
    whole: pd.DataFrame
    note: str


@dataclass(frozen=True)
class Row:
    """Blocks side by side, where there is room."""

    cells: Sequence[Sequence[Block]]
    bordered: bool = False


@dataclass(frozen=True)
class Choice:
    """Blocks that depend on what the reader picks. Where nobody can, it is the first of each."""

    #: For each control's label, its options: their words, and the value that ``blocks`` is given.
    controls: Mapping[str, Mapping[str, Any]]
    blocks: Callable[..., Iterable[Block]]
    #: Whether the controls follow the blocks, as under the chart that a page opens on.
    controls_last: bool = False


#: Text is a paragraph.
Block = str | Notes | Points | Facts | Status | Figures | Verdicts | Table | Chart | Row | Choice


@dataclass(frozen=True)
class Section:
    title: str
    #: Called only when the section is shown, so that a closed tab costs nothing.
    blocks: Callable[[], Iterable[Block]]


def mapped(change: Callable[[Block], Block], blocks: Iterable[Block]) -> Iterator[Block]:
    """Apply ``change`` to each block, also within rows and choices."""

    def picked(choice: Choice, *options: Any) -> Iterator[Block]:
        return mapped(change, choice.blocks(*options))

    for block in blocks:
        match block:
            case Row(cells):
                yield replace(block, cells=[list(mapped(change, cell)) for cell in cells])
            case Choice():
                yield replace(block, blocks=partial(picked, block))
            case _:
                yield change(block)


def remembered(section: Section) -> Section:
    """The same section, which works out each block and draws each chart only once."""

    def kept(blocks: Iterable[Block]) -> list[Block]:
        return [keep(block) for block in blocks]

    def keep(block: Block) -> Block:
        match block:
            case Chart():
                return replace(block, draw=cache(block.draw))
            case Row(cells):
                return replace(block, cells=[kept(cell) for cell in cells])
            case Choice():
                return replace(block, blocks=partial(picked, block, {}))
        return block

    def picked(choice: Choice, known: dict[object, list[Block]], *options: Any) -> list[Block]:
        key = tuple(map(id, options))  # they live as long as the choice, and may have no hash
        if key not in known:
            known[key] = kept(choice.blocks(*options))
        return known[key]

    return Section(section.title, cache(lambda: kept(section.blocks())))


def flattened(blocks: Iterable[Block]) -> Iterator[Block]:
    """Unnest rows and choices, for a medium with no layout and no controls."""
    for block in blocks:
        match block:
            case Row(cells):
                yield from flattened(each for cell in cells for each in cell)
            case Choice(controls):
                yield from flattened(
                    block.blocks(*(next(iter(o.values())) for o in controls.values()))
                )
            case Figures():
                yield block.table
            case Notes([]) | Points([]) | Chart(static=None):
                pass
            case _:
                yield block
