"""The errors that a user can put right, and the checks that most callers share."""

from __future__ import annotations

import json
import reprlib
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import Any


class FairexplainError(Exception):
    """Something that the user can put right. The message names the cause and the remedy."""


class Question(FairexplainError):
    """Something that would change a result, and that only the user knows.

    A page shows ``question``, and a button for each of the ``choices``: its label, with the
    settings that give that answer. ``how`` says where those go in Python and in a command.
    """

    def __init__(self, question: str, choices: Mapping[str, Mapping[str, Any]], how: str) -> None:
        super().__init__(question, choices, how)
        self.question, self.choices, self.how = question, choices, how

    def __str__(self) -> str:
        answers = [
            f"\n  {label}: {json.dumps(settings, ensure_ascii=False)}"
            for label, settings in self.choices.items()
        ]
        return f"{self.question} {self.how}{''.join(answers)}"


class Unstated(Question):
    """A question that a model's settings answer. Each choice is a change to them."""


def listing(items: Iterable[object], most: int = 12) -> str:
    """Quote items for a message, cutting a long list short."""
    quoted = [repr(item) for item in items]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def require_known(names: Iterable[object], known: Collection[object], what: str) -> None:
    """Refuse any of ``names`` that is not ``known``. ``what`` is a noun such as "column"."""
    choices = list(known)
    unknown = [name for name in names if name not in choices]
    if unknown:
        near = get_close_matches(str(unknown[0]), [str(choice) for choice in choices], n=1)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        raise FairexplainError(
            f"Unknown {what}: {listing(unknown)}.{hint} Choose from {listing(choices, 25)}."
        )


def require_type(value: object, kind: Any, what: str) -> None:
    """``what`` says what is needed, as in "`costs` must be a dict"."""
    if not isinstance(value, kind):
        raise FairexplainError(f"{what}, not {reprlib.repr(value)}.")
