"""From a record and a person's answer to their letter."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from fairexplain.api.options.answer import Answer
from fairexplain.api.options.reasons import attribution_of
from fairexplain.api.records.people import Person
from fairexplain.api.records.record import Record
from fairexplain.api.records.settings import LETTERHEAD
from fairexplain.datasets.codebook import Codebook
from fairexplain.errors import FairexplainError
from fairexplain.present.letter import Letterhead, WhatIf, letter_html
from fairexplain.present.names import file_name
from fairexplain.recourse.features import Features
from fairexplain.recourse.goal import goal_for
from fairexplain.recourse.person import values_of
from fairexplain.recourse.sentences import joined, value_in_words
from fairexplain.recourse.ways import Ways


def why_no_letter(record: Record) -> str:
    """Empty unless the settings probe the model for bias."""
    data = record.data
    sensitive = data.sets.variables([*data.sensitive, *record.dataset.sensitive])
    freed = [action.name for action in record.settings.actionable if action.name in sensitive]
    return (
        f"These options may change {joined([*map(data.codebook.label, freed)])}, so they probe the "
        "model for bias and are no advice. For a letter, let no sensitive attribute change."
    ) * bool(freed)


def letterhead_of(record: Record) -> Letterhead:
    if reason := why_no_letter(record):
        raise FairexplainError(reason)
    settings, table = record.settings, Features(record.data)
    (model,) = table.models(record.require_model())
    goal = goal_for(model, table, settings.desired, settings.tolerance)
    if goal.label is None:
        aim = str(goal).replace("prediction", "result")
    elif isinstance(goal.label, str):
        aim = f'the result "{goal.words or goal.label}"'
    else:  # a bare 0 or 1 tells a person nothing
        is_favorable = goal.label in (model.favorable, table.data.favorable)
        aim = "a favorable decision" if is_favorable else "the result that you asked about"
    return Letterhead(
        **{name: getattr(settings, name).strip() for name in LETTERHEAD},
        aim=aim,
        variables=[table.data.codebook.spoken(action.name) for action in settings.actionable],
        is_checked=settings.must_hold,
    )


def letter_of(record: Record, answer: Answer, person: Person) -> str:
    """``answer`` is the person's, under the record's settings."""
    head, settings, codebook = letterhead_of(record), record.settings, record.data.codebook
    own, what_if = values_of(answer.own_values), None
    assumed = [name for name in person.assumed(record.data) if name in own]
    if person.is_what_if:
        details = {
            n: f"{codebook.spoken(n)} {value_in_words(n, v, codebook)}" for n, v in own.items()
        }
        changed = [details[name] for name in person.edits if name in own]
        what_if = WhatIf(changed, [details[name] for name in assumed])
    codes = attribution_of(record, answer.own_values).codes
    ways = Ways.of(answer.ranking(settings.costs, settings.total))
    return letter_html(
        head, ways, reasons_in(codes, own, codebook, assumed), person.row or "", what_if
    )


def letter_name(person: Person) -> str:
    who = "typed in" if person.row is None else person.row
    return file_name(f"letter {who}" + f" what-if {person.key}" * person.is_what_if, "html")


def reasons_in(
    codes: pd.DataFrame, own: Mapping[Any, Any], codebook: Codebook, assumed: Collection[str] = ()
) -> list[str]:
    """The lender's text for a code. A variable that has none is given with the person's value."""
    said = []
    for text, name in zip(codes["text"], codes["variable"], strict=True):
        value = "" if name is None else f": {value_in_words(name, own[name], codebook)}"
        said.append(f"{text}{value}{' (assumed)' * (name in assumed)}")
    return said
