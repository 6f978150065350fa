"""The report's first page: what the model is for, what was examined, and the findings by weight."""

from __future__ import annotations

from collections.abc import Iterator

from fairexplain.api.audits.result import Audit
from fairexplain.api.records.checks import warnings_of
from fairexplain.api.records.record import Record
from fairexplain.api.reports import alternatives
from fairexplain.api.reports.recourse import Recourse
from fairexplain.datasets.policy import band_names
from fairexplain.fairness import checks, summary
from fairexplain.fairness.criteria import criteria_of
from fairexplain.fairness.direction import Direction
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.findings import by_weight
from fairexplain.fairness.groups import gaps, references
from fairexplain.fairness.notes import left_out_notes
from fairexplain.present.audit.headline import in_a_sentence
from fairexplain.present.blocks import Block, Facts, Notes, Verdicts
from fairexplain.present.findings import tally, verdicts
from fairexplain.recourse.cohorts import checks as recourse_checks
from fairexplain.recourse.cohorts import wording

NO_CLAIM = "This report makes no claim of legal compliance: see its limits."
_NO_DIRECTION = "No decision is named as favorable, as for a model that predicts a quantity."


def findings_of(record: Record, audit: Audit | str, recourse: Recourse) -> Verdicts:
    criteria, evidence = criteria_of(record.settings.criteria), getattr(audit, "_evidence", None)
    found = [check.finding(evidence, criteria) for check in checks.CHECKS] if evidence else []
    found += [check.finding(recourse.found, criteria) for check in recourse_checks.CHECKS]
    return verdicts(by_weight(found), criteria["significance"], record.settings.comments)


def cover(record: Record, audit: Audit | str, recourse: Recourse) -> Iterator[Block]:
    settings, findings = record.settings, findings_of(record, audit, recourse)
    evidence = audit._evidence if isinstance(audit, Audit) else None
    yield Notes(
        warnings_of(record) if evidence is None else summary.warnings(evidence), warnings=True
    )
    facts = {"Purpose": settings.purpose or "Not stated", "Owner": settings.owner or "Not stated"}
    facts["Decisions"] = " ".join(_decisions(record, evidence))
    if evidence is not None:
        weights = evidence.weights and f", weighted by {evidence.label(evidence.weights)}"
        facts["Examined"] = (
            f"On {record.whom}{weights or ''}, with 95% intervals: {in_a_sentence(evidence)}."
        )
        facts["Groups"] = " ".join([_groups(record, evidence), *left_out_notes(gaps(evidence))])
    if (results := recourse.results) is not None:
        part = recourse.cohort.stored.about["part"] if recourse.cohort else settings.rows
        rows = "" if part == settings.rows else f"Recourse was examined on the {part} rows. "
        facts["Recourse"] = rows + wording.request_in_words(results.request, results.codebook)
    if searched := alternatives.summary_of(record):
        facts["Alternatives"] = " ".join(searched)
    yield Facts(facts | {"Result": f"{tally(findings.whole)} {NO_CLAIM}"})
    yield findings


def _decisions(record: Record, evidence: Evidence | None) -> Iterator[str]:
    model = record.model
    if evidence is not None:
        yield str(evidence.direction)
    elif model is not None:
        yield _NO_DIRECTION if model.favorable is None else str(Direction(model.favorable))
    if model is not None and model.threshold is not None:
        yield f"It is given from a probability of {model.threshold:.4g}."
    if record.study is not None:
        if record.study.candidates.loc[record.candidate, "reads_sensitive"]:
            yield "The model reads sensitive attributes when it decides."
        yield f"Looks at the test scores on record: {len(record.study.looks)}."


def _groups(record: Record, evidence: Evidence) -> str:
    said = []
    for name, reference in references(evidence).items():
        edges = record.settings.bands.get(name)
        bands = f" ({'; '.join(band_names(edges))})" if edges else ""
        why = "" if name in evidence.groups.reference else ", the most favored"
        said.append(f'By {evidence.label(name)}{bands}, against "{reference}"{why}.')
    return " ".join(said)
