"""Consistency among the people whom a proxy swap changes."""

from fairexplain.metrics.metric import Metric

METRIC = Metric(
    name="affected_consistency",
    label="Consistency of the affected",
    definition="Consistency among the people who hold one of the two proxy levels. Nobody else "
    "can change.",
    compute=lambda s: s.mean(s.agreement, s.affected) if s.affected.any() else 1.0,
    needs=("agreement", "affected"),
    higher_is_better=True,
    order=50,
    interval=lambda s, generator: s.mean_interval(generator, s.agreement, s.affected),
    per_candidate=True,
)
