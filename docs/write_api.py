"""Write the API reference from the docstrings: ``python -m docs.write_api``."""

from __future__ import annotations

import dataclasses
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import fairexplain as fx

PAGE = Path(__file__).parent / "reference" / "api.md"
#: Every name in ``fairexplain.__all__``, and the classes that they return, by topic.
TOPICS = {
    "Data": "load check_data list_datasets Dataset",
    "Models": "wrap Knockout load_model save_model add_model open_model list_models SavedModel "
    "Model",
    "Studies": "optimize open_study list_studies compare_studies export_study import_study Study "
    "Lockouts",
    "Audits": "audit compare Audit ModelComparison",
    "Proofs about a model": "verify Verification",
    "Less discriminatory alternatives": "alternatives AlternativesStudy",
    "Options for one person": "explain Action AtMost IfThen Answer Diagnosis",
    "Model panels": "make_panel explain_panel Panel Consensus",
    "Reasons and letters": "reasons reason_codes letter letters Reasons",
    "Populations": "explain_all open_cohort list_cohorts compare_cohorts Cohort KeptCohort "
    "Comparison",
    "Reports and errors": "report FairexplainError",
}
#: Each class's module, and those of its members that are public.
CLASSES = {
    "Dataset": (
        "datasets.dataset",
        "frame target favorable identifier sensitive actionable floors notes features",
    ),
    "SavedModel": (
        "api.saved",
        "model rule_in_words settings data people update add_rows export_settings delete",
    ),
    "Model": (
        "models.base",
        "predict predict_proba classes_ feature_names_in_ favorable threshold",
    ),
    "Study": (
        "api.studies.study",
        "status spec versions notes trials candidates rows recommend recommendation model choose "
        "choice looks "
        "score insights lockouts plot update stop resume delete",
    ),
    "Lockouts": ("api.studies.lockouts", "people rows groups note"),
    "Audit": ("api.audit", "notes by_construction matrix people_in variants_of plot plot_periods"),
    "Verification": ("api.verify", "sensitive monotone affected"),
    "ModelComparison": ("api.compare", "differences swaps swapped notes"),
    "AlternativesStudy": (
        "api.studies.alternatives",
        "champion finding recommend confirmation score plot update",
    ),
    "Action": ("recourse.actions", "low high step multiple order allowed distances labels"),
    "Answer": (
        "api.explain",
        "status reason route least_proved least_bound dependable plain_effort cut_short rows "
        "distances extras changed person notes sentence changes "
        "ranges advice effort ranked diverse holds diagnose plot",
    ),
    "Diagnosis": (
        "recourse.answer",
        "nearest sentence score_now score_nearest openings is_enough is_undependable knockouts "
        "cut_short",
    ),
    "Panel": ("recourse.panel", "predictions scores confusions disagreement"),
    "Consensus": ("recourse.consensus", "answers set_aside sieve union found_by joint accepted_by"),
    "Reasons": ("recourse.reasons", "table score baseline measure codes"),
    "Cohort": (
        "api.cohorts.cohort",
        "people summary groups gaps openers actions notes answer holds",
    ),
    "KeptCohort": ("api.cohorts.cohort", "status stop resume delete"),
    "Comparison": ("api.cohorts.comparison", "models groups people notes"),
}
_REFERENCE = re.compile(r":(?:func|class):`(?:fairexplain\.)?(\w+)`")
_OPENING = """# API reference

Call each function as `fairexplain.<name>`. You get the classes of results from those functions, and
never build them yourself. The [glossary](glossary.md) defines the terms.
This page is generated from the docstrings by `python -m docs.write_api`.
"""


def page() -> str:
    blocks = [_OPENING.strip()]
    for topic, names in TOPICS.items():
        blocks.append(f"## {topic}")
        for name in names.split():
            blocks += _entry(name)
    return "\n\n".join(blocks) + "\n"


def _entry(name: str) -> Iterator[str]:
    module, members = CLASSES.get(name, ("", ""))
    thing = resolve_name(f"fairexplain.{module}:{name}") if module else getattr(fx, name)
    yield f"### `{name}`"
    if inspect.isfunction(thing) or name in ("Action", "AtMost", "IfThen"):
        call = textwrap.fill(name + _signature(thing), 100, subsequent_indent="    ")
        yield f"```py\n{call}\n```"
    yield from _described(inspect.getdoc(thing) or "", name)
    if members:
        yield "\n".join(_member(thing, member) for member in members.split())


def _member(owner: type, name: str) -> str:
    member = inspect.getattr_static(owner, name, None)
    is_routine = inspect.isfunction(member) or hasattr(member, "__get__")
    text = inspect.getdoc(member) if is_routine else _field_comment(owner, name)
    first, *others = _described(text or "", f"{owner.__name__}.{name}")
    call = name + (_signature(member) if inspect.isfunction(member) else "")
    return "\n".join([f"- `{call}`: {first}", *(textwrap.indent(o, "  ") for o in others)])


def _field_comment(owner: type, name: str) -> str:
    """The ``#:`` lines above a field, or above the fields that it follows without a break."""
    source = "".join(inspect.getsource(c) for c in owner.__mro__ if "fairexplain" in c.__module__)
    found = re.search(rf"((?:    #: .*\n)+)(?:    \w+: .*\n)?    {name}: ", source)
    return found[1].replace("    #: ", "") if found else ""


def _signature(thing: Any) -> str:
    signature = inspect.signature(thing)
    shown = [
        each.replace(annotation=each.empty)
        for each in signature.parameters.values()
        if each.name != "self" and not (dataclasses.is_dataclass(thing) and each.name == "kind")
    ]
    returns = signature.return_annotation
    arrow = f" -> {returns}" if returns not in (None, "None", signature.empty) else ""
    return f"{inspect.Signature(shown)}{arrow}"


def _described(docstring: str, name: str) -> Iterator[str]:
    if not docstring:
        raise ValueError(f"{name} is public, and has no docstring.")
    text = _REFERENCE.sub(lambda name: f"[`{name[1]}`](#{name[1].lower()})", docstring)
    text = text.replace("``", "`")
    prose, _, arguments = text.partition("\n\nArgs:\n")
    yield from (" ".join(paragraph.split()) for paragraph in prose.split("\n\n"))
    if arguments:
        entries = re.findall(r"^    (\w+): (.*(?:\n {8}.*)*)", arguments, re.MULTILINE)
        yield "\n".join(f"- `{argument}`: {' '.join(about.split())}" for argument, about in entries)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
