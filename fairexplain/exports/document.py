"""A document as plain records, rendered as one HTML file with no script and no link out."""

from __future__ import annotations

import base64
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from fairexplain.exports.csv import to_csv
from fairexplain.exports.names import file_name
from fairexplain.fairness import wording as audit_wording
from fairexplain.recourse.cohorts import wording as cohort_wording

_LABELS = audit_wording.LABELS | cohort_wording.LABELS | {"reads_sensitive": "Reads sensitive"}
_STYLES = {
    **dict.fromkeys([*audit_wording.SHARES, *cohort_wording.SHARES], "{:.1%}"),
    **dict.fromkeys(audit_wording.DECIMALS, "{:.2f}"),
    **dict.fromkeys(cohort_wording.EFFORTS, "{:.3f}"),
}


@dataclass(frozen=True)
class Points:
    items: Sequence[str]
    numbered: bool = False


@dataclass(frozen=True)
class Facts:
    items: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class Table:
    title: str
    #: What is printed. Columns that the library has words for get their labels and formats.
    shown: pd.DataFrame
    #: What its CSV holds, if that is more.
    whole: pd.DataFrame | None = None
    note: str = ""

    @property
    def columns(self) -> list[tuple[str, bool]]:
        """Each column's label, and whether it holds numbers."""
        return [
            (_LABELS.get(name, name[:1].upper() + name[1:]), dtype.kind in "iuf")
            for name, dtype in self.shown.dtypes.items()
        ]

    @property
    def rows(self) -> list[list[str]]:
        records = self.shown.to_dict("records")
        return [[_cell(value, name) for name, value in row.items()] for row in records]

    @property
    def csv(self) -> tuple[str, str]:
        """A file name, and the file itself as an address."""
        content = base64.b64encode(to_csv(self.shown if self.whole is None else self.whole))
        return file_name(self.title.lower(), "csv"), f"data:text/csv;base64,{content.decode()}"


@dataclass(frozen=True)
class Figure:
    title: str
    #: A macro of ``templates/figures.html``, and its arguments.
    macro: str
    arguments: Mapping[str, Any]
    note: str = ""


#: Text is a paragraph.
Block = str | Points | Facts | Table | Figure


def render(title: str, subtitle: str, sections: Mapping[str, Iterable[Block]]) -> str:
    listed = {name: [(type(b).__name__, b) for b in blocks] for name, blocks in sections.items()}
    template = _environment().get_template("document.html")
    return template.render(title=title, subtitle=subtitle, sections=listed)


def with_interval(value: float, low: float, high: float, decimals: int = 1) -> str:
    if pd.isna(value):
        return ""
    bounds = f"({100 * low:.{decimals}f} to {100 * high:.{decimals}f})"
    return f"{value:.{decimals}%} " + bounds.replace(" ", "\N{NO-BREAK SPACE}")


def _cell(value: Any, column: str) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, float):
        return _STYLES.get(column, "{:,.6g}").format(value)
    return f"{value:,}" if isinstance(value, int) and column != "candidate" else str(value)


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader("fairexplain.exports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
