"""Each model's knee, for setting studies side by side."""

from __future__ import annotations

import pandas as pd

from fairexplain.search.spec import Spec


def knees(candidates: pd.DataFrame, spec: Spec) -> pd.DataFrame:
    """One row a model of the study, on validation rows. One with no knee says why in ``note``."""
    at_knee = candidates[candidates["model_knee"]].set_index("model")
    shown = [spec.axes[0], "standard_error", "consistency", "fairness", "accuracy"]
    if spec.weighs_recourse:
        shown += ["locked_out", "approval_rate"]
    table = at_knee[["candidate", *shown]].reindex(list(spec.models))
    notes = pd.Series("No trial finished", index=table.index)
    notes[notes.index.isin(candidates["model"])] = "All are trivially fair"
    useful = candidates[~candidates["trivial"]]
    notes[notes.index.isin(useful["model"])] = "Nothing meets the floors"
    notes[at_knee.index] = ""
    notes[at_knee.index[at_knee["by_construction"]]] = "Consistent by construction"
    return table.astype({"candidate": "Int64"}).assign(note=notes).reset_index(names="model")
