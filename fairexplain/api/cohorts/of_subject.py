"""Cohorts of a study's candidate or a brought model, for the dashboard, commands and reports."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from fairexplain.api.cohorts.cohort import KeptCohort, list_cohorts
from fairexplain.api.cohorts.plan import subject_plan
from fairexplain.api.options.arguments import dataset_of, request_of
from fairexplain.api.options.checks import peers_of
from fairexplain.api.subject import Subject
from fairexplain.recourse.cohorts.wording import request_in_words
from fairexplain.recourse.request import Request
from fairexplain.workspace import cohorts
from fairexplain.workspace.store import Workspace


def settings_of(
    subject: Subject,
    options: Mapping[str, Any],
    *,
    sensitive: Sequence[str] | None = None,
    part: str | None = None,
    must_hold: bool = False,
) -> dict[str, Any]:
    """All that decides a cohort's results. ``options`` are arguments of ``explain``."""
    subject.rows(part)  # refuses test rows that are closed
    data = dataset_of(subject.data, subject.model)
    request = request_of(data, **options)
    return {
        "request": request.to_json(),
        "sensitive": list(dict.fromkeys(data.sensitive if sensitive is None else sensitive)),
        "part": None if subject.study is None else part or "validation",
        "peers": peers_of(subject),
        "hold": must_hold,
    }


def cohort_for(subject: Subject, settings: Mapping[str, Any]) -> KeptCohort:
    """The subject's cohort with these settings, which is made if there is none, but not started."""
    plan, workspace = subject_plan(subject, settings), Workspace.open()
    labels, about = plan.checked_labels(), {**settings, "checks": plan.question.checks.words}
    owner: dict[str, Any] = {"model": subject.key}
    if subject.study is not None:
        owner = {"study": subject.study.id, "candidate": subject.candidate}
    with workspace.write() as db:  # one transaction, so that a double click makes one cohort
        for record in cohorts.listed(db, _owner(subject)):
            if (record.candidate, record.about) == (subject.candidate, about):
                return KeptCohort(workspace, record)
        key = cohorts.create(db, labels, name=subject.title, about=about, **owner)
        return KeptCohort(workspace, cohorts.get(db, key))


def ensure_started(cohort: KeptCohort, **where: Any) -> None:
    """Run it in the background, unless it is running or finished."""
    if not (now := cohort.progress).is_active and now.status != "finished":
        cohort.resume(wait=False, **where)


def cohorts_of(subject: Subject) -> list[KeptCohort]:
    """The newest first."""
    found = list_cohorts(_owner(subject))
    return [cohort for cohort in found if cohort._record.candidate == subject.candidate]


def reported_cohort(subject: Subject) -> KeptCohort | None:
    """The newest finished cohort, one of test rows before any other."""
    finished = [cohort for cohort in cohorts_of(subject) if cohort.status == "finished"]
    return min(finished, key=lambda cohort: cohort._record.about["part"] != "test", default=None)


def asked_in_words(cohort: KeptCohort) -> str:
    return settings_in_words(cohort._record.about)


def settings_in_words(about: Mapping[str, Any]) -> str:
    request = Request.from_json(about["request"])
    said = [f"The people of the {about['part']} rows."] if about.get("part") else []
    if request.desired is not None:
        said.append(f"The desired outcome is {request.desired!r}.")
    said.append(request_in_words(request))
    if cases := " and ".join(about["checks"]):
        lead = "Only options count that also work" if about["hold"] else "Options are tried again"
        said.append(f"{lead} {cases}.")
    return " ".join(said)


def _owner(subject: Subject) -> str:
    return subject.key if subject.study is None else subject.study.id
