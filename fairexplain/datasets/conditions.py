"""Conditions on columns, such as ``late > 2 or home == "none"``. They are parsed, and never run.

As in SQL, a comparison with a missing value is not met, and neither is its opposite.
"""

from __future__ import annotations

import ast
import keyword
import operator
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import pairwise
from numbers import Number
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairexplain.datasets.arrays import Array, floats_of
from fairexplain.datasets.cleaning import spelling_key
from fairexplain.datasets.formulas import Formula
from fairexplain.datasets.schema import Level, numpy_dtype
from fairexplain.errors import FairexplainError, listing

Relation = Literal["<", "<=", "==", "!=", ">=", ">"]
Columns = Mapping[str, Array]

MOST_CHARACTERS = 2000
_COMPARE: dict[Relation, Callable[[Any, Any], np.ndarray]] = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
_RELATIONS: dict[type, Relation] = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.GtE: ">=",
    ast.Gt: ">",
}
_OPPOSITE: dict[Relation, Relation] = {
    "<": ">=",
    "<=": ">",
    "==": "!=",
    "!=": "==",
    ">=": "<",
    ">": "<=",
}
_MIRRORED: dict[Relation, Relation] = {"<": ">", "!=": "!=", ">": "<"}
_TOKEN = re.compile(
    r"""(?P<quoted> `(?:[^`]|``)+` | "(?:[^"]|"{2})*" | '(?:[^']|'')*')
    | (?P<typeset> ["\u201c\u201e][^"\u201c\u201d]*["\u201c\u201d]
        | ['\u2018][^'\u2019]*['\u2019])
    | [<>=!]=|<>|&&|\|\||\w+|\s+|.""",
    re.VERBOSE,
)
#: How SQL, spreadsheets and word processors write what the parser knows by another name.
_SYNONYMS = {
    "=": "==",
    "<>": "!=",
    "\N{NOT EQUAL TO}": "!=",
    "\N{LESS-THAN OR EQUAL TO}": "<=",
    "\N{GREATER-THAN OR EQUAL TO}": ">=",
    "\N{MINUS SIGN}": "-",
    "true": "True",
    "false": "False",
    **dict.fromkeys(("&", "&&", "and"), " and "),
    **dict.fromkeys(("|", "||", "or"), " or "),
    **{word: word for word in ("not", "in", "is")},
}
_GRAMMAR = (
    'Write comparisons such as bankruptcies > 0, debt / income >= 0.6, home == "none", '
    'purpose in ["car", "boat"] or income is missing, and join them with and, or and not. Put a '
    "name with spaces or signs in backticks."
)


@dataclass(frozen=True)
class Comparison:
    """Two formulas, in a relation. It is not met where either one is undefined."""

    left: Formula
    relation: Relation
    right: Formula

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.left.inputs, *self.right.inputs]))

    def met(self, columns: Columns) -> np.ndarray:
        numbers = {name: _numbers_in(name, columns[name]) for name in self.columns}
        left, right = (_evaluate(side, numbers) for side in (self.left, self.right))
        if all(numpy_dtype(columns[name].dtype) == np.float32 for name in self.columns):
            left, right = left.astype(np.float32), right.astype(np.float32)  # 0.3 is then 0.3
        return _COMPARE[self.relation](left, right) & ~(np.isnan(left) | np.isnan(right))


@dataclass(frozen=True)
class Among:
    """That a column has one of some levels or, if ``is_negated``, some other level."""

    column: str
    levels: tuple[Level, ...]
    is_negated: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def met(self, columns: Columns) -> np.ndarray:
        values = columns[self.column]
        levels = self.levels
        if numpy_dtype(values.dtype) == np.float32:
            levels = tuple(float(np.float32(x)) if isinstance(x, float) else x for x in levels)
        codes, distinct = pd.factorize(values)
        held = distinct.tolist()
        self._require_comparable(held)
        is_met = [(value in levels) != self.is_negated for value in held]
        return np.array([*is_met, False])[codes]  # a missing value has the code -1

    def _require_comparable(self, held: list[Any]) -> None:
        """Refuse a level that no value of this kind could equal."""
        texts = sum(isinstance(value, str) for value in held)
        for level in self.levels if held else ():
            if isinstance(level, bool):
                is_wrong, kind = any(value not in (0, 1) for value in held), "true or false"
            elif isinstance(level, str):
                is_wrong, kind = not texts, "text"
            else:
                is_wrong, kind = texts == len(held), "numbers"
            if is_wrong:
                raise FairexplainError(
                    f"A condition takes {self.column!r} for {kind}, and it holds "
                    f"{listing(held, 5)}. Compare it with such a value: text in quotes, and a "
                    "number, true or false without."
                )


@dataclass(frozen=True)
class Missing:
    """That a column has no value or, if ``is_negated``, that it has one."""

    column: str
    is_negated: bool = False

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    def met(self, columns: Columns) -> np.ndarray:
        return np.asarray(pd.isna(columns[self.column])) != self.is_negated


@dataclass(frozen=True)
class Junction:
    """That all of some conditions are met, or any of them."""

    kind: Literal["all", "any"]
    parts: tuple[Condition, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for part in self.parts for name in part.columns))

    def met(self, columns: Columns) -> np.ndarray:
        join = operator.and_ if self.kind == "all" else operator.or_
        return reduce(join, (part.met(columns) for part in self.parts))


Test = Comparison | Among | Missing
#: Each ``not`` has been carried down to the tests.
Condition = Test | Junction


@lru_cache(256)
def parse_condition(text: str) -> Condition:
    if len(text) > MOST_CHARACTERS:
        raise FairexplainError(f"A condition may have {MOST_CHARACTERS:,} characters at most.")
    source = _TOKEN.sub(_as_python, text).strip()
    try:
        return _read(ast.parse(source, mode="eval").body, is_negated=False)
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        raise FairexplainError(f"Cannot read the condition {text!r}. {_hint(text)}") from None


def with_infinite_ratios(condition: Condition) -> Condition:
    """The condition, in which a ratio over zero is beyond every limit, as debt to no income is.

    Formulas are undefined there, so this adds tests of the dividend and the divisor.
    """
    if isinstance(condition, Junction):
        return Junction(condition.kind, tuple(map(with_infinite_ratios, condition.parts)))
    if not isinstance(condition, Comparison) or condition.relation == "==":
        return condition
    left, right, relation = condition.left, condition.right, condition.relation
    sign: Relation = "!=" if relation == "!=" else ">" if ">" in relation else "<"
    ways = [_over_zero(left, sign, right), _over_zero(right, _MIRRORED[sign], left)]
    found = tuple(way for way in ways if way is not None)
    return Junction("any", (condition, *found)) if found else condition


def _over_zero(ratio: Formula, sign: Relation, limit: Formula) -> Condition | None:
    """That a ratio divides a number of this sign by zero, and that its limit is defined."""
    parts, zero = ratio.as_quotient(), Formula((("number", 0.0),))
    if parts is None or not parts[1].inputs:
        return None
    dividend, divisor = parts
    if not (dividend.inputs or _COMPARE[sign](dividend.values({}), 0)):
        return None
    tests = (
        Comparison(divisor, "==", zero),
        Comparison(dividend, sign, zero),
        Comparison(limit, "==", limit),
    )
    return Junction("all", tuple(test for test in tests if test.columns))


def tests_in(condition: Condition) -> Iterator[Test]:
    if isinstance(condition, Junction):
        for part in condition.parts:
            yield from tests_in(part)
    else:
        yield condition


def other_spellings(levels: Collection[Level], held: Iterable[Any]) -> list[str]:
    """Those of the values ``held`` that differ from one of the levels only in case or spacing."""
    keys = {spelling_key(level) for level in levels if isinstance(level, str)}
    others = (value for value in held if isinstance(value, str) and value not in levels)
    return [value for value in others if spelling_key(value) in keys]


def is_plain_name(column: str) -> bool:
    """Whether a condition can name this column without backticks."""
    is_reserved = keyword.iskeyword(column) or column.lower() in _SYNONYMS
    return column.isascii() and column.isidentifier() and not is_reserved


def _as_python(token: re.Match[str]) -> str:
    """A quoted name becomes a string, as in a formula, and a text becomes ``+"text"``."""
    typed = token[0]
    if token["quoted"] or token["typeset"]:
        mark = typed[0]
        text = typed[1:-1].replace(mark * 2, mark)
        return repr(text) if mark == "`" else f"+{text!r}"
    if typed == "#":  # Python would drop the rest as a comment
        return "?"
    if typed.lower() in _SYNONYMS:
        return _SYNONYMS[typed.lower()]
    if keyword.iskeyword(typed):  # a column such as class
        return repr(typed)
    return " " if typed.isspace() else typed


def _hint(text: str) -> str:
    if re.search(r"\d\s*%", text):
        return "Write a percentage as the table holds it, without the sign: 45, or 0.45."
    if re.search(r"[<>=]\s*\d+[, ]\d", text):
        return "Write a number with a decimal point and no thousands separator: 10000, or 0.5."
    if re.search(r"""[<>]=?\s*(["'\u201c\u2018]|\d+[-/.]\d+[-/.]\d)""", text):
        return 'Only numbers have an order. List the levels, as in grade in ["E", "F"].'
    return _GRAMMAR


def _read(node: ast.expr, is_negated: bool) -> Condition:
    match node:
        case ast.UnaryOp(ast.Not(), operand):
            return _read(operand, not is_negated)
        case ast.BoolOp(junction, operands):
            parts = tuple(_read(each, is_negated) for each in operands)
            return Junction("all" if isinstance(junction, ast.And) != is_negated else "any", parts)
        case ast.Compare(left, [relation], [right]):
            return _test(left, relation, right, is_negated)
        case ast.Compare(first, relations, others):  # as in 18 <= age < 21
            pairs = zip(pairwise([first, *others]), relations, strict=True)
            links: list[ast.expr] = [ast.Compare(a, [each], [b]) for (a, b), each in pairs]
            return _read(ast.BoolOp(ast.And(), links), is_negated)
    return Among(_column(node), (True,), is_negated)


def _test(left: ast.expr, relation: ast.cmpop, right: ast.expr, is_negated: bool) -> Test:
    is_opposite = isinstance(relation, ast.IsNot | ast.NotIn | ast.NotEq) != is_negated
    match relation, right:
        case ast.Is() | ast.IsNot(), ast.Name(word) if word.lower() in ("missing", "null"):
            return Missing(_column(left), is_opposite)
        case ast.In() | ast.NotIn(), ast.List(items) | ast.Tuple(items) | ast.Set(items) if items:
            return Among(_column(left), tuple(map(_level, items)), is_opposite)
        case ast.In() | ast.NotIn(), _:  # one level in parentheses
            return Among(_column(left), (_level(right),), is_opposite)
        case ast.Eq() | ast.NotEq(), _ if _is_column(left) and _is_level(right):
            return Among(_column(left), (_level(right),), is_opposite)
        case ast.Eq() | ast.NotEq(), _ if _is_column(right) and _is_level(left):
            return Among(_column(right), (_level(left),), is_opposite)
    if type(relation) not in _RELATIONS:
        raise SyntaxError
    stated = _RELATIONS[type(relation)]
    test = Comparison(
        Formula.of(left), _OPPOSITE[stated] if is_negated else stated, Formula.of(right)
    )
    numbers = [side.values({}) for side in (test.left, test.right) if not side.inputs]
    if not test.columns or np.isnan(numbers).any():
        raise SyntaxError
    return test


def _is_column(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) or isinstance(getattr(node, "value", None), str)


def _column(node: ast.expr) -> str:
    match node:
        case ast.Name(name) | ast.Constant(str(name)):
            return name
    raise SyntaxError


def _is_level(node: ast.expr) -> bool:
    constant = node.operand if isinstance(node, ast.UnaryOp) else node
    return isinstance(constant, ast.Constant) and not _is_column(node)


def _level(node: ast.expr) -> Level:
    match node:
        case ast.UnaryOp(ast.UAdd(), ast.Constant(str(text))):
            return text
        case ast.UnaryOp(ast.USub(), ast.Constant(int(number) | float(number))):
            return -number
        case ast.Constant(int(number) | float(number)):
            return number
    raise SyntaxError


def _numbers_in(name: str, values: Array) -> np.ndarray:
    if values.dtype.kind not in "fiub":
        held = pd.factorize(values)[1].tolist()
        if others := [str(value) for value in held if not isinstance(value, Number | np.bool_)]:
            raise FairexplainError(
                f"A condition takes {name!r} for a number, and it holds text or dates, such as "
                f'{others[0]!r}. List its levels in quotes, as in home in ["none", "other"].'
            )
        values = np.asarray(values, dtype=object)
    return floats_of(values)


def _evaluate(formula: Formula, numbers: Mapping[str, np.ndarray]) -> np.ndarray:
    """A column alone is taken as it is, so that an infinite ratio exceeds every limit."""
    kind, given = formula.steps[0]
    return (
        numbers[given] if (kind, len(formula.steps)) == ("column", 1) else formula.values(numbers)
    )
