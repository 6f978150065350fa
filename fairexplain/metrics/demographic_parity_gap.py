"""Demographic parity gap: the highest selection rate of a group, less the lowest."""

from fairexplain.metrics.confusion import WIDEST, share_favored, spread, widest_spread_error
from fairexplain.metrics.intervals import widest_gap_interval
from fairexplain.metrics.metric import Metric

METRIC = Metric(
    name="demographic_parity_gap",
    label="Demographic parity gap",
    definition=f"The highest share of favorable decisions in a group, less the lowest. {WIDEST}",
    compute=lambda s: max(spread(share_favored(c.compared.sum(axis=1))) for c in s.confusions),
    higher_is_better=False,
    order=70,
    interval=lambda s, generator: widest_gap_interval(
        generator, (c.effective(by_outcome=False) for c in s.confusions)
    ),
    per_candidate=True,
    objective="demographic_parity",
    error=lambda s: widest_spread_error(c.compared.sum(axis=1) for c in s.confusions),
)
