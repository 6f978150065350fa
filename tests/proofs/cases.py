"""Random questions, each put to ``fx.explain``, to ``fx.explain_all`` and to the oracle."""

import itertools
import math
import random
import warnings
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np
import pandas as pd

import fairexplain as fx
from tests.proofs import models, oracle, tables
from tests.proofs.links import links_for
from tests.proofs.policies import with_policy
from tests.proofs.scorecards import Points

MOST_POINTS = 8000
MOST_POINTS_FOR_GOWER = 60
RANGES_EVERY = 4
#: The share of the questions about a class that get knock-outs or a referral band.
WITH_POLICY = 0.15
#: The share of all questions that ask for dependable options.
OR_BETTER = 0.3
TIED = ("ties", "round efforts")
MOVES = ["up", "down", "any"]


@dataclass
class Scored:
    """The models' own answers about some rows, one line a model."""

    fitted: list
    rows: pd.DataFrame

    @cached_property
    def outputs(self):
        return np.array([getattr(each, "predict", each)(self.rows) for each in self.fitted])

    @cached_property
    def probabilities(self):
        """A list, so that each model's keep their own precision."""
        return [each.predict_proba(self.rows) for each in self.fitted]


@dataclass
class Company:
    """Some people who are asked the same question in one call of ``fx.explain_all``."""

    people: list
    arguments: dict

    @cached_property
    def summary(self):
        people = pd.concat(self.people, ignore_index=True)
        return fx.explain_all(people=people, workers=1, **self.arguments).people


@dataclass
class Case:
    """The arguments of one question, and the oracle's view of it."""

    corner: str
    arguments: dict
    brute: oracle.BruteForce
    fitted: list
    #: From ``Scored`` rows to whether every model gives the desired outcome.
    accepts: object
    company: Company
    #: The person's row in that company.
    place: int
    is_referred: bool

    def check(self):
        """The answer's status and route, and what is wrong with it, if anything."""
        with warnings.catch_warnings(action="ignore"):
            try:
                answer = fx.explain(**self.arguments)
            except Exception as error:
                # A CatBoost model of a few trees can score each of its levels as an unknown one.
                if "fitted on other levels" in str(error):
                    return "asked", "none", None
                return "error", "none", f"{type(error).__name__}: {error}"
            fault, points = self.brute.fault(answer), []
            if not fault and len(answer.rows) and self.arguments["seed"] % RANGES_EVERY == 0:
                fault, points = self.brute.range_fault(answer, len(answer.rows) // 2)
            if not fault:  # in a table, its options are confirmed in other batches
                fault, points = self._fault_in_company(answer), sorted(self.brute.pareto_set)
            if fault and self._depends_on_the_batch(answer, points):
                return "undecidable", answer.route, None
        return answer.status, answer.route, fault

    def _fault_in_company(self, answer):
        """What is wrong when the person is one row of a table."""
        row = self.company.summary.iloc[self.place]
        if self.is_referred or row.status == "referred":
            return None if self.is_referred == (row.status == "referred") else "wrong referral"
        fault = self.brute.summary_fault(row)
        advice = answer.sentence(0) if len(answer.rows) else ""
        if not fault and (row.status, row.advice) != (answer.status, advice):
            fault = "another answer"
        return fault and f"{fault} in a table"

    def _depends_on_the_batch(self, answer, points):
        """On an exact tie, a matrix product may round otherwise in a batch of another size."""
        grid, accepted = self.brute.grid, self.brute.accepted
        disputed = self.brute.pareto_set ^ (set(grid.places(answer.rows)) - {None})
        suspects = [0, *points[:10], *sorted(disputed)[:10]]
        if self.brute.or_better:
            suspects += [k for each in suspects[1:] for k in self.brute.list_further(each)][:100]
        return any(
            (self.accepts(Scored(self.fitted, grid.rows.take([k] * size))) != accepted[k]).any()
            for k in suspects
            for size in (1, 2, 3, 7, 31)
        )


def cases(
    seed,
    tables_of_people,
    questions,
    tables_for_a_booster=None,
    people_a_table=3,
    with_a_policy=WITH_POLICY,
    or_better=OR_BETTER,
):
    """Questions about some small tables of people, in the data and under the models of one seed."""
    dice, seeds = tables.Dice(seed), itertools.count()
    policy_dice, further_dice = tables.Dice(-seed), random.Random(f"further {seed}")
    links, data, fitted = draw_world(dice)
    libraries = {type(getattr(each, "given", each)).__module__.split(".")[0] for each in fitted}
    is_booster = libraries <= {"lightgbm", "xgboost", "catboost", "fairexplain"}  # or one wrapped
    if is_booster and tables_for_a_booster:
        tables_of_people = tables_for_a_booster
    for _ in range(tables_of_people):
        if (first := _grid(dice, links)).size > MOST_POINTS:
            continue
        others = [replace(first, own=_person(dice, links)) for _ in range(people_a_table - 1)]
        grids = [first, *(grid for grid in others if _can_share_limits(grid, first))]
        scored = [Scored(fitted, grid.rows) for grid in grids]
        people = [_row(links, grid) for grid in grids]
        common = {
            "data": data,
            "actionable": [*map(_action, first.limits)],
            "costs": {each.column.name: float(each.cost) for each in first.limits},
        }
        for _ in range(questions):
            try:
                goal, accepts = _goal(dice, dice.choice(scored))
                is_class, referred = (
                    not isinstance(goal.get("desired"), tuple),
                    [False] * len(grids),
                )
                if is_class and policy_dice.chance(with_a_policy):
                    rows = policy_dice.choice(grids).rows
                    goal, accepts, refers = with_policy(policy_dice, goal, accepts, rows)
                    referred = [*map(refers, scored)]
                accepted = [*map(accepts, scored)]
            except Exception as error:
                if isinstance(error, ValueError | TypeError) or "CatBoost" in type(error).__name__:
                    break  # the models refuse some of the rows
                raise
            rules, options = _question(dice, first.columns, max(grid.size for grid in grids))
            options["or_better"] = further_dice.random() < or_better
            asked = common | goal | options | {"rules": [*rules], "seed": next(seeds)}
            company = Company(people, asked)
            for place, grid in enumerate(grids):
                if not accepted[place][0] or dice.chance(0.05):
                    brute = oracle.BruteForce(grid, accepted[place], [*rules.values()], **options)
                    arguments = asked | {"person": company.people[place]}
                    yield Case(
                        dice.corner,
                        arguments,
                        brute,
                        fitted,
                        accepts,
                        company,
                        place,
                        referred[place],
                    )


def _can_share_limits(grid, first):
    """A limit that is one float off is drawn only for a value: the oracle fills a gap from it."""
    limited = (each.column.name for each in first.limits if each.low is not None)
    has_new_gap = any(grid.own[name] is None and first.own[name] is not None for name in limited)
    return not has_new_gap and grid.size <= MOST_POINTS


def _row(links, grid):
    cells = [each.series([grid.own[each.name]]) for each in links.columns]
    return links.own_columns(pd.concat(cells, axis=1))


def draw_world(dice):
    while True:
        columns = tables.table(dice)
        links = links_for(dice, columns, tables.frame_of)
        frame = links.own_columns(tables.frame_of(columns))
        columns = links.as_columns(frame)
        try:
            fitted = [models.model(dice, columns, frame) for _ in range(1 + dice.chance(0.15))]
            outcomes = [Scored([each], frame).outputs[0] for each in fitted]
        except Exception:  # this step or estimator does not suit this table
            continue
        kinds = {str(getattr(each, "classes_", callable(each))) for each in fitted}
        if len(kinds) == 1 and all(len(set(each)) > 1 for each in outcomes):
            if not any(links.review.values()):
                return links, frame, fitted
            # Loading would turn text into categories, which some of the models were not fitted on.
            return links, replace(fx.load(frame, review=links.review), frame=frame), fitted


def _person(dice, links):
    columns, row = links.columns, dice.randrange(tables.ROWS)
    own = {column.name: column.at(row) for column in columns}
    for column in columns:
        corner = "missing categories" if column.unit is None else "missing numbers"
        if (column.places < 0).any() and dice.chance(0.1, corner):
            own[column.name] = None
    if dice.chance(0.05, "undefined functions"):
        own["a"] = dice.choice(columns[0].known[-8:])
    return own


def _grid(dice, links):
    columns, own = links.columns, _person(dice, links)
    chosen = [
        columns[0],
        *(column for column in columns[1:] if dice.chance(0.6, *TIED, "linked columns")),
    ]
    chosen = chosen[1:] if len(chosen) > 1 and dice.chance(0.1) else chosen
    limits = [_limits(dice, column, own[column.name]) for column in chosen]
    while (grid := oracle.Grid(columns, own, limits, links)).size > MOST_POINTS and len(limits) > 1:
        limits = limits[:-1]
    return grid


def _question(dice, columns, most_points):
    """The rules, each with the oracle's check of it, and the other options."""
    rules = []
    while len(rules) < 2 and dice.chance(0.2, "ties", "rules on large values"):
        rules.append(_rule(dice, columns))
    extras = {
        "changes": dice.chance(0.3 if dice.corner == "totals" else 0.08),
        "gower": most_points <= MOST_POINTS_FOR_GOWER and dice.chance(0.05),
    }
    has_total = dice.chance(0.12, "totals", "round efforts")
    options = {
        "max_changes": dice.randint(1, 2) if dice.chance(0.15) else None,
        "distance": dice.choice(["weighted", "euclidean"]) if has_total else "each",
        "objectives": tuple(name for name, is_asked in extras.items() if is_asked),
    }
    return dict(rules), options


def _limits(dice, column, own):
    levels, unit = column.levels, column.unit
    limits = oracle.Limits(column)
    if dice.corner == "round efforts":
        limits.direction, limits.high = "up", int(own) + len(levels) // 4 + 1
        return limits
    limits.cost = Fraction(dice.choice(["1", "1", "1", "2", "0.1", "0.3", "1e-14"]))
    if dice.chance(0.15, "listed values"):
        limits.allowed = dice.sample(levels, min(len(levels), dice.randint(2, 9)))
    if column.is_ordered:
        limits.direction = dice.choice(["both"] * 6 + ["up", "down"])
        low, high = sorted(dice.sample(levels, 2), key=levels.index)
        if unit is not None:
            low, high = (low - unit, high) if dice.chance(0.5) else (low, levels[-1] + unit)
            low, high = (_number(dice, column, end, own is not None) for end in (low, high))
        limits.low = low if dice.chance(0.15, "computed limits") else None
        limits.high = high if dice.chance(0.15, "computed limits") else None
    if unit is None and dice.chance(0.2):
        choices = ["0", "1", "1", "2", "0.1", "0.3"]
        sizes = {(j, k): dice.choice(choices) for j in range(4) for k in range(j)}
        places = range(len(levels))
        limits.matrix = [
            [Fraction(sizes.get((max(j, k), min(j, k)), 0)) for k in places] for j in places
        ]
    if unit is not None:
        is_small = abs(levels[-1]) < 1000 * unit
        steps = [unit, 2 * unit, 3 * unit, *[unit / 2] * is_small]
        steps = [Fraction(f"{float(step):.3g}") for step in steps]
        is_long = limits.span / limits.stride > 2 * len(levels)
        if dice.chance(0.2) or (is_long and (unit > 1000 or len(levels) > 9 or dice.chance(0.9))):
            limits.step = steps[0] if len(levels) > 9 else dice.choice(steps)
            limits.is_multiple = is_small and unit >= 0.01 and dice.chance(0.3, "linked columns")
    return limits


def _number(dice, column, number, may_be_off):
    """A limit as users write it, or as their arithmetic leaves it: one float too high or low."""
    if may_be_off and abs(number) < 10**14 and dice.chance(0.2, "computed limits"):
        return math.nextafter(float(number), dice.choice([-math.inf, math.inf]))
    return _plain(column, number)


def _plain(column, value):
    if column.unit is None:
        return value
    return int(value) if column.dtype.kind != "f" else float(value)


def _action(limits):
    column = limits.column
    return fx.Action(
        column.name,
        low=limits.low,
        high=limits.high,
        **{"multiple" if limits.is_multiple else "step": limits.step and float(limits.step)},
        direction=limits.direction,
        allowed=limits.allowed and [_plain(column, value) for value in limits.allowed],
        distances=limits.matrix and np.array(limits.matrix, dtype=float),
        labels=limits.matrix and column.levels,
    )


def _rule(dice, columns):
    first, second = dice.sample(columns, 2)
    names, unit = (first.name, second.name), second.unit or 1
    if first.is_ordered and second.is_ordered and dice.chance(0.5):
        times = Fraction(dice.choice(["1", "1", "1", "2", "0.1", "1/3", "-1"]))
        ours, theirs = (oracle.position(c, dice.choice(c.known)) for c in (first, second))
        plus = Fraction(f"{float(ours - times * theirs):.12g}")  # a point on the boundary
        rule = fx.AtMost(*names, times=float(times), plus=float(plus))
        return rule, oracle.at_most(*names, times, plus)
    moves, follows = (dice.choice(MOVES) if c.is_ordered else "any" for c in (first, second))
    by = Fraction(f"{float(unit * dice.randint(0, 3) * second.is_ordered):.3g}")
    rule = fx.IfThen(first.name, moves, second.name, follows, by=float(by))
    return rule, oracle.if_then(first.name, moves, second.name, follows, by)


def _goal(dice, scored):
    """An outcome to ask for. Its cut-off is often the very score of some row, or of the best."""
    fitted, first = scored.fitted, scored.fitted[0]
    given = [getattr(each, "given", each) for each in fitted]

    def score_of_a_row(scores):
        if not np.isfinite(scores).all():
            raise ValueError("The model overflows.")
        is_rare = dice.chance(0.3, "extreme outputs", "undefined functions", "missing categories")
        return float(scores.max() if is_rare else dice.choice(scores))

    if any(isinstance(each, Points) for each in fitted):
        return _cut_in_points(dice, scored, given)
    if not callable(first) and not hasattr(first, "classes_"):
        scores, side = scored.outputs[0], dice.choice([1, -1])
        end, other = side * score_of_a_row(side * scores), float(dice.choice(scores))
        if dice.chance(0, "round efforts"):  # a quarter of a range, where the solver has a ceiling
            end, side = float(scores[0] + np.ptp(scored.rows["a"]) - 1.5), 1
        low, high = sorted([end, other if dice.chance(0.25) else side * math.inf])

        def is_within(scored):
            numbers = scored.outputs.astype(float)
            return ((numbers >= low) & (numbers <= high)).all(axis=0)

        return {"model": given, "desired": (low, high)}, is_within
    classes = [0, 1] if callable(first) else first.classes_.tolist()
    label = dice.choice([each for each in classes if each != scored.outputs[0, 0]])
    has_proba = all(takes_a_threshold(each) for each in fitted)
    if any(getattr(each, "needs_threshold", False) for each in fitted):
        if not has_proba:
            raise ValueError("The models have no question in common.")
    elif not has_proba or dice.chance(0.6):
        return {"model": given, "desired": label}, lambda s: (s.outputs == label).all(axis=0)
    place = classes.index(label)
    cut = score_of_a_row(scored.probabilities[0][:, place])
    cut = min(max(cut if dice.chance(0.6) else round(cut, 1), 0), 1)
    wrapped = [fx.wrap(each, favorable=label, threshold=cut) for each in given]
    return {"model": wrapped}, lambda s: np.all([p[:, place] >= cut for p in s.probabilities], 0)


def _cut_in_points(dice, scored, given):
    """The cut-off is mostly the very total of some row."""
    if not all(isinstance(each, Points) for each in scored.fitted):
        raise ValueError("The models have no question in common.")
    cut = float(dice.choice(scored.outputs[0])) + dice.choice([0, 0, 0, 0.05, -0.5])
    side, sign = dice.choice([("above", 1), ("above", 1), ("below", -1)])
    wrapped = [fx.wrap(each, threshold=cut, favorable_side=side) for each in given]
    return {"model": wrapped}, lambda s: (sign * s.outputs >= sign * cut).all(axis=0)


def takes_a_threshold(model):
    return hasattr(model, "predict_proba") and (hasattr(model, "fit") or hasattr(model, "given"))
