"""DiCE on the same problems, under the same check. It runs in an environment of its own:

python -m venv .venv-dice
.venv-dice/bin/pip install "pandas<3" scikit-learn moocore jsonschema tqdm raiutils
.venv-dice/bin/pip install xgboost-cpu lightgbm
.venv-dice/bin/pip install --no-deps dice-ml==0.12
.venv-dice/bin/python -m benchmarks.recourse_dice [PROBLEM ...]
"""

from __future__ import annotations

import contextlib
import io
import sys
import warnings
from time import process_time
from typing import Any

import dice_ml
import numpy as np
import pandas as pd
from raiutils.exceptions import UserConfigValidationException

from benchmarks.recourse_problems import MODELS, Problem, problem

PEOPLE = 3
OPTIONS = 10


def dice_rows(dice: Any, case: Problem, person: pd.DataFrame) -> pd.DataFrame:
    quiet = io.StringIO()
    try:
        with contextlib.redirect_stdout(quiet), contextlib.redirect_stderr(quiet):
            found = dice.generate_counterfactuals(
                person, OPTIONS, desired_class=1, features_to_vary=case.actionable, random_seed=0
            )
    except UserConfigValidationException:  # its way of saying that it found nothing
        return person[:0]
    example = found.cf_examples_list[0]
    sparse = example.final_cfs_df_sparse  # after its own step that takes slack out
    rows = example.final_cfs_df if sparse is None else sparse
    return rows[person.columns].astype(dict.fromkeys(person.select_dtypes("number"), float))


def measure(case: Problem) -> dict[str, float]:
    numbers = list(case.train.select_dtypes("number"))
    table = case.train.assign(outcome=case.model.predict(case.train))
    data = dice_ml.Data(dataframe=table, continuous_features=numbers, outcome_name="outcome")
    dice = dice_ml.Dice(data, dice_ml.Model(case.model, backend="sklearn"), method="random")
    checks, times = [], []
    for person in case.spread(PEOPLE):
        start = process_time()
        rows = dice_rows(dice, case, person)
        times.append(process_time() - start)
        checks.append(case.check(person, rows))
    shares = 100 * pd.concat(checks).astype(float).mean()
    counts = {"people with rows": sum(len(c) > 0 for c in checks), "rows": sum(map(len, checks))}
    return {**counts, **shares.add_suffix(" %"), "median s": float(np.median(times))}


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    names = sys.argv[1:] or [f"{data}-{model}" for data in ("heart3", "loans") for model in MODELS]
    results = {name: measure(problem(name)) for name in names}
    print(pd.DataFrame.from_dict(results, orient="index").round(2).to_string())
