"""The report's first page: what the model is for, what was examined, and the findings by weight."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from fairexplain.api.audit import Audit
from fairexplain.api.reports import alternatives
from fairexplain.api.reports.pooled import pooled_evidence, pooled_finding
from fairexplain.api.reports.previous import PreviousReport
from fairexplain.api.reports.privacy import make_redactor, pooling_in_words
from fairexplain.api.reports.recourse import Recourse
from fairexplain.api.studies.opening import study_of
from fairexplain.case.case import Case
from fairexplain.case.checks import warnings_of
from fairexplain.case.evidence import gather
from fairexplain.case.matching import reconciliation_in_words
from fairexplain.case.settings import Affects
from fairexplain.case.updating import COMMENTED
from fairexplain.datasets.condition_text import condition_in_words
from fairexplain.datasets.groups import MISSING, describe_bands
from fairexplain.datasets.policy import Groups
from fairexplain.errors import FairexplainError
from fairexplain.fairness import checks, summary
from fairexplain.fairness.criteria import criteria_of
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.findings import AuditFinding, Check, tabulate_findings
from fairexplain.fairness.groups import displaced_references, references
from fairexplain.present.audit.headline import in_a_sentence, shares_in_words
from fairexplain.present.blocks import Block, Facts, Notes, Verdicts
from fairexplain.present.findings import figure_in_words, tally, verdicts
from fairexplain.recourse.cohorts import checks as recourse_checks
from fairexplain.recourse.cohorts import wording

NO_CLAIM = "This report makes no claim of legal compliance: see its limits."
_FIGURE_NOT_RECORDED = "The figure that this comment was written about was not recorded."
#: By ``Case.has_seen_people``.
_FITTED_ON = {
    True: "The rows examined include those that it was fitted on, which flatter its accuracy.",
    False: "It is examined on rows that it was not fitted on.",
    None: "Its owner has not said whether it was fitted on the rows examined.",
}


def findings_of(case: Case, audit: Audit | str, recourse: Recourse) -> Verdicts:
    """The findings as the file has them, for a page to show."""
    redactor = make_redactor(case, groups_shown(audit, recourse))
    return redactor.redact(_findings(case, audit, recourse))


def groups_shown(audit: Audit | str, recourse: Recourse) -> list[Groups]:
    audited = [audit._evidence.groups] if isinstance(audit, Audit) else []
    return audited if recourse.results is None else [*audited, recourse.results.policy]


def _findings(case: Case, audit: Audit | str, recourse: Recourse) -> Verdicts:
    criteria, evidence = criteria_of(case.settings.criteria), getattr(audit, "_evidence", None)
    of_audit = checks.order_checks(evidence) if evidence else []
    found = [pooled_finding(check, evidence, criteria) for check in of_audit]
    found += [pooled_finding(check, recourse.found, criteria) for check in recourse_checks.CHECKS]
    comments = case.settings.comments
    outdated = {f.finding: _why_outdated(case, f) for f in found if comments.get(f.finding)}
    return verdicts(tabulate_findings(found), criteria["significance"], comments, outdated)


def cover(
    case: Case, audit: Audit | str, recourse: Recourse, previous: PreviousReport | None
) -> Iterator[Block]:
    settings, findings = case.settings, _findings(case, audit, recourse)
    evidence = audit._evidence if isinstance(audit, Audit) else None
    yield Notes(
        warnings_of(case) if evidence is None else summary.warnings(evidence), warnings=True
    )
    facts = {"Purpose": settings.purpose or "Not stated", "Owner": settings.owner or "Not stated"}
    facts["Decisions"] = " ".join(_decisions(case, evidence))
    for number, each in enumerate(settings.knockouts, 1):
        condition = condition_in_words(each.parsed, case.whole.codebook)
        facts[f"Knock-out {number}"] = f"Where {condition}, the reason given is: {each.reason}"
    if case.model is not None and case.search is None:
        facts["The model"] = f"{reconciliation_in_words(case)} {_FITTED_ON[case.has_seen_people]}"
    if evidence is not None:
        weights = evidence.weights and f", weighted by {evidence.label(evidence.weights)}"
        facts["Examined"] = (
            f"On {case.whom}{weights or ''}, with 95% intervals: {in_a_sentence(evidence)}."
        )
        if 0 < (known := int(evidence.decided.known.sum())) < len(evidence.frame):
            facts["Examined"] += (
                f" AUC, accuracy and error rates rest on the {known:,} with a known outcome."
            )
        if evidence.decided.has_band:
            facts["Referrals"] = shares_in_words(evidence)
        facts["Groups"] = _groups(case, evidence)
    facts["Privacy"] = pooling_in_words(evidence)
    if (results := recourse.results) is not None:
        facts["Recourse"] = wording.request_in_words(results.request, results.codebook)
    if searched := alternatives.summary_of(case):
        facts["Alternatives"] = " ".join(searched)
    if previous is not None:
        facts["Last report"] = previous.changes_in_words(findings)
        findings = previous.beside(findings)
    yield Facts(facts | {"Result": f"{tally(findings.whole)} {NO_CLAIM}"})
    yield findings


def _why_outdated(case: Case, finding: AuditFinding) -> str:
    """A warning if the finding's comment was written about another figure or status."""
    recorded = case.settings.commented_under.get(finding.finding)
    if recorded is None:
        return _FIGURE_NOT_RECORDED
    check = next((each for each in checks.CHECKS if each.name == finding.finding), None)
    changed = case.changed_since(recorded, Affects.FINDINGS if check else COMMENTED)
    if not changed:
        return ""
    warning = f"This comment is about another figure, from before a change of {changed}"
    earlier = _as_it_was(case, check, recorded) if check else None
    if earlier is None:
        return f"{warning}."
    then, now = (f"{f.status} {figure_in_words(f.criterion, f.figure)}" for f in (earlier, finding))
    return "" if then == now else f"{warning}. It was then: {then.strip()}."


def _as_it_was(case: Case, check: Check[Evidence], recorded: dict[str, Any]) -> AuditFinding | None:
    """A finding under earlier settings, unless the rows of that time are gone."""

    def found() -> AuditFinding | None:
        then = case.as_recorded(recorded)
        try:
            evidence = pooled_evidence(gather(then))
            return pooled_finding(check, evidence, criteria_of(then.settings.criteria))
        except FairexplainError:
            return None

    if not case.has_rows_of(recorded):
        return None
    return case.remembered(("finding", check.name, repr(recorded)), found)


def _decisions(case: Case, evidence: Evidence | None) -> Iterator[str]:
    yield case.rule_in_words if evidence is None else str(evidence.direction)
    if evidence is not None:
        yield from summary.knockout_notes(evidence)
    if case.settings.allow_reversed:
        yield "The owner has set the test for a reversed direction aside."
    if (study := study_of(case)) is not None:
        if study.candidates.loc[case.candidate, "reads_sensitive"]:
            yield "The model reads sensitive attributes when it decides."
        yield f"Looks at the test scores on record: {len(study.looks)}."


def _groups(case: Case, evidence: Evidence) -> str:
    said = []
    for name, reference in references(evidence).items():
        cut, groups = case.settings.bands.get(name), evidence.groups.each[name]
        bands = f" ({describe_bands(cut)})" if cut else ""
        is_stated = bool(groups.stated) and name not in displaced_references(evidence)
        known = " known group" if reference != MISSING and MISSING in groups.names else ""
        why = "" if is_stated else f", the most favored{known}"
        if len(groups.names) > 1:
            said.append(f'By {evidence.label(name)}{bands}, against "{reference}"{why}.')
        else:
            said.append(f"By {evidence.label(name)}{bands}, everyone is in one group.")
    return " ".join([*said, *summary.estimate_notes(evidence)])
