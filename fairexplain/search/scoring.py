"""From one fit's scores to its candidates: each decision rule costs only array arithmetic."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from fairexplain.fairness.consistency import CELLS, agreement, cells
from fairexplain.fairness.rates import Confusion, widest_gaps
from fairexplain.models.searched import DecisionRule, Scores
from fairexplain.pareto import non_dominated
from fairexplain.search.spec import Spec

#: With fewer scored people than this in the rarer class, choosing among rules mostly fits noise.
ENOUGH_TO_TUNE = 500
_FINE_SHIFTS = (0, -0.15, 0.15, -0.3, 0.3, -0.6, 0.6, -1.0)  # of the threshold, in log-odds
_FINE_BLENDS = (0.0, 0.5, 0.75, 0.9, 1.0)
_COARSE_BLENDS = (0.0, 0.5, 1.0)
#: A model that gives one decision to this share of both classes is trivially fair.
_NEARLY_ALL = 0.95

#: What is measured of every candidate.
SCORES = (
    *("balanced_accuracy", "consistency", "accuracy", "strict_consistency", "affected_consistency"),
    *("demographic_parity_gap", "equalized_odds_gap", "standard_error", *CELLS),
)


@dataclass(frozen=True)
class Candidate:
    rule: DecisionRule
    scores: Mapping[str, float]


@dataclass(frozen=True, eq=False)
class People:
    """What scoring needs to know of the scored rows, besides a model's scores for them."""

    truth: np.ndarray
    groupings: Sequence[np.ndarray]
    own_variant: np.ndarray
    affected: np.ndarray


def rules_to_try(spec: Spec, people: People, neutral: float) -> list[DecisionRule]:
    """``neutral`` is the threshold that maximizes balanced accuracy for a calibrated model."""
    if spec.space == "paper":
        return [DecisionRule()]
    fine = min(people.truth.sum(), (~people.truth).sum()) >= ENOUGH_TO_TUNE
    thresholds = expit(logit(neutral) + np.array(_FINE_SHIFTS if fine else [0]))
    blends = (_FINE_BLENDS if fine else _COARSE_BLENDS) if spec.blend else (0.0,)
    return [DecisionRule(float(f"{value:.4g}"), blend) for blend in blends for value in thresholds]


def score_rules(scores: Scores, people: People, rules: Sequence[DecisionRule]) -> list[Candidate]:
    found = {}
    for blend in {rule.blend for rule in rules}:
        own, varied = scores.probability(blend), scores.varied_probability(blend)
        for rule in rules:
            if rule.blend == blend:
                found[rule] = _measure(own >= rule.threshold, varied >= rule.threshold, people)
    return [Candidate(rule, found[rule]) for rule in rules]


def fairness(scores: Any, objective: str) -> Any:
    """The second objective, from 0 to 1, of one candidate's scores or of a table of them."""
    return scores["consistency"] if objective == "consistency" else 1 - scores[f"{objective}_gap"]


def gains(candidates: Sequence[Candidate], objective: str) -> np.ndarray:
    pairs = [(c.scores["balanced_accuracy"], fairness(c.scores, objective)) for c in candidates]
    return np.array(pairs).reshape(-1, 2)


def worth_keeping(candidates: Sequence[Candidate], objective: str) -> list[Candidate]:
    """The fit's own front, and its fronts with no blend and a full one, which users filter on.

    Of rules that score alike, the most blended is kept: it holds up best on other rows.
    """
    ordered = sorted(candidates, key=lambda candidate: -candidate.rule.blend)
    points = gains(ordered, objective)
    blends = np.array([candidate.rule.blend for candidate in ordered])
    kept: set[int] = set()
    for among in map(np.flatnonzero, (blends >= 0, blends == 0, blends == 1)):
        front = among[non_dominated(points[among], maximize=True)]
        kept.update(front[np.unique(points[front], axis=0, return_index=True)[1]].tolist())
    return [ordered[position] for position in sorted(kept)]


def _measure(decisions: np.ndarray, varied: np.ndarray, people: People) -> dict[str, float]:
    confusions = [Confusion.of(people.truth, decisions, groups) for groups in people.groupings]
    confusion = confusions[0]
    agreeing = agreement(decisions, varied, people.own_variant)
    affected = agreeing[people.affected]
    members = cells(decisions == people.truth, agreeing == 1)
    favored = confusion.favored
    return {
        "balanced_accuracy": confusion.balanced_accuracy,
        "consistency": float(agreeing.mean()),
        "accuracy": confusion.accuracy,
        "strict_consistency": float((agreeing == 1).mean()),
        "affected_consistency": float(affected.mean()) if len(affected) else 1.0,
        **widest_gaps(confusions),
        "standard_error": confusion.standard_error,
        **{name: float(inside.mean()) for name, inside in members.items()},
        "trivial": bool(max(favored.min(), 1 - favored.max()) >= _NEARLY_ALL),
    }
