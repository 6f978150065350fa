"""A champion beside a challenger."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fairexplain.fairness.challenger import Contest
from fairexplain.fairness.estimated import method_in_words
from fairexplain.metrics import METRICS
from fairexplain.present.blocks import Block, Facts, Notes, Table
from fairexplain.present.csv import with_named_rows
from fairexplain.present.tables import group_headings, labeled
from fairexplain.present.terms import HEADINGS, Heading

#: A page lists no more of the swapped than this. The download has them all.
_MOST_LISTED = 20_000
_HEADINGS = HEADINGS | {
    "swap": Heading("Swapped", "", "In: approved by the challenger alone. Out: by the champion."),
    "champion": Heading("Champion"),
    "challenger": Heading("Challenger"),
    "favorable_outcome": Heading("Outcome"),
    "person": Heading("Person"),
    "swapped_in": Heading("Swapped in", "", "Approved by the challenger alone."),
    "swapped_out": Heading("Swapped out", "", "Approved by the champion alone."),
    "bad_rate_in": Heading("Bad rate, in", ".1%"),
    "bad_rate_out": Heading("Bad rate, out", ".1%"),
    "champion_ratio": Heading("Champion's ratio", ".2f"),
    "challenger_ratio": Heading("Challenger's ratio", ".2f"),
}


def differences_table(title: str, table: pd.DataFrame, names: tuple[str, str], note: str) -> Table:
    """Show two models' figures side by side.

    ``table`` has each metric's two figures, and then their difference with its bounds.
    """
    rows = []
    for name, (before, after, *change) in zip(table.index, table.to_numpy(), strict=True):
        metric = METRICS["selection_rate" if name == "approval_rate" else name]
        plain = Heading("", metric.format)
        signed = Heading("", f"+{metric.format}").with_interval(*change)
        rows.append((metric.label, plain.text(before), plain.text(after), signed))
    columns = ["Measure", *names, "Difference, with its 95% interval"]
    return Table(title, pd.DataFrame(rows, columns=columns), table, note)


def swapped_table(contest: Contest) -> Table:
    """The people who are swapped. It is not among ``blocks``, which go into the report."""
    evidence, whole = contest.champion, with_named_rows(contest.swapped, "person")
    shown = whole[:_MOST_LISTED]
    if "favorable_outcome" in shown:
        words = {True: "favorable", False: "bad"}
        shown = shown.assign(favorable_outcome=shown["favorable_outcome"].astype(object).map(words))
    note = f"These are the first {len(shown):,} of {len(whole):,}."
    return Table(
        "Who is swapped",
        shown,
        whole,
        note if len(shown) < len(whole) else "",
        name="swapped",
        button="Download who is swapped",
        headings=_HEADINGS | group_headings(evidence.sensitive, evidence.label),
        blank="-",
    )


def blocks(contest: Contest) -> Iterator[Block]:
    evidence = contest.champion
    yield Notes(contest.warnings, warnings=True)
    whole = contest.swaps_among(np.ones(len(evidence.frame), dtype=bool))
    said = (
        f"Of {whole['people']:,} people, the challenger approves {whole['swapped_in']:,} whom the "
        f"champion refuses, and refuses {whole['swapped_out']:,} whom it approves."
    )
    if evidence.decided.has_band or contest.challenger.has_band:
        said = (
            f"Of {whole['people']:,} people, the challenger approves {whole['swapped_in']:,} whom "
            f"the champion does not, and the champion approves {whole['swapped_out']:,} whom the "
            "challenger does not. Someone who is referred is not approved."
        )
    rates = [whole.get(f"bad_rate_{way}", np.nan) for way in ("in", "out")]
    bad = " Of the first {:.1%} had a bad outcome, and of the second {:.1%}.".format(*rates)
    yield said if np.isnan(rates).any() else said + bad
    sides = zip(("Champion", "Challenger"), contest.names, contest.rules, strict=True)
    yield Facts({side: f"{name}. {rule}" for side, name, rule in sides})
    note = (
        "The intervals are paired: both decide about the same people. At another approval rate, a "
        "ratio differs for that reason alone."
    )
    yield differences_table(
        "Champion and challenger", contest.differences, ("Champion", "Challenger"), note
    )
    shown = labeled(contest.swaps, evidence.label).drop(
        columns=["champion_rate", "challenger_rate"]
    )
    note = ""
    if "bad_rate_in" in shown:
        note = "A bad rate is the share of those swapped who did not have the favorable outcome."
    if evidence.estimated:
        note += (
            f" {method_in_words(evidence.estimated, evidence.codebook)} Its swaps are not known."
        )
    yield Table("Swaps by group", shown, contest.swaps, note.strip(), headings=_HEADINGS, blank="-")
