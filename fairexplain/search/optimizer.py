"""SMAC with ParEGO over one family's space, driven by ask and tell."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from ConfigSpace import Categorical, Configuration, ConfigurationSpace, Float, Integer
from smac import HyperparameterOptimizationFacade as Facade
from smac import Scenario
from smac.acquisition.maximizer import RandomSearch
from smac.intensifier import Intensifier
from smac.main.config_selector import ConfigSelector
from smac.main.exceptions import ConfigurationSpaceExhaustedException
from smac.model.random_forest import RandomForest
from smac.multi_objective.parego import ParEGO
from smac.runhistory import StatusType, TrialInfo, TrialValue

from fairexplain.datasets.schema import plain
from fairexplain.models.families.family import Choice, Params, Range
from fairexplain.search.spec import LOSSES, Spec
from fairexplain.search.trial import Trial

_INITIAL_CONFIGURATIONS = 5
_CHALLENGERS = 500
_SHORTLIST = 25
#: After this many trials, one more barely moves the surrogate, so it proposes a few at a time.
_FEW_TRIALS = 50
_LATE_BATCH = 4
_MOST_REPEATS = 1000

_Effort = Callable[[Params], float]


@dataclass(frozen=True)
class Proposal:
    params: Params
    #: ParEGO's weights on the objectives in the round that made it.
    weights: np.ndarray
    #: SMAC's own record of it, before rounding.
    configuration: Any = None


class Optimizer:
    """Proposes hyperparameters that no trial, finished or running, has had."""

    def __init__(self, spec: Spec, model: str, history: Sequence[Trial]) -> None:
        self._space = ConfigurationSpace(seed=spec.seed)
        self._space.add([_dimension(*item) for item in spec.space_of(model).items()])
        self._seen = [dict(trial.params) for trial in history]
        self._random = spec.optimizer == "random"
        self._even_weights = np.ones(len(spec.objectives))
        self._smac, self._parego, self._selector = _facade(
            self._space, spec.effort_of(model), LOSSES[: len(spec.objectives)], spec.seed
        )
        # SMAC takes its one seed from the first trial told or asked. A trial told under any other
        # sends it into an endless loop.
        self._seed = 0
        usual = dict(self._space.get_default_configuration())
        self._first = [Configuration(self._space, {**usual, **s}) for s in spec.starts_of(model)]
        self._costs: list[Sequence[float]] = []
        #: Those that wait to be told, until there are costs to take the worst of.
        self._useless: list[Configuration] = []
        for trial in history:
            self.tell(Proposal(trial.params, self._even_weights), trial.cost)

    def ask(self) -> Proposal | None:
        """``None`` once the space is exhausted."""
        for _ in range(_MOST_REPEATS + len(self._seen)):
            try:
                configuration = self._next()
            except (ConfigurationSpaceExhaustedException, StopIteration):
                return None
            params = _params(configuration)
            if params not in self._seen:
                self._seen.append(params)
                drawn = self._parego._theta  # not drawn during the initial design
                weights = self._even_weights if drawn is None else drawn
                return Proposal(params, weights, configuration)
        return None

    def tell(self, proposal: Proposal, cost: Sequence[float] | None) -> None:
        """A cost of ``None`` is a trial with no useful result.

        It counts as the worst of the others on each objective. ParEGO scales costs by their range,
        so any worse figure would flatten the differences that matter.
        """
        configuration = proposal.configuration or Configuration(self._space, proposal.params)
        if cost:
            self._costs.append(cost)
            self._tell(configuration, TrialValue(list(cost)))
        else:
            self._useless.append(configuration)
        while self._useless and len(self._costs) > 1:
            worst = np.max(self._costs, axis=0).tolist()
            self._tell(self._useless.pop(0), TrialValue(worst, status=StatusType.CRASHED))

    def _tell(self, configuration: Configuration, value: TrialValue) -> None:
        self._smac.tell(TrialInfo(configuration, seed=self._seed), value, save=False)

    def _next(self) -> Configuration:
        if self._first:
            return self._first.pop(0)
        if self._random:
            return self._space.sample_configuration()
        self._selector.retrain_after(1 if len(self._seen) <= _FEW_TRIALS else _LATE_BATCH)
        asked = self._smac.ask()
        self._seed = asked.seed
        return asked.config


class _GainPerEffort(RandomSearch):
    """Of many random challengers, the few best by expected improvement, ranked by that per effort.

    SMAC's default, a local search, takes seconds a proposal and depends on Python's hash seed.
    Effort is estimated and not timed, so that a seed gives the same study on any machine.
    """

    def __init__(self, space: ConfigurationSpace, effort: _Effort, seed: int) -> None:
        super().__init__(space, challengers=_CHALLENGERS, seed=seed)
        self._effort = effort

    def _maximize(self, previous_configs: Any, n_points: int, _sorted: bool = True) -> Any:
        ranked = super()._maximize(previous_configs, n_points, _sorted=True)
        best = sorted(ranked[:_SHORTLIST], key=lambda pair: -pair[0] / self._effort(pair[1]))
        return best + ranked[_SHORTLIST:]


class _Selector(ConfigSelector):
    def retrain_after(self, proposals: int) -> None:
        self._retrain_after = proposals

    def _get_x_best(self, configurations: np.ndarray) -> tuple[np.ndarray, float]:
        """SMAC's own asks the surrogate about each past trial in turn, which is very slow."""
        costs = self._model.predict_marginalized(configurations)[0][:, 0]
        return configurations[costs.argmin()], costs.min()


def _facade(
    space: ConfigurationSpace, effort: _Effort, losses: Sequence[str], seed: int
) -> tuple[Any, Any, _Selector]:
    with tempfile.TemporaryDirectory() as scratch:  # SMAC writes files as it is built
        scenario = Scenario(
            space,
            objectives=list(losses),
            n_trials=10**9,  # the loop keeps the budget, which can grow
            deterministic=True,
            seed=seed,
            output_directory=Path(scratch),
        )
        surrogate = RandomForest(
            space,
            log_y=True,
            n_trees=10,
            ratio_features=1.0,
            min_samples_split=2,
            min_samples_leaf=1,
            max_leaf_nodes=None,  # the default allocates a million nodes a tree
            n_jobs=1,
            seed=seed,
        )
        parego, selector = ParEGO(scenario), _Selector(scenario)
        facade = Facade(
            scenario,
            None,
            model=surrogate,
            acquisition_maximizer=_GainPerEffort(space, effort, seed),
            initial_design=Facade.get_initial_design(scenario, n_configs=_INITIAL_CONFIGURATIONS),
            multi_objective_algorithm=parego,
            config_selector=selector,
            # Each trial of a resumed study uses up one retry, and after the default 16 it gives up.
            intensifier=Intensifier(scenario, max_config_calls=1, retries=sys.maxsize),
            logging_level=False,
            overwrite=True,
        )
    return facade, parego, selector


def _dimension(name: str, parameter: Range | Choice) -> Any:
    if isinstance(parameter, Choice):
        return Categorical(name, parameter.options)
    kind = Integer if isinstance(parameter.low, int) else Float
    return kind(name, (parameter.low, parameter.high), default=parameter.default, log=parameter.log)


def _params(configuration: Configuration) -> dict[str, Any]:
    """Plain values, with floats cut to a precision that survives storage and reads well."""
    values = {name: plain(value) for name, value in configuration.items()}
    return {k: float(f"{v:.5g}") if isinstance(v, float) else v for k, v in values.items()}
