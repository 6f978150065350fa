"""Findings as a block, in brief, and as JSON."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from fairexplain.fairness import checks
from fairexplain.fairness.criteria import CRITERIA
from fairexplain.fairness.findings import STATUSES
from fairexplain.present.blocks import Block, Notes, Verdict, Verdicts
from fairexplain.present.terms import Heading
from fairexplain.recourse.cohorts import checks as recourse
from fairexplain.recourse.sentences import joined

#: Every kind of finding, by its name.
FINDINGS = {check.name: check.title for check in checks.CHECKS} | {
    check.name: check.title for check in recourse.CHECKS
}
#: What a comment can be on: a finding, or the comparable pairs.
COMMENTED_ON = (*FINDINGS, "pairs")


def verdicts(
    table: pd.DataFrame,
    level: float,
    comments: Mapping[str, str] | None = None,
    outdated: Mapping[str, str] | None = None,
) -> Verdicts:
    """Turn a table of findings into a block, with the user's comments.

    ``outdated`` has a warning for each comment that was written about another figure.
    """
    table = table.assign(
        comment=[(comments or {}).get(name, "") for name in table["finding"]],
        comment_warning=[(outdated or {}).get(name, "") for name in table["finding"]],
    )
    note = (
        "A finding is flagged where its figure misses the threshold and is beyond chance too, at "
        f"a level of {100 * level:g}% for each finding. It is inconclusive where a miss is "
        "within chance, or the figure cannot be known. A pass shows no more than that figure, and "
        "none of them is a verdict of law."
    )
    return Verdicts([_verdict(row) for row in table.itertuples()], table, note)


def findings_in_brief(table: pd.DataFrame, subject: str, notes: Sequence[str]) -> list[Block]:
    """The flagged and inconclusive findings in full, the others by name, and then the notes."""
    is_open = table["status"].isin(["flagged", "inconclusive"])
    blocks: list[Block] = [f"{tally(table)} {subject}."]
    if is_open.any():
        blocks.append(replace(verdicts(table[is_open], level=0), note=""))
    for status, own in table[~is_open].groupby("status", sort=False):
        blocks.append(f"{str(status).upper()}: {'; '.join(own['title'])}.")
    return [*blocks, Notes(notes)]


def findings_as_json(table: pd.DataFrame, subject: str, notes: Sequence[str]) -> str:
    """The findings for a program. A figure that is unknown or has no bound is null."""
    records = table.drop(columns="table").to_json(orient="records", double_precision=15)
    findings = json.loads(records)
    status = min(table["status"], key=STATUSES.index)
    content = {"status": status, "subject": subject, "findings": findings, "notes": notes}
    return json.dumps(content, indent=2)


def tally(table: pd.DataFrame) -> str:
    counts = table["status"].value_counts()
    said = [f"{counts[status]} {status}" for status in STATUSES if status in counts]
    return f"Of {len(table)} findings: {joined(said)}."


def figure_in_words(criterion: str, figure: float) -> str:
    heading = Heading("", CRITERIA[criterion].format, is_p_value=criterion == "significance")
    return "" if math.isnan(figure) else heading.text(figure)


def threshold_in_words(row: Any) -> str:
    """The threshold of one row of a table of findings."""
    is_share = CRITERIA[row.criterion].format.endswith("%")
    return f"{100 * row.threshold:g}%" if is_share else f"{row.threshold:g}"


def _verdict(row: Any) -> Verdict:
    criterion, figure = CRITERIA[row.criterion], figure_in_words(row.criterion, row.figure)
    bound = threshold_in_words(row)
    sign = "at least" if criterion.is_least else "at most"
    words = row.status.capitalize(), row.title, row.words
    return Verdict(*words, figure, f"{sign} {bound}", row.table, row.comment, row.comment_warning)
