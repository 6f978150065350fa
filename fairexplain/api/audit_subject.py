"""Auditing a subject on the right rows, for the dashboard, the command line and the report."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from fairexplain.api.audit import audit
from fairexplain.api.subject import Subject
from fairexplain.fairness.audit import Audit
from fairexplain.fairness.direction import SET_FOR_A_MODEL, SET_FOR_PAST_DECISIONS

_REFITTED = (
    "The study was cross-validated, so this model was fitted on these rows too, and scores better "
    "on them than the study lists. Choose the candidate to audit it on the test rows."
)


def audit_subject(
    subject: Subject, part: str | None = None, options: Mapping[str, Any] | None = None
) -> Audit:
    """``options`` are arguments of :func:`fairexplain.audit` that override the subject's own."""
    is_refitted = subject.study is not None and subject.study.spec.folds and part != "test"
    own: dict[str, Any] = {"sensitive": subject.data.sensitive or None, "proxy": subject.proxy}
    data = replace(subject.data, frame=subject.rows(part), notes=())  # it knows its dropped rows
    found = audit(subject.model, data, **{**own, **(options or {})})
    remedy = SET_FOR_PAST_DECISIONS if subject.model is None else SET_FOR_A_MODEL
    return replace(
        found,
        _cautions=(*dict.fromkeys([*subject.cautions, *found._cautions]), *subject.dropped_rows),
        _notes=(_REFITTED, *found._notes) if is_refitted else found._notes,
        _direction=replace(found._direction, remedy=remedy),
    )


def direction_of(found: Audit) -> str:
    """Which decision and which outcome the audit took as favorable, in a sentence."""
    return str(found._direction)


def notes_by_weight(found: Audit) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The notes without which the headline figures mislead, and then the others."""
    return found._warnings, found.notes[len(found._warnings) :]
