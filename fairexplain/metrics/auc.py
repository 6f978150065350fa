"""Area under the ROC curve: P(score of a favorable outcome > score of another), ties as half."""

import numpy as np

from fairexplain.metrics.intervals import Interval, Z, effective_size
from fairexplain.metrics.metric import Metric, Sample


def placements(known: Sample) -> np.ndarray:
    """For each person, the share of the other outcome's people whom the score ranks rightly."""
    level = known.score_levels
    good, bad = (
        np.bincount(level, known.person_weights * side)
        for side in (known.outcomes, ~known.outcomes)
    )
    with np.errstate(invalid="ignore"):  # NaN with only one outcome
        good_below, bad_below = ((np.cumsum(w) - w / 2) / w.sum() for w in (good, bad))
    return np.where(known.outcomes, bad_below[level], 1 - good_below[level])


def delong(placed: np.ndarray, known: Sample) -> tuple[float, float]:
    """The AUC and its standard error, from placements. From the differences of two models'
    placements, the same for the difference. It needs two people of each outcome."""
    variance = 0.0
    for side in (known.outcomes, ~known.outcomes):
        size = effective_size(known.person_weights[side])
        spread = known.mean((placed - known.mean(placed, side)) ** 2, side)
        variance += spread / (size - 1) if size > 1 else np.inf
    return known.mean(placed, known.outcomes), float(np.sqrt(variance))


def _compute(sample: Sample) -> float:
    known = sample.with_score_and_outcome
    return known.mean(placements(known), known.outcomes)


def _interval(sample: Sample, _: np.random.Generator) -> Interval:
    known = sample.with_score_and_outcome
    auc, error = delong(placements(known), known)
    return max(0.0, auc - Z * error), min(1.0, auc + Z * error)


METRIC = Metric(
    name="auc",
    label="AUC",
    definition="How often a person with the favorable outcome scores above one without. "
    "Guessing gives 0.5.",
    compute=_compute,
    needs=("outcomes", "scores"),
    higher_is_better=True,
    format=".3f",
    order=130,
    interval=_interval,
    per_group=True,
    per_candidate=True,
    objective="auc",
    error=lambda s: delong(placements(s.with_outcome), s.with_outcome)[1],
    is_threshold_free=True,
)
