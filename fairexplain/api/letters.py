"""Letters: the decision, its reasons and ways to change it, for one person or for everyone."""

from __future__ import annotations

import io
import zipfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from fairexplain.api.advice import for_advice, stated_actions, unstated_actions
from fairexplain.api.cohorts.cohort import Cohort, KeptCohort, results_of
from fairexplain.api.cohorts.explain_all import wait_for
from fairexplain.api.cohorts.of_case import cohort_for, letters_cohort
from fairexplain.api.cohorts.plan import Plan
from fairexplain.api.cohorts.unkept import run_unkept
from fairexplain.api.explain import Answer, explain, person_values
from fairexplain.api.jobs.executor import Executor
from fairexplain.api.jobs.progress import Progress
from fairexplain.api.people import Person
from fairexplain.api.reasons import attribution_of, find_refused, read_goal
from fairexplain.case.budget import convert_seconds
from fairexplain.case.case import Case
from fairexplain.case.question import for_real_decision, question_of
from fairexplain.case.resolve import resolve
from fairexplain.datasets.codebook import Codebook, spelling
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.loading import Source
from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError
from fairexplain.paths import write_file
from fairexplain.present.csv import to_csv
from fairexplain.present.letter import Letterhead, Refusal, WhatIf, letter_html, referral_html
from fairexplain.present.names import file_name
from fairexplain.recourse.actions import Action
from fairexplain.recourse.features import Features, features_read
from fairexplain.recourse.goal import goal_for
from fairexplain.recourse.limits import ProposedLimits, propose_limits
from fairexplain.recourse.person import Person as Values
from fairexplain.recourse.person import values_of
from fairexplain.recourse.ranking import Ways
from fairexplain.recourse.request import Distance, Interval
from fairexplain.recourse.rules import Rule
from fairexplain.recourse.sentences import joined, value_in_words

#: What a letter takes from the table of reason codes.
_CODE = ["text", "variable", "is_knockout"]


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
    desired: Level | Interval | None = None,
    actionable: Iterable[str | Action] | None = None,
    rules: Sequence[Rule] | None = None,
    max_changes: int | None = None,
    distance: Distance | None = None,
    costs: Mapping[str, float] | None = None,
    must_hold: bool | None = None,
    work: int | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    allow_reversed: bool | None = None,
) -> str:
    """One person's letter, as self-contained HTML.

    Its ways change only variables with a stated direction or, for unordered levels, stated
    ``allowed`` ones. With no such variable, it is a notice of the reasons alone. Someone who is
    referred is told only that.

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
    """
    case = resolve(model, convert_seconds(locals()), data=data)
    reference = _reference_of(person, case) if addressee is None else str(addressee)
    return _write(case, person, Person("", "", {}, reference=reference))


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

    Each is as from :func:`fairexplain.letter`. The search for their ways is a kept cohort. Called
    again with the same settings, it goes on from where it was stopped, or searches for nobody.
    After a finished population run, it searches only for the people who have a way out.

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


def letter_of(case: Case, answer: Answer | None, person: Person) -> str:
    """Write the letter of one of the case's people, or of someone typed in.

    ``answer`` is theirs under the case's settings, if it is at hand. It spares the search, unless
    it explores another outcome, changes variables that a letter leaves out, or had a deadline.
    """
    return _write(case, person.values(case.data), person, answer)


def _write(case: Case, values: Values, person: Person, answer: Answer | None = None) -> str:
    real, advised = for_real_decision(case), for_advice(case)
    head, codebook, ways = _letterhead(real), real.data.codebook, None
    table, model, goal = read_goal(real)
    row = table.row(person_values(values, real.data), features_read([model]))
    is_referred = goal.referred(model, row)[0]
    if advised is None or is_referred:
        is_met = bool(goal.met(model, row)[0])
    else:
        if answer is None or not _answers(answer, advised):
            answer = explain(advised, values)
        row, is_met = answer.own_values, answer.status == "already_met"
        ways = Ways.of(answer.ranking(advised.settings.costs, advised.settings.total))
    own, what_if = values_of(row), None
    assumed = [name for name in person.assumed(real.data) if name in own]
    if person.is_what_if:
        details = {
            n: f"{codebook.spoken(n)} {value_in_words(n, v, codebook)}" for n, v in own.items()
        }
        changed = [details[name] for name in person.edits if name in own]
        what_if = WhatIf(changed, [details[name] for name in assumed])
    if is_referred:
        return referral_html(head, person.reference, what_if)
    if is_met:
        return letter_html(head, person.reference, what_if=what_if)
    found = attribution_of(real, row)
    reasons = _reasons(found.codes[_CODE].itertuples(index=False), own, codebook, assumed)
    refusal = Refusal(*reasons, found.is_against_accepted, ways)
    return letter_html(head, person.reference, refusal, what_if=what_if)


def _answers(answer: Answer, case: Case) -> bool:
    """Whether an answer is over the case's variables, toward its outcome, and with no deadline."""
    asked, settings = answer._request, case.settings
    is_same_aim = asked.desired in (settings.desired, case.favorable_decision)
    return is_same_aim and asked.actions == settings.actionable and asked.seconds is None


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
    if not names:
        return ""
    effect = "give the reasons alone" if for_advice(case) is None else "leave some changes out"
    return f"Letters {effect}, since no direction or allowed values are stated for {names}."


def has_ways(case: Case) -> bool:
    """Whether its letters give ways, which take a search, or are notices of the reasons alone."""
    return for_advice(case) is not None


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
        raise FairexplainError(why_fewer_ways(case))
    return letters_run(case) or cohort_for(advised, with_letters=True)


def letters_zip(case: Case, cohort: Cohort) -> bytes:
    """A person whose search failed has no letter, and the index says why."""
    if isinstance(cohort, KeptCohort) and cohort.status != "finished":
        raise FairexplainError(
            f"The run {cohort.id} is {cohort.status}. Resume it for the letters."
        )
    found = results_of(cohort).examined.refused
    people = Features(case.data).refreshed(case.people.iloc[found.index])
    return _zipped(for_real_decision(case), people, found)


def notices_zip(case: Case) -> bytes:
    """The zip of letters that give the reasons alone, and so need no search."""
    case = for_real_decision(case)
    people = find_refused(case)
    found = pd.DataFrame({"status": "reasons_only", "error": ""}, index=range(len(people)))
    return _zipped(case, people, found)


def _zipped(case: Case, people: pd.DataFrame, found: pd.DataFrame) -> bytes:
    """``found`` has a row for each refused person: a status, an error, and any ways."""
    head, codebook, attributed = _letterhead(case), case.data.codebook, attribution_of(case, people)
    codes, references = defaultdict(list), people.index.map(str)
    for place, *code in attributed.codes[["position", *_CODE]].itertuples(index=False):
        codes[place].append(code)
    files, content = _file_names(references), io.BytesIO()
    has_letter = (found["error"] == "").to_numpy()
    stored = found.reindex(columns=["status", "ways"]).itertuples(index=False)
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for place, (row, own) in enumerate(zip(stored, people.to_dict("records"), strict=True)):
            if has_letter[place]:
                reasons = _reasons(codes[place], own, codebook)
                refusal = Refusal(*reasons, attributed.is_against_accepted, _stored_ways(*row))
                archive.writestr(files[place], letter_html(head, references[place], refusal))
        index = found[["status", "error"]].assign(file=files.where(has_letter))
        index = index.set_axis(references).rename_axis(people.index.name or "person")
        archive.writestr("index.csv", to_csv(index))
    return content.getvalue()


def _stored_ways(status: str, text: Any) -> Ways | None:
    """A person with no option may have been taken over from a run that stored no ways."""
    if pd.notna(text):
        return Ways.from_json(text)
    return None if status == "reasons_only" else Ways(status, [], is_least=False, has_more=False)


def _letterhead(case: Case) -> Letterhead:
    require_advice(case)
    settings, table = case.settings, Features(case.data)
    (model,) = table.models(case.require_model())
    goal = goal_for(model, table, settings.desired, settings.tolerance)
    if goal.label is None:
        aim = str(goal).replace("prediction", "result")
    elif isinstance(goal.label, str):
        aim = f'the result "{goal.words or goal.label}"'
    elif settings.desired is None or str(settings.desired) == str(case.favorable_decision):
        aim = "a favorable decision"  # a bare 0 or 1 tells a person nothing
    else:
        aim = "the result that you asked about"
    return Letterhead(
        lender=settings.lender.strip(),
        contact=settings.contact.strip(),
        closing=settings.closing.strip(),
        refusal=settings.refusal.strip(),
        approval=settings.approval.strip(),
        aim=aim,
        variables=[table.data.codebook.spoken(action.name) for action in stated_actions(case)],
        is_checked=settings.must_hold,
    )


def _reference_of(person: Values, case: Case) -> str:
    """Their identifier, if their values hold it, or else the label of their row."""
    values, identifier = values_of(person), case.settings.identifier
    if identifier is not None and identifier in values:
        return spelling(values[identifier])
    if isinstance(person, pd.DataFrame):
        return "".join(map(str, person.index[:1]))
    return str(person.name) if isinstance(person, pd.Series) and person.name is not None else ""


def _reasons(
    codes: Iterable[Sequence[Any]],
    own: Mapping[Any, Any],
    codebook: Codebook,
    assumed: Collection[str] = (),
) -> tuple[list[str], list[str]]:
    """The lender's texts for the knock-outs, and for the score's reasons.

    A variable that has no code is given with the person's value.
    """
    knockouts: list[str] = []
    of_score: list[str] = []
    for text, name, is_knockout in codes:
        said = knockouts if is_knockout else of_score
        value = "" if name is None else f": {value_in_words(name, own[name], codebook)}"
        said.append(f"{text}{value} (assumed)" if name in assumed else f"{text}{value}")
    return knockouts, of_score


def _file_names(labels: pd.Index) -> pd.Index:
    """Labels that would share a file, even by letter case alone, are all numbered."""
    names = pd.Index([file_name(f"letter {label}", "html") for label in labels], dtype=object)
    if names.map(str.lower).is_unique:
        return names
    return pd.Index([file_name(f"letter {k} {label}", "html") for k, label in enumerate(labels, 1)])
