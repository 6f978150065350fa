"""Fairlearn's mitigated models. Most are randomized, and no seed is set to hide that."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.datasets.schema import kind_of, levels_in, plain
from fairexplain.errors import FairexplainError, listing
from fairexplain.models.adapters.scikit_learn import Estimator
from fairexplain.models.dtypes import matched

_ONE_OF_SEVERAL = re.compile(r"((?:\\.|[^,\\])*),")


class Reduction(Estimator):
    """A reduction: ``GridSearch`` uses its best estimator, ``ExponentiatedGradient`` draws one."""

    def __init__(self, reduction: Any) -> None:
        from fairlearn.reductions import ClassificationMoment

        weights = getattr(reduction, "weights_", None)
        asked = [reduction.best_idx_] if weights is None else weights.index[weights > 0]
        fitted = [reduction.predictors_[key] for key in asked]
        super().__init__(reduction, fitted)
        self.is_randomized = len(fitted) > 1
        if isinstance(reduction.constraints, ClassificationMoment):
            self.classes = np.array([0, 1])
        has_both = len(getattr(fitted[0], "classes_", ())) == 2
        self.has_proba = self.has_proba and has_both and hasattr(fitted[0], "predict_proba")


class Thresholder(Estimator):
    """A ``ThresholdOptimizer``, which has cut-offs for each group and so must be told the group."""

    def __init__(self, optimizer: Any) -> None:
        super().__init__(optimizer, [optimizer.estimator_])
        self.classes = np.array([0, 1])
        rules = optimizer.interpolated_thresholder_.interpolation_dict
        self._groups = [plain(group) for group in rules]
        self.is_randomized = any(map(_is_randomized, rules.values()))

    def group_column(self, frame: pd.DataFrame) -> str:
        """The one column that spells the groups. Codes such as 0 and 1 could be any column's."""
        groups = set(self._groups)
        text = [name for name in frame if kind_of(frame[name]) != "numeric"]
        found = [name for name in text if set() < set(levels_in(frame[name])) <= groups]
        if len(found) != 1 or not all(isinstance(group, str) for group in groups):
            raise FairexplainError(
                f"The model decides by group ({listing(self._groups, 5)}), and does not record "
                "which columns hold them. Name those as `sensitive` in fairexplain.wrap."
            )
        return found[0]

    def groups_in(self, columns: Sequence[pd.Series]) -> np.ndarray:
        """Each person's group. Fairlearn would refuse everyone in a group that it does not know."""
        known = [(g,) if len(columns) == 1 else _split(str(g)) for g in self._groups]
        spelled = [
            matched(column.tolist(), [group[place] for group in known if place < len(group)])
            for place, column in enumerate(columns)
        ]
        names = dict(zip(known, self._groups, strict=True))
        people = list(zip(*spelled, strict=True))
        if unknown := [group for group in dict.fromkeys(people) if group not in names]:
            raise FairexplainError(
                f"The model has cut-offs for the groups {listing(self._groups, 8)}, and none for "
                f"{listing((', '.join(map(str, group)) for group in unknown), 5)} in "
                f"{listing(column.name for column in columns)}. Give it the groups that it was "
                "fitted on."
            )
        return np.array([names[group] for group in people])


def _split(group: str) -> tuple[str, ...]:
    """Split a group's name, in which Fairlearn joins several values with commas and escapes."""
    return tuple(re.sub(r"\\(.)", r"\1", part) for part in _ONE_OF_SEVERAL.findall(f"{group},"))


def _is_randomized(rule: Any) -> bool:
    ignored = rule.get("p_ignore", 0)
    return bool(
        0 < rule.p0 < 1 or 0 < ignored < 1 or (ignored and 0 < rule.prediction_constant < 1)
    )
