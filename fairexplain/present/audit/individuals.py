"""An audit's section on individuals: other sensitive values, directions, and comparable pairs."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import pandas as pd

from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.individuals import attributes, matrix, people
from fairexplain.fairness.pairs import compared_columns, pairs
from fairexplain.fairness.verified import affected, influence, influences, monotone, monotonicities
from fairexplain.plots.matrix import matrix_chart
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Chart, Notes, Table
from fairexplain.present.tables import labeled
from fairexplain.present.terms import TERMS
from fairexplain.present.verification import example_blocks, influence_blocks, monotone_blocks
from fairexplain.recourse.sentences import joined
from fairexplain.verification.results import Influence


def _blocks(evidence: Evidence) -> Iterator[Block]:
    by_attribute, by_column = influences(evidence), monotonicities(evidence)
    yield from (*evidence.leaves_out("consistency"), *evidence.leaves_out("influence"))
    if by_attribute is None or by_column is None:
        yield "Consistency and proofs need a model that can be asked again and answers the same."
    else:
        if by_attribute:
            yield from _other_values(evidence, by_attribute)
        elif evidence.varied is not None:  # a proxy can still be swapped
            yield _consistency_table(evidence)
        yield from monotone_blocks(by_column, evidence.codebook)
        yield from example_blocks(by_attribute, by_column, evidence.codebook)
    yield from evidence.leaves_out("pairs")
    if evidence.sensitive:
        yield Notes([_about_pairs(evidence)], label="About comparable pairs")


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


def _other_values(evidence: Evidence, found: Sequence[Influence]) -> Iterator[Block]:
    """The exact figures, with consistency beside them. A swapped proxy has a table of its own."""
    assert evidence.varied is not None
    exact, *notes = influence_blocks(found, evidence.codebook)
    is_swap = evidence.varied[1].swap
    if evidence.by_construction or not (is_swap or isinstance(exact, Table)):
        yield from (exact, *notes)
        return
    sampled = _consistency_table(evidence)
    if isinstance(exact, Table) and not is_swap:
        beside = sampled.shown[["attribute", "consistency", "tried"]]
        yield replace(
            exact,
            shown=exact.shown.merge(beside, how="right"),
            whole=sampled.csv.merge(exact.csv, how="left"),
            note=f"{exact.note} Consistency is at the values tried. {sampled.note}",
            name=sampled.name,
        )
    else:
        yield from (sampled, exact)
    yield from notes
    yield from _matrix_blocks(evidence)


def _consistency_table(evidence: Evidence) -> Table:
    table, note = attributes(evidence), TERMS["consistency"]
    assert table is not None
    if evidence.decided.has_band:
        note += " A move between a referral and a refusal is a change too."
    shown = labeled(table, evidence.label).drop(columns="by_construction")
    return Table("Consistency by attribute", shown, table, note, name="consistency")


def _matrix_blocks(evidence: Evidence) -> Iterator[Block]:
    shares = matrix(evidence)
    if shares is not None:
        alt = "Shares of people by correctness and consistency"
        yield Table("Fairness-accuracy matrix", pd.DataFrame([shares]), note=TERMS["matrix"])
        yield Chart("", partial(matrix_chart, shares), alt)


SECTION = AuditSection(
    "Individuals", 20, _blocks, [influence, monotone, affected, attributes, people, pairs]
)
