"""A panel and its answers as tables in words."""

from __future__ import annotations

import pandas as pd

from fairexplain.api.options.tables import STATUS_WORDS
from fairexplain.api.studies.study import Study
from fairexplain.models.families import FAMILIES
from fairexplain.recourse.answer import Answer
from fairexplain.recourse.consensus import Consensus
from fairexplain.recourse.panel import Panel

JOINT, UNION = "Joint set", "Sieved union"


def candidate_choices(study: Study) -> tuple[dict[int, str], list[int]]:
    """Every candidate's name by its number, and the usual panel: each model's own knee."""
    table = study.candidates
    names = {
        number: f"{FAMILIES[model].label} {number}" for number, model in table["model"].items()
    }
    return names, table.index[table["model_knee"]].tolist()


def confusion_table(panel: Panel) -> pd.DataFrame:
    """Every model's confusion matrix, one row a cell."""
    cells = {name: table.stack() for name, table in panel.confusions.items()}
    return pd.concat(cells, names=["model"]).rename("people").reset_index()


def sets_of(consensus: Consensus) -> dict[str, Answer]:
    """The merged sets, if any model is left to merge, and then each model's own."""
    merged = {JOINT: consensus.joint, UNION: consensus.union}
    return {name: each for name, each in merged.items() if each is not None} | {**consensus.answers}


def set_table(consensus: Consensus) -> pd.DataFrame:
    rows = {
        name: (len(answer.rows), STATUS_WORDS[answer.status], name in consensus.set_aside)
        for name, answer in sets_of(consensus).items()
    }
    columns = ["Options", "Status", "Set aside"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).rename_axis("Set")


def finders(consensus: Consensus) -> pd.DataFrame:
    """For each option of the sieved union, the models in whose own set it is."""
    names = consensus.found_by.columns
    return pd.DataFrame({"Found by": [", ".join(names[m]) for m in consensus.found_by.to_numpy()]})
