"""What a person may do with one variable, in the user's own terms."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.codebook import Codebook, Direction
from fairexplain.datasets.schema import Level, kind_of, plain
from fairexplain.errors import FairexplainError, listing, require_known

DIRECTIONS = ("up", "down", "either")


@dataclass(frozen=True)
class Action:
    """One actionable variable and its limits. The person's own value is always allowed."""

    name: str
    _: KW_ONLY
    #: Numbers, or levels of an ordered variable. By default, the data's range.
    low: Level | None = None
    high: Level | None = None
    #: A number moves from the person's own value in whole steps.
    step: float | None = None
    #: In place of a step: a number moves to multiples of this, such as round amounts.
    multiple: float | None = None
    #: "up", "down", or "either" to state that both ways are fine. With none, options move both
    #: ways too, but letters leave the variable out.
    direction: Direction = None
    #: Levels from low to high. The distance is then the difference in rank.
    order: Sequence[Level] | None = None
    #: The only values that the variable may change to.
    allowed: Sequence[Level] | None = None
    #: A symmetric matrix: a labeled DataFrame, a dict of dicts, or rows of numbers.
    distances: Any = None
    #: The levels that the rows of ``distances`` stand for. By default its own labels, or else
    #: ``order``, or else the column's levels.
    labels: Sequence[Level] | None = None

    def __post_init__(self) -> None:
        # Fields become plain, immutable values, so that an action can be compared and stored.
        tidy: dict[str, Any] = {
            "low": plain(self.low),
            "high": plain(self.high),
            "step": _as_typed(self.step),
            "multiple": _as_typed(self.multiple),
            "direction": "either" if str(self.direction) == "both" else self.direction or None,
        }
        tidy |= {field: self._levels(field) for field in ("order", "allowed", "labels")}
        if self.distances is not None:
            tidy["distances"], labels = _matrix(self.name, self.distances)
            tidy["labels"] = labels or tidy["labels"]
        for field, value in tidy.items():
            object.__setattr__(self, field, value)
        if self.direction is not None:
            require_known([self.direction], DIRECTIONS, f"direction for {self.name!r}")
        for field in ("step", "multiple"):
            if getattr(self, field) is not None:
                require_positive(getattr(self, field), f"The {field} of {self.name!r}")
        if self.step is not None and self.multiple is not None:
            raise FairexplainError(
                f"{self.name!r} has both a step, which counts from the person's own value, and a "
                "multiple, which counts from 0. Keep one."
            )

    def renamed(self, named: Callable[[Any], Any]) -> Action:
        """Copy the action, with its variable's name as ``named`` spells it."""
        name = named(self.name)
        return self if name is self.name else replace(self, name=name)

    def _levels(self, field: str) -> tuple[Level, ...] | None:
        given = getattr(self, field)
        if given is None:
            return None
        if isinstance(given, str) or not isinstance(given, Iterable):
            raise FairexplainError(f"`{field}` of {self.name!r} must be a list, not {given!r}.")
        levels = tuple(map(plain, given))
        if not levels or len(set(levels)) < len(levels):
            raise FairexplainError(
                f"`{field}` of {self.name!r} must name one or more values, each of them once; "
                f"got {listing(levels) or 'none'}."
            )
        return levels


def as_actions(
    actionable: str | Action | Iterable[str | Action], codebook: Codebook | None = None
) -> tuple[Action, ...]:
    """Names and actions, mixed, as actions. A name alone takes its limits from the codebook."""
    if isinstance(actionable, Mapping) or not isinstance(actionable, Iterable | Action):
        raise FairexplainError(
            "`actionable` is a list of names. To limit one, put fairexplain.Action(name, low=..., "
            "high=...) in its place."
        )
    given = [actionable] if isinstance(actionable, str | Action) else actionable
    limits = {} if codebook is None else codebook.limits
    return tuple(
        item if isinstance(item, Action) else Action(item, **dict(limits.get(str(item), ())))
        for item in given
    )


def is_stated(action: Action, values: pd.Series) -> bool:
    """Whether the owner has said where a variable may go, which makes its changes fit for advice.

    That takes a direction or, for levels with no order, the allowed ones.
    """
    if action.direction is not None:
        return True
    return action.allowed is not None and action.order is None and kind_of(values) == "nominal"


def with_usual_limits(action: Action, codebook: Codebook) -> Action:
    """Copy an action, with the codebook's limits wherever it has none of its own."""
    usual = dict(codebook.limits.get(str(action.name), ()))
    if action.step is not None:
        usual.pop("multiple", None)
    return replace(action, **{f: v for f, v in usual.items() if getattr(action, f) is None})


def is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def require_positive(value: Any, what: str, *, whole: bool = False) -> None:
    if not is_number(value) or value <= 0 or (whole and not isinstance(plain(value), int)):
        kind = "whole number" if whole else "number"
        raise FairexplainError(f"{what} must be a {kind} above 0, not {value!r}.")


def _as_typed(size: Any) -> Any:
    """A size as a plain number. By way of text, a float32 of 0.1 does not become 0.10000000149."""
    return float(str(size)) if type(size) is np.float32 else plain(size)


def _matrix(name: str, given: Any) -> tuple[tuple[tuple[float, ...], ...], tuple[Level, ...]]:
    labels: tuple[Level, ...] = ()
    try:
        if isinstance(given, Mapping):
            given = pd.DataFrame(given)
        if isinstance(given, pd.DataFrame):
            labels = tuple(map(plain, given.columns))
            given = given.loc[list(labels)]
        matrix = np.array(given, dtype=float)
    except (KeyError, TypeError, ValueError) as error:
        raise FairexplainError(
            f"The distances of {name!r} must be a square table of numbers, with the same levels "
            "for its rows and its columns."
        ) from error
    is_square = matrix.ndim == 2 and matrix.shape[0] == matrix.shape[1]
    if not (
        is_square
        and (np.isfinite(matrix) & (matrix >= 0)).all()
        and np.allclose(matrix, matrix.T, atol=0)
        and not matrix.diagonal().any()
    ):
        raise FairexplainError(
            f"The distances of {name!r} must be a square, symmetric matrix with zeros on its "
            "diagonal and no missing or negative number."
        )
    return tuple(map(tuple, matrix.tolist())), labels
