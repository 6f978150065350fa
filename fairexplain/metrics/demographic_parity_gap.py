"""Demographic parity gap: the highest selection rate of a group, less the lowest."""

from functools import partial

from fairexplain.metrics.confusion import WIDEST, widest_spread_error
from fairexplain.metrics.gaps import gap_bounds, widest_gap
from fairexplain.metrics.metric import Metric

METRIC = Metric(
    name="demographic_parity_gap",
    label="Demographic parity gap",
    definition=f"The highest share of favorable decisions in a group, less the lowest. {WIDEST}",
    compute=partial(widest_gap, by_outcome=False),
    higher_is_better=False,
    order=70,
    interval=partial(gap_bounds, by_outcome=False),
    per_candidate=True,
    objective="demographic_parity",
    error=lambda s: widest_spread_error(c.compared.sum(axis=1) for c in s.confusions),
)
