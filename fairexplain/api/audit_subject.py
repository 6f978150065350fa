"""Auditing a subject on the right rows, for the dashboard, the command line and the report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fairexplain.api.audit import audit
from fairexplain.api.subject import Subject
from fairexplain.fairness.audit import Audit

_REFITTED = (
    "The study was cross-validated, so this model was fitted on these rows too, and scores better "
    "on them than the study lists. Choose the candidate to audit it on the test rows."
)


def audit_subject(
    subject: Subject, part: str | None = None, options: Mapping[str, Any] | None = None
) -> Audit:
    """``options`` are arguments of :func:`fairexplain.audit` that override the subject's own."""
    rows, notes = subject.rows(part), subject.cautions
    if subject.study is not None and subject.study.spec.folds and part != "test":
        notes = (*notes, _REFITTED)
    own: dict[str, Any] = {"sensitive": subject.data.sensitive or None, "proxy": subject.proxy}
    found = audit(subject.model, replace(subject.data, frame=rows), **{**own, **(options or {})})
    return replace(found, _notes=(*notes, *found._notes))
