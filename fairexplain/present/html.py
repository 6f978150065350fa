"""Sections as HTML with no script and no link out: a whole document, or a notebook's output."""

from __future__ import annotations

import base64
from collections.abc import Iterable
from functools import cache
from typing import TYPE_CHECKING, Any

from fairexplain.present.blocks import Section, Table, Verdicts, flattened
from fairexplain.present.csv import to_csv
from fairexplain.present.names import file_name
from fairexplain.text import defuse, has_right_to_left

if TYPE_CHECKING:
    import pandas as pd
    from jinja2 import Environment

_MOST_NOTEBOOK_ROWS = 15
_MOST_ROWS_IN_THE_TEXT = 15


def document(title: str, subtitle: str, sections: Iterable[Section]) -> str:
    """Render sections as one HTML document, which holds a CSV file for each table.

    Long tables go to an appendix.
    """
    listed = [(section.title, list(flattened(section.blocks()))) for section in sections]
    tables = [block for _, blocks in listed for block in blocks if isinstance(block, Table)]
    anchors = {table: f"table-{number}" for number, table in enumerate(tables, 1)}
    template = _environment().get_template("document.html")
    return template.render(
        title=title,
        subtitle=subtitle,
        sections=listed,
        anchors=anchors,
        links={table.stem: anchors[table] for table in reversed(tables)},
        appendix=[table for table in tables if len(table.shown) > _MOST_ROWS_IN_THE_TEXT],
    )


def notebook(title: str, sections: Iterable[Section]) -> str:
    """Render sections for ``_repr_html_``, with no styles and with long tables cut short."""
    blocks = [block for section in sections for block in flattened(section.blocks())]
    template = _environment().get_template("notebook.html")
    return template.render(title=title, blocks=blocks, most=_MOST_NOTEBOOK_ROWS)


def page(template: str, **values: Any) -> str:
    """Render a template. Any text among ``values`` is escaped."""
    return _environment().get_template(template).render(**values)


def _csv_link(table: pd.DataFrame, title: str) -> dict[str, str]:
    content = base64.b64encode(to_csv(table)).decode()
    name = file_name(title.lower(), "csv")
    return {"download": name, "href": f"data:text/csv;base64,{content}"}


def _are_numbers(table: Table) -> list[bool]:
    index = [False] * table.shown.index.nlevels if any(table.shown.index.names) else []
    return index + [dtype.kind in "iuf" for dtype in table.shown.dtypes]


def _defused(value: object) -> object:
    """What a template prints for a value. Markup was made by a template, of such values."""
    return value if hasattr(value, "__html__") else defuse(str(value))


@cache
def _environment() -> Environment:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("fairexplain.present"),
        autoescape=True,
        finalize=_defused,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"csv_link": _csv_link, "are_numbers": _are_numbers}
    environment.tests |= {
        "right_to_left": has_right_to_left,
        "table": lambda block: isinstance(block, Table),
        "verdicts": lambda block: isinstance(block, Verdicts),
    }
    return environment
