"""A panel of models as blocks: how they compare, and their sets of options for one person."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pandas as pd

from fairexplain.plots.panel import confusions_chart, sieve_chart
from fairexplain.present.answer import ACCEPTED, status_label
from fairexplain.present.blocks import Block, Chart, Notes, Row, Table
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
    """The merged sets, and each member's own. Those of a model that is set aside are no advice."""
    merged = {JOINT: consensus.joint, UNION: consensus.union}
    own = {
        name: each for name, each in consensus.answers.items() if name not in consensus.set_aside
    }
    return {name: each for name, each in merged.items() if each is not None} | own


def verdict(consensus: Consensus) -> Iterator[Block]:
    aside, count = consensus.set_aside, len(consensus.answers)
    now = consensus.accepted_by(next(iter(consensus.answers.values())).person).iloc[0]
    yield f"As they are, this person is accepted by {now.sum()} of {count} models."
    if consensus.joint is None:
        yield (
            f"All {count} models get this person's recorded outcome wrong, and are set aside. So "
            "the panel has no advice for them."
        )
    yield Notes([f"{name} is set aside. {reason}" for name, reason in aside.items()])


def overview(consensus: Consensus) -> Row:
    """Show the sets of options beside the sieve matrix. The consensus must have a member."""
    rows = [
        (name, len(each.rows), status_label(each.status, each.least_proved))
        for name, each in sets_of(consensus).items()
    ]
    sets = pd.DataFrame(rows, columns=["Set", "Options", "Status"]).set_index("Set")
    sieve = Chart(
        "Sieve matrix",
        partial(sieve_chart, consensus.sieve),
        "How many of each model's options others accept",
        TERMS["sieve"],
        csv=(consensus.sieve.rename_axis("options of"), "sieve"),
    )
    return Row([[Table("The sets of options", sets, name="panel-sets")], [sieve]])


def remarks(consensus: Consensus, name: str) -> pd.DataFrame:
    """Say of each option in a set how many of all the models accept it, and who found it."""
    verdicts = consensus.accepted_by(sets_of(consensus)[name].rows)
    said = {ACCEPTED: [f"{count} of {verdicts.shape[1]} models" for count in verdicts.sum(axis=1)]}
    if name == UNION:
        names = consensus.found_by.columns
        said["Found by"] = [", ".join(names[marks]) for marks in consensus.found_by.to_numpy()]
    return pd.DataFrame(said, dtype=str)
