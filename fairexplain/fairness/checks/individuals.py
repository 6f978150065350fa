"""The checks of individuals: other sensitive values, and whether doing better can hurt."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fairexplain.datasets.table import counted
from fairexplain.fairness.checks.common import Measurements, only_known_groups
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.findings import Measurement
from fairexplain.fairness.summary import measured
from fairexplain.fairness.verified import influences, monotonicities
from fairexplain.metrics.intervals import effective_size, wilson
from fairexplain.verification.results import Influence, Monotonicity, find_sample

_NEEDS_MODEL = "It needs a model that can be asked again, and answers the same."


@only_known_groups("consistency")
def measure_consistency(evidence: Evidence) -> Measurements:
    if evidence.by_construction:
        return "No sensitive value can change a decision, so it is 100% by construction."
    value = measured(evidence, "consistency")
    if value is None:
        return _NEEDS_MODEL
    # A decision that turns is no matter of chance.
    return [
        Measurement(
            value, 0, f"{value:.1%} of decisions stay the same under other sensitive values."
        )
    ]


@only_known_groups("influence")
def measure_influence(evidence: Evidence) -> Measurements:
    found = influences(evidence)
    if found is None:
        return _NEEDS_MODEL
    if all(each.has_no_effect for each in found):
        return "No sensitive value can move the score or change a decision."
    share = _measure_affected(evidence, found, np.ones(len(evidence.frame), dtype=bool))
    worst = max(found, key=lambda each: each.share)
    names = " or ".join(evidence.label(each.attribute) for each in found)
    words = f"{share.words} of these people are decided otherwise at some other value of {names}"
    if share.figure and len(found) > 1:
        words += f", and {worst.share:.1%} by {evidence.label(worst.attribute)} alone"
    words += f".{_sample_in_words(found, share)}"
    measurements = [replace(share, words=words)]
    if not all(each.has_all_values for each in found):
        measurements.append(Measurement.unknown(f"{words} Not every value could be settled."))
    return measurements


def measure_monotonicity(evidence: Evidence) -> Measurements:
    found = monotonicities(evidence)
    if found is None:
        return _NEEDS_MODEL
    if not found:
        return (
            "It needs a direction, such as that more income is better, for a column that is read."
        )
    columns = counted(len(found), "column")
    if all(each.status == "proved" for each in found):
        return [Measurement(0.0, 0, f"It is proved not to hurt, in {columns} with a direction.")]
    share = _measure_affected(evidence, found, evidence.decided.decisions)
    if math.isnan(share.figure):
        return "Nobody who was examined gets the favorable decision."
    worst = max(found, key=lambda each: each.share)
    violated = sum(each.status == "violated" for each in found)
    words = f"{share.words} of the approved would lose their approval if a value improved"
    if share.figure and len(found) > 1:
        words += f", and {worst.share:.1%} in {evidence.label(worst.column)} alone"
    words += f". It is shown to hurt in {violated} of {columns} with a direction."
    words += _sample_in_words(found, share)
    measurements = [replace(share, words=words)]
    if any(each.status == "unknown" or not each.has_all_values for each in found):
        measurements.append(Measurement.unknown(f"{words} Not every column could be settled."))
    return measurements


def _measure_affected(
    evidence: Evidence, found: Sequence[Influence | Monotonicity], among: np.ndarray
) -> Measurement:
    """The share of the marked people whom any result affects. A sample's has its interval."""
    sample = find_sample(found)
    ends: tuple[float, ...] = ()
    among = among if sample is None else among & sample
    share = evidence.decided.mean(np.any([each.affected for each in found], axis=0), among)
    words = f"{share:.1%}"
    if sample is not None and not math.isnan(share):
        size = effective_size(evidence.decided.person_weights[among])
        words, ends = f"About {words}", tuple(map(float, wilson(share * size, size)))
    if not all(each.has_all_values for each in found):
        words = f"At least {words.lower()}"
    return Measurement(share, 0, words, ends=ends)


def _sample_in_words(found: Sequence[Influence | Monotonicity], share: Measurement) -> str:
    sample = find_sample(found)
    if sample is None:
        return ""
    low, high = share.ends
    return f" A sample of {sample.sum():,} people puts the share at {low:.1%} to {high:.1%}."
