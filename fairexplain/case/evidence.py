"""From a case to its people's decisions, and to all the evidence that an audit needs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from fairexplain.case.case import Case
from fairexplain.case.settings import RESULT_COLUMNS
from fairexplain.datasets.calendar import NoDates, Periods, UnknownOrder, read_dates
from fairexplain.datasets.codebook import without_codes
from fairexplain.datasets.codes import require_stated_bands
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.estimated import is_plainly_probability
from fairexplain.datasets.groups import Bands
from fairexplain.datasets.policy import MOST_GROUPS, Groups, band_middles
from fairexplain.datasets.schema import Labels, Level, is_among, kind_of, levels_in
from fairexplain.datasets.special import with_found_codes
from fairexplain.datasets.variants import Variants, require_sensitive, with_derived
from fairexplain.errors import FairexplainError, Unstated, listing, require_known
from fairexplain.fairness.criteria import criteria_of
from fairexplain.fairness.decisions import Decisions, KnockedOut, Scores
from fairexplain.fairness.direction import (
    classes_in,
    favorable_among_decisions,
    favorable_among_outcomes,
)
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.summary import audit_notes
from fairexplain.metrics.metric import Sample
from fairexplain.models.base import Model, apply_knockouts
from fairexplain.models.decision import DecisionRule
from fairexplain.models.one_hot import over_variables
from fairexplain.models.searched import SearchedModel


@dataclass(frozen=True, eq=False)
class Decided:
    """Who was approved among some people, by a model or according to a file."""

    #: The people who got a decision.
    frame: pd.DataFrame
    #: The column of true outcomes, and which of them is favorable.
    target: str | None
    outcome: Labels | None
    #: The favorable decision, as the decisions spell it. A cut on a column of scores has none.
    decision: Labels | None
    approved: np.ndarray
    #: From a model: its answers. From a file: its scores, if it has any.
    answers: Decisions | None = None
    file_scores: Scores | None = None
    #: Empty where the rule has no referral band.
    referred: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=bool))
    file_knockouts: KnockedOut | None = None

    @property
    def scores(self) -> Scores | None:
        return self.file_scores if self.answers is None else self.answers.scores

    @property
    def knocked_out(self) -> KnockedOut | None:
        return self.file_knockouts if self.answers is None else self.answers.knocked_out

    @property
    def sample(self) -> Sample:
        """The decisions beside the outcomes, with no scores."""
        outcomes = None if self.target is None else self.frame[self.target]
        return replace(Sample.of(self.approved, outcomes, self.outcome), referred=self.referred)

    @property
    def scored(self) -> Sample:
        return self.sample if self.scores is None else self.scores.added_to(self.sample)


def decide(case: Case, people: pd.DataFrame) -> Decided:
    """Apply the case's rule to these people."""
    settings = case.settings
    target = settings.target if settings.target in people else None
    if case.model is None:
        return _from_file(case, people, target)
    outcomes = _outcomes(people, target)
    inputs = [name for name in people if name not in result_columns(case)]
    model = over_variables(case.model, inputs, case.data.sets)
    if model.classes_ is None:
        labels = classes_in(pd.Series(model.without_policy.predict(people)), "The decision")
    else:
        labels = tuple(model.classes_.tolist())
    wanted = favorable_among_decisions(
        labels, model.favorable, outcomes, settings.favorable, are_all=model.classes_ is not None
    )
    answers = Decisions(model, people, wanted)
    outcome = favorable_among_outcomes(outcomes, settings.favorable, labels)
    return Decided(
        people, target, outcome, wanted, answers.favored, answers, referred=answers.referred
    )


def result_columns(case: Case) -> tuple[str, ...]:
    """The columns that describe nobody: outcomes, decisions, scores, weights, dates, estimates."""
    named = [getattr(case.settings, name) for name in RESULT_COLUMNS]
    named += case.settings.probability_columns
    return tuple(dict.fromkeys(name for name in named if name is not None))


def gather(case: Case) -> Evidence:
    """All that an audit of the case needs."""
    settings = case.settings
    _require_auditable(case)
    decided = decide(case, case.people)
    data = replace(case.data, frame=decided.frame)
    groups = case.policy.groups(data.frame, settings.sensitive, data.codebook)
    _require_few_groups(groups)
    sample = replace(decided.sample, weights=groups.weights)
    asked, cautions = None, list(case.cautions)
    if decided.answers is not None:
        model, values = decided.answers.model, None if settings.proxy else settings.values
        varied = settings.sensitive, settings.proxy or None, values or None, settings.bands
        asked = decided.answers, variants_to_try(model, data, *varied, seed=settings.seed)
        cautions += model.cautions_for(data.frame)
    cautions += _banded_probabilities(case)
    undecided = len(case.people) - len(data.frame)
    unknown = 0 if decided.target is None else int((~sample.known).sum())
    is_fitted = bool(case.has_seen_people)
    notes = audit_notes(
        sample, asked, is_training_data=is_fitted, undecided=undecided, unknown=unknown
    )
    require_stated_bands(
        data.frame, settings.sensitive, settings.bands, data.codebook, case.whole.frame
    )
    scores = decided.file_scores
    return Evidence(
        data=data,
        groups=groups,
        seed=settings.seed,
        decided=sample,
        direction=replace(case.direction, target=decided.target, outcome=decided.outcome),
        results=result_columns(case),
        weights=settings.weights,
        asked=asked,
        score_column=None if scores is None or not settings.score else (settings.score, scores),
        knocked_out=decided.knocked_out,
        score_name=case.score_name,
        is_training_data=is_fitted,
        baseline=case.baseline,
        periods=periods_of(case, data.frame),
        legitimate=tuple(name for name in settings.legitimate if name not in settings.sensitive),
        monotone=settings.monotone,
        orders=case.orders,
        reference_rows=case.data.frame,
        criteria=criteria_of(settings.criteria),
        cautions=(*dict.fromkeys(cautions), *case.dropped_rows),
        notes=tuple(notes),
    )


def periods_of(case: Case, people: pd.DataFrame) -> Periods | None:
    """When each of these people was decided on, or ``None`` if they have no date."""
    settings = case.settings
    if settings.date not in people:
        return None
    try:
        return read_dates(people[settings.date], settings.date_order).periods(settings.period)
    except UnknownOrder as asked:
        raise Unstated(asked.question, asked.choices, asked.how) from None
    except NoDates as error:
        raise FairexplainError(f"{error} Correct or empty those, or name another date.") from None


def variants_to_try(
    model: Model,
    data: Dataset,
    sensitive: Sequence[str],
    proxy: Mapping[str, Sequence[Level]] | None = None,
    values: Mapping[str, Sequence[Level]] | None = None,
    bands: Bands | None = None,
    seed: int | None = None,
) -> Variants:
    """The other sensitive values at which a model is tried.

    A study's model is tried at the study's own values, so that it scores as it was listed.
    Otherwise an attribute with ``bands`` is tried at the middle of each. No special code is tried
    as a number. ``seed`` is as for ``Variants.of``.
    """
    if estimated := [name for name in values or () if name in data.codebook.estimated]:
        raise FairexplainError(f"{listing(estimated)} is estimated, so it has no values to try.")
    if sensitive and not data.codebook.known(sensitive) and not proxy:
        return Variants.none()
    sensitive = data.codebook.known(sensitive)
    codebook = with_found_codes(data.codebook, data.frame, sensitive, bands or {})
    numbers = [
        name
        for name in codebook.special
        if name in data.frame and kind_of(data.frame[name]) == "numeric"
    ]
    frame = data.frame.assign(**without_codes(data.frame[numbers], codebook))
    candidate = getattr(model, "estimator", model)  # a knock-out or a band wraps it
    if isinstance(candidate, SearchedModel) and not values:
        own = candidate.variants
        if own.swap and proxy == dict(zip(own.columns, own.values, strict=True)):
            return own
        if not (own.swap or proxy) and set(own.columns) == set(sensitive):
            return own
        values = {
            name: tried
            for name, tried in zip(own.columns, own.values, strict=True)
            if name in sensitive and kind_of(frame[name]) == "numeric"
        }
    if bands:
        middles = {
            name: levels_in(frame[name]) if isinstance(cut, str) else band_middles(frame[name], cut)
            for name, cut in bands.items()
            if cut != "fifths"
        }
        middles = {name: each for name, each in middles.items() if len(each) > 1}
        values = {**middles, **(values or {})}
    return with_derived(Variants.of(frame, sensitive, proxy=proxy, values=values, seed=seed), data)


def _banded_probabilities(case: Case) -> list[str]:
    """Warn of each attribute that is cut into bands, though it plainly holds probabilities."""
    settings = case.settings
    return [
        f"{settings.label(name)} looks like the probability of being in a group. Its bands hide "
        "most of a gap between the real groups, so no finding on it can pass. Declare it as an "
        "estimated attribute."
        for name in settings.bands
        if name in case.people and is_plainly_probability(case.people, name, settings)
    ]


def _outcomes(people: pd.DataFrame, target: str | None) -> tuple[Level, ...]:
    return () if target is None else classes_in(people[target], f"The target {target!r}")


def _from_file(case: Case, people: pd.DataFrame, target: str | None) -> Decided:
    settings = case.settings
    column, threshold = settings.decision, settings.threshold
    assert threshold != "own"
    if settings.score is None and column in (None, target):
        column, target = target, None  # the target holds the decisions, which leaves no outcome
    if column is None and settings.score is None:
        raise FairexplainError("With no model, name the column of past decisions, or of scores.")
    if settings.score is not None and (threshold is None) == (column is None):
        raise FairexplainError(
            f"Give either the cut-off on {settings.score!r}, as the threshold, or the column of "
            "the decisions that were made."
        )
    outcomes = _outcomes(people, target)
    if settings.score is not None and threshold is not None:
        return _from_scores(case, people, target, threshold, outcomes)
    if settings.knockouts or settings.refer is not None:
        raise FairexplainError(
            "Past decisions were made already, so no knock-out or referral band can be added to "
            "them. Name a column of scores with its cut-off, or leave those out."
        )
    for name in (column, settings.score):
        if name is not None:
            people = people[_mark_filled(people[name])]
    scores = None
    if settings.score is not None:
        scores = Scores.of_column(people[settings.score], settings.favorable_side, None)
    labels = classes_in(people[column], "The decision")
    wanted = favorable_among_decisions(
        labels, settings.favorable_decision, outcomes, settings.favorable, are_all=False
    )
    outcome = favorable_among_outcomes(outcomes, settings.favorable, labels)
    return Decided(people, target, outcome, wanted, is_among(people[column], wanted), None, scores)


def _from_scores(
    case: Case, people: pd.DataFrame, target: str | None, cut_off: float, outcomes: Sequence[Level]
) -> Decided:
    """Someone with no score has no decision, unless a knock-out refuses them."""
    settings, rules = case.settings, case.settings.knockouts
    met = apply_knockouts(rules, case.whole.sets.expanded(people) if rules else people)
    is_decided = _mark_filled(people[settings.score]) | met.any(axis=1)
    people, met = people[is_decided], met[is_decided]
    scores = Scores.of_column(people[settings.score], settings.favorable_side, cut_off)
    rule = DecisionRule(cut_off, scores.side, refer=settings.refer)
    by_score, is_left = rule.approves(scores.values), ~met.any(axis=1)
    outcome = favorable_among_outcomes(outcomes, settings.favorable)
    decided = Decided(people, target, outcome, None, by_score & is_left, None, scores)
    if rule.refer is not None:
        decided = replace(decided, referred=rule.refers(scores.values) & is_left)
    if rules:
        known = np.where(np.isnan(scores.values), np.nan, by_score)
        decided = replace(decided, file_knockouts=KnockedOut(rules, met, known))
    return decided


def _mark_filled(column: pd.Series) -> np.ndarray:
    is_filled = column.notna().to_numpy()
    if not is_filled.any():
        raise FairexplainError(f"{column.name!r} is empty. Choose the column with the decisions.")
    return is_filled


def _require_auditable(case: Case) -> None:
    settings, people, results = case.settings, case.people, result_columns(case)
    if not len(people):
        raise FairexplainError("The data has no rows, so there is nobody to audit.")
    if people.columns.has_duplicates:
        twice = people.columns[people.columns.duplicated()]
        raise FairexplainError(f"Several columns are named {listing(twice)}. Rename them.")
    if case.model is None and (settings.proxy or settings.values):
        raise FairexplainError(
            "Past decisions cannot be asked again with a proxy swapped or other values tried. "
            "Give the model, or leave those out."
        )
    require_sensitive(people, settings.sensitive, settings)
    # New people have no outcomes and no recorded scores, and may have no date.
    optional = (
        settings.target,
        settings.recorded_score,
        settings.date,
        *settings.probability_columns,
    )
    needed = [name for name in results if name not in optional]
    require_known(needed, people.columns, "column of decisions, scores or weights")
    if both := [name for name in results if name in (*settings.sensitive, *settings.proxy)]:
        raise FairexplainError(
            f"{listing(both)} holds outcomes, decisions, scores, weights or dates, so it cannot "
            "also be a sensitive attribute or a proxy. Choose another column."
        )
    others = settings.target, settings.decision, settings.score
    if settings.weights is not None and settings.weights in others:
        raise FairexplainError(f"{settings.weights!r} cannot also hold the weights.")
    describing = [name for name in people if name not in results]
    require_known(settings.legitimate, describing, "legitimate column")


def _require_few_groups(groups: Groups) -> None:
    for name, labels in groups.labels.items():
        if (count := len(labels.cat.categories)) > MOST_GROUPS:
            raise FairexplainError(
                f"{name!r} makes {count:,} groups, and the limit is {MOST_GROUPS:,}. Choose "
                "another attribute, or merge rare categories."
            )
