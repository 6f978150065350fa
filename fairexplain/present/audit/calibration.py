"""An audit's section on whether a probability means the same in each group."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import pandas as pd

from fairexplain.fairness.calibration import calibration
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.groups import groups
from fairexplain.plots.calibration import calibration_chart
from fairexplain.present.audit.section import AuditSection
from fairexplain.present.blocks import Block, Chart, Choice, Table

_MOST_CURVES = 7


def _blocks(evidence: Evidence) -> Iterator[Block]:
    bins = calibration(evidence)
    if bins is None:
        yield "Calibration needs true outcomes, and a model that gives probabilities."
        return
    attributes = {str(name): name for name in evidence.sensitive}
    yield Choice({"Calibration by": attributes}, partial(_curves, bins))
    table = groups(evidence)
    columns = ["attribute", "group", "mean_score", "base_rate", "calibration_error"]
    shown = table.loc[table["attribute"].isin(evidence.sensitive), columns]
    yield Table("Calibration", shown, bins, "The CSV has each tenth of the scale.")


def _curves(bins: pd.DataFrame, attribute: str) -> Iterator[Block]:
    own = bins[bins["attribute"] == attribute]
    people = own.groupby("group")["people"].sum()
    shown = own[own["group"].isin(people.nlargest(_MOST_CURVES).index)]
    cut = f" These are the {_MOST_CURVES} largest groups." if len(people) > _MOST_CURVES else ""
    yield Chart(
        "",
        partial(calibration_chart, shown),
        "The model's probability against the observed rate",
        "Above the diagonal, the model underrates a group. Class weights move every curve off "
        f"it, so compare the groups with each other. Larger marks hold more people.{cut}",
    )


SECTION = AuditSection("Calibration", 30, _blocks, [calibration])
