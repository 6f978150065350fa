"""``fairexplain.report``: one HTML file for a model validator."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

from fairexplain.api.audit import Audit, audit
from fairexplain.api.cohorts.cohort import KeptCohort
from fairexplain.api.cohorts.comparison import compare_candidates, counterparts
from fairexplain.api.reports import alternatives, choice, provenance
from fairexplain.api.reports.cover import NO_CLAIM, cover, groups_shown
from fairexplain.api.reports.pooled import pooled_contest, pooled_evidence
from fairexplain.api.reports.previous import PreviousReport, read_previous
from fairexplain.api.reports.privacy import LEFT_OUT, error_in_words, make_redactor
from fairexplain.api.reports.recourse import Recourse, finished_cohort, recourse_of
from fairexplain.api.saved import SavedModel
from fairexplain.api.studies.alternatives import AlternativesStudy
from fairexplain.api.studies.opening import open_candidate, open_study, study_of
from fairexplain.api.studies.study import Study
from fairexplain.case.case import Case
from fairexplain.case.challenger import contest
from fairexplain.case.opening import open_case
from fairexplain.case.resolve import resolve
from fairexplain.datasets.disclosure import FEWEST_PEOPLE
from fairexplain.errors import FairexplainError, Question
from fairexplain.fairness.direction import ReversedDirection
from fairexplain.present import challenger, html
from fairexplain.present.blocks import Block, Facts, Notes, Points, Section, flattened
from fairexplain.present.cohort import comparison_table
from fairexplain.present.redaction import Redactor

#: The report's own titles for some of an audit's sections. Its findings are on the first page.
_TITLES = {"Headline": "Audit", "Findings": None}


def report(
    source: SavedModel | Case | Study | str,
    candidate: int | None = None,
    *,
    previous: str | Path | None = None,
) -> str:
    """The report on a saved model, with its settings, as self-contained HTML.

    It names no person, and pools groups of under 10 people. A candidate that has not been chosen
    gets a draft, which leaves the test rows closed.

    Args:
        source: A saved model or a study, or the id of either.
        candidate: Of a study. By default the chosen one, or else the knee. A search for
            alternatives that has neither gets a report on the search alone.
        previous: An earlier report, as its path or its HTML, whose findings stand beside the new.
    """
    last = None if previous is None else read_previous(previous)
    if candidate is None and (search := without_alternative(source)):
        if last is not None:
            raise FairexplainError("A report on a search alone has no findings to compare.")
        return _search_alone(search)
    case = resolve(_case_of(source, candidate), {})
    return written(case, audit_of(case), recourse_of(case), last)


def audit_of(case: Case, audited: Callable[[Case], Audit] = audit) -> Audit | str:
    """The case's audit with small groups pooled, or the reason that it has none."""
    try:
        evidence = audited(case)._evidence
    except (ReversedDirection, Question):
        raise
    except FairexplainError as error:
        if case.model is None:  # the report would have no figure at all
            raise
        return f"There is no audit. {error_in_words(case, error)}"
    if len(evidence.frame) < FEWEST_PEOPLE:
        return f"There is no audit, since under {FEWEST_PEOPLE} people are examined."
    return Audit(pooled_evidence(evidence))


def written(
    case: Case, audit: Audit | str, recourse: Recourse, previous: PreviousReport | None = None
) -> str:
    """The report, from its two slow parts, which a page keeps while the user writes comments."""
    study, number, cohort = study_of(case), case.candidate, recourse.cohort
    sections: dict[str, Iterable[Block]] = {"Summary": cover(case, audit, recourse, previous)}
    if study is None or number is None:
        sections["The model"] = provenance.brought_model(case)
    sections["Data"] = provenance.data(case)
    if study is not None and number is not None and not isinstance(study, AlternativesStudy):
        sections |= {
            "Method": choice.method(study),
            "The front": choice.front(study, number),
            "The choice": [*choice.chosen(study, number), *_comparison(study, cohort)],
            "Test scores": choice.holdout(case, study, number),
        }
    sections |= _audited(case, audit) if isinstance(audit, Audit) else {"Audit": [audit]}
    if case.model is not None and isinstance(audit, Audit):
        compared = _comparison(study, cohort) if isinstance(study, AlternativesStudy) else ()
        sections["Alternatives"] = [*alternatives.of_case(case), *compared]
    if case.model is not None:
        sections["Recourse"] = recourse.blocks()
    request = recourse.results.request if recourse.results else None
    sections["Limits"] = [Points(provenance.LIMITS)]
    searches, rival = alternatives.reported_searches(case), _saved_challenger(case)
    sections["To reproduce"] = provenance.reproduction(
        case, request, searches, rival and rival.added
    )
    title = "Model report" if case.model else "Report on past decisions"
    title = "Report on scores" if case.model is None and case.settings.score else title
    title += " (draft)" if study is not None and not case.is_chosen else ""
    studies = searches if study is None else [study, *searches]
    redactor = make_redactor(case, groups_shown(audit, recourse), studies)
    return _document(title, case.title, sections, redactor)


def without_alternative(source: Any) -> AlternativesStudy | None:
    """The search for alternatives that ``source`` is, if it has no candidate to report on."""
    is_study_id = isinstance(source, str) and re.fullmatch(r"s-[0-9a-f]+", source)
    study = open_study(source) if is_study_id else source
    if isinstance(study, AlternativesStudy) and study.choice is None and study.recommend() is None:
        return study
    return None


def report_inputs(case: Case) -> object:
    """All that a report depends on and that can change."""
    cohort = finished_cohort(case)
    inputs: list[Any] = [case.id, case.settings, cohort]
    if (rival := _saved_challenger(case)) is not None:
        inputs += rival.title, rival.key()
    if case.search is not None and cohort:
        inputs += [(each, each.status) for each in counterparts(cohort).values()]
    for study in filter(None, [study_of(case), *alternatives.searches_of(case)]):
        inputs += study.name, study.spec, study.status, study.progress.trials_done, len(study.looks)
    return inputs


def _search_alone(study: AlternativesStudy) -> str:
    case = Case(study.id, study.name, None, study.data).changed(sensitive=study.spec.sensitive)
    out_of_date = alternatives.why_reported_search_is_out_of_date(study)
    sections: dict[str, Iterable[Block]] = {
        "Summary": [
            Notes([out_of_date] if out_of_date else [], warnings=True),
            Points([alternatives.in_short(study), LEFT_OUT, NO_CLAIM]),
        ],
        "Data": provenance.data(case),
        "Alternatives": alternatives.of_study(study, None),
        "Limits": [Points(provenance.LIMITS)],
        "To reproduce": [Facts(provenance.of_search(study), provenance.FOR_PROGRAMS)],
    }
    redactor = make_redactor(case, (), [study])
    return _document("Search for alternatives", study.name, sections, redactor)


def _document(
    title: str, subject: str, sections: Mapping[str, Iterable[Block]], redactor: Redactor
) -> str:
    """The one way into a report's file, on which every block is redacted."""
    listed = [
        Section(name, partial(map, redactor.redact, flattened(blocks)))
        for name, blocks in sections.items()
    ]
    return html.document(title, f"{subject}. Made {datetime.now(UTC):%Y-%m-%d %H:%M} UTC.", listed)


def _case_of(source: Any, candidate: int | None) -> Case:
    if isinstance(source, Study):
        return open_candidate(source, candidate)
    if not isinstance(source, SavedModel | Case):
        return open_case(source, candidate)
    if candidate is not None:
        raise FairexplainError("A saved model has no candidates. Leave the candidate out.")
    return source if isinstance(source, Case) else source._case


def _saved_challenger(case: Case) -> Case | None:
    with suppress(FairexplainError):
        if (key := case.settings.challenger) is not None and key not in case.people:
            return open_case(key)
    return None


def _audited(case: Case, audit: Audit) -> dict[str, Iterable[Block]]:
    titled = ((_TITLES.get(section.title, section.title), section) for section in audit.sections())
    sections = {title: section.blocks() for title, section in titled if title}
    if comment := case.settings.comments.get("pairs"):
        said = f"Comment on the comparable pairs: {comment}"
        sections["Individuals"] = [*sections["Individuals"], said]
    if case.settings.challenger is None:
        return sections
    try:
        sections["Challenger"] = challenger.blocks(pooled_contest(contest(case, audit._evidence)))
    except FairexplainError as error:  # such as a column that a new holdout lacks
        why = error_in_words(case, error)
        sections["Challenger"] = [f"The challenger cannot be compared. {why}"]
    return sections


def _comparison(study: Study, cohort: KeptCohort | None) -> Iterator[Block]:
    runs = counterparts(cohort) if cohort else {}
    if len(done := {n: run for n, run in runs.items() if run.status == "finished"}) > 1:
        models = compare_candidates(study, done).models
        yield comparison_table(choice.without_thin_gaps(models, study, "validation"))
