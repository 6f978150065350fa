"""Random models, each put to ``fx.verify`` and scored on every row that its table allows."""

import math
import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import logit

import fairexplain as fx
from tests.proofs import tables
from tests.proofs.cases import draw_world, takes_a_threshold
from tests.proofs.policies import draw_condition
from tests.proofs.scorecards import Points

MOST_ROWS = 60_000
#: What a float32 model's rounding can do, as a share of the size of its scores.
ROUNDING = 1e-4


@dataclass
class Lender:
    """A model under a rule, with the oracle's own arithmetic for that rule."""

    wrapped: object
    #: From rows to the score, on which higher is better, and to the decision by that score alone:
    #: 2 for an approval, 1 for a referral and 0 for a refusal.
    merit: object
    by_score: object
    knockouts: list

    def grades(self, rows):
        is_clear = np.all([each.truth(rows) < 1 for each in self.knockouts], axis=0)
        return self.by_score(rows) * is_clear


@dataclass
class BruteForce:
    """The model's answers for every combination of the columns' values."""

    links: object
    lender: Lender

    @cached_property
    def values(self):
        """For each column, its values in order, and then those outside the order."""
        return [(*_in_order(column), *_outside(column)) for column in self.links.columns]

    @cached_property
    def shape(self):
        return tuple(map(len, self.values))

    @cached_property
    def rows(self):
        places = np.indices(self.shape).reshape(len(self.shape), -1)
        parts = zip(self.links.columns, self.values, places, strict=True)
        cells = [c.series(values).take(k).reset_index(drop=True) for c, values, k in parts]
        return pd.concat(cells, axis=1)

    @cached_property
    def exists(self):
        """Where a formula is undefined, the column's value is a matter of record."""
        is_defined = [~np.isnan(each.exact(self.rows)) for each in self.links.formulas]
        return np.all([np.ones(len(self.rows), bool), *is_defined], axis=0).reshape(self.shape)

    @cached_property
    def merit(self):
        scores = np.reshape(self.lender.merit(self.links.own_columns(self.rows)), self.shape)
        return np.where(self.exists, scores, np.nan)

    @cached_property
    def grades(self):
        grades = self.lender.grades(self.links.own_columns(self.rows)).reshape(self.shape)
        return np.where(self.exists, grades, np.nan)

    def lines(self, table, axis):
        """For each person of the table, their entries along one column, and their own place."""
        own = [
            [values.index(column.at(row)) for row in range(tables.ROWS)]
            for column, values in zip(self.links.columns, self.values, strict=True)
        ]
        others = tuple(places for k, places in enumerate(own) if k != axis)
        return np.moveaxis(table, axis, -1)[others], np.array(own[axis])

    def sensitive_fault(self, axis, found):
        lines, own = self.lines(self.grades, axis)
        theirs = lines[np.arange(len(own)), own]
        turned = (np.abs(lines - theirs[:, None]) > 0).any(axis=1)
        if fault := self._count_fault(axis, found, turned, lines):
            return fault
        additive = _on_scale(self.merit, found.scale)
        if found.bound == 0 and _spread(self.merit, axis) > self._noise(self.merit):
            return "false claim of no effect"
        if additive is not None and _spread(additive, axis) > found.bound + self._noise(additive):
            return "false bound"
        if found.largest_change > found.bound or found.proved != (
            found.largest_change == found.bound
        ):
            return "inconsistent bound"
        if additive is not None and not math.isnan(found.reverse_bound):
            moves = np.diff(additive, axis=axis)
            lesser = min(np.nanmax(way * moves, initial=0) for way in (1, -1))
            if lesser > found.reverse_bound + self._noise(additive):
                return "false reverse bound"
            is_seen = found.proved and self._has_every_row(additive)
            if is_seen and found.reverse_change > lesser + self._noise(additive):
                return "wrong reverse change"
        if found.example is None:
            return "no example" if found.largest_change > 0 else None
        shown = _on_scale(self.lender.merit(self._own_rows(found.example)), found.scale)
        if shown is not None and abs(np.ptp(shown) - found.largest_change) > self._noise(shown):
            return "wrong example"
        return self._pair_fault(axis, found.example)

    def monotone_fault(self, axis, found):
        count, sign = len(_in_order(self.links.columns[axis])), 1 - 2 * (found.direction == "down")
        lines, own = self.lines(self.grades, axis)
        is_approved = (lines[np.arange(len(own)), own] == 2) & (own < count)
        is_better = sign * np.arange(count) > sign * own[:, None]
        turned = is_approved & (is_better & (lines[:, :count] < 2)).any(axis=1)
        if fault := self._count_fault(axis, found, turned, lines):
            return fault
        if found.status == "proved":
            for table, noise in ((self.merit, self._noise(self.merit)), (self.grades, 0)):
                ordered = np.moveaxis(table, axis, 0)[:count][::sign]
                if (np.fmax.accumulate(ordered) - ordered > noise).any():
                    return "false proof"
        if (found.status == "violated") != (found.example is not None):
            return "no example"
        if found.example is None:
            return None
        rows = self._own_rows(found.example)
        merit, grades = self.lender.merit(rows), self.lender.grades(rows)
        is_scored = len(set(merit) - {0, 2}) > 0
        if is_scored and not (merit[1] < merit[0] or grades[1] < grades[0]):
            return "wrong example"
        column = self.links.columns[axis]
        before, after = found.example.rows[column.name].tolist()
        if column.unit is None:
            before, after = column.levels.index(before), column.levels.index(after)
        return self._pair_fault(axis, found.example) if sign * after > sign * before else "no move"

    def _count_fault(self, axis, found, turned, lines):
        is_known = ~np.isnan(lines).any(axis=1)
        if found.is_count_exact and (turned & ~found.affected & is_known).any():
            return "missed a person"
        is_whole = _has_no_value_between(self.links.columns[axis])
        return "false person" if is_whole and (found.affected & ~turned & is_known).any() else None

    def _own_rows(self, pair):
        """An example's rows as the model takes them. A column that it lacks is not read."""
        rows = tables.frame_of(self.links.columns)[:2].assign(
            **{name: pair.rows[name].array for name in pair.rows}
        )
        derived = {each.name: rows[each.name] for each in self.links.formulas if each.name in rows}
        return self.links.own_columns(rows.drop(columns=[*derived])).assign(**derived)

    def _pair_fault(self, axis, pair):
        for place, column in enumerate(self.links.columns):
            if column.name not in pair.rows:
                continue
            values = pair.rows[column.name]
            if place != axis and values.nunique(dropna=False) > 1:
                return "the pair differs in another column"
            allowed = column.series(self.values[place])
            is_within = values.isin(allowed) | (values.isna() & allowed.hasnans)
            if column.unit is not None:
                is_within |= values.between(*column.series([column.known[0], column.known[-1]]))
            if not is_within.all():
                return "the pair is outside the ranges"
        return None

    def _has_every_row(self, table):
        """Whether the table has an entry for every row within the ranges."""
        is_whole = all(map(_has_no_value_between, self.links.columns))
        return is_whole and not self.links.formulas and not np.isnan(table).any()

    def _noise(self, scores):
        return ROUNDING * np.nanmax(np.abs(scores), initial=1e-30) + self._resolution

    @cached_property
    def _resolution(self):
        """Where huge float32 terms cancel, the model's own scores come in coarse binary steps."""
        if not (self.rows.select_dtypes("number").abs() > 1e6).any(axis=None):
            return 0
        scores = self.merit[self.exists]
        step = next((2.0**-k for k in range(20) if not (scores * 2**k % 1).any()), 0)
        return 2 * step if step < 1 / 8 else 0


def _in_order(column):
    if column.unit is None:
        return [*dict.fromkeys(column.known)]
    return [level for level in column.levels if level != column.hole]


def _has_no_value_between(column):
    """With other units, the range holds values that the oracle does not try."""
    return float(column.unit or 1) in (1, 0.1, 0.01)


def _outside(column):
    return [None] * bool((column.places < 0).any())


def _spread(table, axis):
    spreads = np.fmax.reduce(table, axis=axis) - np.fmin.reduce(table, axis=axis)
    return np.nanmax(spreads, initial=0)


def _on_scale(merit, scale):
    """The scores on an additive scale, where the oracle can tell that from the model's answers."""
    merit = np.asarray(merit, dtype=float)
    if scale == "log-odds":
        return np.where((merit > 1e-3) & (merit < 1 - 1e-3), logit(merit.clip(0, 1)), np.nan)
    return merit if scale in ("probability", "score") else None


def _draw_lender(dice, fitted, frame):
    given = getattr(fitted, "given", fitted)
    conditions = [draw_condition(dice, frame) for _ in range(dice.choice([0, 0, 0, 1, 2]))]
    knockouts = [fx.Knockout(each.text, reason="A rule", confirmed=True) for each in conditions]
    ask = getattr(fitted, "predict", fitted)
    if isinstance(fitted, Points) or not (callable(fitted) or hasattr(fitted, "classes_")):
        side, sign = dice.choice([("above", 1), ("below", -1)])
        stated, merit = {"favorable_side": side}, lambda rows: sign * ask(rows).astype(float)
    else:
        classes = [0, 1] if callable(fitted) else fitted.classes_.tolist()
        label, sign = dice.choice(classes), 1
        is_cut = getattr(fitted, "needs_threshold", False) or len(classes) == 2
        if not (is_cut and takes_a_threshold(fitted)):
            grade = lambda rows: 2 * (ask(rows) == label)  # noqa: E731
            wrapped = fx.wrap(given, favorable=label, knockouts=knockouts)
            return Lender(wrapped, grade, grade, conditions), False
        stated = {"favorable": label}
        merit = lambda rows: fitted.predict_proba(rows)[:, classes.index(label)]  # noqa: E731
    # Cut-offs lie well between two people's scores, so that rounding decides nothing.
    scores = np.unique(merit(frame)).astype(float)
    is_wide = np.diff(scores) > 10 * ROUNDING * np.abs(scores).max()
    cuts = (scores[:-1] + np.diff(scores) / math.e)[is_wide].tolist()
    end, cut = sorted(dice.choices(cuts, k=2))
    if end < cut and dice.chance(0.3):
        stated["refer"] = sign * end
    else:
        end = cut
    wrapped = fx.wrap(given, threshold=sign * cut, knockouts=knockouts, **stated)

    def by_score(rows):
        return np.sum([merit(rows) >= each for each in (end, cut)], axis=0)

    return Lender(wrapped, merit, by_score, conditions), True


def check_model(seed, budget=0.02):
    """For each claim about one seed's model: its corner, its kind, and its fault, if any."""
    dice = tables.Dice(seed)
    with warnings.catch_warnings(action="ignore"):
        links, data, (fitted, *_) = draw_world(dice)
        try:
            lender, has_scores = _draw_lender(dice, fitted, getattr(data, "frame", data))
            brute = BruteForce(links, lender)
            if math.prod(brute.shape) > MOST_ROWS or np.isinf(brute.merit + brute.grades).any():
                return []
        except (ValueError, TypeError, IndexError, fx.FairexplainError):
            # The model refuses some rows or ties them all, or the rule cannot be stated.
            return []
        columns = links.columns
        directions = {c.name: dice.choice(["up", "down"]) for c in columns if c.is_ordered}
        names = [column.name for column in columns]
        try:
            checked = fx.verify(
                lender.wrapped, data, sensitive=names, monotone=directions, budget=budget
            )
        except Exception as error:
            if "fitted on other levels" in str(error) or "Were the gaps filled" in str(error):
                return []
            return [(dice.corner, "error", f"{type(error).__name__}: {error}")]
        claims = []
        for axis, found in enumerate(checked.influences):
            if not has_scores:
                found = _without_scale(found)
            kind = "black box" if "black box" in found.note else "bounded"
            claims.append(("extreme" if found.proved else kind, brute.sensitive_fault(axis, found)))
        for found in checked.monotonicities:
            claims.append((found.status, brute.monotone_fault(names.index(found.column), found)))
    return [(dice.corner, *claim) for claim in claims]


def _without_scale(found):
    """The oracle has only this model's decisions, so it cannot measure the change."""
    change = 0.0 if math.isnan(found.largest_change) else found.largest_change
    return replace(found, scale="unknown", largest_change=change)
