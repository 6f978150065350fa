"""An audit's headline figures, and what a reader must know to take them rightly."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairexplain.datasets.groups import SMALL_GROUP
from fairexplain.datasets.variants import Variants
from fairexplain.fairness.decisions import RANDOM, Decisions
from fairexplain.fairness.estimated import method_in_words
from fairexplain.fairness.evidence import Evidence, analysis
from fairexplain.fairness.groups import displaced_references, doubtful_estimates, mark_decided
from fairexplain.metrics import METRICS
from fairexplain.metrics.metric import Sample

#: Decisions this one-sided are consistent whatever the model has learned.
_NEARLY_ALL = 0.99
FITTED_ON_THESE = (
    "The model was fitted on these rows, or on some of them, so its accuracy and errors here say "
    "little of other people."
)
ONE_SIDED = "Nearly everyone gets one decision, so high consistency and small gaps mean little."
UNKNOWN_OUTCOMES = "The outcome is unknown for"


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
    cautions = (*evidence.cautions, *doubtful_estimates(evidence).values())
    return (*cautions, RANDOM) if evidence.is_random else cautions


def lesser_notes(evidence: Evidence) -> tuple[str, ...]:
    return (
        *estimate_notes(evidence),
        *evidence.notes,
        *knockout_notes(evidence),
        *displaced_references(evidence).values(),
        *_date_notes(evidence),
        *_small_group_notes(evidence),
    )


def estimate_notes(evidence: Evidence) -> list[str]:
    return [method_in_words(evidence.estimated, evidence.codebook)] if evidence.estimated else []


def audit_notes(
    sample: Sample,
    asked: tuple[Decisions, Variants] | None,
    *,
    is_training_data: bool,
    undecided: int,
    unknown: int,
) -> Iterator[str]:
    """Yield the notes that a reader needs to take an audit's figures rightly.

    ``undecided`` people had no past decision, and ``unknown`` ones no outcome.
    """
    if is_training_data:
        yield FITTED_ON_THESE
    if asked is None:
        yield "These are past decisions. With no model to ask, consistency cannot be measured."
    else:
        decisions, variants = asked
        reason = None if decisions.is_random else decisions.by_construction(variants)
        if reason and variants.columns:
            yield (
                f"Consistency is 100% by construction. {reason}, and may still treat groups "
                "differently through proxies: read the gaps and the proxies."
            )
    if sample.has_band:
        yield "Those who are referred count as not approved, in ratios, gaps and error rates."
    if max(map(sample.mean, mark_decided(sample).values())) >= _NEARLY_ALL:
        yield ONE_SIDED
    if undecided:
        yield f"Left out {_people(undecided)} with no decision."
    if weightless := int((sample.weights == 0).sum()):
        yield f"A weight of 0 keeps {_people(weightless)} out of every rate, but not out of counts."
    if unknown:
        yield (
            f"{UNKNOWN_OUTCOMES} {_people(unknown)}. Accuracy, AUC, error rates and the matrix "
            "leave them out."
        )


def knockout_notes(evidence: Evidence) -> Iterator[str]:
    """Say if a knock-out reads an attribute, or refuses people who have no score."""
    if evidence.knocked_out is None:
        return
    for name in evidence.knockout_columns:
        if name in evidence.sensitive:
            yield f"A knock-out reads {evidence.label(name)}, which is a sensitive attribute."
    if unscored := int(np.isnan(evidence.knocked_out.by_score).sum()):
        yield (
            f"A knock-out refuses {_people(unscored)} with no score. Figures of the score leave "
            "them out."
        )


def _date_notes(evidence: Evidence) -> Iterator[str]:
    periods = evidence.periods
    if periods is None:
        return
    if undated := int((periods.codes < 0).sum()):
        yield f"There is no date for {_people(undated)}, whom only the figures by period leave out."
    if evidence.asked is not None and periods.column in evidence.asked[0].features:
        yield f"The model names the date, {evidence.label(periods.column)}, among its inputs."


def _small_group_notes(evidence: Evidence) -> Iterator[str]:
    if not evidence.sensitive:
        return
    *_, finest = evidence.groupings.values()
    group_sizes = np.bincount(finest.codes)
    if len(group_sizes) == 1:
        yield "Everyone is in one group, so there is no gap to measure."
    elif (group_sizes >= SMALL_GROUP).sum() < 2:
        yield (
            f"No two of the finest groups have {SMALL_GROUP} people each, so the gaps between them "
            "are mostly noise."
        )
    elif small := int((group_sizes < SMALL_GROUP).sum()):
        yield (
            f"Groups of fewer than {SMALL_GROUP} people ({small} of {len(group_sizes)}) are marked "
            "as small. Their rates are noisy, so gaps leave them out."
        )


def _people(count: int) -> str:
    return "1 person" if count == 1 else f"{count:,} people"
