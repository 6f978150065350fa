"""The cohorts of a record: making one, finding the one that its report shows, and their words."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from fairexplain.api.cohorts.cohort import KeptCohort, list_cohorts
from fairexplain.api.cohorts.plan import record_plan
from fairexplain.api.options.checks import peers_of
from fairexplain.api.records.record import Record
from fairexplain.api.records.settings import SHAPING
from fairexplain.workspace import cohorts
from fairexplain.workspace.store import Workspace


def run_settings(record: Record) -> dict[str, Any]:
    """All that decides a cohort's results."""
    settings = record.settings
    policy = {n: v for n, v in json.loads(json.dumps(asdict(record.policy))).items() if v}
    stated = {"deciding": record.deciding, "policy": policy, "codebook": record.data._codebook}
    return {
        "request": record.request.to_json(),
        "sensitive": list(settings.sensitive),
        "part": settings.rows,
        "peers": peers_of(record),
        "hold": settings.must_hold,
        **{name: value for name, value in stated.items() if value},
    }


def cohort_for(record: Record, settings: Mapping[str, Any]) -> KeptCohort:
    """The record's cohort with these settings, which is made if there is none, but not started."""
    plan, workspace = record_plan(record, settings), Workspace.open()
    groups, about = plan.checked_groups(), {**settings, "checks": plan.question.checks.words}
    owner: dict[str, Any] = {"model": record.id}
    if record.study is not None:
        owner = {"study": record.study.id, "candidate": record.candidate}
    with workspace.write() as db:  # one transaction, so that a double click makes one cohort
        for stored in cohorts.listed(db, record.owner):
            if (stored.candidate, stored.about) == (record.candidate, about):
                return KeptCohort(workspace, stored)
        key = cohorts.create(db, groups, name=record.title, about=about, **owner)
        return KeptCohort(workspace, cohorts.get(db, key))


def ensure_started(cohort: KeptCohort, **where: Any) -> None:
    """Run it in the background, unless it is running or finished."""
    if not (now := cohort.progress).is_active and now.status != "finished":
        cohort.resume(wait=False, **where)


def cohorts_of(record: Record) -> list[KeptCohort]:
    """The newest first."""
    return [c for c in list_cohorts(record.owner) if c.stored.candidate == record.candidate]


def current_cohort(record: Record) -> KeptCohort | None:
    """The one that the record follows, or else the newest that has its settings."""
    found = cohorts_of(record)
    if record.followed is not None:
        return next((each for each in found if each.id == record.followed.id), None)
    if not (found and record.settings.actionable):
        return None
    wanted = question_asked(run_settings(record))
    return next((each for each in found if question_asked(each.stored.about) == wanted), None)


def question_asked(about: Mapping[str, Any]) -> list[Any]:
    """Without the peers, which move as a search goes on."""
    names = "request", "sensitive", "part", "hold", "deciding", "policy"
    shaping = (about.get("codebook", {}).get(name) or None for name in SHAPING)
    return [*map(about.get, names), *shaping]
