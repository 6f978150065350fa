"""What went in, what the report does not show, and what it takes to reproduce it."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator

from fairexplain.api.subject import Subject
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import describe
from fairexplain.exports.document import Block, Facts, Points, Table
from fairexplain.models.wrapped import WrappedModel
from fairexplain.recourse.request import Request
from fairexplain.workspace import models
from fairexplain.workspace.cache import library_versions
from fairexplain.workspace.datasets import fingerprint
from fairexplain.workspace.store import Workspace

LIMITS = (
    "This report is evidence for a validator's judgment. It does not show that the model is free "
    "of bias, and it makes no claim of compliance with any law or regulation.",
    "Consistency changes the sensitive values and nothing else. A model can be fully consistent "
    "and still treat groups differently through other inputs.",
    "Recorded outcomes are taken as true. If past decisions shaped them, accuracy and error rates "
    "carry that history with them.",
    "The figures describe these rows, and other people or later years may differ. Each interval "
    "has its own 5% chance of missing, so among many gaps one may stand out by chance.",
    "A numeric attribute is cut into fifths of the people whom a section examines, so its bands "
    "can differ from one section to another.",
    "An option describes the model: with those values it decides as desired. It promises nothing "
    "about what the change would bring about, or whether a person can make it.",
    "A proof that there is no way out covers only the stated variables, limits and steps.",
)


def data(subject: Subject) -> Iterator[Block]:
    whole = _whole(subject)
    if whole.description:
        yield whole.description
    facts = {"Name": whole.name, "Rows": f"{len(whole.frame):,}"}
    if not whole.frame.equals(subject.people) and subject.study is None:
        facts["People examined"] = f"{len(subject.people):,}, from a separate holdout"
    wanted = "" if whole.favorable is None else f", where {whole.favorable} is favorable"
    facts["Outcome"] = "Not recorded" if whole.target is None else f"{whole.target}{wanted}"
    facts["Sensitive attributes"] = ", ".join(map(str, subject.data.sensitive)) or "None named"
    yield Facts(facts)
    if whole.notes:
        yield "Dropped or changed on the way in:"
        yield Points(whole.notes)
    else:
        yield "No row or column was dropped or changed on the way in."
    if subject.holdout_notes:
        yield "In the holdout:"
        yield Points(subject.holdout_notes)
    yield Table("Columns", describe(whole.frame))


def brought_model(subject: Subject) -> Iterator[Block]:
    model = subject.model
    if model is None:
        yield f"There is none. The column {subject.data.target} is read as past decisions."
        return
    yield (
        "The model was made elsewhere. How it was fitted and chosen is not on record, and if it "
        "was fitted on the people examined here, its scores are too high."
    )
    estimator = model.estimator if isinstance(model, WrappedModel) else model
    reads = [] if model.feature_names_in_ is None else model.feature_names_in_.tolist()
    sensitive = [name for name in subject.data.sensitive if name in reads]
    yield Facts(
        {
            "Name": subject.label,
            "Type": type(estimator).__name__,
            "Favorable decision": "None named" if model.favorable is None else str(model.favorable),
            "Cut-off": "The model's own"
            if model.threshold is None
            else f"{model.threshold:g}, on the probability of the favorable decision",
            "Inputs": ", ".join(map(str, reads)),
            "Sensitive inputs": ", ".join(map(str, sensitive)) or "None",
        }
    )


def reproduction(subject: Subject, request: Request | None) -> Iterator[Block]:
    study, now = subject.study, library_versions()
    facts = {"Data, SHA-256": fingerprint(_whole(subject).frame)}
    if subject.model is None:
        yield Facts(facts | {"Seed of the audit": "0", "Versions": _versions(now)})
        return
    if study is None:
        with Workspace.open().read() as db:
            digest = hashlib.sha256(models.content(db, subject.key)).hexdigest()
        facts["People, SHA-256"] = fingerprint(subject.people)
        facts |= {"Model": subject.key, "Model file, SHA-256": digest}
    else:
        facts |= {"Study": study.id, "Seed of the split and search": str(study.spec.seed)}
        facts["Specification"] = study.spec.model_dump_json(exclude_none=True, indent=1)
        if study.versions != now:
            facts["Versions at the search"] = _versions(study.versions)
    facts["Seed of the audit"] = "0"
    if request is not None:
        facts["Recourse"] = (
            f"Seed {request.seed}, method {request.method}, at most {request.seconds:g} seconds "
            f"and {request.max_options:,} options a person"
        )
    candidate = "" if study is None else f"{study.id} --candidate {subject.candidate}"
    command = f"fairexplain report {candidate or subject.key}"
    yield Facts(facts | {"Versions": _versions(now), "Command": command})


def _whole(subject: Subject) -> Dataset:
    return subject.data if subject.study is None else subject.study.data


def _versions(versions: dict[str, str]) -> str:
    return ", ".join(f"{name} {version}" for name, version in versions.items())
