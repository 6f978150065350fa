"""``fairexplain.report``: one HTML file for a model validator."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from typing import Any

from fairexplain.api.alternatives.study import AlternativesStudy
from fairexplain.api.audits.audit import audit
from fairexplain.api.audits.compare import with_challenger
from fairexplain.api.audits.result import Audit
from fairexplain.api.cohorts.cohort import KeptCohort
from fairexplain.api.cohorts.comparison import compare_candidates, counterparts
from fairexplain.api.letters.letter import letter
from fairexplain.api.records.arguments import as_record
from fairexplain.api.records.record import Record
from fairexplain.api.records.saved import SavedModel
from fairexplain.api.records.storage import candidate_record, open_record
from fairexplain.api.reports import alternatives, choice, provenance
from fairexplain.api.reports.cover import NO_CLAIM, cover
from fairexplain.api.reports.recourse import Recourse, finished_cohort, recourse_of
from fairexplain.api.studies.opening import open_study
from fairexplain.api.studies.study import Study
from fairexplain.errors import FairexplainError
from fairexplain.present import html
from fairexplain.present.blocks import Block, Facts, Points, Section
from fairexplain.present.cohort import comparison_table
from fairexplain.recourse.person import Person

#: The report's own titles for some of an audit's sections. Its findings are on the first page.
_TITLES = {"Headline": "Audit", "Dependence": "Partial dependence", "Findings": None}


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
        person: Write this person's :func:`fairexplain.letter` instead.
    """
    if candidate is None and person is None and (search := without_alternative(source)):
        return _search_alone(search)
    record = _record_of(source, candidate)
    if person is not None:
        return letter(record, person)
    return written(record, audit_of(record), recourse_of(record))


def audit_of(record: Record, audited: Callable[[Record], Audit] = audit) -> Audit | str:
    """Or why a model has none, as a regression has not."""
    try:
        return audited(record)
    except FairexplainError as error:
        if record.model is None:  # the report would have no figure at all
            raise
        return f"There is no audit. {error}"


def written(record: Record, audit: Audit | str, recourse: Recourse) -> str:
    """From its two slow parts, which a page keeps while the user writes comments."""
    study, number, cohort = record.study, record.candidate, recourse.cohort
    sections: dict[str, Iterable[Block]] = {"Summary": cover(record, audit, recourse)}
    if study is None or number is None:
        sections["The model"] = provenance.brought_model(record)
    sections["Data"] = provenance.data(record)
    if study is not None and number is not None and not isinstance(study, AlternativesStudy):
        sections |= {
            "Method": choice.method(study),
            "The front": choice.front(study, number),
            "The choice": [*choice.chosen(study, number), *_comparison(study, cohort)],
            "Test scores": choice.holdout(record, study, number),
        }
    sections |= _audited(record, audit) if isinstance(audit, Audit) else {"Audit": [audit]}
    if record.model is not None and isinstance(audit, Audit):
        compared = _comparison(study, cohort) if isinstance(study, AlternativesStudy) else ()
        sections["Alternatives"] = [*alternatives.of_record(record), *compared]
    if record.model is not None:
        sections["Recourse"] = recourse.blocks()
    request = recourse.results.request if recourse.results else None
    sections["Limits"] = [Points(provenance.LIMITS)]
    sections["To reproduce"] = provenance.reproduction(record, request)
    title = "Model report" if record.model else "Report on past decisions"
    title = "Report on scores" if record.model is None and record.settings.score else title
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
    cohort = finished_cohort(record)
    inputs: list[Any] = [record.id, record.settings, cohort, _challenger_key(record)]
    if record.study is not None and cohort:
        inputs += [(each, each.status) for each in counterparts(cohort).values()]
    for study in filter(None, [record.study, *alternatives.searches_of(record)]):
        inputs += study.name, study.spec, study.status, study.progress.trials_done, len(study.looks)
    return inputs


def _search_alone(study: AlternativesStudy) -> str:
    record = Record(study.id, study.name, None, study.data).changed(sensitive=study.spec.sensitive)
    sections: dict[str, Iterable[Block]] = {
        "Summary": [Points([alternatives.in_short(study), NO_CLAIM])],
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


def _challenger_key(record: Record) -> str | None:
    with suppress(FairexplainError):
        if (key := record.settings.challenger) is not None and key not in record.people:
            return open_record(key).key()
    return None


def _audited(record: Record, audit: Audit) -> dict[str, Iterable[Block]]:
    titled = ((_TITLES.get(section.title, section.title), section) for section in audit.sections())
    sections = {title: section.blocks() for title, section in titled if title}
    try:
        if (comparison := with_challenger(record, audit)) is not None:
            sections["Challenger"] = comparison.sections()[0].blocks()
    except FairexplainError as error:  # it may have been deleted since
        sections["Challenger"] = [f"The challenger cannot be compared. {error}"]
    return sections


def _comparison(study: Study, cohort: KeptCohort | None) -> Iterator[Block]:
    runs = counterparts(cohort) if cohort else {}
    if len(done := {n: run for n, run in runs.items() if run.status == "finished"}) > 1:
        yield comparison_table(compare_candidates(study, done).models)
