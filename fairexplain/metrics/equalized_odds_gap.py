"""Equalized odds gap: the larger of the groups' spreads in false and in true positive rate."""

from fairexplain.metrics.confusion import WIDEST, share_favored, spread, widest_spread_error
from fairexplain.metrics.intervals import widest_gap_interval
from fairexplain.metrics.metric import Metric

METRIC = Metric(
    name="equalized_odds_gap",
    label="Equalized odds gap",
    definition=f"The widest difference between groups in true or in false positive rate. {WIDEST}",
    compute=lambda s: max(
        spread(rates) for c in s.with_outcome.confusions for rates in share_favored(c.compared).T
    ),
    needs=("outcomes",),
    higher_is_better=False,
    order=80,
    interval=lambda s, generator: widest_gap_interval(
        generator, (c.effective(by_outcome=True) for c in s.with_outcome.confusions)
    ),
    per_candidate=True,
    objective="equalized_odds",
    error=lambda s: widest_spread_error(
        c.compared[:, outcome] for c in s.with_outcome.confusions for outcome in (0, 1)
    ),
)
