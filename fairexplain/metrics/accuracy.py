"""Accuracy: the share of decisions that match the outcome."""

from fairexplain.metrics.metric import Metric

METRIC = Metric(
    name="accuracy",
    label="Accuracy",
    definition="The share of all decisions that are correct. A threshold that raises balanced "
    "accuracy often lowers this.",
    compute=lambda s: s.mean(s.decisions == s.outcomes, s.known),
    needs=("outcomes",),
    higher_is_better=True,
    order=20,
    interval=lambda s, generator: s.mean_interval(generator, s.decisions == s.outcomes, s.known),
    per_group=True,
    per_candidate=True,
)
