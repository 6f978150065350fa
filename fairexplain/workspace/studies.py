"""Studies, with their splits, champions, trials, candidates and looks at the test rows."""

from __future__ import annotations

import json
import time
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from fairexplain.datasets.splits import Split
from fairexplain.errors import FairexplainError
from fairexplain.models.searched import OperatingPoint
from fairexplain.search.alternatives.champion import Champion
from fairexplain.search.kinds import spec_from_json
from fairexplain.search.scoring import Candidate, TiltedPoint
from fairexplain.search.spec import Spec
from fairexplain.search.trial import Trial
from fairexplain.workspace import settings
from fairexplain.workspace.faults import decoding
from fairexplain.workspace.store import Connection, insert, new_id


@dataclass(frozen=True)
class StoredStudy:
    id: str
    name: str
    created: float
    dataset: str
    spec: Spec
    #: Of the libraries that it was begun with.
    versions: dict[str, str]


def create(
    db: Connection,
    *,
    name: str,
    dataset: str,
    spec: Spec,
    split: Split,
    versions: Mapping[str, str],
    champion: Champion | None = None,
    created: float | None = None,
) -> str:
    key = new_id("s")
    row = {"id": key, "name": name, "created": created or time.time(), "dataset": dataset}
    insert(db, "studies", {**row, "spec": spec.model_dump_json(), "versions": json.dumps(versions)})
    insert(db, "splits", {"study": key, "part": split.part.tobytes(), "fold": split.fold.tobytes()})
    if champion is not None:
        scores, decisions = champion.scores.astype("<f8").tobytes(), champion.decisions.tobytes()
        insert(db, "champions", {"study": key, "scores": scores, "decisions": decisions})
    return key


def get(db: Connection, key: str) -> StoredStudy:
    row = db.execute("SELECT * FROM studies WHERE id = ?", [str(key)]).fetchone()
    if row is None:
        raise FairexplainError(
            f"The workspace has no study {key!r}. List the studies with `fairexplain studies`."
        )
    return _stored(row)


def listed(db: Connection) -> list[StoredStudy]:
    """The newest first."""
    return [_stored(row) for row in db.execute("SELECT * FROM studies ORDER BY created DESC")]


def update(db: Connection, key: str, *, name: str, spec: Spec) -> None:
    query = "UPDATE studies SET name = ?, spec = ? WHERE id = ?"
    db.execute(query, [name, spec.model_dump_json(), key])


def delete(db: Connection, key: str) -> None:
    db.execute("DELETE FROM studies WHERE id = ?", [key])
    settings.delete(db, key)


def split(db: Connection, key: str) -> Split:
    forward = get(db, key).spec.split_time is not None
    row = db.execute("SELECT part, fold FROM splits WHERE study = ?", [key]).fetchone()
    return Split(np.frombuffer(row["part"], np.int8), np.frombuffer(row["fold"], np.int8), forward)


def champion(db: Connection, key: str) -> Champion:
    """Of a search for alternatives."""
    row = db.execute("SELECT scores, decisions FROM champions WHERE study = ?", [key]).fetchone()
    with decoding():
        return Champion(np.frombuffer(row["scores"], "<f8"), np.frombuffer(row["decisions"], bool))


def add_trial(db: Connection, key: str, trial: Trial, found: Sequence[Candidate]) -> int:
    """Trials and candidates are numbered from 0 in the order in which they end."""
    number, first = _count(db, "trials", key), _count(db, "candidates", key)
    encoded = {"params": json.dumps(trial.params), "cost": json.dumps(trial.cost)}
    insert(db, "trials", {"study": key, "number": number, **asdict(trial), **encoded})
    for position, candidate in enumerate(found, first):
        row = {"study": key, "number": position, "trial": number, **asdict(candidate.rule)}
        row |= {"tilts": json.dumps(row["tilts"])} if "tilts" in row else {}
        insert(db, "candidates", {**row, "scores": json.dumps(candidate.scores)})
    return number


def trials(db: Connection, key: str) -> list[Trial]:
    rows = db.execute("SELECT * FROM trials WHERE study = ? ORDER BY number", [key])
    return [
        Trial(
            row["model"],
            json.loads(row["params"]),
            row["status"],
            row["seconds"],
            row["elapsed"],
            tuple(json.loads(row["cost"]) or ()) or None,
            row["log"],
        )
        for row in rows
    ]


def candidates(db: Connection, key: str) -> list[dict[str, Any]]:
    """Each candidate's number, trial, model, rule and validation scores."""
    query = """
        SELECT c.number AS candidate, trial, model, threshold, blend, scores
        FROM candidates c JOIN trials t ON t.study = c.study AND t.number = c.trial
        WHERE c.study = ? ORDER BY c.number
    """
    return [_with_scores(row) for row in db.execute(query, [key])]


def rules(db: Connection, key: str, trial: int | None = None) -> dict[int, OperatingPoint]:
    """By candidate: of the whole study, or of one trial."""
    query = """
        SELECT number, threshold, blend, tilts FROM candidates
        WHERE study = ? AND trial = coalesce(?, trial) ORDER BY number
    """
    return {row["number"]: _rule(row) for row in db.execute(query, [key, trial])}


def count_candidates(db: Connection, key: str) -> int:
    return _count(db, "candidates", key)


def add_look(
    db: Connection,
    key: str,
    candidate: int,
    reason: str,
    scores: Mapping[str, float],
    created: float | None = None,
) -> None:
    row = {"study": key, "candidate": candidate, "created": created or time.time()}
    insert(db, "looks", {**row, "reason": reason, "scores": json.dumps(scores)})


def looks(db: Connection, key: str) -> list[dict[str, Any]]:
    query = "SELECT created, candidate, reason, scores FROM looks WHERE study = ? ORDER BY rowid"
    return [_with_scores(row) for row in db.execute(query, [key])]


def _stored(row: Any) -> StoredStudy:
    with decoding():
        spec, versions = spec_from_json(row["spec"]), json.loads(row["versions"])
    return StoredStudy(**{**dict(row), "spec": spec, "versions": versions})


def _rule(row: Any) -> OperatingPoint:
    if row["tilts"] is None:
        return OperatingPoint(row["threshold"], row["blend"])
    with decoding():
        return TiltedPoint(row["threshold"], tilts=tuple(map(tuple, json.loads(row["tilts"]))))


def _count(db: Connection, table: str, key: str) -> int:
    return db.execute(f"SELECT count(*) FROM {table} WHERE study = ?", [key]).fetchone()[0]


def _with_scores(row: Any) -> dict[str, Any]:
    values = dict(row)
    scores = json.loads(values.pop("scores"))
    return values | scores
