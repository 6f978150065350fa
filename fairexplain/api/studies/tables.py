"""A candidate in words, for the dashboard, the command line and the report."""

from __future__ import annotations

import pandas as pd

from fairexplain.api.studies.study import Study
from fairexplain.fairness.wording import LABELS
from fairexplain.models.families import FAMILIES
from fairexplain.models.families.family import Choice
from fairexplain.search.spec import Spec


def candidate_label(candidate: pd.Series) -> str:
    return _label(candidate["model"], candidate["candidate"])


def candidate_labels(study: Study) -> dict[int, str]:
    return {number: _label(model, number) for number, model in study.candidates["model"].items()}


def cautions(candidate: pd.Series, spec: Spec) -> list[str]:
    """What a reader must know to take the candidate's consistency for what it is."""
    said = {
        "trivial": "It is trivially fair: nearly everyone gets the same decision.",
        "by_construction": "Its consistency is 100% by construction: it averages each person's "
        "score over all sensitive values. It may still discriminate through proxies, which are "
        "other columns that give those values away. The audit measures that.",
        "reads_sensitive": "It reads sensitive attributes when it decides, which many lenders and "
        "employers are not allowed to do.",
    }
    notes = [sentence for column, sentence in said.items() if candidate[column]]
    if candidate["knee"] and spec.space == "wide":
        notes.append(
            "It is recommended as the highest of the candidates whose accuracy is within noise "
            "(one standard error) of the point where the front bends most."
        )
    return notes


def holdout_table(validation: pd.Series, test: pd.Series, spec: Spec) -> pd.DataFrame:
    names = ["balanced_accuracy", "consistency", "strict_consistency", "accuracy"]
    names += ["affected_consistency"] if spec.proxy else []
    names += [] if spec.objective == "consistency" else [f"{spec.objective}_gap"]
    table = pd.DataFrame({"Validation": validation[names], "Test": test[names]}, dtype=float)
    return table.rename(index=LABELS).rename_axis("Measure")


def hyperparameter_table(study: Study, candidate: pd.Series) -> pd.DataFrame:
    space = study.spec.space_of(candidate["model"])
    params = study.trials.loc[candidate["trial"], "hyperparameters"]
    rows = [
        (each.label, each.words[params[name]] if isinstance(each, Choice) else params[name])
        for name, each in space.items()
    ]
    rows += [("Threshold", candidate["threshold"]), ("Blend", candidate["blend"])]
    return pd.DataFrame(
        [(label, str(value)) for label, value in rows], columns=["Setting", "Value"]
    )


def _label(model: str, number: int) -> str:
    return f"{FAMILIES[model].label}, candidate {number}"
