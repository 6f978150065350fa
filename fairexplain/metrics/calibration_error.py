"""Expected calibration error: the mean of |mean score - observed rate| over tenths of the scale."""

import numpy as np

from fairexplain.metrics.metric import Metric, Sample

_BINS = 10


def bins_of(scores: np.ndarray) -> np.ndarray:
    return np.clip((scores * _BINS).astype(int), 0, _BINS - 1)


def _compute(sample: Sample) -> float:
    known = sample.with_score_and_outcome
    bins, errors = bins_of(known.scores), known.scores - known.outcomes
    signs = np.sign(np.bincount(bins, errors * known.person_weights))
    return known.mean(errors * signs[bins])


METRIC = Metric(
    name="calibration_error",
    label="Calibration error",
    definition="How far the probabilities lie from the observed rates, on average.",
    compute=_compute,
    needs=("outcomes", "probabilities"),
    higher_is_better=False,
    order=150,
    per_group=True,
)
