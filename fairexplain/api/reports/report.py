"""``fairexplain.report``: one HTML file for a model validator."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Any

from fairexplain.api.alternatives.study import AlternativesStudy
from fairexplain.api.audits.evidence import record_evidence
from fairexplain.api.audits.result import Audit
from fairexplain.api.cohorts.cohort import KeptCohort, results_of
from fairexplain.api.cohorts.comparison import compare_candidates, counterparts
from fairexplain.api.cohorts.explain_all import run_unkept
from fairexplain.api.cohorts.of_record import current_cohort, run_settings
from fairexplain.api.cohorts.plan import record_plan, sampled
from fairexplain.api.jobs.executor import Executor
from fairexplain.api.options.explain import explain
from fairexplain.api.records.arguments import as_record
from fairexplain.api.records.checks import warnings_of
from fairexplain.api.records.record import Record
from fairexplain.api.records.saved import SavedModel
from fairexplain.api.records.storage import candidate_record, open_record
from fairexplain.api.reports import alternatives, choice, provenance
from fairexplain.api.reports.handout import handout
from fairexplain.api.studies.opening import open_study
from fairexplain.api.studies.study import Study
from fairexplain.errors import FairexplainError
from fairexplain.fairness import summary
from fairexplain.fairness.direction import Direction
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.groups import gaps
from fairexplain.fairness.notes import left_out_notes
from fairexplain.present import cohort as recourse
from fairexplain.present import html
from fairexplain.present.audit.headline import in_a_sentence
from fairexplain.present.blocks import Block, Facts, Points, Section
from fairexplain.recourse.cohorts import wording
from fairexplain.recourse.cohorts.results import Results
from fairexplain.recourse.person import Person
from fairexplain.workspace.faults import StorageError

#: Without a finished cohort, the report explains a sample of this many people itself.
MOST_SAMPLED = 200
_NO_CLAIM = "This report makes no claim of legal compliance: see its limits."
_NO_DIRECTION = "No decision is named as favorable, as for a model that predicts a quantity."


def report(
    source: SavedModel | Record | Study | str,
    candidate: int | None = None,
    *,
    person: Person | None = None,
) -> str:
    """The report on a saved model, with its settings, as self-contained HTML.

    A candidate that has not been chosen gets a draft, which leaves the test rows closed.

    Args:
        source: A saved model or a study, or the id of either.
        candidate: Of a study. By default the chosen one, or else the knee. A search for
            alternatives that has neither gets a report on the search alone.
        person: Write this person's page to hand over instead: their decision, its main reasons,
            and ways to change it.
    """
    if candidate is None and person is None and (search := without_alternative(source)):
        return _search_alone(search)
    record = _record_of(source, candidate)
    if person is not None:
        return handout(record, explain(record, person))
    study, number = record.study, record.candidate
    evidence, audited = _audit(record)
    cohort = _finished_cohort(record)
    results, explained = _recourse(record, cohort)
    sections: dict[str, Iterable[Block]] = {
        "Summary": _summary(record, evidence, results, cohort),
        "Data": provenance.data(record),
    }
    if study is None or number is None:
        sections["The model"] = provenance.brought_model(record)
    elif not isinstance(study, AlternativesStudy):
        sections |= {
            "Method": choice.method(study),
            "The front": choice.front(study, number),
            "The choice": [*choice.chosen(study, number), *_comparison(study, cohort)],
            "Test scores": choice.holdout(record, study, number),
        }
    sections["Audit"] = audited
    if record.model is not None and evidence is not None:
        compared = _comparison(study, cohort) if isinstance(study, AlternativesStudy) else ()
        sections["Alternatives"] = [*alternatives.of_record(record), *compared]
    sections |= {"Recourse": explained, "Limits": [Points(provenance.LIMITS)]}
    sections["To reproduce"] = provenance.reproduction(record, results.request if results else None)
    title = "Report on past decisions" if record.model is None else "Model report"
    title += " (draft)" if study is not None and not record.is_chosen else ""
    return _document(title, record.title, sections)


def without_alternative(source: Any) -> AlternativesStudy | None:
    """The search for alternatives that ``source`` is, if it has no candidate to report on."""
    is_study_id = isinstance(source, str) and re.fullmatch(r"s-[0-9a-f]+", source)
    study = open_study(source) if is_study_id else source
    if isinstance(study, AlternativesStudy) and study.choice is None and study.recommend() is None:
        return study
    return None


def report_inputs(record: Record) -> object:
    """All that a report depends on and that can change."""
    cohort = _finished_cohort(record)
    inputs: list[Any] = [record.id, record.settings, cohort]
    if record.study is not None and cohort:
        inputs += [(each, each.status) for each in counterparts(cohort).values()]
    for study in filter(None, [record.study, *alternatives.searches_of(record)]):
        inputs += study.name, study.spec, study.status, study.progress.trials_done, len(study.looks)
    return inputs


def _search_alone(study: AlternativesStudy) -> str:
    record = Record(study.id, study.name, None, study.data).changed(sensitive=study.spec.sensitive)
    sections: dict[str, Iterable[Block]] = {
        "Summary": [Points([alternatives.in_short(study), _NO_CLAIM])],
        "Data": provenance.data(record),
        "Alternatives": alternatives.of_study(study, None),
        "Limits": [Points(provenance.LIMITS)],
        "To reproduce": [Facts(provenance.of_search(study))],
    }
    return _document("Search for alternatives", study.name, sections)


def _document(title: str, subject: str, sections: Mapping[str, Iterable[Block]]) -> str:
    listed = [Section(name, partial(iter, blocks)) for name, blocks in sections.items()]
    return html.document(title, f"{subject}. Made {datetime.now(UTC):%Y-%m-%d %H:%M} UTC.", listed)


def _record_of(source: Any, candidate: int | None) -> Record:
    if isinstance(source, Study):
        return candidate_record(source, candidate)
    if not isinstance(source, SavedModel | Record):
        return open_record(source, candidate)
    if candidate is not None:
        raise FairexplainError("A saved model has no candidates. Leave the candidate out.")
    return as_record(source)


def _finished_cohort(record: Record) -> KeptCohort | None:
    cohort = None if record.model is None else current_cohort(record)
    return cohort if cohort and cohort.status == "finished" else None


def _audit(record: Record) -> tuple[Evidence | None, list[Block]]:
    try:
        evidence = record_evidence(record)
    except FairexplainError as error:
        if record.model is None:  # the report would have no figure at all
            raise
        return None, [f"There is no audit. {error}"]  # of a regression, say
    return evidence, [f"On {record.whom}.", *_blocks(Audit(evidence).sections())]


def _recourse(record: Record, cohort: KeptCohort | None) -> tuple[Results | None, list[Block]]:
    if record.model is None:
        return None, []
    if cohort is not None:
        return results_of(cohort), [cohort.in_words, *_blocks(cohort.sections())]
    remedy = "Explain everyone on the Population page, or with `fairexplain population`."
    try:
        settings = run_settings(record)
        whole = record_plan(record, settings)
        sample = run_unkept(sampled(whole, MOST_SAMPLED), Executor())
    except StorageError:
        raise
    except FairexplainError as error:
        return None, [f"Recourse has not been examined. {error} {remedy}"]
    asked = wording.settings_in_words({**settings, "checks": whole.question.checks.words})
    if record.settings.actionable == record.as_added().settings.actionable:
        asked += " These are the dataset's usual variables, with no limits but its ranges."
    if len(whole.people) > MOST_SAMPLED:
        asked += f" This is a random {MOST_SAMPLED} of {len(whole.people):,} people. {remedy}"
    return results_of(sample), [asked, *_blocks(sample.sections())]


def _blocks(sections: Iterable[Section]) -> Iterator[Block]:
    return (block for section in sections for block in section.blocks())


def _comparison(study: Study, cohort: KeptCohort | None) -> Iterator[Block]:
    runs = counterparts(cohort) if cohort else {}
    if len(done := {n: run for n, run in runs.items() if run.status == "finished"}) > 1:
        yield recourse.comparison_table(compare_candidates(study, done).models)


def _summary(
    record: Record, evidence: Evidence | None, results: Results | None, cohort: KeptCohort | None
) -> Iterator[Block]:
    if evidence is None:
        wanted = record.require_model().favorable
        said = [*warnings_of(record), _NO_DIRECTION if wanted is None else str(Direction(wanted))]
    else:
        said = [*summary.warnings(evidence), str(evidence.direction)]
        said.append(f"On {record.whom}, with 95% intervals: {in_a_sentence(evidence)}.")
        said += left_out_notes(gaps(evidence))
    if record.study is not None:
        if record.study.candidates.loc[record.candidate, "reads_sensitive"]:
            said.append("The model reads sensitive attributes when it decides.")
        said.append(f"Looks at the test scores on record: {len(record.study.looks)}.")
    said += alternatives.summary_of(record)
    if results is not None:
        lead = ""
        if cohort is None and len(record.people) > MOST_SAMPLED:
            lead = f"This is from a random sample of {MOST_SAMPLED} people. "
        elif cohort is not None and (part := cohort.stored.about["part"]) != record.settings.rows:
            lead = f"Recourse was examined on the {part} rows. "
        said.append(
            f"{lead}{wording.headline(results)} {wording.request_in_words(results.request)}"
        )
        said += wording.conclusions(results)
        said += filter(None, [wording.upper_bounds(results.summary["least_unproved"])])
    yield Points([*said, _NO_CLAIM])
