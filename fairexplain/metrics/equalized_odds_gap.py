"""Equalized odds gap: the larger of the groups' spreads in false and in true positive rate."""

from functools import partial

from fairexplain.metrics.confusion import WIDEST, widest_spread_error
from fairexplain.metrics.gaps import gap_bounds, widest_gap
from fairexplain.metrics.metric import Metric

METRIC = Metric(
    name="equalized_odds_gap",
    label="Equalized odds gap",
    definition=f"The widest difference between groups in true or in false positive rate. {WIDEST}",
    compute=partial(widest_gap, by_outcome=True),
    needs=("outcomes",),
    higher_is_better=False,
    order=80,
    interval=partial(gap_bounds, by_outcome=True),
    per_candidate=True,
    objective="equalized_odds",
    error=lambda s: widest_spread_error(
        c.compared[:, outcome] for c in s.with_outcome.confusions for outcome in (0, 1)
    ),
)
