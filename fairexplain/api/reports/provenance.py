"""What went in, what the report does not show, and what it takes to reproduce it."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator

from fairexplain.api.studies.opening import study_of
from fairexplain.api.studies.study import Study
from fairexplain.case.case import Case
from fairexplain.datasets.schema import describe
from fairexplain.fairness.direction import quoted
from fairexplain.models.wrapped import WrappedModel
from fairexplain.present.blocks import Block, Facts, Points, Table
from fairexplain.recourse.request import Request
from fairexplain.workspace import models
from fairexplain.workspace.cache import library_versions
from fairexplain.workspace.frames import fingerprint
from fairexplain.workspace.store import Workspace

#: The settings that change no figure, and that the report shows where they belong.
_IN_WORDS = {"name", "purpose", "owner", "comments", "commented_under", "labels", "level_labels"}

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
)


def data(case: Case) -> Iterator[Block]:
    whole, roles = case.dataset, case.data
    if whole.description:
        yield whole.description
    facts = {"Name": whole.name, "Rows": f"{len(whole.frame):,}"}
    if case.holdout is not None:
        facts["People examined"] = f"{len(case.people):,}, from a separate holdout"
    label, wanted = roles.codebook.label, ""
    if roles.favorable is not None:
        wanted = f", where {quoted(roles.favorable, roles.target, roles.codebook)} is favorable"
    if identifier := case.settings.identifier:
        facts["People are identified by"] = label(identifier)
    facts["Outcome"] = "Not recorded" if roles.target is None else f"{label(roles.target)}{wanted}"
    facts["Sensitive attributes"] = ", ".join(map(label, roles.sensitive)) or "None named"
    yield Facts(facts)
    if whole.notes:
        yield "Dropped or changed on the way in:"
        yield Points(whole.notes)
    else:
        yield "No row or column was dropped or changed on the way in."
    if case.holdout and case.holdout.notes:
        yield "In the holdout:"
        yield Points(case.holdout.notes)
    columns = describe(case.identified(whole.frame))
    if roles.codebook.labels:
        columns.insert(1, "Label", columns["column"].map(roles.codebook.labels))
    yield Table("Columns", columns)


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
    yield f"{origin}, and if it was fitted on the people examined here, its scores are too high."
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


def reproduction(case: Case, request: Request | None) -> Iterator[Block]:
    study, now = study_of(case), library_versions()
    facts = {"Data, SHA-256": fingerprint(case.dataset.frame)}
    facts["Settings"] = case.settings.model_dump_json(
        exclude_defaults=True, exclude=_IN_WORDS, indent=1, warnings=False
    )
    if case.model is None:
        yield Facts(
            facts | {"Seed of the audit": str(case.settings.seed), "Versions": _versions(now)}
        )
        return
    if study is None:
        with Workspace.open().read() as db:
            digest = models.get(db, case.id).about.get("sha256")
            digest = digest or hashlib.sha256(models.content(db, case.id)).hexdigest()
        facts["People, SHA-256"] = fingerprint(case.people)
        facts |= {"Model": case.id, "Model file, SHA-256": digest}
    else:
        facts |= of_search(study)
    facts["Seed of the audit"] = str(case.settings.seed)
    if request is not None:
        facts["Recourse"] = (
            f"Seed {request.seed}, method {request.method}, at most {request.seconds:g} seconds "
            f"and {request.max_options:,} options a person"
        )
    candidate = "" if study is None else f"{study.id} --candidate {case.candidate}"
    command = f"fairexplain report {candidate or case.id}"
    yield Facts(facts | {"Versions": _versions(now), "Command": command})


def of_search(study: Study) -> dict[str, str]:
    facts = {"Data, SHA-256": fingerprint(study.data.frame), "Study": study.id}
    facts["Seed of the split and search"] = str(study.spec.seed)
    facts["Specification"] = study.spec.model_dump_json(exclude_none=True, indent=1)
    is_same = study.versions == library_versions()
    return facts | {"Versions" if is_same else "Versions at the search": _versions(study.versions)}


def _versions(versions: dict[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())
