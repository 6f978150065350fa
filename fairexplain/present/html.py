"""Sections as HTML with no script and no link out: a whole document, or a notebook's output."""

from __future__ import annotations

import base64
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING

from fairexplain.present.blocks import Section, Table, flattened
from fairexplain.present.csv import to_csv
from fairexplain.present.names import file_name

if TYPE_CHECKING:
    from jinja2 import Environment

_MOST_NOTEBOOK_ROWS = 15


def document(title: str, subtitle: str, sections: Iterable[Section]) -> str:
    """Each table links to its own CSV file, which is inside the document."""
    listed = [(section.title, list(flattened(section.blocks()))) for section in sections]
    template = _environment().get_template("document.html")
    return template.render(title=title, subtitle=subtitle, sections=listed)


def notebook(title: str, sections: Iterable[Section]) -> str:
    """For ``_repr_html_``. It leaves the look to the notebook, and cuts long tables short."""
    blocks = [block for section in sections for block in flattened(section.blocks())]
    template = _environment().get_template("notebook.html")
    return template.render(title=title, blocks=blocks, most=_MOST_NOTEBOOK_ROWS)


def _csv_link(table: Table) -> dict[str, str]:
    content = base64.b64encode(to_csv(table.csv)).decode()
    name = file_name(table.title.lower(), "csv")
    return {"download": name, "href": f"data:text/csv;base64,{content}"}


def _are_numbers(table: Table) -> list[bool]:
    index = [False] * table.shown.index.nlevels * any(table.shown.index.names)
    return index + [dtype.kind in "iuf" for dtype in table.shown.dtypes]


@cache
def _environment() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("fairexplain.present"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"csv_link": _csv_link, "are_numbers": _are_numbers}
    return environment
