"""Counterfactual consistency: the mean share of variants that keep a decision."""

from fairexplain.metrics.metric import Metric

METRIC = Metric(
    name="consistency",
    label="Consistency",
    definition="How often a decision stays the same when only the person's sensitive values are "
    "changed, averaged over people and over every other combination of values.",
    compute=lambda s: s.mean(s.agreement),
    needs=("agreement",),
    higher_is_better=True,
    order=30,
    interval=lambda s, generator: s.mean_interval(generator, s.agreement),
    per_group=True,
    per_candidate=True,
    objective="consistency",
    error=lambda s: float(s.agreement.std() / len(s.agreement) ** 0.5),
)
