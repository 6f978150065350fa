"""Letters: the decision, its reasons and ways to change it, for one person or for everyone."""

from __future__ import annotations

import io
import math
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.api.advice import for_advice, stated_actions, unstated_actions
from fairexplain.api.cohorts.cohort import Cohort, KeptCohort, results_of
from fairexplain.api.cohorts.explain_all import wait_for
from fairexplain.api.cohorts.of_case import cohort_for, letters_cohort
from fairexplain.api.cohorts.plan import Plan
from fairexplain.api.cohorts.unkept import run_unkept
from fairexplain.api.explain import person_values
from fairexplain.api.jobs.executor import Executor
from fairexplain.api.jobs.progress import Progress
from fairexplain.api.people import Person
from fairexplain.api.reasons import attribution_of, find_refused, read_goal
from fairexplain.case.budget import convert_seconds
from fairexplain.case.case import Case
from fairexplain.case.checks import require_wording
from fairexplain.case.question import choose_solver, for_real_decision, question_of
from fairexplain.case.resolve import resolve
from fairexplain.datasets.arrays import arrays_of
from fairexplain.datasets.codebook import spelling
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.loading import Source
from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError
from fairexplain.paths import write_file
from fairexplain.present.csv import to_csv
from fairexplain.present.letter import (
    Addressee,
    Code,
    Letterhead,
    Refusal,
    has_room_for_ways,
    write_approval,
    write_referral,
    write_refusal,
)
from fairexplain.present.names import file_name
from fairexplain.recourse.actions import Action
from fairexplain.recourse.features import features_read
from fairexplain.recourse.goal import goal_for
from fairexplain.recourse.limits import ProposedLimits, propose_limits
from fairexplain.recourse.person import Person as Values
from fairexplain.recourse.person import values_of
from fairexplain.recourse.reason_codes import Attribution, attribution
from fairexplain.recourse.request import Distance, Interval
from fairexplain.recourse.rules import Rule
from fairexplain.recourse.sentences import amount_in_words, joined, range_in_words
from fairexplain.recourse.tasks import Task, run_alone
from fairexplain.recourse.ways import Ways, find_ways


def letter(
    model: Any,
    person: Values,
    *,
    data: Dataset | pd.DataFrame | None = None,
    addressee: str | None = None,
    lender: str | None = None,
    contact: str | None = None,
    closing: str | None = None,
    refusal: str | None = None,
    approval: str | None = None,
    template: str | None = None,
    desired: Level | Interval | None = None,
    actionable: Iterable[str | Action] | None = None,
    rules: Sequence[Rule] | None = None,
    max_changes: int | None = None,
    distance: Distance | None = None,
    costs: Mapping[str, float] | None = None,
    others: Sequence[Any] | Mapping[str, Any] | None = None,
    must_hold: bool | None = None,
    survival: float | None = None,
    training_rows: bool | None = None,
    work: int | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    allow_reversed: bool | None = None,
) -> str:
    """One person's letter, as self-contained HTML.

    The options that it advises keep working if the person goes further, as with ``or_better``. They
    change only variables with a stated direction or, for unordered levels, stated ``allowed`` ones.
    With no such variable, it is a notice of the reasons alone. Someone who is referred is told only
    that.

    A saved model gives its settings, which arguments override for this call. Those from ``desired``
    on are as for :func:`fairexplain.explain`. Options that change a sensitive attribute are a
    probe, and get no letter. A letter states the real decision, so ``desired`` counts only for a
    model that has no favorable decision, such as a regression.

    Args:
        seconds: Stands for 100,000 of ``work`` each. A letter has no deadline, so that it is the
            same on any machine.
        addressee: Whose letter it is, such as a case number. By default, their identifier.
        lender: The sender's name. ``contact`` says how to reach them, and ``closing`` comes last.
        refusal: The decision in the lender's words. ``approval`` is for a person who is accepted.
        template: The layout of a refusal, as plain text with placeholders such as ``{reasons}``.
    """
    case = resolve(model, convert_seconds(locals()), data=data)
    reference = _reference_of(person, case) if addressee is None else str(addressee)
    return _write(case, person, Person("", "", {}, reference=reference), others)


def letters(
    model: Any,
    path: str | Path,
    *,
    people: Source | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> None:
    """Write a zip with the letter of everyone whom a saved model refuses, and an index of them.

    Each is as from :func:`fairexplain.letter`. The search for their options is a stored population
    run, so a second call with the same settings resumes or reuses it.

    Args:
        people: Other rows than its own, such as this week's applicants. They need no outcomes, and
            no sensitive column that the model does not read. Nothing of them is kept.
    """
    case = for_real_decision(resolve(model, {}, people=people))
    if people is None and case.id and for_advice(case) is not None:
        cohort = new_letters_run(case)
        if cohort.status != "finished" and not cohort.progress.is_active:
            cohort.resume(workers=workers, scheduler=scheduler, progress=progress)
        wait_for(cohort)
        content = letters_zip(case, cohort)
    else:
        content = unkept_letters(case, Executor(workers, scheduler), progress=progress)
    write_file(path, content)


def unkept_letters(
    case: Case,
    executor: Executor | None = None,
    *,
    progress: bool = False,
    on_progress: Callable[[Progress], object] | None = None,
) -> bytes:
    """The zip of the letters to the case's people, of whom nothing reaches the disk."""
    require_advice(case)
    advised = for_advice(case)
    if advised is None:
        return notices_zip(case)
    question = question_of(advised, None if advised.settings.must_hold else ())
    plan = Plan(replace(question, letters_by=advised.settings.total), advised.people, ())
    groups, executor = plan.checked_groups(), executor or Executor(None, None)
    cohort = run_unkept(plan, groups, executor, progress=progress, on_progress=on_progress)
    return letters_zip(case, cohort)


def letter_of(case: Case, person: Person, others: Any = None) -> str:
    """Write the letter of one of the case's people, or of someone typed in."""
    return _write(case, person.values(case.data), person, others)


def _write(case: Case, values: Values, person: Person, others: Any) -> str:
    real = for_real_decision(case)
    head, given = _letterhead(real), person_values(values, real.data)
    table, model, goal = read_goal(real)
    row = table.row(given, features_read([model]))
    own = {str(name): cells[0] for name, cells in arrays_of(row).items()}
    read = [str(name) for name in person.assumed(real.data) if str(name) in own]
    edited = [str(name) for name in person.edits if str(name) in own]
    addressee = Addressee(person.reference, own, person.is_what_if, edited, read)
    if goal.referred(model, row)[0]:
        return write_referral(head, addressee)
    advised = for_advice(case)
    if advised is None:
        ways, is_approved = None, goal.met(model, row)[0]
    else:
        ways = run_alone(_search(advised, given, others))
        is_approved = ways is None
    if is_approved:
        return write_approval(head, addressee)
    found = attribution(model, goal, table, row)
    return write_refusal(
        head, addressee, Refusal(_list_codes(found)[0], found.is_against_accepted, ways)
    )


def _search(advised: Case, values: Values, others: Any) -> Task[Ways | None]:
    """One person's ways, or ``None`` if they are approved."""
    solver = choose_solver(advised, others)
    problem = solver.problem(values)
    solution = yield from solver.solve(problem)
    if solution.status == "already_met":
        return None
    return (yield from find_ways(solver, problem, solution, advised.settings.total))


def letter_name(person: Person) -> str:
    """The name of their letter's file."""
    name = "letter typed in" if person.row is None else f"letter {person.reference}"
    return file_name(f"{name} what-if {person.key}" if person.is_what_if else name, "html")


def why_no_letter(case: Case) -> str:
    """Empty unless the settings probe the model for bias."""
    freed = [action.name for action in case.settings.actionable if action.name in case.protected]
    if not freed:
        return ""
    names = joined([case.data.codebook.label(name) for name in freed])
    return (
        f"These options may change {names}, so they probe the model for bias and are no advice. "
        "For a letter, let no sensitive attribute change."
    )


def require_advice(case: Case) -> None:
    if reason := why_no_letter(case):
        raise FairexplainError(reason)


def why_fewer_ways(case: Case) -> str:
    """Say which of the actionable variables letters leave out. Empty if they have them all."""
    names = joined([case.data.codebook.label(action.name) for action in unstated_actions(case)])
    if not case.settings.actionable:
        return "Letters give the reasons alone, since nothing is actionable."
    if not names or not has_room_for_ways(case.settings.template):
        return ""
    effect = "leave some changes out" if has_ways(case) else "give the reasons alone"
    return f"Letters {effect}, since no direction or allowed values are stated for {names}."


def has_ways(case: Case) -> bool:
    """Whether its letters give ways, which take a search, or are notices of the reasons alone."""
    return bool(stated_actions(case)) and has_room_for_ways(case.settings.template)


def proposed_limits(case: Case) -> list[ProposedLimits]:
    """Propose a direction and limits for each variable that letters leave out. None is stored."""
    actions = unstated_actions(case)
    if not actions:
        return []
    table, model, goal = read_goal(for_real_decision(case))
    return propose_limits(model, goal, table, actions)


def letters_run(case: Case) -> KeptCohort | None:
    """The kept cohort that has everyone's ways, over the letters' variables, if there is one."""
    advised = for_advice(case)
    return None if advised is None else letters_cohort(advised)


def new_letters_run(case: Case) -> KeptCohort:
    """That cohort, which is made if there is none, but not started."""
    require_advice(case)
    advised = for_advice(case)
    if advised is None:
        raise FairexplainError(why_fewer_ways(case) or "The template has no place for ways.")
    return letters_run(case) or cohort_for(advised, with_letters=True)


def letters_zip(case: Case, cohort: Cohort) -> bytes:
    """A person whose search failed has no letter, and the index says why."""
    if isinstance(cohort, KeptCohort) and cohort.status != "finished":
        raise FairexplainError(
            f"The run {cohort.id} is {cohort.status}. Resume it for the letters."
        )
    found = results_of(cohort).examined.refused
    people = case.features.refreshed(case.people.iloc[found.index])
    return _zipped(for_real_decision(case), people, found)


def notices_zip(case: Case) -> bytes:
    """The zip of letters that give the reasons alone, and so need no search."""
    case = for_real_decision(case)
    people = find_refused(case)
    found = pd.DataFrame({"status": "reasons_only", "error": ""}, index=range(len(people)))
    return _zipped(case, people, found)


def _zipped(case: Case, people: pd.DataFrame, found: pd.DataFrame) -> bytes:
    """``found`` has a row for each refused person: a status, an error, and any ways."""
    head, attributed = _letterhead(case), attribution_of(case, people)
    codes, references = _list_codes(attributed), people.index.map(str)
    columns = {str(name): cells for name, cells in arrays_of(people).items()}
    files, content = _file_names(references), io.BytesIO()
    has_letter = (found["error"] == "").to_numpy()
    stored = found.reindex(columns=["status", "ways"]).itertuples(index=False)
    ways = [_stored_ways(*row) for row in stored]
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for place in np.flatnonzero(has_letter).tolist():
            own = {name: cells[place] for name, cells in columns.items()}
            refusal = Refusal(codes[place], attributed.is_against_accepted, ways[place])
            text = write_refusal(head, Addressee(references[place], own), refusal)
            archive.writestr(files[place], text)
        index = pd.DataFrame(
            {
                "status": [*map(_status_in_index, found["status"], ways)],
                "error": found["error"].to_numpy(),
                "file": files.where(has_letter),
                "ways": [0 if each is None else len(each.moves) for each in ways],
            }
        )
        index = index.set_axis(references).rename_axis(people.index.name or "person")
        archive.writestr("index.csv", to_csv(index))
    return content.getvalue()


def _stored_ways(status: str, text: Any) -> Ways | None:
    """Someone who has no option, by proof, may come from a run that stored no ways."""
    if pd.notna(text):
        return Ways.from_json(text)
    return Ways("impossible") if status == "impossible" else None


def _status_in_index(status: str, ways: Ways | None) -> str:
    """A run's "impossible" is about dependable ways alone, and the index must not claim more."""
    if ways is None or ways.status == "open":
        return status
    return "partial" if ways.status == "bounded" else ways.status


def _list_codes(found: Attribution) -> dict[int, list[Code]]:
    """Each person's reasons, by their position."""
    codes = defaultdict(list)
    columns = [found.codes[name].tolist() for name in ("position", *Code._fields)]
    for place, *code in zip(*columns, strict=True):
        codes[place].append(Code(*code))
    return codes


def _letterhead(case: Case) -> Letterhead:
    require_advice(case)
    settings = case.settings
    require_wording(case)  # a column that it names may have gone, or become sensitive, since
    return Letterhead(
        lender=settings.lender.strip(),
        contact=settings.contact.strip(),
        closing=settings.closing.strip(),
        refusal=settings.refusal.strip(),
        approval=settings.approval.strip(),
        template=settings.template.strip(),
        aim=_describe_aim(case),
        codebook=case.data.codebook,
        actions={str(action.name): action for action in stated_actions(case)},
        tied={str(name) for rule in settings.rules for name in rule.names},
        is_strict=settings.must_hold or settings.survival is not None,
    )


def _describe_aim(case: Case) -> str:
    """The outcome that a refused person missed, to follow the words "lead to"."""
    settings, data = case.settings, case.data
    table, model, _ = read_goal(case)
    goal = goal_for(model, table, settings.desired, settings.tolerance)
    if goal.label is None:
        unit = data.codebook.units.get(str(data.target), "")
        if math.isinf(goal.high):
            return f"a result of at least {amount_in_words(goal.low, unit)}"
        if math.isinf(goal.low):
            return f"a result of at most {amount_in_words(goal.high, unit)}"
        return f"a result {range_in_words(goal.low, goal.high, unit)}"
    if settings.desired is None or str(settings.desired) == str(case.favorable_decision):
        return "a favorable decision"
    if isinstance(goal.label, str):
        return f'the result "{goal.words or goal.label}"'
    return "the result that you asked about"  # a bare 0 or 1 tells a person nothing


def _reference_of(person: Values, case: Case) -> str:
    """Their identifier, if their values hold it, or else the label of their row."""
    values, identifier = values_of(person), case.settings.identifier
    if identifier is not None and identifier in values:
        return spelling(values[identifier])
    if isinstance(person, pd.DataFrame):
        return "".join(map(str, person.index[:1]))
    return str(person.name) if isinstance(person, pd.Series) and person.name is not None else ""


def _file_names(labels: pd.Index) -> pd.Index:
    """Labels that would share a file, even by letter case alone, are all numbered."""
    names = pd.Index([file_name(f"letter {label}", "html") for label in labels], dtype=object)
    if names.map(str.lower).is_unique:
        return names
    return pd.Index([file_name(f"letter {k} {label}", "html") for k, label in enumerate(labels, 1)])
