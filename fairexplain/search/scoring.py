"""From one fit's scores to its candidates: each decision rule costs only array arithmetic."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, logit

from fairexplain.datasets.policy import Groups
from fairexplain.fairness.consistency import CELLS, agreement, cells
from fairexplain.metrics import METRICS
from fairexplain.metrics.metric import Sample
from fairexplain.models.searched import OperatingPoint, VariedScores
from fairexplain.pareto import merge_ties, non_dominated
from fairexplain.search.spec import Spec

#: With fewer scored people than this in the rarer class, choosing among rules mostly fits noise.
ENOUGH_TO_TUNE = 500
_FINE_SHIFTS = (0, -0.15, 0.15, -0.3, 0.3, -0.6, 0.6, -1.0)  # of the threshold, in log-odds
_FINE_BLENDS = (0.0, 0.5, 0.75, 0.9, 1.0)
_COARSE_BLENDS = (0.0, 0.5, 1.0)
#: A model that gives one decision to this share of both classes is trivially fair.
_NEARLY_ALL = 0.95

_METRICS = [metric for metric in METRICS.values() if metric.per_candidate]
#: What is measured of every candidate. One that was stored before a metric existed lacks it.
SCORES = (*(metric.name for metric in _METRICS), *CELLS)


@dataclass(frozen=True, kw_only=True)
class TiltedPoint(OperatingPoint):
    """The log-odds gain each weight times the estimated chance of being in its group."""

    #: An attribute, one of its groups, and the weight.
    tilts: tuple[tuple[str, str, float], ...]


@dataclass(frozen=True)
class Candidate:
    rule: TiltedPoint | OperatingPoint
    scores: Mapping[str, float]


@dataclass(frozen=True, eq=False)
class People:
    """What scoring needs to know of the scored rows, besides a model's scores for them."""

    truth: np.ndarray
    #: Whose outcome is recorded. The others count only where no outcome is needed.
    known: np.ndarray
    groupings: Sequence[np.ndarray]
    own_variant: np.ndarray
    affected: np.ndarray
    #: The groups of each attribute alone, among which an audit finds the lowest impact ratio.
    groups: Groups


def rules_to_try(spec: Spec, people: People, neutral: float) -> list[OperatingPoint]:
    """``neutral`` is the threshold that maximizes balanced accuracy for a calibrated model."""
    if spec.space == "paper":
        return [OperatingPoint()]
    fine = min(people.truth.sum(), (people.known & ~people.truth).sum()) >= ENOUGH_TO_TUNE
    thresholds = expit(logit(neutral) + np.array(_FINE_SHIFTS if fine else [0]))
    blends = (_FINE_BLENDS if fine else _COARSE_BLENDS) if spec.blend else (0.0,)
    return [
        OperatingPoint(float(f"{value:.4g}"), blend) for blend in blends for value in thresholds
    ]


def score_rules(
    scores: VariedScores, people: People, rules: Sequence[OperatingPoint], spec: Spec
) -> list[Candidate]:
    found, undecided = {}, np.zeros(len(people.truth), dtype=bool)
    for blend in {rule.blend for rule in rules}:
        own, varied = scores.probability(blend), scores.varied_probability(blend)
        scored = Sample(
            undecided,
            people.truth,
            people.known,
            own,
            affected=people.affected,
            groupings=people.groupings,
        )
        shared = {m.name: m.compute(scored) for m in _METRICS if m.is_threshold_free}
        for rule in (rule for rule in rules if rule.blend == blend):
            decisions = rule.approves(own)
            agreeing = agreement(decisions, rule.approves(varied), people.own_variant)
            sample = replace(scored, decisions=decisions, agreement=agreeing)
            ratio = measure_impact_ratio(sample, people.groups)
            found[rule] = measure(sample, {**shared, "impact_ratio": ratio})
            if spec.weighs_recourse:
                found[rule] |= _measure_beside_recourse(sample, spec)
    return [Candidate(rule, found[rule]) for rule in rules]


def _measure_beside_recourse(sample: Sample, spec: Spec) -> dict[str, float]:
    """What is needed to read ``locked_out``, and to recommend a candidate by it."""
    error = spec.metrics[1].error
    assert error is not None
    return {
        "approval_rate": METRICS["selection_rate"].compute(sample),
        "fairness_error": min(error(sample), 1.0),
    }


def measure_impact_ratio(sample: Sample, groups: Groups) -> float:
    """The lowest impact ratio within any one attribute, against the group that an audit takes."""
    grouped = replace(sample, groupings=groups.codes, references=groups.reference_choices)
    return METRICS["impact_ratio"].compute(grouped)


def gains(candidates: Sequence[Candidate], spec: Spec) -> np.ndarray:
    """One row a candidate, with each objective."""
    metrics = spec.objectives.values()
    rows = [[m.gain(candidate.scores[m.name]) for m in metrics] for candidate in candidates]
    return np.array(rows).reshape(-1, len(metrics))


def worth_keeping(candidates: Sequence[Candidate], spec: Spec) -> list[Candidate]:
    """The fit's own front, and its fronts with no blend and a full one, which users filter on.

    Of rules that score alike, the most blended is kept: it holds up best on other rows.
    """
    if spec.recourse is not None and not spec.weighs_recourse:
        return list(candidates)  # under a limit on who is locked out, any may be the best left
    ordered = sorted(candidates, key=lambda candidate: -candidate.rule.blend)
    points = merge_ties(gains(ordered, spec))
    blends = np.array([candidate.rule.blend for candidate in ordered])
    kept: set[int] = set()
    for among in map(np.flatnonzero, (blends >= 0, blends == 0, blends == 1)):
        front = among[non_dominated(points[among], maximize=True)]
        kept.update(front[np.unique(points[front], axis=0, return_index=True)[1]].tolist())
    return [ordered[position] for position in sorted(kept)]


def measure(sample: Sample, shared: Mapping[str, float]) -> dict[str, float]:
    """A candidate's scores. ``shared`` are those that are known already."""
    members = cells(sample.decisions == sample.outcomes, sample.agreement == 1)
    favored = sample.confusions[0].positive_rates
    scores = {m.name: shared[m.name] if m.name in shared else m.compute(sample) for m in _METRICS}
    return {
        **{name: score for name, score in scores.items() if not np.isnan(score)},
        **{name: sample.mean(inside, sample.known) for name, inside in members.items()},
        "trivial": bool(max(favored.min(), 1 - favored.max()) >= _NEARLY_ALL),
    }
