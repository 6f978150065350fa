"""Base rate: the share of favorable outcomes."""

from fairexplain.metrics.metric import Metric

METRIC = Metric(
    name="base_rate",
    label="Observed rate",
    definition="The share who really had the favorable outcome.",
    compute=lambda s: s.mean(s.outcomes, s.known),
    needs=("outcomes",),
    order=100,
    per_group=True,
)
