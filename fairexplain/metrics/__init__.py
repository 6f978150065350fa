"""The one list of metrics: each module here that has a ``METRIC`` is on it.

Objectives, stored studies, audits, tables, axes and tooltips all read this list.
"""

from importlib import import_module
from pkgutil import iter_modules

from fairexplain.metrics.metric import Metric

_MODULES = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
_FOUND: list[Metric] = [module.METRIC for module in _MODULES if hasattr(module, "METRIC")]

METRICS = {metric.name: metric for metric in sorted(_FOUND, key=lambda metric: metric.order)}
#: Those that a search can take as its second objective, by the name that ``optimize`` takes.
OBJECTIVES = {metric.objective: metric for metric in METRICS.values() if metric.objective}
