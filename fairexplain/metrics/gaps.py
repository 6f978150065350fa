"""What the gap metrics share: the widest gap over known groups and estimated ones."""

from __future__ import annotations

import numpy as np

from fairexplain.datasets.groups import mark_compared
from fairexplain.metrics.confusion import share_favored, spread
from fairexplain.metrics.estimates import Estimate
from fairexplain.metrics.intervals import Interval, widest_gap_interval
from fairexplain.metrics.metric import Sample


def widest_gap(sample: Sample, *, by_outcome: bool) -> float:
    """In the share favored, among everyone or among those with each outcome."""
    if by_outcome:
        rates = [r for c in sample.with_outcome.confusions for r in share_favored(c.compared).T]
    else:
        rates = [share_favored(c.compared.sum(axis=1)) for c in sample.confusions]
    rates += [each.means[mark_compared(each.sizes)] for each in _estimates(sample, by_outcome)]
    return max(map(spread, rates))


def gap_bounds(sample: Sample, generator: np.random.Generator, *, by_outcome: bool) -> Interval:
    bounds = [
        each.widest_gap(np.flatnonzero(mark_compared(each.sizes)))[1:]
        for each in _estimates(sample, by_outcome)
    ]
    if sample.groupings or not bounds:
        confusions = (sample.with_outcome if by_outcome else sample).confusions
        counts = (each.effective(by_outcome=by_outcome) for each in confusions)
        bounds.append(widest_gap_interval(generator, counts))
    low, high = np.max(bounds, axis=0)
    return float(low), float(high)


def _estimates(sample: Sample, by_outcome: bool) -> list[Estimate]:
    if not sample.estimated:
        return []
    strata = [sample.known & (sample.outcomes == each) for each in (False, True)]
    return [
        sample.estimate(groups, sample.decisions, among)
        for groups in sample.estimated
        for among in (strata if by_outcome else [None])
        if among is None or among.any()
    ]
