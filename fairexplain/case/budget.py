"""What a verb's ``seconds`` means, since the budget of a search for options is a count of work.

No case holds a deadline, so nothing that is stored with one, or written from one, depends on the
clock. A verb whose result is only looked at hands its ``seconds`` to the engine beside the case.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from fairexplain.case.case import Case
from fairexplain.case.settings import MOST_WORK
from fairexplain.recourse.request import WORK_A_SECOND, Request


def convert_seconds(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Replace ``seconds`` by that much work, for a letter or for whatever is stored.

    A ``work`` that is given comes first. With ``seconds=None``, the work is ``None`` too.
    """
    converted = dict(arguments)
    if "seconds" in converted:
        seconds = converted.pop("seconds")
        work = None if seconds is None else _count_work(seconds)
        if converted.get("work") is None:
            converted["work"] = work
    return converted


def allow_for_deadline(case: Case, seconds: float | None, work: int | None) -> Case:
    """Raise the case's work to what fits in a deadline of ``seconds``, unless ``work`` is given."""
    if seconds is None:
        return case
    fitting = _count_work(seconds)
    if work is not None or fitting <= case.stated.work:
        return case
    return case.reused(("work", fitting), lambda: case.asking(work=fitting))


def _count_work(seconds: float) -> int:
    Request.require_valid("seconds", seconds)
    return max(1, round(min(float(seconds) * WORK_A_SECOND, MOST_WORK)))
