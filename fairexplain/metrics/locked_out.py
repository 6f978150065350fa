"""Locked out: the highest share of a group who are refused and have no way out."""

import numpy as np

from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.metrics.metric import Metric, Sample


def share_locked_out(sample: Sample, groups: np.ndarray) -> np.ndarray:
    """For each group by its number, or NaN for one with nobody in it."""
    weights = sample.person_weights
    with np.errstate(invalid="ignore"):
        return np.bincount(groups, weights * sample.locked_out) / np.bincount(groups, weights)


METRIC = Metric(
    name="locked_out",
    label="Locked out",
    definition="The highest share of any group who are refused, and whom no change within the "
    "stated limits would get approved. Someone for whom that was not settled counts too. Groups "
    f"under {SMALL_GROUP} people are pooled.",
    compute=lambda s: max(float(np.nanmax(share_locked_out(s, by))) for by in s.groupings),
    needs=("locked_out",),
    higher_is_better=False,
    format=".1%",
    order=85,
    opposite="Not locked out",
)
