"""What an audit is asked, with each default settled and each name checked."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import pandas as pd

from fairexplain.api.options.arguments import several
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.frames import column_named
from fairexplain.datasets.policy import Bands
from fairexplain.datasets.schema import Level
from fairexplain.datasets.variants import require_sensitive
from fairexplain.errors import FairexplainError, listing, require_known
from fairexplain.models.base import Model
from fairexplain.models.searched import SearchedModel


@dataclass(frozen=True, eq=False, kw_only=True)
class Arguments:
    """Those of :func:`fairexplain.audit`. Here ``threshold`` is only that of a ``score``."""

    target: str | None = None
    favorable: Level | None = None
    sensitive: Sequence[str] | None = None
    proxy: Mapping[str, Sequence[Level]] | None = None
    values: Mapping[str, Sequence[Level]] | None = None
    decision: str | None = None
    favorable_decision: Level | None = None
    seed: int = 0
    score: str | None = None
    threshold: float | None = None
    favorable_side: str | None = None
    weights: str | None = None
    bands: Bands | None = None
    reference: Mapping[str, Level] | None = None
    baseline: Any = None
    legitimate: Sequence[str] | None = None
    criteria: Mapping[str, float] | None = None

    @property
    def results(self) -> tuple[str, ...]:
        """The columns that describe nobody."""
        named = self.target, self.decision, self.score, self.weights
        return tuple(name for name in named if name is not None)

    def settled(self, model: Any, data: Dataset | pd.DataFrame, frame: pd.DataFrame) -> Arguments:
        """With the frame's own column names."""
        target, favorable, sensitive = _defaults(model, data, frame, self)
        decision, score = column_named(self.decision, frame), column_named(self.score, frame)
        if model is None and decision is None and score is None:
            decision, target = target, None
        legitimate = () if self.legitimate is None else several(self.legitimate)
        found = replace(
            self,
            target=target,
            favorable=favorable,
            sensitive=sensitive,
            decision=decision,
            score=score,
            weights=column_named(self.weights, frame)
            if isinstance(self.weights, str | int)
            else None,
            proxy=_by_column(self.proxy, frame),
            values=_by_column(self.values, frame),
            legitimate=tuple(dict.fromkeys(column_named(name, frame) for name in legitimate)),
        )
        found._require_sound(frame, sensitive)
        return found

    def _require_sound(self, frame: pd.DataFrame, sensitive: Sequence[str]) -> None:
        if not len(frame):
            raise FairexplainError("The data has no rows, so there is nobody to audit.")
        if frame.columns.has_duplicates:
            twice = frame.columns[frame.columns.duplicated()]
            raise FairexplainError(f"Several columns are named {listing(twice)}. Rename them.")
        require_known(self.results, frame.columns, "column of outcomes, decisions or weights")
        require_sensitive(frame, sensitive)
        if both := [name for name in self.results if name in (*sensitive, *(self.proxy or ()))]:
            raise FairexplainError(
                f"{listing(both)} holds outcomes, decisions, scores or weights, so it cannot also "
                "be a sensitive attribute or a proxy. Choose another column."
            )
        if self.weights is not None and self.results.count(self.weights) > 1:
            raise FairexplainError(f"{self.weights!r} cannot also hold the weights.")
        others = [name for name in frame if name not in (*self.results, *sensitive)]
        require_known(self.legitimate or (), others, "legitimate column")
        if not (isinstance(self.seed, Integral) and self.seed >= 0):
            raise FairexplainError(f"The seed must be a whole number from 0, not {self.seed!r}.")


def _defaults(
    model: Any,
    data: Dataset | pd.DataFrame,
    frame: pd.DataFrame,
    stated: Arguments,
) -> tuple[str | None, Level | None, tuple[str, ...]]:
    """What was not stated comes from a study's model, then a Dataset, then a wrapped model."""
    target, favorable, sensitive = (
        column_named(stated.target, frame),
        stated.favorable,
        stated.sensitive,
    )
    if isinstance(model, SearchedModel):
        if target is None and model.outcome.target in frame:
            target = model.outcome.target
        if favorable is None and target in (None, model.outcome.target):
            favorable = model.favorable
        if sensitive is None and not model.variants.swap:
            sensitive = model.variants.columns
    if isinstance(data, Dataset):
        target = data.target if target is None else target
        if favorable is None and target == data.target:
            favorable = data.favorable
        sensitive = data.sensitive if sensitive is None else sensitive
    if favorable is None and isinstance(model, Model):
        favorable = model.favorable
    names = () if sensitive is None else several(sensitive)
    return target, favorable, tuple(column_named(name, frame) for name in names)


def _by_column(stated: Any, frame: pd.DataFrame) -> Any:
    if not isinstance(stated, Mapping):
        return stated  # for Variants to refuse
    return {column_named(name, frame): levels for name, levels in stated.items()}
