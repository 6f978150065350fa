"""Deleting cohorts, which a study or a brought model must do before it can go."""

from __future__ import annotations

from fairexplain.api.jobs import running
from fairexplain.workspace import cohorts, jobs
from fairexplain.workspace.store import Workspace


def delete_cohort(workspace: Workspace, key: str) -> None:
    running.stop(workspace, key)
    with workspace.write() as db:
        cohorts.delete(db, key)
        jobs.delete(db, key)


def delete_cohorts_of(workspace: Workspace, owner: str) -> None:
    with workspace.read() as db:
        found = cohorts.listed(db, owner)
    for stored in found:
        delete_cohort(workspace, stored.id)
