"""Balanced accuracy: (true positive rate + true negative rate) / 2."""

import numpy as np

from fairexplain.metrics.intervals import Interval
from fairexplain.metrics.metric import Metric, Sample


def _compute(sample: Sample) -> float:
    false_positive, true_positive = sample.with_outcome.confusions[0].positive_rates
    return float((true_positive + 1 - false_positive) / 2)


def _interval(sample: Sample, generator: np.random.Generator) -> Interval:
    known = sample.with_outcome
    hits = known.decisions == known.outcomes
    return known.mean_interval(generator, hits, ~known.outcomes, known.outcomes)


METRIC = Metric(
    name="balanced_accuracy",
    label="Balanced accuracy",
    definition="The mean of two hit rates: among people with the favorable outcome, and among "
    "the rest. Guessing scores 50%.",
    compute=_compute,
    needs=("outcomes",),
    higher_is_better=True,
    order=10,
    interval=_interval,
    per_group=True,
    per_candidate=True,
)
