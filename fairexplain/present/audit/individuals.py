"""An audit's section on individuals: consistency, and comparable pairs."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pandas as pd

from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.individuals import attributes, matrix, people
from fairexplain.fairness.pairs import compared_columns, pairs
from fairexplain.plots.matrix import matrix_chart
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Chart, Table
from fairexplain.present.tables import labeled
from fairexplain.present.terms import TERMS
from fairexplain.recourse.sentences import joined


def _blocks(evidence: Evidence) -> Iterator[Block]:
    yield from _consistency(evidence)
    yield _about_pairs(evidence)


def _about_pairs(evidence: Evidence) -> str:
    """How pairs are found. They name people, so only the page and the audit's tables list them."""
    columns = [evidence.label(name) for name in compared_columns(evidence)]
    if not columns:
        return "Comparable pairs need a column to compare people by."
    similar = (
        f"by the standardized distance in {joined(columns)}"
        if evidence.legitimate
        else "by SenSeI's fair distance over the other inputs, which ignores the directions that "
        "reveal the attribute"
    )
    referred = " Someone who is referred is in no pair." if evidence.decided.has_band else ""
    return f"{TERMS['pairs']} People are similar {similar}.{referred}"


def _consistency(evidence: Evidence) -> Iterator[Block]:
    if evidence.by_construction:
        yield "No sensitive value can change a decision, so consistency is 100% by construction."
        return
    table, shares = attributes(evidence), matrix(evidence)
    if table is None:
        yield "Consistency needs a model that can be asked again and answers the same."
        return
    shown = labeled(table, evidence.label).drop(columns="by_construction")
    note = TERMS["consistency"]
    if evidence.decided.has_band:
        note += " A move between a referral and a refusal is a change too."
    yield Table("Consistency by attribute", shown, table, note, name="consistency")
    if shares is not None:
        alt = "Shares of people by correctness and consistency"
        yield Table("Fairness-accuracy matrix", pd.DataFrame([shares]), note=TERMS["matrix"])
        yield Chart("", partial(matrix_chart, shares), alt)


SECTION = AuditSection("Individuals", 20, _blocks, [attributes, people, pairs])
