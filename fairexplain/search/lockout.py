"""Who is locked out under each of a fit's candidates: refused, and with no way out."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd
from scipy.special import logit

from fairexplain.concurrency import cached_property
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.datasets.policy import POOL
from fairexplain.datasets.splits import Split
from fairexplain.errors import FairexplainError
from fairexplain.metrics import METRICS
from fairexplain.metrics.locked_out import share_locked_out
from fairexplain.metrics.metric import Sample
from fairexplain.models.base import Model
from fairexplain.models.decision import DecisionRule
from fairexplain.models.one_hot import over_variables
from fairexplain.models.scorers import Linear, additive_score
from fairexplain.models.searched import OperatingPoint, SearchedModel, VariedScores
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.whole import Structure, under_rule
from fairexplain.recourse.features import Features
from fairexplain.recourse.goal import Goal, goal_for
from fairexplain.recourse.predictors import read_structure
from fairexplain.recourse.reach import Reach, Reached
from fairexplain.recourse.request import Request
from fairexplain.search.spec import Spec

Part = Literal["validation", "test"]
#: How many people a trial settles, and how many a look at the test rows does.
MOST_PEOPLE = {"validation": 500, "test": 5000}
#: A black box is asked about thousands of points for each person, so they take turns.
_AT_ONCE_FOR_A_BLACK_BOX = 50
#: Far more than a sum in double precision errs by. Anyone this near a threshold goes to the kernel.
_LINEAR_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False)
class Standings:
    """Where some people stand under one candidate. The rest are approved, or have a way out."""

    refused: np.ndarray
    #: Refused, and proved to have no way out.
    proved: np.ndarray
    #: Refused, with no way out found and no proof that there is none.
    unsettled: np.ndarray

    @classmethod
    def of(cls, refused: np.ndarray, has_way_out: np.ndarray, is_proved: np.ndarray) -> Standings:
        stuck = refused & ~has_way_out
        return cls(refused, stuck & is_proved, stuck & ~is_proved)

    @classmethod
    def joined(cls, parts: Sequence[Standings]) -> Standings:
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    @property
    def locked_out(self) -> np.ndarray:
        return self.proved | self.unsettled


@dataclass(frozen=True, eq=False)
class LockoutSurvey:
    """The people on whom ``locked_out`` is measured: everyone, or a fixed sample by group."""

    table: Features
    request: Request
    #: Their positions among the study's rows, fold by fold, and the fold of each.
    rows: np.ndarray
    folds: np.ndarray
    #: How many of the people each one stands for.
    weights: np.ndarray
    #: Each one's group under each attribute, with the small groups pooled.
    groups: pd.DataFrame

    @classmethod
    def draw(
        cls,
        data: Dataset,
        spec: Spec,
        split: Split,
        part: Part,
        label_groups: Callable[[np.ndarray], pd.DataFrame],
        weights: np.ndarray | None = None,
    ) -> LockoutSurvey:
        """Draw from one part of the split. ``label_groups`` gives the groups at some positions.

        ``weights`` are the sample weights of all the study's rows.
        """
        assert spec.recourse is not None
        rows, most = split.scored() if part == "validation" else split.rows(part), MOST_PEOPLE[part]
        weights = np.ones(len(rows)) if weights is None else weights[rows]
        groups = _pool_small_groups(label_groups(rows)[weights > 0])
        rows, weights = rows[weights > 0], weights[weights > 0]
        if len(rows) > most:
            # A stream of its own, since the seed alone also decides the split.
            generator = np.random.default_rng([spec.seed, most])
            drawn, chances = _sample_by_group(groups, most, generator)
            rows, weights, groups = rows[drawn], weights[drawn] / chances, groups.iloc[drawn]
        return cls(Features(data), spec.recourse, rows, split.fold[rows], weights, groups)

    @cached_property
    def reaches(self) -> dict[int, Reach]:
        """For each fold that has any of its people, those with what they can change."""
        people = self.table.frame.iloc[self.rows]
        return {
            fold: Reach(self.table, self.request, people[self.folds == fold])
            for fold in pd.unique(self.folds)
        }

    def settle(self, model: Model) -> Standings:
        """Where its people stand under any one model."""
        return self.settle_folds(dict.fromkeys(self.reaches, model))

    def settle_folds(self, models: Mapping[int, Model]) -> Standings:
        """Where each person stands under the model of the fold that they are scored in."""
        return Standings.joined([settle_model(each, models[k]) for k, each in self.reaches.items()])

    def measure(self, standings: Standings) -> dict[str, float]:
        """A candidate's ``locked_out``, and how many people that counts without a proof."""
        share = METRICS["locked_out"].compute(self._sample(standings))
        return {"locked_out": min(share, 1.0), "unsettled": int(standings.unsettled.sum())}

    def tabulate(self, standings: Standings) -> pd.DataFrame:
        """One row a group: how many of it were examined, and the shares refused and locked out."""
        sample, tables = self._sample(standings), {}
        refusals = replace(sample, locked_out=standings.refused)
        for name, codes in zip(self.groups, self._codes, strict=True):
            columns = {
                "people": np.bincount(codes),
                "refused": share_locked_out(refusals, codes),
                "locked_out": share_locked_out(sample, codes),
                "unsettled": np.bincount(codes, standings.unsettled).astype(int),
            }
            tables[name] = pd.DataFrame(columns, index=self.groups[name].unique())
        table = pd.concat(tables, names=["attribute", "group"]).reset_index()
        return table.sort_values("locked_out", ascending=False, kind="stable", ignore_index=True)

    def _sample(self, standings: Standings) -> Sample:
        unknown = np.zeros(len(self.rows), dtype=bool)
        return Sample(
            ~standings.refused,
            unknown,
            unknown,
            weights=self.weights,
            groupings=self._codes,
            locked_out=standings.locked_out,
        )

    @cached_property
    def _codes(self) -> list[np.ndarray]:
        return [pd.factorize(groups)[0] for _, groups in self.groups.items()]


def require_open_to_people(data: Dataset, spec: Spec) -> None:
    """Refuse actions that do not suit the data, or on a column that the study varies itself."""
    if spec.recourse is None:
        return
    for name in spec.recourse.names:
        if name in spec.sensitive or name in (spec.proxy or {}):
            role = "sensitive" if name in spec.sensitive else "swapped as a proxy"
            raise FairexplainError(
                f"{name!r} is {role}, so changing it is no way out. Leave it out of what people "
                "can change."
            )
    Features(data).read_variables(spec.recourse)


def _sample_by_group(
    groups: pd.DataFrame, size: int, generator: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of a priority sample, and the chance that each had of being drawn.

    A person's chance is inverse to the size of their smallest group, so a small group gets about
    as many places as a large one. The sample exceeds ``size`` only to give each ``SMALL_GROUP``.
    """
    members = [each for name in groups for each in groups.groupby(name).indices.values()]
    smallest = np.full(len(groups), len(groups))
    for each in members:
        smallest[each] = np.minimum(smallest[each], len(each))
    keys = generator.random(len(groups)) * smallest
    limits = np.full(len(groups), np.sort(keys)[size])
    for each in members:
        first_left_out = np.append(np.sort(keys[each]), np.inf)[min(SMALL_GROUP, len(each))]
        limits[each] = np.maximum(limits[each], first_left_out)
    drawn = np.flatnonzero(keys < limits)
    return drawn, np.minimum(limits[drawn] / smallest[drawn], 1)


def _pool_small_groups(labels: pd.DataFrame) -> pd.DataFrame:
    """Pool each attribute's small groups. A pool that is still small takes in the next smallest."""
    pooled = labels.astype(object).reset_index(drop=True)
    for name, groups in pooled.items():
        sizes = groups.value_counts().sort_index().sort_values(kind="stable")
        count = int((sizes < SMALL_GROUP).sum())
        if count:
            count += int(sizes.iloc[:count].sum() < SMALL_GROUP)
            pooled[name] = groups.mask(groups.isin([*sizes.index[:count], POOL]), POOL)
    return pooled


def settle_candidates(
    reach: Reach, model: SearchedModel, rules: Sequence[OperatingPoint]
) -> dict[OperatingPoint, Standings]:
    """Where ``reach``'s people stand under each of these rules on the model's fit."""
    enclosure = _Enclosure(reach, model, rules)
    if not (type(model.scorer) is Linear and enclosure.maximize_linear()):
        enclosure.confirm(reach.at_limits)
    for blend in enclosure.blends:
        enclosure.tighten(blend)
    return {rule: enclosure.read(rule) for rule in rules}


class _Enclosure:
    """What is known of each person's best score under each blend of one fit.

    A point that is found under one blend is scored under all. And a blended score is a weighted
    mean of the two extremes, so the same mean of their ceilings holds for it. That leaves few
    people for whom a partial blend needs a maximization of its own.
    """

    def __init__(self, reach: Reach, model: SearchedModel, rules: Sequence[OperatingPoint]) -> None:
        self._reach, self._model = reach, model.at(OperatingPoint())
        #: The extremes come first, and of those the one with no blend, which is the cheapest.
        self.blends = sorted({rule.blend for rule in rules}, key=lambda b: (0 < b < 1, b))
        self._thresholds = np.unique([rule.threshold for rule in rules])
        self._own = self._model.score_variants(reach.people)
        levels = logit(self._thresholds) if self._own.log_odds else self._thresholds
        self._cuts = levels - levels[0]
        #: By blend: one row a person, with one column a threshold.
        self._approved = {blend: self._approves(self._own, blend) for blend in self.blends}
        self._can_reach = {blend: marks.copy() for blend, marks in self._approved.items()}
        #: By blend: for each person, a margin over the lowest threshold that is out of reach.
        self._ceilings = {blend: np.full(len(reach.people), np.inf) for blend in self.blends}

    def confirm(self, reached: Reached) -> None:
        """Have the fit itself score these points, for those who still fall short somewhere."""
        is_done = np.all([marks[:, -1] for marks in self._can_reach.values()], axis=0)
        matters = ~is_done[reached.owners]
        if matters.any():
            scores = self._model.score_variants(reached.rows[matters])
            for blend, marks in self._can_reach.items():
                np.logical_or.at(marks, reached.owners[matters], self._approves(scores, blend))

    def maximize_linear(self) -> bool:
        """Settle a linear fit for all people at once. False if a rule ties their variables."""
        encoder, scorer = self._model.encoder, self._model.scorer
        best = self._reach.maximize_sum(
            lambda rows: additive_score(scorer, encoder.transform(rows))
        )
        if best is None:
            return False
        scores = self._model.score_variants(best.rows)
        for blend in self.blends:
            self._can_reach[blend][best.owners] |= self._approves(scores, blend)
            highest = scores.blended(blend)
            rounding = _LINEAR_ROUNDING * (1 + np.abs(highest))
            self._ceilings[blend][best.owners] = highest + rounding - logit(self._thresholds[0])
        return True

    def tighten(self, blend: float) -> None:
        """Maximize for those who have a threshold between what they reach and their ceiling."""
        ceilings = self._ceilings
        if 0 < blend < 1 and {0, 1} <= ceilings.keys():
            between = (1 - blend) * ceilings[0] + blend * ceilings[1]
            ceilings[blend] = np.minimum(ceilings[blend], between)
        is_open = ~self._can_reach[blend] & (self._cuts < ceilings[blend][:, None])
        if not is_open.any():
            return
        model = self._model.at(OperatingPoint(float(self._thresholds[0]), blend))
        structure = self._structure
        if not isinstance(structure, Opaque):
            structure = under_rule(structure, model)
        goal, is_warm = Goal(model.favorable), blend != self.blends[0]
        reached = self._reach.maximize(model, goal, structure, self._cuts, is_open, is_warm=is_warm)
        self.confirm(reached)
        # A linear model's blends differ by the same amount at all of a person's points.
        for other in self.blends if type(model.scorer) is Linear else [blend]:
            shift = (other - blend) * (self._own.average - self._own.own)
            ceilings[other] = np.minimum(ceilings[other], reached.ceilings + shift)

    def read(self, rule: OperatingPoint) -> Standings:
        place, blend = self._thresholds.searchsorted(rule.threshold), rule.blend
        is_proved = self._ceilings[blend] <= self._cuts[place]
        refused = ~self._approved[blend][:, place]
        return Standings.of(refused, self._can_reach[blend][:, place], is_proved)

    @cached_property
    def _structure(self) -> Structure | Opaque:
        return read_structure(self._model, False, self._reach.people)

    def _approves(self, scores: VariedScores, blend: float) -> np.ndarray:
        probability = scores.probability(blend)
        return np.column_stack([DecisionRule(t).approves(probability) for t in self._thresholds])


def settle_model(reach: Reach, model: Model) -> Standings:
    """Where ``reach``'s people stand under any model, with its knock-outs and its referrals."""
    people = reach.people
    model = over_variables(model, people.columns.tolist(), reach.table.data.sets)
    goal = goal_for(model, reach.table, None, None)
    refused, structure = goal.refused(model, people), read_structure(model, False, people)
    has_way_out, is_proved = np.zeros_like(refused), np.zeros_like(refused)

    def confirm(reached: Reached) -> None:
        has_way_out[reached.owners[goal.met(model, reached.rows)]] = True
        is_proved[reached.ceilings <= 0] = True

    confirm(reach.at_limits)
    left = np.flatnonzero(refused & ~has_way_out)
    at_once = _AT_ONCE_FOR_A_BLACK_BOX if isinstance(structure, Opaque) else len(people)
    for start in range(0, len(left), at_once):
        is_open = np.isin(np.arange(len(people)), left[start : start + at_once])
        confirm(reach.maximize(model, goal, structure, np.zeros(1), is_open[:, None]))
    return Standings.of(refused, has_way_out, is_proved)
