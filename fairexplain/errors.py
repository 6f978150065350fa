"""The errors that a user can put right, and the checks that most callers share."""

from __future__ import annotations

import json
import reprlib
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches
from typing import Any

from fairexplain.text import defuse, defuse_line, shorten, shorten_value


class FairexplainError(Exception):
    """Something that the user can put right. The message names the cause and the remedy.

    Long quotations in it are shortened, and control characters are made harmless.
    """

    def __init__(self, *parts: Any) -> None:
        super().__init__(*(defuse(shorten(p)) if isinstance(p, str) else p for p in parts))


class RemedyInCode(FairexplainError):
    """A mistake whose remedy names Python, a command or a setting, so a page gives another."""

    def __init__(self, problem: str, in_code: str, on_page: str) -> None:
        super().__init__(problem, in_code, on_page)

    def __str__(self) -> str:
        return f"{self.args[0]} {self.args[1]}"

    @property
    def on_page(self) -> str:
        return f"{self.args[0]} {self.args[2]}"


class UnusableFile(RemedyInCode):
    """A model that cannot be taken from its file. Its scores can be audited all the same."""

    def __init__(
        self,
        problem: str,
        in_code: str = "Hand the model in from Python with fairexplain.add_model.",
        on_page: str = "You can still audit a table of its scores, with no model file.",
    ) -> None:
        super().__init__(problem, in_code, on_page)


class Question(FairexplainError):
    """Something that would change a result, and that only the user knows.

    A page shows ``question``, and a button for each of the ``choices``: its label, with the
    settings that give that answer. ``how`` says where those go in Python and in a command.
    """

    def __init__(self, question: str, choices: Mapping[str, Mapping[str, Any]], how: str) -> None:
        super().__init__(question, choices, how)
        self.question, _, self.how = self.args
        labels = [defuse_line(shorten_value(label)) for label in choices]
        if len(set(labels)) < len(labels):
            labels = [f"{label} ({number})" for number, label in enumerate(labels, 1)]
        self.choices = dict(zip(labels, choices.values(), strict=True))

    def __str__(self) -> str:
        answers = [f"\n  {label}: {_as_json(each)}" for label, each in self.choices.items()]
        return f"{self.question} {self.how}{''.join(answers)}"


class Unstated(Question):
    """A question that a model's settings answer. Each choice is a change to them."""


def _as_json(settings: Mapping[str, Any]) -> str:
    """Settings to copy from a message, so an invisible character is spelled out."""
    text = json.dumps(settings, ensure_ascii=False)
    return shorten(text if text.isprintable() else json.dumps(settings))


def listing(items: Iterable[object], most: int = 12) -> str:
    """Quote items for a message, cutting a long list short."""
    quoted = [shorten_value(repr(item)) for item in items]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def require_known(
    names: Iterable[object], known: Collection[object], what: str, remedy: str = ""
) -> None:
    """Refuse any of ``names`` that is not ``known``. ``what`` is a noun such as "column".

    ``remedy`` is a sentence to end with.
    """
    choices = list(known)
    unknown = [name for name in names if name not in choices]
    if unknown:
        spellings = [shorten_value(str(name)) for name in (unknown[0], *choices)]
        near = get_close_matches(spellings[0], spellings[1:], n=1)
        hint = f" Did you mean {near[0]!r}?" if near else ""
        raise FairexplainError(
            f"Unknown {what}: {listing(unknown)}.{hint} Choose from {listing(choices, 25)}."
            f" {remedy}".rstrip()
        )


def require_type(value: object, kind: Any, what: str) -> None:
    """``what`` says what is needed, as in "`costs` must be a dict"."""
    if not isinstance(value, kind):
        raise FairexplainError(f"{what}, not {reprlib.repr(value)}.")
