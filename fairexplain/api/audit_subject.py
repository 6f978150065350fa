"""Auditing a subject on the right rows, for the dashboard, the command line and the report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fairexplain.api.audit import audit
from fairexplain.api.subject import Subject
from fairexplain.errors import FairexplainError, require_known
from fairexplain.fairness.audit import Audit

_REFITTED = (
    "The study was cross-validated, so this model was fitted on these rows too, and scores better "
    "on them than the study lists. Choose the candidate to audit it on the test rows."
)


def open_parts(subject: Subject) -> list[str]:
    """The rows that a candidate may be audited on. Other subjects have only their own people."""
    if subject.study is None:
        return []
    was_chosen = (subject.study.looks["candidate"] == subject.candidate).any()
    return ["validation", "test"] if was_chosen else ["validation"]


def audit_subject(
    subject: Subject, part: str | None = None, options: Mapping[str, Any] | None = None
) -> Audit:
    """``options`` are arguments of :func:`fairexplain.audit` that override the subject's own."""
    rows, notes = subject.people, subject.cautions
    if subject.study is not None:
        part = part or "validation"
        require_known([part], ["validation", "test"], "rows")
        if part not in open_parts(subject):
            raise FairexplainError(
                f"Candidate {subject.candidate} has not been chosen, so its test rows are closed. "
                "Choose it first: the study records each look at them."
            )
        rows = subject.study.rows(part)
        if part == "validation" and subject.study.spec.folds:
            notes = (*notes, _REFITTED)
    own: dict[str, Any] = {"sensitive": subject.data.sensitive or None, "proxy": subject.proxy}
    found = audit(subject.model, replace(subject.data, frame=rows), **{**own, **(options or {})})
    return replace(found, notes=(*notes, *found.notes))
