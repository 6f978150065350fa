"""``fairexplain add-rows``"""

from __future__ import annotations

from typing import Annotated, Any

from typer import Argument, Option

from fairexplain import api
from fairexplain.cli import cases, common


def add_rows(
    key: Annotated[str, Argument(metavar="ID", help="From add-model or add-decisions.")],
    rows: Annotated[str, Argument(help="A file of later rows, such as this quarter's.")],
    repeats: Annotated[
        str | None,
        Option(metavar="skip|replace|keep", help="What becomes of the rows that it has already."),
    ] = None,
    date: common.Date = None,
    date_order: common.DateOrder = None,
    join: common.Join = None,
    holdout_favorable: cases.HoldoutFavorable = None,
) -> None:
    """Add later rows to a saved model's people. It keeps the earlier ones, and all its settings."""
    case = api.open_case(key)
    later = cases.read_other_rows(
        case.described, rows, holdout_favorable, join, case.settings.identifier
    )
    answer: Any = repeats
    added = api.add_rows(case, later, answer, **common.read_dates(date, date_order))
    assert added.holdout is not None
    common.tell(added.holdout.notes[len(case.holdout.notes) if case.holdout else 0 :])
    common.show([f"{added.label} is now examined on {added.whom}."])
