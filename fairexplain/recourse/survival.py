"""Survival: how much advice refitted models accept, and the margin at which a given share is."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np
import pandas as pd

from fairexplain.models.base import Model
from fairexplain.models.structure.columns import Opaque
from fairexplain.recourse.cohorts.batch import Question
from fairexplain.recourse.cohorts.explanations import pose_people
from fairexplain.recourse.explainer import Explainer
from fairexplain.recourse.goal import Goal
from fairexplain.recourse.margins import Margin, MeanScore, average_scores
from fairexplain.recourse.options import Options
from fairexplain.recourse.request import Request
from fairexplain.recourse.robustness import Adviser, RobustnessChecks
from fairexplain.recourse.tasks import run_together

#: A margin is fitted to the advice for at most this many people with a way out, among these many.
_MOST_ADVISED, _MOST_REFUSED = 150, 400
#: For a black box, whose refits are all asked about every point, both are divided by this.
_FEWER_FOR_A_BLACK_BOX = 3
#: With advice for fewer people than this, a share says too little.
_FEWEST_ADVISED = 8
#: The work for each of them. It is not the request's, so that more work does not move the margin.
_WORK = 10_000
#: The same two limits where survival is measured for a report.
_MOST_MEASURED, _WORK_A_MEASURED_PERSON = 300, 20_000
_ROWS_SCORED = 2000
#: The most levels that are tried, and how near the share one must come to end the search.
_MOST_TRIES, _NEAR = 8, 0.01


@dataclass(frozen=True, eq=False)
class Advice:
    """The option of least effort for each of some people who have one."""

    #: The people's places in their table, and for each the option's whole row and its effort.
    places: np.ndarray
    rows: pd.DataFrame
    efforts: np.ndarray

    def __len__(self) -> int:
        return len(self.places)

    def survival(self, refits: Sequence[Model], goal: Goal) -> np.ndarray:
        """For each refit, the share of these options that it accepts."""
        return np.array([goal.met(refit, self.rows).mean() for refit in refits])

    def extra_effort(self, plain: Advice) -> float:
        """The median share by which a person's effort exceeds theirs in the ``plain`` advice."""
        ratios = pd.Series(self.efforts, self.places) / pd.Series(plain.efforts, plain.places)
        return max(float(ratios.median()) - 1, 0.0)


def for_least_effort(request: Request) -> Request:
    """The request under the same limits, for nothing but the least effort."""
    return replace(request, distance=request.total, objectives=(), method="auto")  # type: ignore[arg-type]


def for_margin(request: Request) -> Request:
    """All of a request that a margin depends on. Costs only rank a whole set, so they do not."""
    costs = {} if request.distance == "each" else request.costs
    return replace(
        for_least_effort(request),
        costs=costs,
        work=_WORK,
        seconds=None,
        max_options=Request.max_options,
    )


def draw_refused(explainer: Explainer, people: pd.DataFrame, most: int) -> pd.DataFrame:
    """A seeded sample of those who are refused, and not merely referred."""
    order = np.random.default_rng(explainer.request.seed).permutation(len(people))
    drawn = people.iloc[order[: 50 * most]]
    rows = drawn.drop(columns=[explainer.data.target], errors="ignore")
    return drawn[explainer.goals[0].refused(explainer.models[0], rows)].head(most)


def advise(solver: Explainer, people: pd.DataFrame) -> Advice:
    """Find each person's least effort. Someone whose search fails has no advice."""
    places, rows, efforts = [np.empty(0, int)], [], [np.empty(0)]
    for problems in pose_people(solver, people):
        grids = problems.grids
        results = run_together(solver.solve(problems[k]) for k in range(len(problems)))
        found = {
            person: result.points
            for person, result in enumerate(results)
            if not isinstance(result, Exception) and len(result.points)
        }
        if found:
            options = Options.of(grids, found)
            whose, points = options.people[options.firsts], options.points[options.firsts]
            places.append(grids.people.places[whose])
            rows.append(grids.rows(whose, points, grids.people.heading))
            efforts.append(options.efforts[options.firsts])
    table = pd.concat(rows, ignore_index=True) if rows else people.iloc[:0]
    return Advice(np.concatenate(places), table, np.concatenate(efforts))


@dataclass(frozen=True, eq=False)
class Survival:
    """How advice fares under refits, with the margin and without it."""

    #: How many refused people were advised.
    people: int
    plain: Advice
    lasting: Advice
    #: For each refit, the share of that advice which it accepts.
    plain_shares: np.ndarray
    lasting_shares: np.ndarray


def measure_survival(question: Question, people: pd.DataFrame, refits: Sequence[Model]) -> Survival:
    """Try the advice for a sample of these people on refits that had no part in the margin."""
    request, checks = for_least_effort(question.request), question.checks
    request = replace(request, work=min(request.work, _WORK_A_MEASURED_PERSON))
    lasting = replace(question, request=request).adviser()
    explainer = lasting.explainer
    plain = Adviser(explainer.models, explainer.table, request, replace(checks, margin=None))
    refused = draw_refused(explainer, people, _MOST_MEASURED)
    before, after = (advise(each.solver, refused) for each in (plain, lasting))
    judges, goal = explainer.table.models(list(refits)), explainer.goals[0]
    shares = (each.survival(judges, goal) if len(each) else np.empty(0) for each in (before, after))
    return Survival(len(refused), before, after, *shares)


def fit_margin(
    explainer: Explainer,
    checks: RobustnessChecks,
    share: float,
    averaged: Sequence[Model],
    judges: Sequence[Model],
    kind: str = "refits",
) -> Margin:
    """Find the level at which the judges accept about this share of the advice.

    The advice is the least effort for a seeded sample of the data's refused people, so the margin
    does not depend on who is asked about later.

    Args:
        explainer: Of one model, with a request from ``for_margin``.
        averaged: The refits whose scores are averaged with the model's.
        judges: Further refits, which the advice is tried on.
        kind: What to call them.
    """
    table, goal = explainer.table, explainer.goals[0]
    margin, judges = Margin(tuple(averaged), None), table.models(list(judges))

    def advise_at(level: float | None, people: pd.DataFrame) -> Advice:
        tried = replace(checks, margin=replace(margin, level=level))
        return advise(Adviser(explainer.models, table, explainer.request, tried).solver, people)

    def survival_at(level: float) -> float | None:
        found = advise_at(level, refused.iloc[advised])
        advice = lasting[level] = replace(found, places=advised[found.places])
        return advice.survival(judges, goal).mean() if len(advice) >= _FEWEST_ADVISED else None

    means = average_scores(explainer, averaged)
    fewer = _FEWER_FOR_A_BLACK_BOX if isinstance(means[0].structure, Opaque) else 1
    refused = draw_refused(explainer, table.frame, _MOST_REFUSED // fewer)
    plain = advise_at(None, refused)
    advised, lasting = np.sort(plain.places)[: _MOST_ADVISED // fewer], dict[float, Advice]()
    tried_on = f"{len(judges)} {kind}" if len(judges) > 1 else "the other model"
    if len(plain) >= _FEWEST_ADVISED and (held := plain.survival(judges, goal).mean()) >= share:
        note = f"No margin is needed: for a sample of the data, {held:.0%} of the plain advice "
        return Margin((), None, f"{note}survives under {tried_on}.")
    cut, noise = _locate_cut(explainer, means)
    guess = cut + 1.5 * NormalDist().inv_cdf(share) * noise
    found = _search_level(survival_at, share, guess, noise)
    if found is None:
        note = (
            "Too few people in the data have a way out to measure how much advice survives. The "
            f"margin is only an estimate for {share:.0%}, from how far the scores of fits differ."
        )
        return replace(margin, level=guess, note=note)
    level, held = found
    advice = lasting[level]
    note = (
        f"Options must clear a margin, so that about {share:.0%} of the advice survives a refit. "
        f"In a sample of the data, {held:.0%} does under {tried_on}, for a median of "
        f"{advice.extra_effort(plain):,.0%} more effort, and {len(advice) / len(advised):.0%} "
        "of those with a way out keep one. That is no promise for any one option."
    )
    return replace(margin, level=level, note=note)


def _locate_cut(explainer: Explainer, means: Sequence[MeanScore]) -> tuple[float, float]:
    """Where the model's decision turns on the mean score, and how far fits differ near there."""
    rows = explainer.frame.iloc[:: len(explainer.frame) // _ROWS_SCORED + 1]
    scores = np.min([[score(rows) for score in mean.scorers] for mean in means], axis=0)
    model = explainer.table.without_policy(explainer.models[0])
    mean = scores.mean(axis=0)
    cut = float(np.quantile(mean, 1 - explainer.goals[0].met(model, rows).mean()))
    near = np.argsort(np.abs(mean - cut), kind="stable")[: len(rows) // 5 + 1]
    noise = float(scores[:, near].std(axis=0).mean())
    return cut, noise or 0.2 * float(mean.std()) or 1.0


def _search_level(
    survival_at: Callable[[float], float | None], share: float, level: float, step: float
) -> tuple[float, float] | None:
    """The level whose survival is nearest to the share, with that survival.

    Survival rises with the level, until too few people have a way to measure it. The steps double
    until the share is enclosed, and from then on the next level is interpolated.
    """
    measured: dict[float, float] = {}
    low, high = -np.inf, np.inf
    for _ in range(_MOST_TRIES):
        held = survival_at(level)
        if held is not None:
            measured[level] = held
            if abs(held - share) <= _NEAR:
                break
        if held is not None and held < share:
            low = level
        else:
            high = level
        if np.isinf(high - low):
            level, step = (low + step if np.isinf(high) else high - step), 2 * step
        elif high in measured:
            part = (share - measured[low]) / (measured[high] - measured[low])
            level = low + float(np.clip(part, 0.2, 0.8)) * (high - low)
        else:
            level = (low + high) / 2
    return min(measured.items(), key=lambda pair: abs(pair[1] - share), default=None)
