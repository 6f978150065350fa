"""One person's page to hand over: the decision, its main reasons, and ways to change it."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import date
from functools import partial
from typing import Any

import pandas as pd

from fairexplain.api.options.answer import Answer
from fairexplain.api.options.reasons import reasons
from fairexplain.api.records.record import Record
from fairexplain.datasets.schema import plain
from fairexplain.plots.reasons import ROLES
from fairexplain.present import html
from fairexplain.present.blocks import Block, Points, Section
from fairexplain.present.reasons import reason_table
from fairexplain.present.terms import amount
from fairexplain.recourse.actions import is_number
from fairexplain.recourse.explainer import feature_table, models_of
from fairexplain.recourse.goal import Goal, desired_for, goal_of
from fairexplain.recourse.sentences import joined

MOST_REASONS = 4


def handout(record: Record, answer: Answer, total: str = "weighted") -> str:
    """``answer`` is the person's, under the record's model and settings.

    ``total`` is how its distances add up to an effort.
    """
    frame = feature_table(record.data)
    (model,) = models_of(record.model, frame)
    settings = record.settings
    goal = goal_of(
        model, desired_for(model, record.data, settings.desired), settings.tolerance, frame
    )
    decision = plain(model.predict(answer.person)[0])
    shown = amount(decision) if goal.label is None else f'"{decision}"'
    wanted = str(goal) if goal.label is None else f'the result "{goal.label}"'
    is_met = answer.status == "already_met"
    sections: dict[str, Any] = {
        "The decision": [
            f"A computer model assessed your details. Its result is {shown}."
            + (
                ""
                if is_met
                else f" The rest of this page is about what stands between you and {wanted}."
            )
        ],
        "The main reasons": _reasons(record, answer, goal, decision),
        "What would change it": [] if is_met else _options(answer, settings.costs, total, wanted),
    }
    listed = [Section(title, partial(iter, blocks)) for title, blocks in sections.items()]
    return html.document("Your decision, explained", f"{date.today():%Y-%m-%d}", listed)


def _reasons(record: Record, answer: Answer, goal: Goal, decision: Any) -> Iterator[Block]:
    found = reasons(record, answer.person)
    table = reason_table(found, list(answer.kinds), record.data.sensitive)
    is_met = answer.status == "already_met"
    if goal.label is None:
        lowers = found.score < found.baseline if is_met else decision < goal.low
        effect = f"{'lowered' if lowers else 'raised'} the result"
    else:
        lowers, effect = not is_met, "counted for you" if is_met else "counted against you"
    # A reason that is within the noise of its own estimate is no reason to give to a person.
    strength = table["contribution"] * (-1 if lowers else 1)
    main = table[strength > 2 * table["error"] + 1e-12].head(MOST_REASONS)
    if main.empty:
        yield f"Compared with other people's details, no single one of yours {effect}."
        return
    yield f"Compared with other people's details, these {effect} the most, the strongest first."
    said = []
    for column in main["column"]:
        value, unit = plain(answer.person[column].iloc[0]), record.data.units.get(column, "")
        shown = f"{float(str(value)):,.10g} {unit}".rstrip() if is_number(value) else f'"{value}"'
        said.append(f"Your {column} is {'not recorded' if pd.isna(value) else shown}.")
    yield Points(said, numbered=True)
    if not is_met and (main["role"] != ROLES[0]).any():
        yield "A reason is not advice: some of these are not among the things that you can change."


def _options(answer: Answer, costs: dict[str, float], total: str, wanted: str) -> Iterator[Block]:
    names = joined([str(name) for name in answer.kinds])
    if answer.status == "impossible":
        yield f"No change to your {names}, within the limits that were set, gives {wanted}."
    elif answer.status == "not_found":
        yield (
            f"We looked for a change to your {names} that gives {wanted}, and found none. That "
            "does not prove that there is none."
        )
    else:
        ranking = answer.ranking(costs, total)
        options = ranking.featured
        lead = "Any one of these" if len(options) > 1 else "This"
        yield f"{lead} would give {wanted}, if all your other details stayed the same."
        yield Points([answer.sentence(option) for option in options], numbered=True)
        first = "The first" if len(options) > 1 else "It"
        yield (
            f"{first} takes the least effort."
            if ranking.least_proved
            else f"{first} takes the least effort that we found, and an easier way may exist."
        )
        if answer.status == "partial" or len(answer.rows) > len(options):
            yield (
                "There may be other ways."
                if answer.status == "partial"
                else "There are other ways too."
            )
    if answer.notes:
        yield Points(answer.notes)
    yield (
        "This describes the model as it is today, and is not a promise or an offer. If a detail "
        "above is wrong, tell whoever gave you this page."
    )
