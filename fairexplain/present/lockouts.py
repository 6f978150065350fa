"""Who is locked out under a candidate, in words and tables."""

from __future__ import annotations

from collections.abc import Callable

import pandas as pd

from fairexplain.present.blocks import Table
from fairexplain.present.csv import with_named_rows
from fairexplain.present.terms import HEADINGS, Heading
from fairexplain.recourse.request import Request
from fairexplain.recourse.sentences import joined

_HEADINGS = HEADINGS | {
    "people": Heading("Examined"),
    "refused": Heading("Refused", ".1%"),
    "score": Heading("Score", ".1%", "The model's chance of the favorable outcome."),
    "proved": Heading("Proved", "", "Whether it is proved that no allowed change is enough."),
}


def describe_lockouts(candidate: pd.Series) -> str:
    """A candidate's ``locked_out`` in a sentence, with what is needed to read it."""
    said = (
        f"It locks out up to {candidate['locked_out']:.1%} of a group, and approves "
        f"{candidate['approval_rate']:.1%} of all people."
    )
    count = int(candidate["unsettled"])
    if count:
        people = "1 person" if count == 1 else f"{count:,} people"
        said += f" That counts {people} for whom a way out was neither found nor ruled out."
    return said


def describe_way_out(request: Request, label: Callable[[str], str] = str) -> str:
    """What counts as a way out. ``label`` gives a variable's name in words."""
    further = ", and still does if the person goes further" if request.or_better else ""
    return (
        f"A way out is a change to {joined([*map(label, request.names)])}, within the stated "
        f"limits, that gets a refused person approved{further}."
    )


def group_table(groups: pd.DataFrame, note: str) -> Table:
    return Table("Locked out, by group", groups, note=note, headings=_HEADINGS)


def people_table(people: pd.DataFrame, note: str = "") -> Table:
    shown = with_named_rows(people, "Person")
    return Table("The people who are locked out", shown, note=note, headings=_HEADINGS)
