"""Choose a model on accuracy and individual fairness, audit it, and find each person's way out.

The names in ``__all__`` are the public surface. Everything in a submodule is internal.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairexplain.errors import FairexplainError as FairexplainError

if TYPE_CHECKING:
    from fairexplain.api.audit import audit as audit
    from fairexplain.api.cohorts.cohort import open_cohort as open_cohort
    from fairexplain.api.cohorts.comparison import compare_cohorts as compare_cohorts
    from fairexplain.api.cohorts.explain_all import explain_all as explain_all
    from fairexplain.api.models import add_model as add_model
    from fairexplain.api.options.explain import explain as explain
    from fairexplain.api.options.panel import explain_panel as explain_panel
    from fairexplain.api.options.panel import make_panel as make_panel
    from fairexplain.api.options.reasons import reasons as reasons
    from fairexplain.api.studies.archive import export_study as export_study
    from fairexplain.api.studies.archive import import_study as import_study
    from fairexplain.api.studies.optimize import optimize as optimize
    from fairexplain.api.studies.study import Study as Study
    from fairexplain.api.studies.study import list_studies as list_studies
    from fairexplain.api.studies.study import open_study as open_study
    from fairexplain.datasets.checks import check_data as check_data
    from fairexplain.datasets.dataset import Dataset as Dataset
    from fairexplain.datasets.loading import load as load
    from fairexplain.exports.report import report as report
    from fairexplain.models.files import load_model as load_model
    from fairexplain.models.files import save_model as save_model
    from fairexplain.models.wrapped import wrap as wrap
    from fairexplain.recourse.actions import Action as Action
    from fairexplain.recourse.rules import AtMost as AtMost
    from fairexplain.recourse.rules import IfThen as IfThen

# A name's module loads when the name is first used, which keeps `import fairexplain` instant.
_HOMES = {
    "Action": "recourse.actions",
    "AtMost": "recourse.rules",
    "Dataset": "datasets.dataset",
    "IfThen": "recourse.rules",
    "Study": "api.studies.study",
    "add_model": "api.models",
    "audit": "api.audit",
    "check_data": "datasets.checks",
    "compare_cohorts": "api.cohorts.comparison",
    "explain": "api.options.explain",
    "explain_all": "api.cohorts.explain_all",
    "export_study": "api.studies.archive",
    "import_study": "api.studies.archive",
    "explain_panel": "api.options.panel",
    "list_studies": "api.studies.study",
    "load": "datasets.loading",
    "load_model": "models.files",
    "make_panel": "api.options.panel",
    "open_cohort": "api.cohorts.cohort",
    "open_study": "api.studies.study",
    "optimize": "api.studies.optimize",
    "reasons": "api.options.reasons",
    "report": "exports.report",
    "save_model": "models.files",
    "wrap": "models.wrapped",
}

__all__ = ["FairexplainError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
