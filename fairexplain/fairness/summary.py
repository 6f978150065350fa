"""An audit's headline figures, and what a reader must know to take them rightly."""

from __future__ import annotations

import numpy as np
import pandas as pd

from fairexplain.datasets.groups import band_notes
from fairexplain.fairness.decisions import RANDOM
from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.fairness.groups import gaps
from fairexplain.fairness.notes import left_out_notes
from fairexplain.metrics import METRICS


def measured(evidence: Evidence, name: str) -> float | None:
    """One metric over everyone, or ``None`` where it cannot be measured."""
    metric = METRICS[name]
    sample = evidence.sample_for(metric)
    value = metric.compute(sample) if metric.applies_to(sample) else np.nan
    return None if np.isnan(value) else value


@analysis
def summary(evidence: Evidence) -> pd.DataFrame:
    """The headline figures by name, each with a 95% interval."""
    generator = np.random.default_rng(evidence.seed)
    rows = {}
    for name, metric in METRICS.items():
        if not metric.interval:
            continue
        value = measured(evidence, name)
        if value is not None:
            rows[name] = (value, *metric.interval(evidence.sample_for(metric), generator))
    table = pd.DataFrame.from_dict(rows, orient="index", columns=["value", "low", "high"])
    return table.rename_axis("figure")


@analysis
def warnings(evidence: Evidence) -> tuple[str, ...]:
    """The notes without which the headline figures mislead."""
    return (*evidence.cautions, RANDOM) if evidence.is_random else evidence.cautions


def lesser_notes(evidence: Evidence) -> tuple[str, ...]:
    return (*evidence.notes, *band_notes(evidence.groups.labels), *left_out_notes(gaps(evidence)))
