"""Formulas over columns. Their text is parsed into arithmetic, and is never run as code."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairexplain.errors import FairexplainError

#: A formula is undefined where any part of it is not a number below this.
LARGEST = 1e18
_MOST_STEPS = 200

#: One step in reverse Polish order: a "column" with its name, a "number", or an operation.
Step = tuple[str, Any]

BINARY: dict[str, Callable[..., np.ndarray]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "min": np.minimum,
    "max": np.maximum,
    "round": lambda x, scale: np.rint(x * scale) / scale,
}
UNARY: dict[str, Callable[..., np.ndarray]] = {
    "float32": lambda x: np.asarray(x).astype(np.float32).astype(float),
    "sqrt": np.sqrt,
    "log": np.log,
}
_OPERATORS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_QUOTED = re.compile(r"`([^`]+)`")
_GRAMMAR = (
    "A formula has numbers, columns, + - * /, ** 2, ** 3, parentheses, min, max, abs, sqrt and "
    "log. Put a name with spaces or signs in backticks, as in `hours-per-week` * 52."
)


@dataclass(frozen=True)
class Formula:
    """An arithmetic formula over columns, as steps in reverse Polish order."""

    steps: tuple[Step, ...]

    def __post_init__(self) -> None:
        if len(self.steps) > _MOST_STEPS:
            raise FairexplainError(f"A formula may have {_MOST_STEPS} terms and signs at most.")

    @classmethod
    def parse(cls, text: str) -> Formula:
        # A quoted name becomes a string, which the grammar has no other use for.
        source = _QUOTED.sub(lambda name: repr(name[1]), text.strip().removeprefix("=").strip())
        try:
            return cls.of(ast.parse(source, mode="eval").body)
        except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
            raise FairexplainError(f"Cannot read the formula {text!r}. {_GRAMMAR}") from None

    @classmethod
    def of(cls, node: ast.expr) -> Formula:
        """Raises ``SyntaxError`` for whatever is not in the grammar."""
        return cls(tuple(_steps(node)))

    @property
    def inputs(self) -> list[str]:
        """The names of the columns that the formula reads, once for each use."""
        return [name for kind, name in self.steps if kind == "column"]

    def as_quotient(self) -> tuple[Formula, Formula] | None:
        """Its dividend and its divisor, if its last step is a division."""
        if self.steps[-1][0] != "/":
            return None
        start, needed = len(self.steps) - 1, 1
        while needed:
            start -= 1
            needed += _count_operands(self.steps[start][0]) - 1
        return Formula(self.steps[:start]), Formula(self.steps[start:-1])

    def with_inlined(self, formulas: Mapping[str, Formula]) -> Formula:
        """Substitute these formulas for the columns that they give."""
        parts = (
            formulas[step[1]].steps if step[0] == "column" and step[1] in formulas else (step,)
            for step in self.steps
        )
        return Formula(tuple(step for part in parts for step in part))

    def values(self, columns: Mapping[str, np.ndarray]) -> np.ndarray:
        """Evaluate the formula, with NaN where it is undefined."""
        return [*self.trace(columns)][-1][-1]

    def trace(self, columns: Mapping[str, np.ndarray]) -> Iterator[tuple[np.ndarray, ...]]:
        """Evaluate the formula, and yield each step's operands and then its result."""
        stack: list[np.ndarray] = []
        for kind, given in self.steps:
            count = _count_operands(kind)
            operands = [stack.pop() for _ in range(count)][::-1]
            with np.errstate(all="ignore"):
                if operands:
                    result = (BINARY if count == 2 else UNARY)[kind](*operands)
                else:
                    result = columns[given] if kind == "column" else np.array(given)
                stack.append(np.where(np.abs(result) < LARGEST, result, np.nan))
            yield *operands, stack[-1]


def _count_operands(kind: str) -> int:
    return 2 if kind in BINARY else 1 if kind in UNARY else 0


def _steps(node: ast.expr) -> list[Step]:
    match node:
        case ast.Name(name) | ast.Constant(str(name)):
            return [("column", name)]
        case ast.Constant(int(number) | float(number)):
            return [("number", float(number))]
        case ast.UnaryOp(ast.USub(), operand):
            return [("number", 0.0), *_steps(operand), ("-", None)]
        case ast.BinOp(left, ast.Pow(), ast.Constant(int(power))) if power in (2, 3):
            base = Formula(tuple(_steps(left))).steps
            return [*base, *[*base, ("*", None)] * (power - 1)]
        case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
            return [*_steps(left), *_steps(right), (_OPERATORS[type(operator)], None)]
        case ast.Call(ast.Name("sqrt" | "log" as name), [operand], []):
            return [*_steps(operand), (name, None)]
        case ast.Call(ast.Name("abs"), [operand], []):
            own = Formula(tuple(_steps(operand))).steps
            return [*own, ("number", 0.0), *own, ("-", None), ("max", None)]
        case ast.Call(ast.Name("min" | "max" as name), [first, *others], []) if others:
            rest = (step for other in others for step in (*_steps(other), (name, None)))
            return [*_steps(first), *rest]
    raise SyntaxError
