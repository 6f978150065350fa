"""The standard error of balanced accuracy, taking its two rates as independent binomial shares."""

import numpy as np

from fairexplain.metrics.metric import Metric, Sample


def _compute(sample: Sample) -> float:
    confusion = sample.with_outcome.confusions[0]
    rates, people = confusion.positive_rates, confusion.counts.sum(axis=(0, 2))
    return float(np.sqrt((rates * (1 - rates) / people).sum()) / 2)


METRIC = Metric(
    name="standard_error",
    label="Standard error",
    definition="The standard error of balanced accuracy. A smaller difference is mostly noise.",
    compute=_compute,
    needs=("outcomes",),
    order=90,
    per_candidate=True,
)
