"""``fairexplain.report``: one HTML file for a model validator."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime

from fairexplain.api.audit_subject import audit_subject, direction_of, notes_by_weight
from fairexplain.api.catalog import open_subject
from fairexplain.api.cohorts.cohort import results_of
from fairexplain.api.cohorts.comparison import compare_candidates, counterparts, side_by_side
from fairexplain.api.cohorts.explain_all import run_unkept
from fairexplain.api.cohorts.of_subject import (
    asked_in_words,
    reported_cohort,
    settings_in_words,
    settings_of,
)
from fairexplain.api.cohorts.plan import sampled, subject_plan
from fairexplain.api.jobs.executor import Executor
from fairexplain.api.studies.study import Study
from fairexplain.api.subject import Subject
from fairexplain.errors import FairexplainError
from fairexplain.exports.document import Block, Points, Table, render
from fairexplain.exports.report_parts import choice, record, treatment
from fairexplain.fairness.audit import Audit
from fairexplain.fairness.direction import Direction
from fairexplain.fairness.notes import left_out_notes
from fairexplain.fairness.wording import LABELS
from fairexplain.recourse.cohorts.results import Results
from fairexplain.recourse.cohorts.wording import conclusions, headline, request_in_words
from fairexplain.workspace.faults import StorageError

#: Without a finished cohort, the report explains a sample of this many people itself.
MOST_SAMPLED = 200
_HEADLINE = ["balanced_accuracy", "consistency", "demographic_parity_gap", "equalized_odds_gap"]
_NO_DIRECTION = "No decision is named as favorable, as for a model that predicts a quantity."


def report(source: Study | str, candidate: int | None = None) -> str:
    """The report on a study's candidate or a brought model, as self-contained HTML.

    A candidate that has not been chosen gets a draft, which leaves the test rows closed.

    Args:
        source: A study, its id, or the id of a model from :func:`fairexplain.add_model`.
        candidate: By default the chosen one, or else the knee.
    """
    return report_of(open_subject(source.id if isinstance(source, Study) else source, candidate))


def report_of(subject: Subject) -> str:
    study, number = subject.study, subject.candidate
    part = next(reversed(subject.open_parts), None)  # "test" only if a look is on record
    rows = "people" if part is None else f"{part} rows"
    audit, audited = _audit(subject, part, rows)
    results, recourse = _recourse(subject, part)
    sections: dict[str, Iterable[Block]] = {
        "Summary": _summary(subject, audit, results, rows),
        "Data": record.data(subject),
    }
    if study is None or number is None:
        sections["The model"] = record.brought_model(subject)
    else:
        sections |= {
            "Method": choice.method(study),
            "The front": choice.front(study, number),
            "The choice": [*choice.chosen(study, number), *_comparison(subject, study)],
            "Test scores": choice.holdout(study, number, audit if part == "test" else None),
        }
    sections |= {"Audit": audited, "Recourse": recourse, "Limits": [Points(record.LIMITS)]}
    sections["To reproduce"] = record.reproduction(subject, results.request if results else None)
    title = "Report on past decisions" if subject.model is None else "Model report"
    title += " (draft)" if part == "validation" else ""
    made = f"Made {datetime.now(UTC):%Y-%m-%d %H:%M} UTC."
    return render(title, f"{subject.title}. {made}", sections)


def report_inputs(subject: Subject) -> object:
    """All that a report depends on and that can change."""
    study, cohort = subject.study, reported_cohort(subject)
    if study is None:
        return subject.key, cohort
    compared = [(each, each.status) for each in counterparts(cohort).values()] if cohort else []
    state = study.name, study.spec, study.status, study.progress.trials_done, len(study.looks)
    return subject.key, cohort, compared, state


def _audit(subject: Subject, part: str | None, rows: str) -> tuple[Audit | None, list[Block]]:
    try:
        found = audit_subject(subject, part)
    except FairexplainError as error:
        if subject.study is not None:
            raise
        return None, [f"There is no audit. {error}"]  # of a regression, say
    return found, list(treatment.audit(found, rows))


def _recourse(subject: Subject, part: str | None) -> tuple[Results | None, list[Block]]:
    if subject.model is None:
        return None, []
    if cohort := reported_cohort(subject):
        results, asked = results_of(cohort), asked_in_words(cohort)
        return results, list(treatment.recourse(results, asked))
    remedy = "Explain everyone on the Population page, or with `fairexplain population`."
    try:
        settings = settings_of(subject, {}, part=part)
        whole = subject_plan(subject, settings)
        results = results_of(run_unkept(sampled(whole, MOST_SAMPLED), Executor()))
    except StorageError:
        raise
    except FairexplainError as error:
        return None, [f"Recourse has not been examined. {error} {remedy}"]
    asked = settings_in_words({**settings, "checks": whole.question.checks.words})
    asked += " These are the dataset's usual variables, with no limits but its ranges."
    if len(whole.people) > MOST_SAMPLED:
        asked += f" This is a random {MOST_SAMPLED} of {len(whole.people):,} people. {remedy}"
    return results, list(treatment.recourse(results, asked))


def _comparison(subject: Subject, study: Study) -> Iterator[Block]:
    cohort = reported_cohort(subject)
    runs = counterparts(cohort) if cohort else {}
    if len(done := {n: run for n, run in runs.items() if run.status == "finished"}) > 1:
        models = compare_candidates(study, done).models
        yield Table(
            "Candidates compared on validation rows", side_by_side(models).reset_index(), models
        )


def _summary(
    subject: Subject, audit: Audit | None, results: Results | None, rows: str
) -> Iterator[Block]:
    if audit is None:
        wanted = subject.data.favorable if subject.model is None else subject.model.favorable
        said = [*subject.warnings, _NO_DIRECTION if wanted is None else str(Direction(wanted))]
    else:
        said = [*notes_by_weight(audit)[0], direction_of(audit)]
        headlines = treatment.headline_figures(audit).filter(_HEADLINE)
        figures = [f"{LABELS[name].lower()} {text}" for name, text in headlines.items()]
        said.append(f"On {len(audit.frame):,} {rows}, with 95% intervals: {', '.join(figures)}.")
        said += left_out_notes(audit.gaps)
    if subject.study is not None:
        if subject.study.candidates.loc[subject.candidate, "reads_sensitive"]:
            said.append("The model reads sensitive attributes when it decides.")
        said.append(f"Looks at the test scores on record: {len(subject.study.looks)}.")
    if results is not None:
        said += [f"{headline(results)} {request_in_words(results.request)}", *conclusions(results)]
    yield Points([*said, "This report makes no claim of legal compliance: see its limits."])
