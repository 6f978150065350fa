"""Mean probability, to set beside the base rate."""

from fairexplain.metrics.metric import Metric

METRIC = Metric(
    name="mean_score",
    label="Mean probability",
    definition="The mean probability of the favorable decision, where the outcome is known.",
    compute=lambda s: s.mean(s.scores, s.has_score_and_outcome),
    needs=("outcomes", "probabilities"),
    order=140,
    per_group=True,
)
