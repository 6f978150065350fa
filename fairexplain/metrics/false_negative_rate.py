"""False negative rate: refusals among favorable outcomes."""

from fairexplain.metrics.metric import Metric

METRIC = Metric(
    name="false_negative_rate",
    label="False negative rate",
    definition="Of those with the favorable outcome, the share who were not approved.",
    compute=lambda s: s.mean(~s.decisions, s.known & s.outcomes),
    needs=("outcomes",),
    higher_is_better=False,
    order=120,
    per_group=True,
)
