"""The report's first page: what the model is for, what was examined, and the findings by weight."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from fairexplain.api.audit import Audit
from fairexplain.api.reports import alternatives
from fairexplain.api.reports.recourse import Recourse
from fairexplain.api.studies.opening import study_of
from fairexplain.case.case import Case
from fairexplain.case.checks import warnings_of
from fairexplain.case.evidence import gather
from fairexplain.case.settings import Affects
from fairexplain.case.updating import COMMENTED
from fairexplain.datasets.policy import band_names
from fairexplain.errors import FairexplainError
from fairexplain.fairness import checks, summary
from fairexplain.fairness.criteria import criteria_of
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.findings import AuditFinding, Check, tabulate_findings
from fairexplain.fairness.groups import gaps, references
from fairexplain.fairness.summary import left_out_notes
from fairexplain.present.audit.headline import in_a_sentence
from fairexplain.present.blocks import Block, Facts, Notes, Verdicts
from fairexplain.present.findings import figure_in_words, tally, verdicts
from fairexplain.recourse.cohorts import checks as recourse_checks
from fairexplain.recourse.cohorts import wording

NO_CLAIM = "This report makes no claim of legal compliance: see its limits."
_FIGURE_NOT_RECORDED = "The figure that this comment was written about was not recorded."


def findings_of(case: Case, audit: Audit | str, recourse: Recourse) -> Verdicts:
    criteria, evidence = criteria_of(case.settings.criteria), getattr(audit, "_evidence", None)
    found = [check.finding(evidence, criteria) for check in checks.CHECKS] if evidence else []
    found += [check.finding(recourse.found, criteria) for check in recourse_checks.CHECKS]
    comments = case.settings.comments
    outdated = {f.finding: _why_outdated(case, f) for f in found if comments.get(f.finding)}
    return verdicts(tabulate_findings(found), criteria["significance"], comments, outdated)


def cover(case: Case, audit: Audit | str, recourse: Recourse) -> Iterator[Block]:
    settings, findings = case.settings, findings_of(case, audit, recourse)
    evidence = audit._evidence if isinstance(audit, Audit) else None
    yield Notes(
        warnings_of(case) if evidence is None else summary.warnings(evidence), warnings=True
    )
    facts = {"Purpose": settings.purpose or "Not stated", "Owner": settings.owner or "Not stated"}
    facts["Decisions"] = " ".join(_decisions(case, evidence))
    if evidence is not None:
        weights = evidence.weights and f", weighted by {evidence.label(evidence.weights)}"
        facts["Examined"] = (
            f"On {case.whom}{weights or ''}, with 95% intervals: {in_a_sentence(evidence)}."
        )
        facts["Groups"] = " ".join([_groups(case, evidence), *left_out_notes(gaps(evidence))])
    if (results := recourse.results) is not None:
        facts["Recourse"] = wording.request_in_words(results.request, results.codebook)
    if searched := alternatives.summary_of(case):
        facts["Alternatives"] = " ".join(searched)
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
            return check.finding(gather(then), criteria_of(then.settings.criteria))
        except FairexplainError:
            return None

    if not case.has_rows_of(recorded):
        return None
    return case.remembered(("finding", check.name, repr(recorded)), found)


def _decisions(case: Case, evidence: Evidence | None) -> Iterator[str]:
    yield case.rule_in_words if evidence is None else str(evidence.direction)
    if case.settings.allow_reversed:
        yield "The owner has set the test for a reversed direction aside."
    if (study := study_of(case)) is not None:
        if study.candidates.loc[case.candidate, "reads_sensitive"]:
            yield "The model reads sensitive attributes when it decides."
        yield f"Looks at the test scores on record: {len(study.looks)}."


def _groups(case: Case, evidence: Evidence) -> str:
    said = []
    for name, reference in references(evidence).items():
        edges = case.settings.bands.get(name)
        bands = f" ({'; '.join(band_names(edges))})" if edges else ""
        why = "" if name in evidence.groups.reference else ", the most favored"
        said.append(f'By {evidence.label(name)}{bands}, against "{reference}"{why}.')
    return " ".join(said)
