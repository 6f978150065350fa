"""A study as one file: a zip of JSON and Arrow, with no pickle and no fitted model.

Importing reads the two members by name, checks all of it, and only then writes, in one
transaction. No name or id from the file ever becomes a path.
"""

from __future__ import annotations

import io
import json
import zipfile
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import cast

import numpy as np
from pydantic import ValidationError

from fairexplain.api.studies.manifest import (
    VERSION,
    About,
    ChampionRows,
    Manifest,
    Running,
    TestSetEvaluation,
    score_names,
)
from fairexplain.api.studies.opening import open_study, study_in
from fairexplain.api.studies.progress import progress_of
from fairexplain.api.studies.study import Study
from fairexplain.datasets.codebook_checks import require_fitting
from fairexplain.datasets.corrections import with_codebook
from fairexplain.datasets.dataset import Dataset, ReadingLog
from fairexplain.datasets.holdout import inherited_review
from fairexplain.datasets.limits import MOST_BYTES
from fairexplain.datasets.splits import Split
from fairexplain.errors import FairexplainError
from fairexplain.memory import free_memory, require_memory, within_memory
from fairexplain.paths import read_file, write_file
from fairexplain.search.alternatives.champion import Champion
from fairexplain.search.alternatives.spec import AlternativesSpec
from fairexplain.search.kinds import evaluator_for
from fairexplain.search.scoring import Candidate
from fairexplain.search.spec import Spec
from fairexplain.workers.pool import LocalPool
from fairexplain.workers.worker import Limits, TaskError, pack
from fairexplain.workspace import datasets, jobs, settings, studies, upgrades
from fairexplain.workspace.frames import frame_from_bytes
from fairexplain.workspace.store import Workspace, get_blob

#: Each member, with the most bytes that it may unpack to.
_MEMBERS = {"study.json": 256 * 1024**2, "data.arrow": MOST_BYTES}
_WHAT = "the study file"


def export_study(study: Study | str, path: str | Path) -> None:
    """Write a study with its data, as one file for :func:`import_study`."""
    write_file(path, study_to_bytes(study if isinstance(study, Study) else open_study(study)))


def import_study(path: str | Path) -> Study:
    """Add an exported study to the workspace, under a new id."""
    _require_size(path)
    return study_from_bytes(read_file(path, _WHAT))


def _require_size(path: str | Path) -> None:
    """Refuse a file that is larger than its members may be, without reading it."""
    with suppress(OSError, TypeError):  # reading it says what is wrong
        if Path(path).stat().st_size > sum(_MEMBERS.values()):
            raise _too_large("it takes", sum(_MEMBERS.values()))


def study_to_bytes(study: Study) -> bytes:
    with study._workspace.read() as db:
        stored, split = studies.get(db, study.id), studies.split(db, study.id)
        trials, looks = studies.trials(db, study.id), studies.looks(db, study.id)
        candidates, rows = studies.candidates(db, study.id), get_blob(db, stored.dataset)
        progress, history = progress_of(db, stored), jobs.history(db, study.id)
        stated, rules = settings.get(db, study.id), studies.rules(db, study.id)
        champion = None
        if isinstance(stored.spec, AlternativesSpec):
            arrays = vars(studies.champion(db, study.id))
            champion = ChampionRows(**{name: each.tolist() for name, each in arrays.items()})
    found = defaultdict(list)
    for row in candidates:
        found[row["trial"]].append(Candidate(rules[row["candidate"]], _scores(row, stored.spec)))
    manifest = Manifest(
        version=4,
        name=stored.name,
        created=stored.created,
        data=About(**json.loads(datasets.about(study.data)), review=dict(study.data._review)),
        spec=stored.spec,
        versions=stored.versions,
        part=split.part.tolist(),
        fold=split.fold.tolist(),
        trials=[(trial, found[number]) for number, trial in enumerate(trials)],
        looks=[
            TestSetEvaluation(
                candidate=r["candidate"],
                created=r["created"],
                reason=r["reason"],
                scores=_scores(r, stored.spec),
            )
            for r in looks
        ],
        running=Running(
            seconds=progress.seconds,
            workers=history[-1].workers if history else None,
            is_finished=progress.status == "finished",
        ),
        settings=stated,
        champion=champion,
    )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("study.json", manifest.model_dump_json())
        archive.writestr("data.arrow", rows)
    return buffer.getvalue()


@within_memory(_WHAT)
def study_from_bytes(content: bytes) -> Study:
    described, rows = _unpack(content)
    manifest = _manifest(described)
    data = _dataset(rows, manifest.data)
    if len(data.frame) != len(manifest.part):
        raise _refusal("its split does not cover its rows")
    part, fold = np.array([manifest.part, manifest.fold], dtype=np.int8)
    split = Split(part, fold, forward=manifest.spec.split_time is not None)
    evaluator_for(data, manifest.spec, split)  # refuses a specification that does not fit the data
    listed = manifest.champion
    champion = Champion(np.array(listed.scores), np.array(listed.decisions)) if listed else None

    workspace = Workspace.open()
    with workspace.write() as db:
        key = studies.create(
            db,
            name=manifest.name,
            dataset=datasets.put(db, data),
            spec=manifest.spec,
            split=split,
            versions=manifest.versions,
            champion=champion,
            created=manifest.created,
        )
        for trial, found in manifest.trials:
            studies.add_trial(db, key, trial, found)
        for look in manifest.looks:
            studies.add_look(db, key, look.candidate, look.reason, look.scores, look.created)
        if manifest.settings:
            settings.put(db, key, manifest.settings)
        if ran := manifest.running:
            job = jobs.create(
                db, "search", key, workers=ran.workers, scheduler=None, background=False
            )
            state = "finished" if ran.is_finished else "stopped"
            jobs.update(db, job.id, state=state, seconds=ran.seconds)
    return study_in(workspace, key)


def _scores(row: dict, spec: Spec) -> dict[str, float]:
    return {name: row[name] for name in score_names(spec) if name in row}


def _unpack(content: bytes) -> list[bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sorted(archive.namelist()) != sorted(_MEMBERS):
                raise ValueError("it does not hold just study.json and data.arrow")
            members = [archive.getinfo(name) for name in _MEMBERS]
            for member in members:
                if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    raise ValueError("it is packed by another method")
                if member.file_size > (most := _MEMBERS[member.filename]):
                    raise _too_large(f"{member.filename} unpacks to", most)
            described, rows = (member.file_size for member in members)
            require_memory(8 * described + 3 * rows, _WHAT)  # parsed, and copied for a child
            # Reading by the declared size bounds the memory, even if that size is a lie.
            return [archive.open(member).read(member.file_size + 1) for member in members]
    except (FairexplainError, MemoryError):
        raise
    except Exception as error:  # zipfile raises half a dozen types for a damaged file
        raise _refusal(str(error)) from error


def _manifest(described: bytes) -> Manifest:
    try:
        stored = json.loads(described)
        version = stored["version"]
        if version in range(1, VERSION):
            stored = upgrades.study_archive(stored)
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise _refusal(f"study.json is unreadable: {error}") from None
    if isinstance(version, int) and version > VERSION:
        raise FairexplainError(
            f"The study file has format {version}, which is newer than the {VERSION} that this "
            "fairexplain reads. Upgrade fairexplain."
        )
    try:
        return Manifest.model_validate_json(json.dumps(stored))
    except ValidationError as error:
        first = error.errors()[0]
        raise _refusal(f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()) from None


def _dataset(rows: bytes, about: About) -> Dataset:
    """Arrow is compressed and parsed in C, so a stranger's is read in a process with limits."""
    try:
        with LocalPool(pack(bytes, rows), 1) as pool:
            limits = Limits(seconds=300, memory=min(2 * MOST_BYTES, free_memory()))
            frame = pool.submit(frame_from_bytes, limits=limits).result()
    except TaskError as error:
        cause = str(error).strip().splitlines()[-1]
        if "MemoryError" in cause or cause.startswith("Ran out of memory"):
            raise MemoryError(cause) from error
        raise _refusal(f"its data is unreadable: {cause}") from error
    if not frame.columns.is_unique or not all(isinstance(name, str) for name in frame.columns):
        raise _refusal("its columns do not have distinct names")
    described = about.model_dump(exclude={"codebook", "reading", "review"})
    reading = cast(ReadingLog, about.reading.model_dump())
    data = Dataset(frame, _reading=reading, _review=about.review, **described)
    try:
        inherited_review(data)
    except (TypeError, ValueError, AttributeError) as error:
        raise _refusal("the review of its data is unreadable") from error
    entries = about.codebook.model_dump(mode="json", exclude_defaults=True)
    require_fitting(data := with_codebook(data, entries), ["one_hot"])
    return data


def _too_large(what: str, most: int) -> FairexplainError:
    return FairexplainError(
        f"The study file is too large: {what} over {most:,} bytes, which is the limit. Export a "
        "study of fewer rows or trials."
    )


def _refusal(cause: str) -> FairexplainError:
    return FairexplainError(
        f"This is not an exported study, or it is damaged ({cause}). Export it again."
    )
