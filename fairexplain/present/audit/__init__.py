"""An audit's sections: each module here that has a ``SECTION`` is one, or a part of one.

Those with the same title answer one question, and are shown together, in their order.
The page, the command, the report and ``Audit`` itself all read this list.
"""

from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pkgutil import iter_modules

from fairexplain.fairness.evidence import Evidence
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Section

_MODULES = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
_FOUND: list[AuditSection] = [module.SECTION for module in _MODULES if hasattr(module, "SECTION")]

SECTIONS = sorted(_FOUND, key=lambda section: section.order)
#: Each table's computation, by the name that it has on an ``Audit``.
TABLES = {table.__name__: table for section in SECTIONS for table in section.tables}


def list_sections(evidence: Evidence) -> list[Section]:
    """The sections that apply to an audit. Nothing is computed until one is shown."""
    parts = [each for each in SECTIONS if each.applies_to(evidence)]

    def blocks(title: str) -> Iterator[Block]:
        for part in parts:
            if part.title == title:
                yield from part.blocks(evidence)

    titles = dict.fromkeys(part.title for part in parts)
    return [Section(title, partial(blocks, title)) for title in titles]
