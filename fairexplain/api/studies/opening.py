"""Opening studies, each as its own kind."""

from __future__ import annotations

from fairexplain.api.studies.alternatives import AlternativesStudy
from fairexplain.api.studies.study import Study
from fairexplain.case.case import Case
from fairexplain.case.opening import candidate_case
from fairexplain.case.searches import Search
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


def study_of(case: Case) -> Study | None:
    """The study of which a case is a candidate."""
    if case.search is None:
        return None
    kind = AlternativesStudy if isinstance(case.search.spec, AlternativesSpec) else Study
    return kind(case.search)


def open_candidate(study: Study, candidate: int | None = None) -> Case:
    """A candidate as a case: by default the chosen one, or else the recommended one."""
    return candidate_case(study._search, study.choice if candidate is None else candidate)


def study_in(workspace: Workspace, key: str) -> Study:
    with workspace.read() as db:
        return _handle(workspace, studies.get(db, key))


def _handle(workspace: Workspace, stored: studies.StoredStudy) -> Study:
    kind = AlternativesStudy if isinstance(stored.spec, AlternativesSpec) else Study
    return kind(Search(workspace, stored.id))
