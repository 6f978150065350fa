"""An audit's headline figures, with its warnings."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from fairexplain.fairness.checks.groups import (
    find_leading_refusals,
    impact_in_words,
    refusals_in_words,
)
from fairexplain.fairness.comparisons import beside_references
from fairexplain.fairness.estimated import ASSUMES
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.groups import impact, mark_decided
from fairexplain.fairness.summary import (
    FITTED_ON_THESE,
    ONE_SIDED,
    UNKNOWN_OUTCOMES,
    lesser_notes,
    summary,
    warnings,
)
from fairexplain.metrics import METRICS
from fairexplain.metrics.confusion import WIDEST
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Figures, KeyFigure, Notes
from fairexplain.present.terms import HEADINGS, Heading
from fairexplain.recourse.sentences import joined

_INTERVALS = "Ranges are 95% intervals. Those of a lowest ratio or a gap cover all groups at once."
#: How the notes begin that a page does not fold away.
_IN_VIEW = (FITTED_ON_THESE, ONE_SIDED, UNKNOWN_OUTCOMES)
_GAPS = ("demographic_parity_gap", "equalized_odds_gap")
_OF_GROUPS = ("impact_ratio", *_GAPS)
#: A page shows the first five that there are as key figures, and the rest in a line.
_IF_CONSISTENCY_TELLS = (
    "balanced_accuracy",
    "consistency",
    "affected_consistency",
    "impact_ratio",
    *_GAPS,
)
_OTHERWISE = ("impact_ratio", "selection_rate", "auc", "balanced_accuracy", *_GAPS)


def _figures(evidence: Evidence) -> dict[str, KeyFigure]:
    """The key figures by metric. A consistency that cannot be less than 100% is left out."""
    found = {}
    for name, row in summary(evidence).iterrows():
        metric = METRICS[name]
        value, low, high = map(Heading("", metric.format).text, row)
        label, meaning = metric.label, metric.definition.removesuffix(WIDEST).strip()
        detail = f"{low} to {high}"
        if name in _OF_GROUPS:
            by = evidence.headline_attribute
            meaning += f" It is by {evidence.label(by)}."
            label, meaning = _marked(evidence, by, label, meaning)
            if name == "impact_ratio":
                detail += ", all groups at once"
            elif len(evidence.attributes) > 1:
                detail += f", by {evidence.label(by)}"
        found[name] = KeyFigure(label, value, detail, meaning)
    tells = "consistency" in found and not evidence.by_construction
    if not tells:
        found = {name: each for name, each in found.items() if not name.endswith("consistency")}
    order = [*(_IF_CONSISTENCY_TELLS if tells else _OTHERWISE), *found]
    return {name: found[name] for name in order if name in found}


def _marked(evidence: Evidence, attribute: str, label: str, meaning: str) -> tuple[str, str]:
    """A key figure's label and meaning, which say so if it is estimated."""
    if attribute not in evidence.estimated:
        return label, meaning
    return f"{label}, estimated", f"{meaning} {ASSUMES}"


def in_a_sentence(evidence: Evidence) -> str:
    """The leading figures, with shares to one decimal."""
    said = [
        f"{each.label.lower()} {each.value} ({each.detail})" for each in _leading_figures(evidence)
    ]
    for name in list(_figures(evidence))[:4]:
        metric = METRICS[name]
        heading = Heading("", metric.format.replace("2%", "1%"))
        noun = metric.noun
        if name in _OF_GROUPS and (len(evidence.sensitive) > 1 or evidence.estimated):
            noun += f" by {evidence.label(evidence.headline_attribute)}"
        said.append(f"{noun} {heading.with_interval(*summary(evidence).loc[name])}")
    return ", ".join(said)


def whom_by(evidence: Evidence) -> str:
    by = joined([evidence.label(name) for name in evidence.attributes])
    weighted = (
        "" if evidence.weights is None else f", weighted by {evidence.label(evidence.weights)}"
    )
    return f"{len(evidence.frame):,} people, by {by}{weighted}."


def lowest_ratio(evidence: Evidence) -> Iterator[Block]:
    """The group that has the headline's ratio, after the most refused if refusals are rare."""
    said = []
    if refusals := find_leading_refusals(evidence):
        said.append(refusals_in_words(evidence, *refusals))
    if approvals := _worst_off(evidence):
        said.append(impact_in_words(evidence, *approvals))
    if any(rows and rows[0].attribute in evidence.estimated for rows in (refusals, approvals)):
        said.append(ASSUMES)
    if said:
        yield " ".join(said)


def _leading_figures(evidence: Evidence) -> list[KeyFigure]:
    """The highest ratio of refusals, where those are rare and the reference group has any."""
    refusals = find_leading_refusals(evidence)
    if refusals is None or not refusals[1].refusal_rate:
        return []
    row, heading = refusals[0], HEADINGS["adverse_ratio"]
    low, high = heading.text(row.adverse_ratio_low), heading.text(row.adverse_ratio_high)
    meaning = f"{heading.meaning} It is by {evidence.label(row.attribute)}, with its own interval."
    value = heading.text(row.adverse_ratio)
    label, meaning = _marked(evidence, row.attribute, "Highest ratio of refusals", meaning)
    return [KeyFigure(label, value, f"{low} to {high}", meaning)]


def shares_in_words(evidence: Evidence) -> str:
    """The shares approved, referred and refused: of everyone, and in the headline's two groups."""
    sample = evidence.decided
    overall = {name: sample.mean(marked) for name, marked in mark_decided(sample).items()}

    def listed(shares: Mapping[str, float]) -> str:
        return joined([f"{shares[name]:.1%} {name}" for name in overall])

    groups = (f'"{row.group}": {listed(row._asdict())}.' for row in _worst_off(evidence))
    return " Of ".join([f"Of everyone: {listed(overall)}.", *groups])


def _worst_off(evidence: Evidence) -> tuple[Any, ...]:
    """The rows of the group with the headline's ratio and of its reference, if there are two."""
    table = impact(evidence)
    own = table[table["attribute"] == evidence.headline_attribute]
    known = beside_references(own.dropna(subset="impact_ratio"))
    return min(known, key=lambda each: (each[0].small, each[0].impact_ratio), default=())


def _blocks(evidence: Evidence) -> Iterator[Block]:
    yield Notes(warnings(evidence), warnings=True)
    yield from lowest_ratio(evidence)
    if evidence.decided.has_band:
        yield shares_in_words(evidence)
    items = [*_leading_figures(evidence), *_figures(evidence).values()]
    note = _INTERVALS
    if len(evidence.attributes) > 1:
        note = (
            f"The ratio and the gaps are by {evidence.label(evidence.headline_attribute)}, the "
            "attribute with the lowest ratio. The others, and the intersections, are under Groups. "
            f"{note}"
        )
    yield Figures("Headline figures", items, summary(evidence), note)
    notes = [f"{whom_by(evidence)} {evidence.direction}", *lesser_notes(evidence)]
    yield from (Notes([note]) for note in notes if note.startswith(_IN_VIEW))
    yield Notes(
        [note for note in notes if not note.startswith(_IN_VIEW)], label="About these figures"
    )


SECTION = AuditSection("Headline", 0, _blocks, [summary])
