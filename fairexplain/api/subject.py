"""What audits, recourse and reports examine: a model, with the rows that go with it."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace

import pandas as pd

from fairexplain.api.fits import ScoresMovedWarning
from fairexplain.api.study import Study
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Level
from fairexplain.models.base import Model
from fairexplain.models.families import FAMILIES


@dataclass(frozen=True, eq=False)
class Subject:
    """A study's candidate, a model that a user brought, or past decisions with no model."""

    #: Tells subjects apart in caches and widget keys.
    key: str
    label: str
    model: Model | None
    #: The rows that give ranges and categories, with the target and the sensitive columns.
    #: For a candidate, they are its training rows.
    data: Dataset
    #: The people to look at. For a candidate, they are its test rows.
    people: pd.DataFrame
    proxy: Mapping[str, tuple[Level, Level]] | None = None
    study: Study | None = None
    candidate: int | None = None
    #: What the user should know before trusting the model, such as that its scores moved.
    cautions: tuple[str, ...] = ()

    @classmethod
    def of_candidate(cls, study: Study, candidate: int) -> Subject:
        with warnings.catch_warnings(record=True, action="always") as caught:
            model = study.model(candidate)
        family, spec = FAMILIES[study.candidates.loc[candidate, "model"]], study.spec
        return cls(
            f"{study.id}-{candidate}",
            f"{family.label}, candidate {candidate}",
            model,
            replace(study.data, frame=study.rows("train"), sensitive=spec.sensitive),
            study.rows("test"),
            spec.proxy,
            study,
            candidate,
            tuple(str(w.message) for w in caught if w.category is ScoresMovedWarning),
        )

    @classmethod
    def of_data(cls, key: str, data: Dataset) -> Subject:
        return cls(key, f"The outcomes recorded in {data.name}", None, data, data.frame)
