"""An audit's headline figures, with its warnings."""

from __future__ import annotations

from collections.abc import Iterator

import pandas as pd

from fairexplain.fairness.checks import ratios
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.pairs import FEW_REFUSED, pair_rates
from fairexplain.fairness.summary import lesser_notes, summary, warnings
from fairexplain.metrics import METRICS
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Figures, KeyFigure, Notes
from fairexplain.present.terms import TERMS, Heading
from fairexplain.recourse.sentences import joined

_INTERVALS = "Ranges are 95% intervals. Those of a lowest ratio or a gap cover all groups at once."
_GAPS = ("demographic_parity_gap", "equalized_odds_gap")
#: A page shows the first five that there are as key figures, and the rest in a line.
_IF_CONSISTENCY_TELLS = (
    "balanced_accuracy",
    "consistency",
    "affected_consistency",
    "impact_ratio",
    *_GAPS,
)
_OTHERWISE = ("impact_ratio", "pairs", "selection_rate", "auc", "balanced_accuracy", *_GAPS)


def _figures(evidence: Evidence) -> dict[str, KeyFigure]:
    """The key figures by metric. Comparable pairs replace a consistency that cannot be less."""
    found = {}
    for name, row in summary(evidence).iterrows():
        metric = METRICS[name]
        value, low, high = map(Heading("", metric.format).text, row)
        is_certain = evidence.by_construction and name.endswith("consistency")
        detail = "By construction" if is_certain else f"{low} to {high}"
        found[name] = KeyFigure(metric.label, value, detail, metric.definition)
    tells = "consistency" in found and not evidence.by_construction
    if not tells:
        found = {name: each for name, each in found.items() if not name.endswith("consistency")}
        found |= _pairs(evidence, pair_rates(evidence))
    order = [*(_IF_CONSISTENCY_TELLS if tells else _OTHERWISE), *found]
    return {name: found[name] for name in order if name in found}


def _pairs(evidence: Evidence, rates: pd.DataFrame | None) -> dict[str, KeyFigure]:
    """The key figure of comparable pairs, for the group whose excess is surest."""
    if rates is None or rates.empty:
        return {}
    level = evidence.criteria["significance"]
    row = max(
        rates.itertuples(),
        key=lambda each: (each.p_value <= level, each.refused >= FEW_REFUSED, each.low),
    )
    sample = f", a sample of {row.examined:,}" if row.examined < row.refused else ""
    detail = f"{row.group}{sample}; reference {row.reference_rate:.1%}"
    meaning = f'{TERMS["pairs"]} This is "{row.group}", by {evidence.label(row.attribute)}.'
    return {"pairs": KeyFigure("Comparable pairs", f"{row.rate:.1%}", detail, meaning)}


def in_a_sentence(evidence: Evidence) -> str:
    """The leading figures, with shares to one decimal."""
    said = []
    for name in [name for name in _figures(evidence) if name in METRICS][:4]:
        metric = METRICS[name]
        heading = Heading("", metric.format.replace("2%", "1%"))
        said.append(f"{metric.noun} {heading.with_interval(*summary(evidence).loc[name])}")
    return ", ".join(said)


def whom_by(evidence: Evidence) -> str:
    by = joined([evidence.label(name) for name in evidence.sensitive])
    weighted = (
        "" if evidence.weights is None else f", weighted by {evidence.label(evidence.weights)}"
    )
    return f"{len(evidence.frame):,} people, by {by}{weighted}."


def lowest_ratio(evidence: Evidence) -> Iterator[Block]:
    """The group that fares worst, in a sentence."""
    if known := [each for each in ratios(evidence) if each.figure == each.figure]:
        yield min(known, key=lambda each: (each.is_small, each.figure)).words


def _blocks(evidence: Evidence) -> Iterator[Block]:
    yield Notes(warnings(evidence), warnings=True)
    yield from lowest_ratio(evidence)
    items = list(_figures(evidence).values())
    yield Figures("Headline figures", items, summary(evidence), _INTERVALS)
    yield Notes([f"{whom_by(evidence)} {evidence.direction}", *lesser_notes(evidence)])


SECTION = AuditSection("Headline", 0, _blocks, [summary])
