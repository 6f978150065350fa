"""An audit's sections: each module here that has a ``SECTION`` is one.

The page, the command, the report and ``Audit`` itself all read this list.
"""

from importlib import import_module
from pkgutil import iter_modules

from fairexplain.present.audit.section import AuditSection

_MODULES = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
_FOUND: list[AuditSection] = [module.SECTION for module in _MODULES if hasattr(module, "SECTION")]

SECTIONS = sorted(_FOUND, key=lambda section: section.order)
#: Each table's computation, by the name that it has on an ``Audit``.
TABLES = {table.__name__: table for section in SECTIONS for table in section.tables}
