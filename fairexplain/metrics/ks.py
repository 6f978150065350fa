"""Kolmogorov-Smirnov statistic: the widest gap between the two outcomes' score distributions."""

import numpy as np

from fairexplain.metrics.intervals import LEVEL, Interval, effective_size
from fairexplain.metrics.metric import Metric, Sample


def _weights_by_outcome(known: Sample) -> list[np.ndarray]:
    return [known.person_weights * side for side in (known.outcomes, ~known.outcomes)]


def _compute(sample: Sample) -> float:
    known = sample.with_score_and_outcome
    level = known.score_levels
    if not len(level):
        return np.nan
    with np.errstate(invalid="ignore"):  # NaN with only one outcome
        good, bad = (np.bincount(level, w).cumsum() / w.sum() for w in _weights_by_outcome(known))
    return float(np.abs(good - bad).max())


def _interval(sample: Sample, _: np.random.Generator) -> Interval:
    """From a Dvoretzky-Kiefer-Wolfowitz band on each, as resampling overstates a maximum."""
    sizes = np.array([*map(effective_size, _weights_by_outcome(sample.with_score_and_outcome))])
    value, margin = _compute(sample), float(np.sqrt(np.log(4 / (1 - LEVEL)) / (2 * sizes)).sum())
    return max(0.0, value - margin), min(1.0, value + margin)


METRIC = Metric(
    name="ks",
    label="KS",
    definition="At the cut-off that separates them best, the share of one outcome that is refused "
    "less that of the other. Guessing gives 0.",
    compute=_compute,
    needs=("outcomes", "scores"),
    higher_is_better=True,
    format=".3f",
    order=135,
    interval=_interval,
    per_group=True,
)
