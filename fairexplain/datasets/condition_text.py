"""A condition written out: in words for a reader, and as text from the choices of a form."""

from __future__ import annotations

from dataclasses import dataclass

from fairexplain.datasets.codebook import Codebook, spelling
from fairexplain.datasets.conditions import (
    Among,
    Comparison,
    Condition,
    Junction,
    Missing,
    is_plain_name,
)
from fairexplain.datasets.formulas import BINARY, UNARY, Formula
from fairexplain.datasets.schema import Level

#: Each relation as it is typed, and in words.
NUMBER_RELATIONS = {
    ">": "is above",
    ">=": "is at least",
    "<": "is below",
    "<=": "is at most",
    "==": "is",
    "!=": "is not",
}
LEVEL_RELATIONS = {"in": "is one of", "not in": "is none of"}
GAP_RELATIONS = {"is missing": "is missing", "is not missing": "is not missing"}

#: How tightly each sign binds. A name, a number and a function bind tighter than any.
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2}
_TIGHTEST = 3
_SIGNS = {"*": "\N{MULTIPLICATION SIGN}"}
_FUNCTIONS = {"min": "the lesser", "max": "the greater", "sqrt": "the root", "log": "the log"}


@dataclass(frozen=True)
class SimpleCondition:
    """One column in one relation, which a form can offer as choices."""

    column: str
    relation: str
    #: One number, some levels or nothing, as the relation needs.
    values: tuple[Level, ...] = ()

    @property
    def text(self) -> str:
        """As it would be typed."""
        name = self.column if is_plain_name(self.column) else _quote(self.column, "`")
        typed = [_quote(v, '"') if isinstance(v, str) else spelling(v) for v in self.values]
        if self.relation not in LEVEL_RELATIONS:
            return " ".join([name, self.relation, *typed])
        if len(typed) == 1:
            return f"{name} {'==' if self.relation == 'in' else '!='} {typed[0]}"
        return f"{name} {self.relation} [{', '.join(typed)}]"


def simplify(condition: Condition) -> SimpleCondition | None:
    """The condition as one column in one relation, or ``None`` if it is richer."""
    match condition:
        case Missing(column, is_negated):
            return SimpleCondition(column, "is not missing" if is_negated else "is missing")
        case Among(column, levels, is_negated):
            return SimpleCondition(column, "not in" if is_negated else "in", levels)
        case Comparison(Formula((("column", column),)), relation, limit) if not limit.inputs:
            return SimpleCondition(column, relation, (float(limit.values({})),))
    return None


def condition_in_words(condition: Condition, codebook: Codebook) -> str:
    """Such as 'debt is above 40 and home is "none"', with the codebook's labels."""
    match condition:
        case Junction(kind, parts):
            words = [_part_in_words(part, kind, codebook) for part in parts]
            return (" and " if kind == "all" else " or ").join(words)
        case Missing(column, is_negated):
            return f"{codebook.label(column)} is {'not missing' if is_negated else 'missing'}"
        case Among(column, (bool(truth),), True):
            return condition_in_words(Among(column, (not truth,)), codebook)
        case Among(column, levels, is_negated):
            names = [_level_in_words(codebook.level(column, level)) for level in levels]
            if len(names) == 1:
                verb = "is not" if is_negated else "is"
            else:
                verb = LEVEL_RELATIONS["not in" if is_negated else "in"]
            return f"{codebook.label(column)} {verb} {', '.join(names)}"
    left, right = (_formula_in_words(side, codebook) for side in (condition.left, condition.right))
    return f"{left} {NUMBER_RELATIONS[condition.relation]} {right}"


def _part_in_words(part: Condition, kind: str, codebook: Codebook) -> str:
    words = condition_in_words(part, codebook)
    return f"({words})" if isinstance(part, Junction) and part.kind != kind else words


def _level_in_words(level: Level) -> str:
    return f'"{level}"' if isinstance(level, str) else spelling(level).lower()


def _formula_in_words(formula: Formula, codebook: Codebook) -> str:
    stack: list[tuple[str, int]] = []  # each operand's words, and how tightly it binds
    for kind, given in formula.steps:
        if kind in UNARY:
            stack.append((f"{_FUNCTIONS[kind]} of ({stack.pop()[0]})", _TIGHTEST))
        elif kind in BINARY:
            right, left = stack.pop(), stack.pop()
            stack.append(_operation_in_words(kind, left, right))
        else:
            words = codebook.label(given) if kind == "column" else f"{given:,.12g}"
            stack.append((words, _TIGHTEST))
    return stack[0][0]


def _operation_in_words(
    sign: str, left: tuple[str, int], right: tuple[str, int]
) -> tuple[str, int]:
    if sign not in _BINDING:
        return f"{_FUNCTIONS[sign]} of ({left[0]}; {right[0]})", _TIGHTEST
    binding = _BINDING[sign]
    first = left[0] if left[1] >= binding else f"({left[0]})"
    second = right[0] if right[1] > binding else f"({right[0]})"
    if (first, sign) == ("0", "-"):
        return f"-{second}", _TIGHTEST
    return f"{first} {_SIGNS.get(sign, sign)} {second}", binding


def _quote(text: str, mark: str) -> str:
    return mark + text.replace(mark, mark * 2) + mark
