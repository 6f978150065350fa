"""Studies side by side."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from fairexplain.api.studies.study import Study
from fairexplain.errors import FairexplainError
from fairexplain.search.alternatives.spec import AlternativesSpec
from fairexplain.search.insights.knees import knees
from fairexplain.search.kinds import MODEL_LABELS


def compare_studies(studies: Sequence[Study]) -> pd.DataFrame:
    """Compare studies by the validation scores of each family's recommended candidate."""
    tables = []
    for study in studies:
        if isinstance(study.spec, AlternativesSpec):
            raise FairexplainError(
                f"{study.name!r} is a search for alternatives, which has a champion and no knees. "
                "Leave it out."
            )
        spec, table = study.spec, knees(study.candidates, study.spec)
        about = {
            "study": study.name,
            "id": study.id,
            "varied": " & ".join(spec.proxy or spec.sensitive) + (" (proxy)" if spec.proxy else ""),
            "space": spec.space.capitalize(),
            "objective": spec.metrics[1].gain_label,
        }
        labels = [MODEL_LABELS[model] for model in table["model"]]
        tables.append(table.assign(**about, model=labels)[[*about, *table]])
    return pd.concat(tables, ignore_index=True)
