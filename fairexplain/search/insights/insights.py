"""A study's insights, for the trials that had ended when they were asked for."""

from __future__ import annotations

from functools import cache

import pandas as pd

from fairexplain.concurrency import cached_property
from fairexplain.errors import require_known
from fairexplain.search.insights.growth import advice, growth
from fairexplain.search.insights.importance import importance
from fairexplain.search.insights.landscape import trial_map
from fairexplain.search.insights.settings import Tried
from fairexplain.search.spec import Spec


class Insights:
    """Get them from ``Study.insights``. Each table is computed once."""

    def __init__(self, trials: pd.DataFrame, candidates: pd.DataFrame, spec: Spec) -> None:
        self._trials, self._candidates, self.spec = trials, candidates, spec
        #: Those with a finished trial.
        self.models = [model for model in spec.models if (candidates["model"] == model).any()]
        #: For a model, each hyperparameter's share in moving each objective.
        self.importance = cache(lambda model: importance(self.tried(model)))
        #: For a model, its trials' places on a flat map.
        self.map = cache(lambda model: trial_map(self.tried(model)))

    def tried(self, model: str) -> Tried:
        require_known([model], self.models, "model with a finished trial")
        return Tried.of(self._trials, self._candidates, self.spec, model)

    @cached_property
    def growth(self) -> pd.DataFrame:
        """The hypervolume after each trial."""
        return growth(self._trials, self._candidates, self.spec)

    @property
    def advice(self) -> str:
        """Whether to search on."""
        return advice(self.growth, self._candidates, self.spec)
