"""Strict consistency: the share of people whose every variant keeps their decision."""

from fairexplain.metrics.metric import Metric

METRIC = Metric(
    name="strict_consistency",
    label="Strict consistency",
    definition="The share of people whose decision no change of sensitive values turns.",
    compute=lambda s: s.mean(s.agreement == 1),
    needs=("agreement",),
    higher_is_better=True,
    order=40,
    interval=lambda s, generator: s.mean_interval(generator, s.agreement == 1),
    per_group=True,
    per_candidate=True,
)
