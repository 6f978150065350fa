"""The part of a domain that a model can score, where knock-outs refuse the rest unscored."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.errors import FairexplainError
from fairexplain.models.base import Model
from fairexplain.verification.domain import Domain, Variable


class ScorableDomain(Domain):
    """The people who have a score, and the whole ranges less the levels and gaps that have none."""

    def __init__(self, whole: Domain, model: Model, is_scored: np.ndarray) -> None:
        super().__init__(replace(whole.data, frame=whole.frame[is_scored]), orders=whole.orders)
        self._whole, self._model = whole, model.without_policy

    def _read(self, name: Any) -> Variable:
        variable = self._whole[name]
        variable = replace(variable, others=self._keep_scorable(name, variable.others))
        if variable.is_quantity:
            return variable
        return replace(variable, ordered=self._keep_scorable(name, variable.ordered))

    def _keep_scorable(self, name: Any, values: pd.Series) -> pd.Series:
        is_kept = values.isin(self.frame[name]).to_numpy(bool, copy=True)
        for place in np.flatnonzero(~is_kept):
            try:
                self._model.predict(self.make_rows({name: values.take([place])}, 1))
            except FairexplainError:
                continue
            is_kept[place] = True
        return values[is_kept]


def narrow_to_scorable(domain: Domain, model: Model) -> Domain:
    """The domain itself, unless some of its people are knocked out and cannot be scored."""
    is_scored = ~model.find_unscorable(domain.frame)
    if is_scored.all() or not is_scored.any():
        return domain
    return ScorableDomain(domain, model, is_scored)
