"""A panel of models as blocks: how they compare, and their sets of options for one person."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pandas as pd

from fairexplain.plots.panel import confusions_chart, sieve_chart
from fairexplain.present.answer import status_label
from fairexplain.present.blocks import Block, Chart, Facts, Row, Table
from fairexplain.present.terms import HEADINGS, TERMS, Heading
from fairexplain.recourse.answer import Answer
from fairexplain.recourse.consensus import Consensus
from fairexplain.recourse.panel import Panel

JOINT, UNION = "Joint set", "Sieved union"
_SCORES = {
    "accuracy": HEADINGS["accuracy"],
    "precision": Heading("Precision", ".2%", "Of those favored, the share with that outcome."),
    "recall": Heading("Recall", ".2%", "Of those with the favorable outcome, the share favored."),
    "mean_absolute_error": Heading("Mean error", ".3f"),
    "root_mean_squared_error": Heading("RMS error", ".3f"),
    "r2": Heading("R²", ".3f"),
}


def comparison(panel: Panel) -> Iterator[Block]:
    title = f"On {len(panel.people):,} held-out people"
    shown = panel.scores.rename_axis("Model")
    scores = Table(title, shown, panel.scores, name="panel-scores", headings=_SCORES)
    title, style = "Hamming distance: how often two disagree", ".2%"
    if panel.is_regression:
        title, style = "Mean difference between their predictions", ".3f"
    apart = panel.disagreement.rename_axis("Model")
    headings = {name: Heading(name, style) for name in apart}
    yield Row([[scores], [Table(title, apart, name="panel-distances", headings=headings)]])
    if panel.confusions:
        cells = {name: table.stack() for name, table in panel.confusions.items()}
        table = pd.concat(cells, names=["model"]).rename("people").reset_index()
        draw = partial(confusions_chart, panel.confusions)
        yield Chart("", draw, "Each model's confusion matrix", csv=(table, "panel-confusions"))


def sets_of(consensus: Consensus) -> dict[str, Answer]:
    """The merged sets, if any model is left to merge, and then each model's own."""
    merged = {JOINT: consensus.joint, UNION: consensus.union}
    return {name: each for name, each in merged.items() if each is not None} | {**consensus.answers}


def overview(consensus: Consensus) -> Iterator[Block]:
    aside = consensus.set_aside
    rows = [
        (name, len(each.rows), status_label(each.status, each.least_proved), name in aside)
        for name, each in sets_of(consensus).items()
    ]
    sets = pd.DataFrame(rows, columns=["Set", "Options", "Status", "Set aside"]).set_index("Set")
    sieve: Block = "Every model is set aside, so there is nothing to sieve or to merge."
    if consensus.joint is not None:
        sieve = Chart(
            "Sieve matrix",
            partial(sieve_chart, consensus.sieve),
            "How many of each model's options others accept",
            TERMS["sieve"],
            csv=(consensus.sieve.rename_axis("options of"), "sieve"),
        )
    yield Row([[Table("The sets of options", sets, name="panel-sets")], [sieve]])
    for name, reason in aside.items():
        yield Facts({f"{name} is set aside from the merged sets": reason})


def finders(consensus: Consensus) -> pd.DataFrame:
    """For each option of the sieved union, the models in whose own set it is."""
    names = consensus.found_by.columns
    return pd.DataFrame({"Found by": [", ".join(names[m]) for m in consensus.found_by.to_numpy()]})
