"""Selection rate: the share of favorable decisions."""

from fairexplain.metrics.metric import Metric

METRIC = Metric(
    name="selection_rate",
    label="Selection rate",
    definition="The share of people who get the favorable decision.",
    compute=lambda s: s.mean(s.decisions),
    order=60,
    interval=lambda s, generator: s.mean_interval(generator, s.decisions),
    per_group=True,
)
