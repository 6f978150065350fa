"""What the knock-outs do as one column moves."""

from __future__ import annotations

from typing import Any

import numpy as np

from fairexplain.datasets.arrays import arrays_of
from fairexplain.datasets.conditions import Comparison, Condition, Junction, Missing
from fairexplain.datasets.formulas import Formula
from fairexplain.models.base import Model, spelled
from fairexplain.models.knockouts import columns_of
from fairexplain.verification.domain import Domain
from fairexplain.verification.trends import follow_formula


class KnockoutReader:
    """A model's knock-outs, over the variables of a domain."""

    def __init__(self, model: Model, domain: Domain) -> None:
        self._knockouts, self._domain = model.knockouts, domain
        sets, stated = domain.data.sets, columns_of(model.knockouts)
        self._names = dict(zip(stated, spelled(stated, sets.columns([*domain.frame])), strict=True))
        self._variables = {own: sets.variables([name])[0] for own, name in self._names.items()}

    def read(self, column: Any) -> bool:
        """Whether any of them reads this column, or one that is derived from it."""
        return not {*self._variables.values()}.isdisjoint(self._domain.moved_with(column))

    def may_start(self, column: Any, sign: int) -> bool:
        """Whether one could come to apply as the column rises or, for a ``sign`` of -1, falls."""
        return any(self._may_start(each.applied, column, sign) for each in self._knockouts)

    def _may_start(self, condition: Condition, column: Any, sign: int) -> bool:
        domain = self._domain
        read = {self._variables[name] for name in condition.columns}
        if read.isdisjoint(domain.moved_with(column)) or isinstance(condition, Missing):
            return False
        if read == {column} and domain[column].is_listed:
            values = domain[column].ordered
            rows = domain.data.sets.expanded(domain.make_rows({column: values}, len(values)))
            arrays = arrays_of(rows)
            met = condition.met({name: arrays[self._names[name]] for name in condition.columns})
            return bool((sign * np.diff(met.astype(int)) > 0).any())
        if isinstance(condition, Junction):
            return any(self._may_start(part, column, sign) for part in condition.parts)
        if not isinstance(condition, Comparison):
            return True
        trends = {n: domain.trend(self._variables[n], column, sign) for n in condition.columns}
        excess = Formula((*condition.left.steps, *condition.right.steps, ("-", None)))
        trend = follow_formula(excess, trends)
        if condition.relation in ("==", "!="):
            return trend.moves
        return trend.may_rise if ">" in condition.relation else trend.may_fall
