"""Rules between variables. They are data: nothing that a user writes is ever run as code."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, replace
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from fairexplain.errors import FairexplainError, require_known
from fairexplain.recourse.actions import is_number
from fairexplain.recourse.exact import as_written

Move = Literal["up", "down", "any"]
#: For each variable, its numbers or its ranks times a scale that makes them whole, and NaN for a
#: missing value. The arrays broadcast against each other.
Positions = Mapping[str, np.ndarray]

_VERBS = {"up": "rises", "down": "falls", "any": "changes"}


class _BetweenTwo:
    """What every rule has: two variables, ``name`` and ``other``."""

    def renamed(self: Any, named: Callable[[Any], Any]) -> Any:
        """Copy the rule, with its variables' names as ``named`` spells them."""
        return replace(self, name=named(self.name), other=named(self.other))


@dataclass(frozen=True)
class AtMost(_BetweenTwo):
    """``name`` stays at or below ``times * other + plus``. A missing value breaks no rule."""

    name: str
    other: str
    _: KW_ONLY
    times: float = 1.0
    plus: float = 0.0
    kind: Literal["at_most"] = "at_most"

    def __post_init__(self) -> None:
        if not is_number(self.times) or not is_number(self.plus):
            raise FairexplainError(f"`times` and `plus` of a rule must be numbers: {self!r}.")

    @property
    def names(self) -> tuple[str, str]:
        return self.name, self.other

    @property
    def ordered_names(self) -> tuple[str, ...]:
        """The variables that need an order for the rule to make sense."""
        return self.names

    @property
    def constants(self) -> tuple[Fraction, ...]:
        return as_written(self.times), as_written(self.plus)

    def holds(self, before: Positions, after: Positions, scale: int) -> np.ndarray:
        times, plus = self.constants
        limit = times.numerator * after[self.other] + times.denominator * int(plus * scale)
        return ~(times.denominator * after[self.name] > limit)

    def __str__(self) -> str:
        times = "" if self.times == 1 else f"{self.times:g} times "
        sign = "plus" if self.plus > 0 else "minus"
        plus = f" {sign} {abs(self.plus):.15g}" if self.plus else ""
        return f"{self.name} stays at or below {times}{self.other}{plus}"


@dataclass(frozen=True)
class IfThen(_BetweenTwo):
    """If ``name`` moves one way, ``other`` moves too, by at least ``by`` units or ranks.

    ``IfThen("education", "up", "age", "up", by=2)``
    """

    name: str
    moves: Move
    other: str
    follows: Move
    _: KW_ONLY
    by: float = 0.0
    kind: Literal["if_then"] = "if_then"

    def __post_init__(self) -> None:
        require_known([self.moves, self.follows], _VERBS, "move in a rule")
        if not is_number(self.by) or self.by < 0:
            raise FairexplainError(f"`by` of a rule must be 0 or more, not {self.by!r}.")

    @property
    def names(self) -> tuple[str, str]:
        return self.name, self.other

    @property
    def ordered_names(self) -> tuple[str, ...]:
        """The variables that need an order for the rule to make sense."""
        needs = (self.moves != "any", self.follows != "any" or self.by > 0)
        return tuple(name for name, need in zip(self.names, needs, strict=True) if need)

    @property
    def constants(self) -> tuple[Fraction, ...]:
        return (as_written(self.by),)

    def holds(self, before: Positions, after: Positions, scale: int) -> np.ndarray:
        cause = self.is_triggered(before[self.name], after[self.name], scale)
        return ~cause | self.is_followed(before[self.other], after[self.other], scale)

    def is_triggered(self, before: np.ndarray, after: np.ndarray, scale: int) -> np.ndarray:
        return _moved(before, after, self.moves, 0)

    def is_followed(self, before: np.ndarray, after: np.ndarray, scale: int) -> np.ndarray:
        return _moved(before, after, self.follows, int(as_written(self.by) * scale))

    def __str__(self) -> str:
        by = f" by at least {self.by:.15g}" if self.by else ""
        return f"if {self.name} {_VERBS[self.moves]}, {self.other} {_VERBS[self.follows]}{by}"


Rule = AtMost | IfThen


def _moved(before: np.ndarray, after: np.ndarray, move: Move, least: int) -> np.ndarray:
    change = np.abs(after - before) if move == "any" else after - before
    change = -change if move == "down" else change
    filled = (before != before) & (after == after) & (move == "any")  # only NaN is unlike itself
    with np.errstate(invalid="ignore"):  # NaN among integers
        return filled | ((change > 0) & (change >= least))
