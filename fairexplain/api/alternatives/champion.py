"""Scoring a study's rows by the champion or, where it may have seen them, by a refitted copy."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from fairexplain.api.alternatives.rows import Rows
from fairexplain.api.studies.alternatives import ranked_sample
from fairexplain.case.case import Case
from fairexplain.case.evidence import decide, result_columns
from fairexplain.case.settings import Affects
from fairexplain.datasets.derived import derived_in, moved_by
from fairexplain.datasets.schema import Labels
from fairexplain.errors import FairexplainError
from fairexplain.fairness.decisions import Decisions
from fairexplain.metrics.intervals import effective_size
from fairexplain.models.base import Model, spelled
from fairexplain.models.knockouts import columns_of
from fairexplain.models.one_hot import over_variables
from fairexplain.models.refitting import CannotRefit, outcomes_as_classes, refit
from fairexplain.models.stating import decision_of, with_decision, with_knockouts
from fairexplain.models.wrapped import as_model
from fairexplain.search.alternatives.champion import Champion
from fairexplain.search.alternatives.scoring import EvaluationSet
from fairexplain.search.alternatives.spec import AboutChampion

#: Beyond the noise of a fit, a copy's approval rate in a group may be this far from the champion's.
_MOST_DRIFT = 0.04
_UNLIKE = "a copy with its settings approves other shares of the groups than it does"

#: Fits a copy of the champion on the rows at some positions.
_Fit = Callable[[np.ndarray], Model]


@dataclass(frozen=True, eq=False)
class _Scored(Champion):
    """A champion, with whom it refers. A study keeps only their share."""

    referred: np.ndarray


def score_champion(
    case: Case, rows: Rows, people: EvaluationSet, refitting: bool | None
) -> tuple[Champion, AboutChampion]:
    """The champion's scores for all of the study's ``people``, and what the study records of it.

    By default it is refitted if it may have seen the rows that it is compared on.
    """
    decided = decide(case, rows.data.collapsed.frame)
    sample = ranked_sample(decided)
    champion = _Scored(sample.scores.astype(float), sample.decisions, sample.referred)
    validation, exposure, why_not = people.among(rows.split.scored()), rows.to_champion, ""
    _require_some_refused(champion, validation)
    if refitting or (refitting is None and exposure == "unknown"):
        try:
            copy = _refitted(case, rows, people, champion, decided.decision)
        except CannotRefit as error:
            if refitting:
                raise FairexplainError(f"{error} Give a holdout instead.") from error
            why_not = error.reason
        else:
            if copy is None:
                why_not = _UNLIKE
            else:
                champion, exposure = copy, "refitted"
    referral_rate = None
    if sample.has_band:
        referral_rate = champion.on(validation).mean(champion.referred[validation.rows])
    return champion, AboutChampion(
        name=case.title,
        id=case.id or None,
        settings=case.recorded(Affects.ALTERNATIVES) if case.id else None,
        rule=case.rule_in_words,
        approval_rate=champion.approval_rate(validation),
        rows=exposure,
        why_not_refitted=why_not,
        knockouts=case.settings.knockouts,
        read_by_knockouts=_read_by_knockouts(case, rows),
        referral_rate=referral_rate,
        estimated=tuple(people.groups.estimated),
    )


def _read_by_knockouts(case: Case, rows: Rows) -> tuple[str, ...]:
    """The sensitive attributes that a knock-out reads, also through a column derived from one."""
    data = rows.data.collapsed
    columns = spelled(columns_of(case.settings.knockouts), data.expanded.frame.columns)
    read, derived = {*data.sets.variables(columns)}, derived_in(data.frame, data.codebook)
    return tuple(
        name
        for name in case.settings.sensitive
        if read & {name, *(each.name for each in moved_by(derived, [name]))}
    )


def _require_some_refused(champion: Champion, validation: EvaluationSet) -> None:
    rate = champion.approval_rate(validation)
    if rate in (0, 1):
        raise FairexplainError(
            f"The champion approves {'everyone' if rate else 'nobody'} in the validation rows, so "
            "there is no disparity to lessen. Check its cut-off and its favorable decision."
        )


def _refitted(
    case: Case, rows: Rows, people: EvaluationSet, original: Champion, favorable: Labels | None
) -> _Scored | None:
    """A copy that treats the groups as the champion does, or ``None`` if it does not.

    No model records whether it was fitted with the weights, so it is tried with and then without.
    """
    frame = rows.data.collapsed.frame
    assert favorable is not None

    def scored_by(fit: _Fit) -> _Scored | None:
        copy = _cross_fitted(case, rows, favorable, fit)
        return copy if _is_alike(copy, original, rows, people) else None

    if case.search is not None:
        return scored_by(partial(_fit_candidate, case))
    model = as_model(case.require_model(), _inputs(case, rows.data.expanded.frame))
    labels = outcomes_as_classes(model, favorable, frame[rows.data.target], people.truth)

    def fit(weights: np.ndarray | None, fitted: np.ndarray) -> Model:
        fitted = people.to_fit(fitted)
        table, own = (
            rows.data.expanded.frame.iloc[fitted],
            None if weights is None else weights[fitted],
        )
        return refit(model, table, labels[fitted], own, rows.splitting.seed)

    if case.settings.weights is not None:
        with suppress(CannotRefit):
            if copy := scored_by(partial(fit, frame[case.settings.weights].to_numpy(float))):
                return copy
    return scored_by(partial(fit, None))


def _fit_candidate(case: Case, fitted: np.ndarray) -> Model:
    """A study's candidate has its trial for a recipe."""
    assert case.search is not None
    model = case.search.refitted(case.search.listing_of(case.candidate), fitted)
    model = with_decision(model, decision_of(case.require_model()))
    return with_knockouts(model, case.settings.knockouts)


def _cross_fitted(case: Case, rows: Rows, favorable: Labels, fit: _Fit) -> _Scored:
    """Each validation and test row is scored by a copy that was fitted without it."""
    data, split = rows.data.collapsed, rows.split
    parts = [(split.fitted_finally(), np.arange(len(data.frame)))]
    if split.folds > 1:
        parts += [(split.fitted_for(k), split.scored_in(k)) for k in range(split.folds)]
    scores, decisions = np.empty(len(data.frame)), np.empty(len(data.frame), dtype=bool)
    referred = np.zeros_like(decisions)
    for fitted, scored in parts:
        copy = over_variables(fit(fitted), _inputs(case, data.frame), data.sets)
        answers = Decisions(copy, data.frame.iloc[scored], favorable)
        try:
            assert answers.scores is not None
            scores[scored], decisions[scored] = answers.scores.merit, answers.favored
            if len(answers.referred):
                referred[scored] = answers.referred
        except FairexplainError as error:
            raise CannotRefit("a copy of it fails on other rows", str(error)) from error
    return _Scored(scores, decisions, referred)


def _is_alike(copy: Champion, original: Champion, rows: Rows, people: EvaluationSet) -> bool:
    """Whether the copy approves about as many of each group, so that it can stand in.

    A model decides otherwise about rows that it was fitted on. If the champion saw these, the two
    agree on the copy's training rows, and if not, on the validation rows. Either will do.
    """

    def agree_on(places: np.ndarray) -> bool:
        part = people.among(places)
        sample = copy.on(part)
        apart = sample.decisions.astype(float) - original.on(part).decisions
        groups = (codes == code for codes in sample.groupings for code in np.unique(codes))
        for members in groups:
            size = effective_size(sample.person_weights[members])
            if size and abs(sample.mean(apart, members)) > _MOST_DRIFT + size**-0.5:
                return False
        for estimated in sample.estimated:
            found = sample.estimate(estimated, apart)
            if (np.abs(found.means) > _MOST_DRIFT + np.maximum(found.sizes, 1e-9) ** -0.5).any():
                return False
        return True

    split = rows.split
    cuts = 0 < copy.approval_rate(people.among(split.scored())) < 1
    return cuts and (agree_on(split.rows("train")) or agree_on(split.scored()))


def _inputs(case: Case, frame: pd.DataFrame) -> list[str]:
    return [name for name in frame if name not in result_columns(case)]
