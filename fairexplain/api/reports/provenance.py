"""What went in, what the report does not show, and what it takes to reproduce it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from fairexplain.api.reports.privacy import by_person, columns_in_use, count_values, make_redactor
from fairexplain.api.reports.versions import installed_versions, search_versions
from fairexplain.api.studies.opening import study_of
from fairexplain.api.studies.study import Study
from fairexplain.case.case import Case
from fairexplain.datasets.codebook import spelling
from fairexplain.datasets.disclosure import FEWEST_PEOPLE, ColumnValues
from fairexplain.datasets.schema import kind_of
from fairexplain.datasets.table import counted
from fairexplain.fairness.direction import quoted
from fairexplain.models.wrapped import WrappedModel
from fairexplain.present.blocks import Block, Facts, Points, Table
from fairexplain.recourse.request import Request
from fairexplain.text import shorten_value
from fairexplain.workspace import models
from fairexplain.workspace.frames import fingerprint
from fairexplain.workspace.store import Workspace

#: The settings that change no figure, and that the report shows where they belong.
_IN_WORDS = {"name", "purpose", "owner", "comments", "commented_under", "labels", "level_labels"}
#: These are left out too. The report has the knock-outs in words, which can be redacted.
_MAY_NAME_PEOPLE = {"levels", "knockouts"}
#: A note's example of how a cell was read, which gives that cell twice.
_EXAMPLE = re.compile(r", so that ['\"].*(?=\.$)", re.DOTALL)
#: With more levels, a column may hold names that each come up in many rows.
_MOST_LEVELS = 30
_NO_FILE = "No file is on record, and so no hash: the model was handed over in Python."

FOR_PROGRAMS = ("Settings", "Specification")
LIMITS = (
    "This report is evidence for a validator's judgment. It does not show that the model is free "
    "of bias, and it makes no claim of compliance with any law or regulation.",
    "Consistency changes the sensitive values and nothing else. A model can be fully consistent "
    "and still treat groups differently through other inputs.",
    "Recorded outcomes are taken as true. If past decisions shaped them, accuracy and error rates "
    "carry that history with them.",
    "The figures describe these rows, and other people or later years may differ. Each interval "
    "has its own 5% chance of missing, so among many gaps one may stand out by chance.",
    "Drivers, slices and comparable pairs describe how the decisions fall, and show no cause.",
    "An option describes the model: with those values it decides as desired. It promises nothing "
    "about what the change would bring about, or whether a person can make it.",
    "A proof that there is no way out covers only the stated variables, limits and steps.",
    f"A group of under {FEWEST_PEOPLE} people has no figure of its own here, and sets no status. "
    "Nor is a rate given for the few of a group who have one outcome, or a way out. The model's "
    "owner can see those figures in the audit.",
)


def data(case: Case) -> Iterator[Block]:
    whole, roles = case.dataset, case.data
    if whole.description:
        yield whole.description
    facts = {"Name": whole.name, "Rows": f"{len(whole.frame):,}"}
    if case.holdout is not None:
        whose = "with the rows that were added" if case.extends_data else "from a separate holdout"
        facts["People examined"] = f"{len(case.people):,}, {whose}"
    label, wanted = roles.codebook.label, ""
    if roles.favorable is not None:
        wanted = f", where {quoted(roles.favorable, roles.target, roles.codebook)} is favorable"
    if identifier := case.settings.identifier:
        facts["People are identified by"] = label(identifier)
    if case.settings.date is not None:
        facts["Rows are dated by"] = label(case.settings.date)
    facts["Outcome"] = "Not recorded" if roles.target is None else f"{label(roles.target)}{wanted}"
    facts["Sensitive attributes"] = ", ".join(map(label, roles.sensitive)) or "None named"
    yield Facts(facts)
    if whole.notes:
        yield "Dropped or changed on the way in:"
        yield _notes(case, whole.notes)
    else:
        yield "No row or column was dropped or changed on the way in."
    if case.holdout and case.holdout.notes:
        yield "As rows were added:" if case.extends_data else "In the holdout:"
        yield _notes(case, case.holdout.notes)
    yield _columns(case)


def _notes(case: Case, notes: Sequence[str]) -> Points:
    redactor = make_redactor(case)
    return Points([redactor.redact_note(_EXAMPLE.sub("", note)) for note in notes])


def _columns(case: Case) -> Table:
    frame, labels = by_person(case, case.whole.frame), case.data.codebook.labels
    has_one_table = case.holdout is None and case.earlier is None
    in_use, rows = columns_in_use(case), []
    for name, values in frame.items():
        counts = count_values(case)[name] if has_one_table else ColumnValues([values])
        words = counted(len(counts.people), "value" if counts.is_numeric else "level")
        if name in in_use:
            words = _values_in_words(values, counts)
        rows.append((name, kind_of(values), words, int(values.isna().sum())))
    table = pd.DataFrame(rows, columns=["column", "kind", "values", "gaps"])
    if labels:
        table.insert(1, "Label", table["column"].map(labels))
    note = (
        "Values are only counted, except in the sensitive attributes, the model's inputs and the "
        f"results. There a level is named if {FEWEST_PEOPLE} people have it. A range that begins "
        f'with "mostly" is rounded, and leaves out up to {FEWEST_PEOPLE - 1} people at each end.'
    )
    return Table("Columns", table, note=note)


def _values_in_words(column: pd.Series, values: ColumnValues) -> str:
    people = values.people
    if values.is_numeric:
        if values.inner_range is None:
            return "Too few to give a range"
        low, high = ends = [values.blur(end) for end in values.inner_range]
        said = f"{low:,.10g}" if low == high else f"{low:,.10g} to {high:,.10g}"
        return said if ends == [people.index[0], people.index[-1]] else f"mostly {said}"
    common = people.index[people >= FEWEST_PEOPLE]
    if not len(common) or len(people) > _MOST_LEVELS:
        return counted(len(people), "level")
    is_ordinal, rare = kind_of(column) == "ordinal", len(people) - len(common)
    order = map(spelling, column.cat.categories) if is_ordinal else sorted(common)
    named = [shorten_value(level) for level in order if level in common]
    return "; ".join([*named, *([counted(rare, "rarer level")] if rare else [])])


def brought_model(case: Case) -> Iterator[Block]:
    model = case.model
    if model is None:
        settings, label = case.settings, case.data.codebook.label
        column = settings.decision or (None if settings.score else case.data.target)
        read = {"scores": settings.score, "past decisions": column}
        said = [
            f"The column {label(name)} is read as {what}." for what, name in read.items() if name
        ]
        yield " ".join(["There is none.", *said, case.rule_in_words])
        return
    origin = "The model was made elsewhere. How it was fitted and chosen is not on record"
    if model.trained_with:
        used = " and ".join(model.trained_with)
        origin = f"The model is a tilted alternative, so its training used {used}. Its search is "
        origin += "on record only with its own study"
    yield f"{origin}."
    estimator = model.estimator if isinstance(model, WrappedModel) else model
    reads = [] if model.feature_names_in_ is None else model.feature_names_in_.tolist()
    codebook, reads = case.data.codebook, case.data.sets.variables(reads)
    sensitive = [name for name in case.data.sensitive if name in reads]
    yield Facts(
        {
            "Name": case.label,
            "Type": type(estimator).__name__,
            "Decision rule": case.rule_in_words,
            "Inputs": ", ".join(map(codebook.label, reads)),
            "Sensitive inputs": ", ".join(map(codebook.label, sensitive)) or "None",
        }
    )


def reproduction(
    case: Case, request: Request | None, searches: Sequence[Study], challenger: Any = None
) -> Iterator[Block]:
    """``searches`` are those that the report draws on, and ``challenger`` is a model."""
    study = study_of(case)
    facts = {"Data, SHA-256": fingerprint(case.dataset.frame)}
    left_out: dict[str, Any] = dict.fromkeys(_IN_WORDS | _MAY_NAME_PEOPLE, True)
    left_out["reasons"] = {"__all__": {"when"}}  # a condition may name people, as a knock-out's may
    facts["Settings"] = case.settings.model_dump_json(
        exclude_defaults=True, exclude=left_out, indent=1, warnings=False
    )
    if levels := case.settings.levels:  # they may be of people whom no table here has
        facts["Levels are stated for"] = ", ".join(map(case.data.codebook.label, levels))
    more = []
    if study is not None:
        facts |= of_search(study)
    elif case.model is not None:
        with Workspace.open().read() as db:
            digest = models.get(db, case.id).about.get("sha256")
        facts["People, SHA-256"] = fingerprint(case.people)
        facts["Model"] = case.id
        facts |= {"Model file, SHA-256": digest} if digest else {"Model file": _NO_FILE}
    facts["Seed of the audit"] = str(case.settings.seed)
    if request is not None:
        facts["Recourse"] = (
            f"Seed {request.seed}, method {request.method}, at most {request.work:,} rows of work "
            f"and {request.max_options:,} options a person"
        )
        more.append("pymoo" if request.method == "nsga3" else "numba")
    facts["Versions"] = _versions(installed_versions([case.added, challenger], more))
    if case.model is not None and case.model.saved_with:
        facts["The model was saved with"] = f"scikit-learn {case.model.saved_with}"
    for search in searches[:1] if study is None else ():
        facts["Versions at the search"] = _versions(search_versions(search))
    candidate = "" if study is None else f"{study.id} --candidate {case.candidate}"
    yield Facts(facts | {"Command": f"fairexplain report {candidate or case.id}"}, FOR_PROGRAMS)


def of_search(study: Study) -> dict[str, str]:
    facts = {"Data, SHA-256": fingerprint(study.data.frame), "Study": study.id}
    facts["Seed of the split and search"] = str(study.spec.seed)
    facts["Specification"] = study.spec.model_dump_json(
        exclude_none=True,
        exclude={"champion": {"settings": _MAY_NAME_PEOPLE, "knockouts": True}},
        indent=1,
    )
    return facts | {"Versions at the search": _versions(search_versions(study))}


def _versions(versions: dict[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())
