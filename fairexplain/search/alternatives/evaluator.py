"""Fitting one configuration of the levers, and scoring it at the champion's approval rate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy.special import expit

from fairexplain.concurrency import cached_property
from fairexplain.datasets.dataset import Dataset, Outcome
from fairexplain.datasets.policy import Groups, weights_in
from fairexplain.datasets.splits import Split
from fairexplain.datasets.variants import require_sensitive
from fairexplain.errors import FairexplainError, require_known
from fairexplain.models.base import Model, apply_knockouts
from fairexplain.models.decision import DecisionRule
from fairexplain.models.families.family import Params
from fairexplain.models.monotone import apply_orders, monotone_constraints
from fairexplain.models.one_hot import over_variables
from fairexplain.models.searched import OperatingPoint
from fairexplain.models.wrapped import WrappedModel
from fairexplain.search.alternatives.boosters import Trainer, raw_scores, sum_boosters
from fairexplain.search.alternatives.levers import TILTED
from fairexplain.search.alternatives.scoring import EvaluationSet, candidate_scores
from fairexplain.search.alternatives.spec import AlternativesSpec
from fairexplain.search.alternatives.tilting import Group, tilt_path
from fairexplain.search.lockout import LockoutSurvey, Part, require_open_to_people
from fairexplain.search.scoring import Candidate, TiltedPoint
from fairexplain.verification.verifier import Verifier

if TYPE_CHECKING:
    from lightgbm import Booster


@dataclass(frozen=True, eq=False)
class Boosters:
    """A trial's fits, from which each of its candidates is added up."""

    columns: list[str]
    outcome: Booster
    memberships: dict[Group, Booster]


@dataclass(frozen=True, eq=False)
class _Fold:
    trainer: Trainer
    fitted: np.ndarray
    scored: pd.DataFrame
    #: Each fit, with its scores. No hyperparameter moves one, so trials share them.
    memberships: dict[Any, tuple[Booster, np.ndarray]] = field(default_factory=dict)


class AlternativesEvaluator:
    """Fits and scores a search's trials. Making one checks the specification against the data."""

    library = "lightgbm"

    def __init__(self, data: Dataset, spec: AlternativesSpec, split: Split) -> None:
        data = data.collapsed
        self.data, self.spec, self.split = data, spec, split
        self.outcome = outcome = Outcome.of(data)
        self.truth, self.known = outcome.truth(data.frame), outcome.known(data.frame)
        require_sensitive(data.frame, spec.sensitive, data.codebook)
        hidden = (*spec.sensitive, spec.split_time, spec.split_group)
        readable = [name for name in data.features if name not in hidden]
        require_known(spec.columns, readable, "column that an alternative may read")
        require_known(spec.monotone, data.features, "column with a direction")
        require_open_to_people(data, spec)
        codebook = spec.grouping_codebook(data)
        groups = Groups.of(data.frame, spec.sensitive, spec.bands, spec.reference, codebook)
        self.groups = replace(groups, weights=weights_in(data.frame, spec.weights))
        #: The classes in scikit-learn's order, so that a booster gives the same chance as there.
        self.labels = pd.Categorical([outcome.other, outcome.favorable]).categories.tolist()
        self._sign = 1 if self.labels[1] == outcome.favorable else -1
        met = apply_knockouts(spec.champion.knockouts, data.expanded.frame)
        self._knocked_out = np.asarray(met.any(axis=1))

    def people(self, rows: np.ndarray) -> EvaluationSet:
        allows_small_reference = self.spec.group_rules == 1
        return EvaluationSet(
            rows, self.truth, self.known, self.groups, allows_small_reference, self._knocked_out
        )

    @cached_property
    def validation(self) -> EvaluationSet:
        return self.people(self.split.scored())

    @cached_property
    def lockout(self) -> LockoutSurvey:
        """The validation people on whom every candidate's ``locked_out`` is measured."""
        return self.draw_survey("validation")

    def draw_survey(self, part: Part) -> LockoutSurvey:
        labels, weights = self.groups.labels, self.groups.weights
        weighted = weights if len(weights) else None
        return LockoutSurvey.draw(self.data, self.spec, self.split, part, labels.take, weighted)

    @cached_property
    def folds(self) -> list[_Fold]:
        split = self.split
        return [self._fold(split.fitted_for(k), split.scored_in(k)) for k in range(split.folds)]

    def constraints(self, params: Params) -> dict[str, int]:
        """Whether a trial is fitted so that the favorable chance rises or falls with a column."""
        ways = self._final.trainer.constraints(params)
        return {name: self._sign * way for name, way in ways.items()}

    def keeps_directions(self, model: Model) -> bool:
        """Whether a candidate's score is proved to keep every direction that the search states."""
        data, spec = self.data, self.spec
        score = over_variables(model.without_policy, data.features, data.sets)
        verifier = Verifier(score, data, self.outcome.favorable, orders=spec.orders)
        return all(verifier.keeps_direction(name, way) for name, way in spec.monotone.items())

    def evaluate(
        self, model: str, params: Params, rules: Sequence[OperatingPoint] | None = None
    ) -> tuple[list[Candidate], Boosters | None]:
        """Each rule's validation scores, pooled over the folds, and with one fold its fits.

        A fit has no candidate where ``why_no_candidate`` applies, which is no failure.
        """
        columns, folds = self._columns(params), self.folds
        settles = rules is None and self.spec.recourse is not None
        fits = [fold.trainer.outcome(columns, params) for fold in folds]
        parts = [raw_scores(fit, f.scored[columns]) for fit, f in zip(fits, folds, strict=True)]
        log_odds = self._sign * np.concatenate(parts)

        @cache
        def membership(group: Group) -> np.ndarray:
            pooled = [self._membership(fold, params, group)[1] for fold in folds]
            return self._sign * np.concatenate(pooled)

        if rules is None:
            rate = self.spec.champion.approval_rate
            if model == TILTED:
                rules = [*tilt_path(log_odds, membership, self.validation, rate)]
            else:
                threshold = self.validation.threshold_for(expit(log_odds), rate)
                rules = [] if threshold is None else [OperatingPoint(threshold)]
        candidates = []
        for rule in rules:
            scores = expit(log_odds + sum(w * membership(g) for g, w in tilts_of(rule).items()))
            measured = candidate_scores(self.validation.sample(scores, rule.approves(scores)))
            if not np.isnan(measured["impact_ratio"]):
                candidates.append(Candidate(rule, measured))
        if not candidates:
            return [], None
        pairs = zip(folds, fits, strict=True)
        boosters = [self._boosters(fold, fit, params, rules) for fold, fit in pairs]
        if settles:
            candidates = [self._with_lockouts(each, boosters) for each in candidates]
        return candidates, boosters[0] if len(boosters) == 1 else None

    def _with_lockouts(self, candidate: Candidate, boosters: Sequence[Boosters]) -> Candidate:
        models = {fold: self.model(each, candidate.rule) for fold, each in enumerate(boosters)}
        measured = self.lockout.measure(self.lockout.settle_folds(models))
        return Candidate(candidate.rule, {**candidate.scores, **measured})

    def refit(
        self, model: str, params: Params, rules: Sequence[OperatingPoint]
    ) -> tuple[list[Candidate], Boosters]:
        """A stored trial again: its rules' validation scores, and the fits to hand out."""
        candidates, boosters = self.evaluate(model, params, rules)
        if not candidates:
            raise FairexplainError("Fitted again, this model has no impact ratio to compare.")
        if boosters is None:
            fit = self._final.trainer.outcome(self._columns(params), params)
            boosters = self._boosters(self._final, fit, params, rules)
        return candidates, boosters

    def model(self, boosters: Boosters, rule: OperatingPoint) -> WrappedModel:
        """A candidate, with the champion's knock-outs and a band that refers a like share."""
        tilts, favorable = tilts_of(rule), self.outcome.favorable
        terms = [(boosters.memberships[group], weight) for group, weight in tilts.items()]
        booster = sum_boosters(boosters.outcome, terms)
        refer = self._end_of_band(booster, boosters.columns, rule)
        return WrappedModel(
            booster,
            favorable,
            DecisionRule(rule.threshold, "above", favorable, refer),
            boosters.columns,
            labels=self.labels,
            trained_with=[*dict.fromkeys(attribute for attribute, _ in tilts)],
            knockouts=self.spec.champion.knockouts,
        )

    def _end_of_band(
        self, booster: Booster, columns: list[str], rule: OperatingPoint
    ) -> float | None:
        """The score down to which it refers as many of the validation rows as the champion."""
        referral_rate, people = self.spec.champion.referral_rate, self.validation
        if not referral_rate:
            return None
        rows = self.data.expanded.frame[columns].iloc[people.rows]
        scores = expit(self._sign * raw_scores(booster, rows))
        sample = people.sample(scores, rule.approves(scores))
        rate = sample.mean(sample.decisions) + referral_rate
        end = people.threshold_for(scores, rate)
        end = people.nearest_cut(scores, rate) if end is None else end
        # Ties, or a very small share, can leave no room below the cut-off but an empty band.
        return min(end, float(np.nextafter(rule.threshold, 0)))

    @cached_property
    def _final(self) -> _Fold:
        """The fold that final models are fitted on.

        Its scored rows are never read, and must not be the test rows.
        """
        return self._fold(self.split.fitted_finally(), self.split.scored()[:1])

    def _columns(self, params: Params) -> list[str]:
        """The columns that a trial reads. A one-hot set is dropped or read whole."""
        return self.data.sets.columns(self.spec.columns_of(params))

    def _fold(self, fitted: np.ndarray, scored: np.ndarray) -> _Fold:
        rows = self.data.expanded.frame[self.data.sets.columns(self.spec.columns)]
        rows = apply_orders(rows, self.spec.orders)
        fitted = self.validation.to_fit(fitted)
        second = self.truth[fitted] == (self._sign > 0)
        stated = monotone_constraints(self.spec.monotone, self._sign)
        trainer = Trainer(rows.iloc[fitted], second, self.people(fitted).weights, stated)
        return _Fold(trainer, fitted, rows.iloc[scored])

    def _membership(self, fold: _Fold, params: Params, group: Group) -> tuple[Booster, np.ndarray]:
        columns = self._columns(params)
        key = (group, params["monotone"], *columns)
        if key not in fold.memberships:
            attribute, name = group
            require_known([attribute], self.spec.sensitive, "attribute in a tilt")
            groups = self.groups.each[attribute].among(fold.fitted)
            if name not in groups.names:  # a stored tilt may call the code 1 "1.0"
                name = name.removesuffix(".0")
            is_member = groups.probabilities_of(name)
            fit = fold.trainer.membership(columns, params, self._sign * is_member)
            fold.memberships[key] = fit, raw_scores(fit, fold.scored[columns])
        return fold.memberships[key]

    def _boosters(
        self, fold: _Fold, fit: Booster, params: Params, rules: Sequence[OperatingPoint]
    ) -> Boosters:
        groups = dict.fromkeys(group for rule in rules for group in tilts_of(rule))
        memberships = {group: self._membership(fold, params, group)[0] for group in groups}
        return Boosters(self._columns(params), fit, memberships)


def tilts_of(rule: OperatingPoint) -> dict[Group, float]:
    tilts = rule.tilts if isinstance(rule, TiltedPoint) else ()
    return {(attribute, group): weight for attribute, group, weight in tilts}


def why_no_candidate(spec: AlternativesSpec) -> str:
    """Explain a search whose fits all ended well, and gave no candidate."""
    tied = "too many people share one score for a cut-off to give the champion's approval rate"
    untilted = (
        ", or the columns say nothing of who is in which group" if TILTED in spec.models else ""
    )
    return f"No fit has given a candidate: {tied}{untilted}. Search with more columns."
