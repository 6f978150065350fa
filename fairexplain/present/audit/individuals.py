"""An audit's section on individuals: comparable pairs, and consistency."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pandas as pd

from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.individuals import attributes, matrix, people
from fairexplain.fairness.pairs import MOST_REFUSED, compared_columns, pair_rates, pairs
from fairexplain.plots.matrix import matrix_chart
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Chart, Table
from fairexplain.present.tables import labeled, with_intervals
from fairexplain.present.terms import HEADINGS, TERMS, Heading
from fairexplain.recourse.sentences import joined

_HEADINGS = HEADINGS | {
    "refused": Heading("Refused"),
    "rate": Heading("Comparable pairs", ".1%", TERMS["pairs"]),
    "reference_rate": Heading("Within the reference", ".1%"),
    "excess": Heading("Excess", "+.1%"),
}


def _blocks(evidence: Evidence) -> Iterator[Block]:
    if evidence.varied is None or evidence.by_construction:
        yield from _pairs(evidence)
        yield from _consistency(evidence)
    else:
        yield from _consistency(evidence)
        yield from _pairs(evidence)


def _pairs(evidence: Evidence) -> Iterator[Block]:
    rates = pair_rates(evidence)
    if rates is None or rates.empty:
        yield (
            "Comparable pairs need a column to compare people by, refused people in two groups, "
            "and approved ones in the reference group."
        )
        return
    excess = with_intervals(rates, _HEADINGS["excess"], "excess", "low", "high")
    shown = (
        labeled(rates, evidence.label)
        .assign(excess=excess)
        .drop(columns=["examined", "low", "high"])
    )
    columns = [evidence.label(name) for name in compared_columns(evidence)]
    similar = (
        f"by the standardized distance in {joined(columns)}"
        if evidence.legitimate
        else f"by SenSeI's fair distance over {len(columns):,} columns, which ignores the "
        "directions that reveal the attribute"
    )
    note = f"{TERMS['pairs']} People are similar {similar}. The excess has a 95% interval."
    if (rates["examined"] < rates["refused"]).any():
        note += f" Where a group has more, the share is of a sample of {MOST_REFUSED:,}."
    yield Table("Comparable pairs", shown, rates, note, name="pair-rates", headings=_HEADINGS)


def _consistency(evidence: Evidence) -> Iterator[Block]:
    if evidence.by_construction:
        yield "No sensitive value can change a decision, so consistency is 100% by construction."
        return
    table, shares = attributes(evidence), matrix(evidence)
    if table is None:
        yield "Consistency needs a model that can be asked again and answers the same."
        return
    shown = labeled(table, evidence.label).drop(columns="by_construction")
    yield Table("Consistency by attribute", shown, table, TERMS["consistency"], name="consistency")
    if shares is not None:
        alt = "Shares of people by correctness and consistency"
        yield Table("Fairness-accuracy matrix", pd.DataFrame([shares]), note=TERMS["matrix"])
        yield Chart("", partial(matrix_chart, shares), alt)


SECTION = AuditSection("Individuals", 20, _blocks, [attributes, people, pairs, pair_rates])
