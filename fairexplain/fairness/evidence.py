"""All that an audit knows of its people. Each analysis is a function of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from fairexplain.datasets.groups import gap_groupings, group_labels
from fairexplain.datasets.variants import Variants
from fairexplain.fairness.decisions import Decisions
from fairexplain.fairness.direction import Direction
from fairexplain.fairness.groupings import groupings, joined
from fairexplain.metrics.metric import Sample

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Evidence:
    frame: pd.DataFrame
    sensitive: tuple[str, ...]
    seed: int
    #: Decisions and outcomes alone, which unlike ``sample`` cost no further call to the model.
    decided: Sample
    direction: Direction
    #: The columns that hold outcomes or past decisions.
    results: tuple[str, ...]
    #: The model's answers and the variants to try. ``None`` for a file of past decisions.
    asked: tuple[Decisions, Variants] | None
    #: What is wrong with the rows or the model, as far as the caller knows.
    cautions: tuple[str, ...]
    #: The lesser notes that are known before any table is computed.
    notes: tuple[str, ...]
    _tables: dict[str, Any] = field(default_factory=dict, init=False)

    @cached_property
    def scored(self) -> Sample:
        """With the groups, and the model's scores if it has any."""
        scores = None if self.asked is None else self.asked[0].probability
        grouped = replace(self.decided, groupings=list(self.headline_groupings.values()))
        return grouped if scores is None else replace(grouped, scores=scores)

    @cached_property
    def sample(self) -> Sample:
        """With all that a metric can need."""
        sample = self.scored
        if self.varied is None:
            return sample
        decisions, variants = self.varied
        affected = variants.affected(self.frame) if variants.swap else sample.affected
        return replace(sample, agreement=decisions.agreement(variants), affected=affected)

    @property
    def is_random(self) -> bool:
        return self.asked is not None and self.asked[0].is_random

    @property
    def varied(self) -> tuple[Decisions, Variants] | None:
        """``asked``, where a variant's decision can be compared with the person's own."""
        return None if self.is_random else self.asked

    @property
    def by_construction(self) -> bool:
        return self.varied is not None and bool(self.varied[0].by_construction(self.varied[1]))

    @cached_property
    def labels(self) -> pd.DataFrame:
        return group_labels(self.frame, self.sensitive)

    @cached_property
    def groupings(self) -> dict[str, pd.Categorical]:
        return groupings(self.labels)

    @cached_property
    def headline_groupings(self) -> dict[str, np.ndarray]:
        found = gap_groupings(self.frame, self.sensitive)
        return {joined(names): codes for names, codes in found.items()}


def analysis(compute: Callable[[Evidence], T]) -> Callable[[Evidence], T]:
    """Compute it once for an audit, however many sections and other analyses read it."""

    @wraps(compute)
    def kept(evidence: Evidence) -> T:
        if compute.__name__ not in evidence._tables:
            evidence._tables[compute.__name__] = compute(evidence)
        return evidence._tables[compute.__name__]

    return kept


def by_attribute(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One table below another, with their names in a first column."""
    return pd.concat(tables, names=["attribute"]).reset_index(level=0).reset_index(drop=True)
