"""Opening studies, each as its own kind."""

from __future__ import annotations

from fairexplain.api.alternatives.study import AlternativesStudy
from fairexplain.api.studies.study import Study
from fairexplain.search.alternatives.spec import AlternativesSpec
from fairexplain.workspace import studies
from fairexplain.workspace.store import Workspace


def open_study(study: str) -> Study:
    """The study with this id in the workspace."""
    return study_in(Workspace.open(), study)


def list_studies() -> list[Study]:
    """Every study in the workspace, the newest first."""
    workspace = Workspace.open()
    with workspace.read() as db:
        return [_handle(workspace, stored) for stored in studies.listed(db)]


def study_in(workspace: Workspace, key: str) -> Study:
    with workspace.read() as db:
        return _handle(workspace, studies.get(db, key))


def _handle(workspace: Workspace, stored: studies.StoredStudy) -> Study:
    kind = AlternativesStudy if isinstance(stored.spec, AlternativesSpec) else Study
    return kind(workspace, stored.id)
