"""The yardstick: pymoo's NSGA-III with the thesis's settings, and nothing of fairexplain."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.core.problem import Problem as Task
from pymoo.util.ref_dirs import get_reference_directions

from benchmarks.recourse_problems import Problem


def published_front(problem: Problem, person: pd.DataFrame) -> pd.DataFrame:
    """The valid rows of the last generation. The model is asked once a generation."""
    population, generations = problem.published
    count = len(problem.actionable)
    partitions = max(p for p in range(1, 13) if math.comb(count + p - 1, p) <= population)
    directions = get_reference_directions("das-dennis", count, n_partitions=partitions)
    values = {name: _values(problem, name) for name in problem.actionable}

    def rows_of(genes: np.ndarray) -> pd.DataFrame:
        picked = {
            name: listed[np.minimum((gene * len(listed)).astype(int), len(listed) - 1)]
            for (name, listed), gene in zip(values.items(), genes.T, strict=True)
        }
        return pd.DataFrame(person.iloc[0].to_dict() | picked)

    algorithm = NSGA3(directions, pop_size=population)
    task = Task(count, count, n_ieq_constr=1, xl=0.0, xu=1.0)
    algorithm.setup(task, termination=("n_gen", generations), seed=0)
    while algorithm.has_next():
        offspring = algorithm.ask()
        rows = rows_of(offspring.get("X"))
        shortfall = 0.5 + 1e-9 - problem.model.predict_proba(rows)[:, [1]]
        offspring.set(F=problem.shares(person, rows), G=shortfall, H=np.empty((len(rows), 0)))
        algorithm.tell(infills=offspring)
    last = rows_of(algorithm.pop.get("X")).drop_duplicates()
    return last[problem.model.predict(last) == 1]


def _values(problem: Problem, name: str) -> np.ndarray:
    column = problem.train[name]
    if name not in problem.steps:
        return np.array(sorted(set(column)), dtype=object)
    step = problem.steps[name]
    return np.arange(column.min(), column.max() + step / 2, step).round(9)
