"""The one door through which a stored setting changes. Every change is tried before it is kept."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from fairexplain.case.adding import described_rows
from fairexplain.case.budget import convert_seconds
from fairexplain.case.case import UNSTORED, Case, CaseHolder
from fairexplain.case.challenger import contest
from fairexplain.case.checks import require_applicable, require_forward
from fairexplain.case.evidence import decide, gather, periods_of
from fairexplain.case.knockouts import require_usable_knockouts
from fairexplain.case.matching import require_own_model, require_reproduced
from fairexplain.case.opening import current, read_current, workspace_of
from fairexplain.case.question import question_of
from fairexplain.case.refits import require_refittable
from fairexplain.case.settings import (
    ASKING,
    DECIDING,
    OF_A_BROUGHT_MODEL,
    RESULT_COLUMNS,
    SEARCHING,
    Affects,
    Settings,
    affecting,
)
from fairexplain.datasets.codebook_checks import require_fitting
from fairexplain.datasets.policy import weights_in
from fairexplain.datasets.schema import find_labels, levels_in
from fairexplain.errors import FairexplainError, Unstated, listing, require_known
from fairexplain.present.findings import COMMENTED_ON
from fairexplain.recourse.features import Features
from fairexplain.recourse.goal import goal_for
from fairexplain.workspace import cohorts, settings
from fairexplain.workspace.frames import fingerprint, frame_to_bytes
from fairexplain.workspace.store import Connection

#: The results that a comment on a finding may be about.
COMMENTED = Affects.FINDINGS | Affects.COHORT
_CHALLENGER = {"challenger", "challenger_threshold", "challenger_side"}


def update_case(case: Case, /, **changes: Any) -> Case:
    """Check these settings, and store them and no others, so that no change meanwhile is undone.

    ``None`` takes a setting back to what it was at first. ``cohort`` stands for the limits that a
    kept cohort of this case was run with.
    """
    before = current(case)
    changes = as_settings(before, changes)
    after = before.changed(**changes)
    require_sound(after, changes, before)
    return store_changes(before, after, changes)


def store_changes(
    before: Case, after: Case, changes: Mapping[str, Any], *, extends_people: bool = False
) -> Case:
    """Write checked changes. With ``extends_people``, the holdout begins with its earlier rows."""
    values = _stored_values(before, after, changes)
    workspace = workspace_of(before)
    with workspace.write() as db:
        latest = read_current(db, before)
        if extends_people and latest.stated.holdout != before.stated.holdout:
            raise FairexplainError("Its people were changed meanwhile. Add these rows again.")
        if latest is not before:  # someone changed it while this was being checked
            others = {name: v for name, v in changes.items() if name not in ("holdout", "baseline")}
            merged = latest.changed(**others)
            values |= _stored_values(latest, merged, others)
        kept = {name: value for name, value in latest.stated.stated.items() if name not in values}
        stated = Settings.of(kept | {name: v for name, v in values.items() if v is not None})
        _store_rows(db, after, changes)
        if "holdout" in changes and not extends_people:  # their rows are other people now
            settings.delete_people(db, before.owner, keep_typed=True)
        settings.put(db, before.owner, stated.to_json())
    if changes.keys() & {"holdout", "baseline"}:
        workspace.scrub()
    return replace(after, stated=stated) if latest is before else current(latest)


def confirm_comment(case: Case, finding: str) -> Case:
    """Say that a comment which was written about another figure holds for this one too."""
    case = current(case)
    under = case.settings.commented_under | {finding: case.recorded(COMMENTED)}
    return update_case(case, commented_under=under)


def with_answer(stated: Mapping[str, Any], answer: Mapping[str, Any]) -> dict[str, Any]:
    """A question's answer as changes. One about a column keeps what was ``stated`` of others."""
    changes = dict(answer)
    for name, value in answer.items():
        if isinstance(value, Mapping):
            changes[name] = {**(stated.get(name) or {}), **value}
        elif name == "confirmed_columns":
            changes[name] = [*(stated.get(name) or ()), *value]
    return changes


def as_settings(case: Case, changes: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of ``update``, as settings alone."""
    changes = convert_seconds(changes)
    if isinstance(changes.get("challenger"), CaseHolder | Case):
        changes["challenger"] = changes["challenger"].id
    if "cohort" in changes:
        changes = _limits_of(case, changes.pop("cohort")) | changes
    if "comments" in changes and isinstance(comments := changes["comments"] or {}, Mapping):
        changes["commented_under"] = _commented_under(case, comments, changes)
    return changes


def require_sound(case: Case, changed: Collection[str], before: Case | None = None) -> None:
    """Try the ``changed`` settings as the verbs will, so that no mistake is stored.

    A fault that the case had ``before`` is not held against the change, or a stored model with two
    faults could never be corrected.
    """
    names = set(changed)
    _require_own_settings(case, names & case.stated.model_fields_set)
    require_fitting(case.described, names)
    require_applicable(case, names)
    if "comments" in names:
        require_known(case.settings.comments, COMMENTED_ON, "finding")
    for check in (_try_knockouts, _try_model, _try_decisions, _try_audit, _try_recourse):
        try:
            check(case, names)
        except FairexplainError as fault:
            if before is None or not _fails_alike(check, before, names, fault):
                raise


def _fails_alike(check: Any, case: Case, names: set[str], fault: FairexplainError) -> bool:
    try:
        check(case, names)
    except FairexplainError as earlier:
        return str(earlier) == str(fault)
    return False


def _require_own_settings(case: Case, given: set[str]) -> None:
    if case.search is not None:
        kind = "A study's candidate"
        foreign = {"score", "decision", "target", "favorable", "baseline", "holdout", "name"}
        foreign.update(OF_A_BROUGHT_MODEL)
    elif case.added is not None:
        kind, foreign = "A model", {"score", "decision", "rows"}
    else:
        kind, foreign = "A file of past decisions", {"rows"}
        if not case.extends_data:
            foreign.add("holdout")
    if wrong := sorted(given & foreign):
        raise FairexplainError(f"{kind} has no setting {listing(wrong)} to change.")


def _is_unfinished(case: Case) -> bool:
    """Whether a form is still filling in who was approved, one setting at a time."""
    settings = case.settings
    if case.model is None and settings.score is not None:
        has_cut = settings.threshold is not None or settings.decision is not None
        return settings.favorable_side is None or not has_cut
    if case.model is None and settings.decision not in (None, settings.target):
        return case.stated.favorable_decision is None and not _has_outcome_labels(case)
    return case.favorable_decision is None


def _has_outcome_labels(case: Case) -> bool:
    """Whether the past decisions are spelled as the outcomes are."""
    decisions = map(str, levels_in(case.people[case.settings.decision]))
    return str(case.settings.favorable) in decisions


def _try_knockouts(case: Case, names: set[str]) -> None:
    if names & {"knockouts", "holdout", "identifier", "estimated", *RESULT_COLUMNS}:
        require_usable_knockouts(case)


def _try_model(case: Case, names: set[str]) -> None:
    """Only new people must leave no question open, so that questions can be answered one by one."""
    if "holdout" in names:
        require_own_model(case)
    elif "recorded_score" in names or not names.isdisjoint(ASKING):
        require_reproduced(case)


def _try_decisions(case: Case, names: set[str]) -> None:
    if names.isdisjoint(DECIDING):
        return
    settings, data = case.settings, case.whole
    if names & {"target", "favorable"} and settings.target in data.frame:
        outcomes = levels_in(data.frame[settings.target])
        if settings.favorable is not None and outcomes:
            find_labels(settings.favorable, outcomes, f"the target {settings.target!r}")
    if case.model is not None and case.data.is_regression:
        case.model.predict(data.sets.expanded(case.people))
    elif not _is_unfinished(case):
        decide(case, case.people)
        require_forward(case)


def _try_audit(case: Case, names: set[str]) -> None:
    settings = case.settings
    if names & {"date", "date_order", "period"}:
        with suppress(Unstated):  # it is asked where the audit is wanted
            periods_of(case, case.people)
    if "weights" in names:
        weights_in(case.people, settings.weights)
    is_audited = names & {*affecting(Affects.AUDIT), *_CHALLENGER} - {*DECIDING, "seed", "rows"}
    has_groups = settings.sensitive and {*settings.sensitive} <= {
        *settings.attributes_in(case.people)
    }
    if is_audited and has_groups and not _is_unfinished(case):
        with suppress(Unstated):  # it is asked where the audit is wanted, and answered then
            evidence = gather(case)
            if names & _CHALLENGER and settings.challenger is not None:
                contest(case, evidence)


def _try_recourse(case: Case, names: set[str]) -> None:
    settings = case.settings
    if "survival" in names and settings.survival is not None:
        with suppress(Unstated):  # it is asked where the options are wanted, and answered then
            require_refittable(case)
    is_asked = names & {*SEARCHING, "one_hot", "derived", "special"}
    has_goal = settings.desired is not None or case.favorable_decision is not None
    if is_asked and case.model is not None and settings.actionable and has_goal:
        # The refits take long, so they are left to the first question.
        question_of(case.changed(survival=None), None if settings.must_hold else ()).adviser()
    elif "desired" in names and case.model is not None and settings.desired is not None:
        table = Features(case.data)
        goal_for(table.models(case.model)[0], table, settings.desired, settings.tolerance)


def _limits_of(case: Case, cohort: Any) -> dict[str, Any]:
    """The settings with which a kept cohort searched for each person's options."""
    if cohort is None:
        raise FairexplainError(
            "A saved model has only its own limits, so `cohort=None` has nothing to go back to. "
            "To take a limit back, give it as None, as in actionable=None."
        )
    with workspace_of(case).read() as db:
        stored = cohorts.get(db, getattr(cohort, "id", cohort))
    if (stored.study or stored.model) != case.owner:
        raise FairexplainError(f"The cohort {stored.id} is of another model.")
    then = Settings.model_validate(stored.about["settings"])
    return {name: getattr(then, name) for name in SEARCHING}


def _commented_under(
    case: Case, comments: Mapping[str, Any], changes: Mapping[str, Any]
) -> dict[str, Any]:
    """The settings behind each comment. A new or rewritten one is about the figures of now."""
    earlier = case.settings
    under = {name: each for name, each in earlier.commented_under.items() if name in comments}
    if written := [name for name, text in comments.items() if earlier.comments.get(name) != text]:
        others = {name: value for name, value in changes.items() if name != "comments"}
        under |= dict.fromkeys(written, _with_digests(case.changed(**others)).recorded(COMMENTED))
    return under


def _with_digests(case: Case) -> Case:
    """New rows are named in the settings by a digest of their content."""
    digests = {}
    if case.stated.holdout == UNSTORED and case.new_holdout is not None:
        digests["holdout"] = fingerprint(case.new_holdout.frame)
    if case.stated.baseline == UNSTORED and case.earlier is not None:
        digests["baseline"] = fingerprint(case.earlier)
    return replace(case, stated=case.stated.changed(digests)) if digests else case


def _stored_values(before: Case, after: Case, changes: Collection[str]) -> dict[str, Any]:
    """Each setting that the changes touch, with ``None`` for one that is no longer stated."""
    old, new = before.stated.stated, _with_digests(after).stated.stated
    touched = {*changes, *(name for name in old | new if old.get(name) != new.get(name))}
    return {name: new.get(name) for name in touched}


def _store_rows(db: Connection, case: Case, changes: Collection[str]) -> None:
    if "baseline" in changes:
        rows = None if case.stated.baseline is None else case.earlier
        settings.put_rows(db, case.owner, "baseline", b"" if rows is None else frame_to_bytes(rows))
    if "holdout" in changes:
        holdout = case.holdout if case.stated.holdout else None
        content, about = b"", b""
        if holdout is not None:
            content = frame_to_bytes(holdout.frame)
            about = json.dumps(described_rows(holdout)).encode()
        settings.put_rows(db, case.owner, "new-holdout", content)
        settings.put_rows(db, case.owner, "new-holdout-about", about)
