"""An audit's section on whether the score ranks well, is calibrated, and is stable."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pandas as pd

from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.groups import groups
from fairexplain.fairness.periods import periods, trend
from fairexplain.fairness.soundness import calibration, soundness
from fairexplain.fairness.stability import stability
from fairexplain.plots.series import Axis, Curves
from fairexplain.present import charts
from fairexplain.present.audit.periods import period_blocks
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Choice, Table
from fairexplain.present.tables import labeled
from fairexplain.present.terms import HEADINGS, TERMS, Heading

MOST_CURVES = 6
#: A bin with fewer people would only make its curve jump.
_FEWEST_DRAWN = 10
_OF_FAVORABLE = "Probabilities and rates are those of the favorable outcome."
_FIGURES = HEADINGS | {"score_psi": Heading("Stability index of the score", ".3f")}


def _blocks(evidence: Evidence) -> Iterator[Block]:
    yield from period_blocks(evidence)
    table = soundness(evidence)
    if table is None:
        yield "AUC, KS and calibration need true outcomes, and scores."
    else:
        rows = [(_FIGURES[n].label, _FIGURES[n].with_interval(*row)) for n, row in table.iterrows()]
        note = "The AUC has DeLong's 95% interval, and KS one from bands on both distributions."
        shown = pd.DataFrame(rows, columns=["measure", "value"])
        note = f"{note} {_OF_FAVORABLE}" if "auc" in table.index else _OF_FAVORABLE
        yield Table("Soundness", shown, table, note)
    if table is not None:
        yield from evidence.leaves_out("calibration")
    bins = calibration(evidence)
    if bins is not None:
        attributes = {evidence.label(name): name for name in evidence.sensitive}
        yield Choice({"Calibration by": attributes}, partial(_curves, evidence, bins))
        whole = groups(evidence)
        columns = ["attribute", "group", "mean_score", "base_rate", "calibration_error"]
        shown = labeled(
            whole.loc[whole["attribute"].isin(evidence.sensitive), columns], evidence.label
        )
        taken = ""
        if evidence.score_column is not None:
            taken = " The scores lie from 0 to 1, and are read as probabilities."
        note = f"{_OF_FAVORABLE} The CSV has each tenth of the scale.{taken}"
        yield Table("Calibration", shown, bins, note, blank="-")
    shifts = stability(evidence)
    if evidence.baseline is None and evidence.periods is None:
        yield "Stability needs a date, or earlier rows as a baseline."
    elif shifts is not None and evidence.baseline is not None:
        note = f"Against {len(evidence.baseline):,} earlier rows. {TERMS['psi']}"
        yield Table("Stability", labeled(shifts, evidence.label), shifts, note)


def _curves(evidence: Evidence, bins: pd.DataFrame, attribute: str) -> Iterator[Block]:
    own = bins[(bins["attribute"] == attribute) & (bins["people"] >= _FEWEST_DRAWN)]
    people = own.groupby("group", sort=False)["people"].sum()
    each = own[own["group"].isin(people.nlargest(MOST_CURVES).index)].groupby("group", sort=False)
    curves = {
        str(name): (rows["mean_score"].tolist(), rows["base_rate"].tolist()) for name, rows in each
    }
    cut = f" These are the {MOST_CURVES} largest groups." if len(people) > MOST_CURVES else ""
    x, y = (Axis(HEADINGS[name].label, ".1%") for name in ("mean_score", "base_rate"))
    yield charts.curves(
        f"Calibration by {evidence.label(attribute)}",
        Curves(curves, x, y, has_diagonal=True),
        "Above the diagonal, the score underrates a group. Class weights move every curve off it. "
        f"A tenth of the scale with under {_FEWEST_DRAWN} of a group is left out.{cut}",
    )


SECTION = AuditSection(
    "Soundness", 30, _blocks, [soundness, calibration, stability, periods, trend]
)
