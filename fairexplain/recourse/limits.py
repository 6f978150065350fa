"""Proposing a direction and limits for a variable, which its owner then confirms or corrects."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.codebook import Direction, is_code
from fairexplain.datasets.schema import Level, is_among
from fairexplain.models.base import Model
from fairexplain.recourse.actions import Action
from fairexplain.recourse.exact import as_written
from fairexplain.recourse.features import Features, features_read
from fairexplain.recourse.goal import Goal
from fairexplain.recourse.quantities import Quantity
from fairexplain.recourse.variables import Category, Variable, variable_of

_ROWS = 5000
_PEOPLE = 200
_MOST_LEVELS = 30
#: An order of more levels than this is too long for a user to check.
_MOST_ORDERED = 12
#: Values that fewer than this share of the data have, or go beyond, are not proposed.
_RARE = 0.01
#: The quantiles of a variable to which each person is moved.
_TRIED = np.array([_RARE, 0.1, 0.3, 0.5, 0.7, 0.9, 1 - _RARE])
#: One way must gain the refused this many times as much as the opposite way does.
_CLEAR_LEAD = 2
#: The standard errors by which the recorded outcomes must point the other way to overrule it.
_CLEAR_TREND = 2
#: A number with more steps than this between its limits is asked for in round amounts.
_MOST_STEPS = 1000
#: A number is one of a few on offer, as a loan's term is, if so few values cover this share.
_MOST_ON_OFFER, _COVERED = 20, 0.98
#: A value must occur this often to count as one that is on offer.
_FEWEST_TAKERS = 5
#: Fewer distinct values than this may share a divisor by chance.
_FEWEST_SPACED = 5
_NOISE = 1e-12


@dataclass(frozen=True)
class ProposedLimits:
    """What the data and the model suggest for one variable."""

    #: The variable, with the limits that it has now.
    action: Action
    #: What the proposal rests on, in a sentence.
    evidence: str
    #: ``None`` where the evidence is mixed, and for unordered levels.
    direction: Direction = None
    #: For unordered levels: all that there are, and those that are proposed.
    levels: tuple[Level, ...] = ()
    allowed: tuple[Level, ...] = ()
    #: For unordered levels: all of them, from the one that helps least. Empty if none is proposed.
    order: tuple[Level, ...] = ()
    #: For a number: the ``low``, ``high`` and ``multiple``, or the ``allowed`` values.
    usual: dict[str, Any] = field(default_factory=dict)

    def toward(self, direction: Direction) -> Action:
        """The action with this direction, and with the proposed limits on that side."""
        behind = {"up": "low", "down": "high"}.get(direction or "")
        ahead = {name: value for name, value in self.usual.items() if name != behind}
        return replace(self.action, direction=direction, **ahead)

    def among(self, levels: Sequence[Level]) -> Action:
        """The action with these as its allowed levels."""
        return replace(self.action, allowed=levels)

    def up_along(self, order: Sequence[Level]) -> Action:
        """The action that moves only up this order of all its levels, and only to allowed ones."""
        allowed = None if len(self.allowed) == len(self.levels) else self.allowed
        return replace(self.action, order=order, direction="up", allowed=allowed)


def propose_limits(
    model: Model, goal: Goal, table: Features, actions: Iterable[Action]
) -> list[ProposedLimits]:
    """Propose limits for each action, by trying other values on a sample of refused people."""
    frame, codebook = table.data.frame, table.data.codebook
    rows = frame.iloc[np.random.default_rng(0).permutation(len(frame))[:_ROWS]]
    whole = rows.dropna(subset=features_read([model]))  # a model may take no missing values
    people = (whole if len(whole) else rows)[table.frame.columns]
    refused = people[goal.refused(model, people)]
    trial = _Trial(model, goal, table, (refused if len(refused) else people)[:_PEOPLE])
    did_well, found = _did_well(rows, table, goal), []
    for action in actions:
        variable = variable_of(action, frame[action.name], codebook)
        values = rows[action.name].reset_index(drop=True)
        values = values[values.notna() & ~is_code(values, codebook)]
        if isinstance(variable, Quantity):
            proposed = _direction(variable, action, values, trial, did_well)
            found.append(_with_usual_values(proposed, variable))
        elif variable.kind == "ordinal":
            found.append(_direction(variable, action, values, trial, did_well))
        else:
            found.append(_levels(variable, action, values, trial))
    return found


@dataclass(frozen=True, eq=False)
class _Trial:
    """Some refused people, on whom values are tried."""

    model: Model
    goal: Goal
    table: Features
    people: pd.DataFrame

    def shortfall(self, values: pd.Series, row: Any) -> np.ndarray:
        """How far each person is from the goal, if given the value in this row of a column."""
        people = self.people.copy()
        people[values.name] = values.loc[[row] * len(people)].array
        rows = self.table.refreshed(people)
        return self.goal.shortfall(self.model, rows)

    def best_gains(self, variable: Variable, rising: pd.Series) -> np.ndarray:
        """Two rows: the most that each person gains by a higher value, and by a lower one."""
        tried = rising.iloc[np.rint(_TRIED * (len(rising) - 1)).astype(int)].drop_duplicates()
        now = self.goal.shortfall(self.model, self.people)
        gains = np.array([now - self.shortfall(tried, row) for row in tried.index])
        own = _ranks(self.people[rising.name], variable).to_numpy()
        moves = _ranks(tried, variable).to_numpy()[:, None] - own
        return np.array([gains.max(axis=0, where=way, initial=0) for way in (moves > 0, moves < 0)])


def _did_well(rows: pd.DataFrame, table: Features, goal: Goal) -> pd.Series:
    """1 for each row whose recorded outcome was favorable, 0 if it was not, and NaN if unknown."""
    data = table.data
    if data.target not in rows or not (data.favorable is not None or data.is_regression):
        return pd.Series(np.nan, index=range(len(rows)))
    outcomes = rows[data.target].reset_index(drop=True)
    if data.favorable is None:
        is_good = goal.holds(outcomes.to_numpy(float, na_value=np.nan))
    else:
        is_good = is_among(outcomes, data.favorable)
    return pd.Series(is_good, dtype=float).where(outcomes.notna())


def _direction(
    variable: Variable, action: Action, values: pd.Series, trial: _Trial, did_well: pd.Series
) -> ProposedLimits:
    """Propose the way that the model clearly favors, unless the recorded outcomes contradict it."""
    ranks = _ranks(values, variable).dropna()
    if ranks.nunique() < 2:
        return ProposedLimits(action, "The data has too few values of it to tell.")
    gains = trial.best_gains(variable, values.loc[ranks.sort_values(kind="stable").index])
    (up, down), (helped_up, helped_down) = gains.mean(axis=1), (gains > _NOISE).mean(axis=1)
    if max(up, down) <= _NOISE:
        return ProposedLimits(action, "No other value helped anyone who was tried.")
    if max(up, down) < _CLEAR_LEAD * min(up, down):
        mixed = f"A higher value helps {helped_up:.0%} of the refused, and a lower one"
        return ProposedLimits(action, f"{mixed} {helped_down:.0%}.")
    word, share = ("higher", helped_up) if up > down else ("lower", helped_down)
    helps = f"A {word} value helps {share:.0%} of the refused"
    if np.sign(up - down) * _trend(ranks, did_well) < -_CLEAR_TREND:
        return ProposedLimits(action, f"{helps}, but goes with worse outcomes in the data.")
    return ProposedLimits(action, f"{helps}.", "up" if up > down else "down")


def _ranks(values: pd.Series, variable: Variable) -> pd.Series:
    """Each value as a number or as the place of its level, and NaN if it has neither."""
    if isinstance(variable, Quantity):
        return values.astype(float).replace([*variable.codes, -np.inf, np.inf], np.nan)
    places = {level: place for place, level in enumerate(variable.levels)}
    return values.astype(object).map(places).astype(float)


def _trend(ranks: pd.Series, did_well: pd.Series) -> float:
    """The rank correlation of a variable with a favorable outcome, in standard errors."""
    both = pd.DataFrame({"rank": ranks, "outcome": did_well}).dropna()
    if (both.nunique() < 2).any():
        return 0.0
    return both["rank"].rank().corr(both["outcome"]) * math.sqrt(len(both) - 1)


def _levels(variable: Category, action: Action, values: pd.Series, trial: _Trial) -> ProposedLimits:
    """Propose an order of the levels to move up along, or else the one best level to move to.

    Several allowed levels with no order would let a person be sent from the best to a worse one.
    """
    levels = tuple(variable.levels[place] for place in variable.targets)
    shares = values.value_counts(normalize=True)
    seen = [level for level in shares.index[shares > 0].tolist() if level in levels][:_MOST_LEVELS]
    shortfalls = {each: trial.shortfall(values, (values == each).idxmax()).mean() for each in seen}
    rising = tuple(sorted(seen, key=lambda level: -shortfalls[level]))
    usual = shares.index[shares >= _RARE].tolist()
    common = tuple(level for level in rising if level in usual)
    if not common or shortfalls[common[0]] - shortfalls[common[-1]] <= _NOISE:
        evidence = "No common value helps the refused more than another."
        return ProposedLimits(action, evidence, levels=levels)
    if 2 < len(levels) == len(seen) <= _MOST_ORDERED and action.distances is None:
        evidence = "This is the order in which they help the refused. Correct it if it is wrong."
        return ProposedLimits(action, evidence, levels=levels, allowed=common, order=rising)
    evidence = "Of the common values, this helps the refused most."
    return ProposedLimits(action, evidence, levels=levels, allowed=common[-1:])


def _with_usual_values(proposal: ProposedLimits, variable: Quantity) -> ProposedLimits:
    """Add the limits of a number, which keep to the values or the spacing that the data shows."""
    action = variable.action
    if action.allowed is not None:
        return proposal
    low, high = np.quantile(variable.numbers, [_RARE, 1 - _RARE], method="nearest").tolist()
    usual: dict[str, Any] = {}
    evidence = proposal.evidence
    if (action.step, action.multiple) == (None, None) and high > low:
        if offered := _values_on_offer(variable):
            evidence += " The data keeps to a few values."
            return replace(proposal, evidence=evidence, usual={"allowed": offered})
        spacing = _shared_spacing(variable)
        if spacing:
            usual["multiple"] = _whole(float(spacing))
            evidence += f" The data has only multiples of {float(spacing):,.10g}."
        if variable.column.is_continuous or high - low > _MOST_STEPS * variable.step:
            round_amount = Fraction(10) ** (math.floor(math.log10(high - low)) - 2)
            if not spacing or not round_amount % spacing:
                usual["multiple"] = _whole(float(round_amount))
    multiple = usual.get("multiple", action.multiple)
    low, high = _round_inward(low, high, multiple)
    ends = [low if action.low is None else action.low, high if action.high is None else action.high]
    if low < high and ends[0] < ends[1]:  # type: ignore[operator]
        usual |= {n: v for n, v in (("low", low), ("high", high)) if getattr(action, n) is None}
    return replace(proposal, evidence=evidence, usual=usual)


def _values_on_offer(variable: Quantity) -> tuple[float, ...]:
    """The few values that nearly everyone has, if the column could hold others between them."""
    values, counts = np.unique(variable.numbers, return_counts=True)
    is_common = counts >= max(_RARE * counts.sum(), _FEWEST_TAKERS)
    if is_common.sum() > _MOST_ON_OFFER or counts[is_common].sum() < _COVERED * counts.sum():
        return ()
    common = values[is_common]
    has_gaps = (np.diff(common) > 1.5 * variable.column.step).any()
    return tuple(_whole(float(as_written(value))) for value in common) if has_gaps else ()


def _shared_spacing(variable: Quantity) -> Fraction | None:
    """The largest number that divides every value, if that is more than the column's own step."""
    step = variable.column.step
    steps = np.unique(np.rint(variable.numbers.astype(float) / step))
    if variable.column.is_continuous or len(steps) < _FEWEST_SPACED:
        return None
    shared = math.gcd(*map(int, steps))
    return shared * as_written(step) if shared > 1 else None


def _round_inward(low: float, high: float, multiple: float | None) -> tuple[float, float]:
    """Round two limits toward each other, to two digits and then to a multiple."""
    low, high = _rounded(low, ROUND_CEILING), _rounded(high, ROUND_FLOOR)
    if multiple is None:
        return low, high
    unit = as_written(multiple)
    first, last = math.ceil(as_written(low) / unit), math.floor(as_written(high) / unit)
    return _whole(float(first * unit)), _whole(float(last * unit))


def _rounded(number: float, rounding: str) -> float:
    """Round to two significant digits."""
    return _whole(float(Context(2, rounding).create_decimal(f"{number:.7g}")))


def _whole(number: float) -> float:
    return int(number) if number.is_integer() else number
