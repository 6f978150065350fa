"""Opening a record from the workspace, keeping a change to it, and deleting it."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from fairexplain.api.audits.baseline import baseline_rows
from fairexplain.api.cohorts.removal import delete_cohorts_of
from fairexplain.api.data import delete_dataset, open_dataset
from fairexplain.api.pickles import from_pickle
from fairexplain.api.records.adding import holdout_of
from fairexplain.api.records.examples import EXAMPLE_MODELS, example_id
from fairexplain.api.records.record import Record
from fairexplain.api.records.settings import APART_FROM_RUNS, Settings
from fairexplain.api.studies.opening import open_study
from fairexplain.api.studies.study import Study
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.examples import EXAMPLES
from fairexplain.errors import FairexplainError, require_type
from fairexplain.models.files import stored_model
from fairexplain.models.settings import restored
from fairexplain.workspace import cohorts, datasets, models, settings, studies
from fairexplain.workspace.faults import decoding
from fairexplain.workspace.store import Connection, Workspace, delete_blob, get_blob

_ID = re.compile(r"s-[0-9a-f]+(-\d+)?|[md]-[\w-]+")


def is_record_id(key: str) -> bool:
    return key in EXAMPLE_MODELS or bool(_ID.fullmatch(key))


def open_record(key: str, candidate: int | None = None) -> Record:
    """For a study's id, ``candidate`` is by default the chosen one, or else the knee."""
    require_type(key, str, "Give the id of a model or a study, as text")
    key = example_id(key) if key in EXAMPLE_MODELS else key
    if key.startswith(("m-", "d-")):
        if candidate is not None:
            raise FairexplainError("A brought model has no candidates. Leave the candidate out.")
        return current(_brought(key) if key.startswith("m-") else _past_decisions(key))
    if key in EXAMPLES:
        raise FairexplainError(
            f"The example {key!r} has no model. Search it, or try {', '.join(EXAMPLE_MODELS)}."
        )
    if candidate is None and (named := re.fullmatch(r"(s-\w+)-(\d+)", key)):
        key, candidate = named[1], int(named[2])
    return candidate_record(open_study(key), candidate)


def candidate_record(study: Study, candidate: int | None = None) -> Record:
    return current(study._candidate(study.choice if candidate is None else candidate))


def decisions_id(dataset: str) -> str:
    """The id of the record that reads a dataset as past decisions."""
    return f"d-{dataset.removeprefix('d-')}"


def current(record: Record) -> Record:
    """With its settings as the workspace has them now."""
    with _workspace_of(record).read() as db:
        return _read(db, record)


def update_record(
    record: Record, check: Callable[[Record], object] = bool, /, **changes: Any
) -> Record:
    """Store these settings and no others, so that nobody's change meanwhile is undone.

    ``cohort`` is the id of a population run to follow. ``check`` may refuse the result.
    """
    is_named, cohort = "cohort" in changes, changes.pop("cohort", None)
    earlier = current(record).earlier
    if "baseline" in changes:
        source = changes["baseline"]
        earlier = None if source is None else baseline_rows(source, record.dataset)
        changes["baseline"] = None if earlier is None else datasets.fingerprint(earlier)
    check(replace(current(record).changed(**changes), earlier=earlier))
    with _workspace_of(record).write() as db:
        after = _read(db, record).changed(**changes)
        if "baseline" in changes:
            content = b"" if earlier is None else datasets.frame_to_bytes(earlier)
            settings.put_baseline(db, record.owner, content)
        settings.put(db, record.owner, after.stated.to_json())
        if cohort is not None:
            cohorts.follow(db, _followable(db, after, getattr(cohort, "id", cohort)))
        elif is_named or changes.keys() - APART_FROM_RUNS:
            cohorts.follow_none(db, record.owner)
        updated = _read(db, record)
    if "baseline" in changes:
        _workspace_of(record).scrub()
    return updated


def list_stored_models() -> list[models.StoredModel]:
    with Workspace.open().read() as db:
        return models.listed(db)


def delete_model(key: str) -> None:
    """Delete a brought model or past decisions, and the data once nothing else needs that."""
    if not key.startswith("m-"):
        delete_dataset(key)
        return
    workspace = Workspace.open()
    delete_cohorts_of(workspace, key)
    with workspace.write() as db:
        stored = models.get(db, key)
        models.delete(db, key)
        delete_blob(db, holdout_of(key))
        datasets.delete_if_unused(db, stored.dataset)
    workspace.scrub()


def _read(db: Connection, record: Record) -> Record:
    is_chosen = False
    if record.study is not None:
        studies.get(db, record.owner)  # it may have been deleted
        is_chosen = any(r["candidate"] == record.candidate for r in studies.looks(db, record.owner))
    elif record.added is not None:
        models.get(db, record.id)
    with decoding():
        stated = Settings.model_validate_json(settings.get(db, record.owner) or "{}")
    followed = cohorts.followed(db, record.owner, record.candidate)
    before = record.stated.to_json(), record.followed, record.is_chosen
    if before == (stated.to_json(), followed, is_chosen):
        return record  # with all that it has worked out
    earlier = record.earlier
    if stated.baseline != record.stated.baseline:
        with decoding():
            content = settings.baseline(db, record.owner)
            earlier = datasets.frame_from_bytes(content) if content else None
    return replace(record, stated=stated, followed=followed, is_chosen=is_chosen, earlier=earlier)


def _followable(db: Connection, record: Record, key: str) -> cohorts.StoredCohort:
    cohort = cohorts.get(db, key)
    if (cohort.study or cohort.model, cohort.candidate) != (record.owner, record.candidate):
        raise FairexplainError(f"The population run {key} is of another model.")
    if cohort.about.get("deciding", {}) != record.deciding:
        raise FairexplainError(
            f"The population run {key} was made with another cut-off or outcome than the model "
            "has now. Explain everyone again."
        )
    return cohort


def _workspace_of(record: Record) -> Workspace:
    return Workspace.open() if record.study is None else record.study._workspace


def _brought(key: str) -> Record:
    with Workspace.open().read() as db:
        stored, content = models.get(db, key), models.content(db, key)
        data, holdout = datasets.get(db, stored.dataset), None
        if about := stored.about["holdout"]:
            with decoding():
                frame = datasets.frame_from_bytes(get_blob(db, holdout_of(key)))
            holdout = Dataset(frame, about["name"], notes=tuple(about["notes"]))
    model = from_pickle(content) if stored.format == "pickle" else stored_model(content)
    if stored.about["wrap"]:
        model = restored(model, stored.about["wrap"])
    cautions = tuple(model.cautions_for((holdout or data).frame))
    return Record(key, stored.name, model, data, holdout, cautions=cautions)


def _past_decisions(key: str) -> Record:
    name = key.removeprefix("d-")
    data = open_dataset(name if name in EXAMPLES else key)
    return Record(key, f"The outcomes recorded in {data.name}", None, data)
