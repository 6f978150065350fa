"""Random knock-outs and referral bands. Each condition is a text and, apart, a function."""

import operator
from dataclasses import dataclass

import numpy as np
import pandas as pd

import fairexplain as fx
from tests.proofs.links import FORMULAS

RELATIONS = {
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


@dataclass
class Condition:
    text: str
    #: From rows to SQL's three truths: 1 where it is met, 0 where it is not, and 0.5 for unknown.
    truth: object


def with_policy(dice, goal, accepts, rows):
    """The goal under some knock-outs and maybe a band, whom that accepts, and whom it refers."""
    conditions = [draw_condition(dice, rows) for _ in range(dice.choice([0, 1, 1, 1, 2, 3]))]
    knockouts = [
        fx.Knockout(c.text, reason=f"Rule {k}", confirmed=True) for k, c in enumerate(conditions)
    ]
    stated = {"favorable": goal["desired"]} if "desired" in goal else {}
    first, end = goal["model"][0], None
    if not stated and first.has_proba and first.threshold > 0 and dice.chance(0.6):
        end = stated["refer"] = first.threshold * dice.choice([0, 0.5, 0.9])
    models = [fx.wrap(each, **stated) for each in goal["model"]]
    place = dice.randrange(len(models))
    models[place] = fx.wrap(models[place], knockouts=knockouts)

    def is_clear(scored):
        return np.all([each.truth(scored.rows) < 1 for each in conditions], axis=0)

    def refers(scored):
        if end is None:
            return False
        column = scored.fitted[0].classes_.tolist().index(first.favorable)
        is_within = np.all([p[:, column] >= end for p in scored.probabilities], axis=0)
        return (is_within & ~accepts(scored) & is_clear(scored))[0]

    return {"model": models}, lambda scored: accepts(scored) & is_clear(scored), refers


def draw_condition(dice, rows, depth=0):
    if depth == 2 or dice.chance(0.6):
        return _test(dice, rows)
    first, second = (draw_condition(dice, rows, depth + 1) for _ in range(2))
    if dice.chance(0.2):
        return Condition(f"not ({first.text})", lambda r: 1 - first.truth(r))
    word, join = dice.choice([("and", np.minimum), ("and", np.minimum), ("or", np.maximum)])
    text = f"({first.text}) {word} ({second.text})"
    return Condition(text, lambda r: join(first.truth(r), second.truth(r)))


def _test(dice, rows):
    """Its constants are values that some row of a grid has, so that it often ties."""
    numbers = [name for name in rows if rows[name].dtype.kind in "iuf"]
    name = dice.choice([*rows.columns])
    known = rows[name].dropna().tolist()
    if not known or dice.chance(0.3 if rows[name].hasnans else 0.02):
        return Condition(f"{name} is missing", lambda r: r[name].isna().to_numpy(float))
    if name not in numbers or (max(map(abs, known)) < 2**53 and dice.chance(0.15)):
        levels = dice.choices(known, k=dice.randint(1, 2))
        return Condition(f"{name} in {levels!r}", lambda r: _among(r[name], levels))
    sign, other = dice.choice([*RELATIONS, "<", ">", ">"]), dice.choice(numbers)
    text, names, compute = name, [name], lambda r: _floats(r[name])
    if dice.chance(0.45):
        template = dice.choice([*FORMULAS])
        text, names = template.format(x=name, y=other), [name, other]
        compute = lambda r: _formula(template, r[name], r[other])  # noqa: E731
    values = compute(rows)[np.abs(compute(rows)) < 1e18]  # a larger constant is refused
    if dice.chance(0.15) or not len(values):
        bound, names, limit = other, [*names, other], lambda r: _floats(r[other])
    else:
        value = float(dice.choice(values))
        sign = "<=" if sign in ("==", "!=") and abs(value) >= 2**53 else sign
        bound, limit = repr(value), lambda r: np.full(len(r), value)

    def truth(rows):
        is_single = all(str(rows[each].dtype).lower() == "float32" for each in names)
        left, right = (x(rows).astype("float32" if is_single else float) for x in (compute, limit))
        return np.where(np.isnan(left) | np.isnan(right), 0.5, RELATIONS[sign](left, right))

    return Condition(f"{text} {sign} {bound}", truth)


def _floats(values):
    return values.to_numpy(float, na_value=np.nan)


def _formula(template, first, second):
    """It is undefined where a number in it reaches 1e18, but a ratio over zero is infinite."""
    x, y = (np.where(np.abs(n) < 1e18, n, np.nan) for n in map(_floats, (first, second)))
    with np.errstate(all="ignore"):
        values = FORMULAS[template](x, y)
        is_defined = (np.abs(values) < 1e18) & ("**" not in template or x * x < 1e18)
    return np.where(is_defined | np.isinf(values), values, np.nan)


def _among(values, levels):
    return np.array([0.5 if pd.isna(each) else each in levels for each in values.tolist()], float)
