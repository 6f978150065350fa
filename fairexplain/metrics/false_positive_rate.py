"""False positive rate: favorable decisions among unfavorable outcomes."""

from fairexplain.metrics.metric import Metric

METRIC = Metric(
    name="false_positive_rate",
    label="False positive rate",
    definition="Of those without the favorable outcome, the share who were favored.",
    compute=lambda s: s.mean(s.decisions, s.known & ~s.outcomes),
    needs=("outcomes",),
    higher_is_better=False,
    order=110,
    per_group=True,
)
