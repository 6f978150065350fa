"""What recourse costs as a third objective, and how many fewer people it leaves locked out.

Run: python -m benchmarks.locked_out time
     python -m benchmarks.locked_out people [FOLDER]

`people` runs twelve searches with one worker. Given a folder, it keeps them there, and goes on
where it was stopped.
"""

from __future__ import annotations

import os
import sys
import time
from unittest.mock import patch

import numpy as np
import pandas as pd

import fairexplain as fx
from benchmarks.common import scratch_workspace, show
from fairexplain.case.opening import candidate_case
from fairexplain.models.searched import OperatingPoint, SearchedModel
from fairexplain.search.evaluator import Evaluator
from fairexplain.search.kinds import prepare, run_trial
from fairexplain.search.lockout import MOST_PEOPLE
from fairexplain.search.optimizer import Optimizer

EXAMPLES, SEEDS, TRIALS = ("cards", "adult"), (0, 1, 2), 10
FAMILIES = ("logistic", "linear_svc", "gradient_boosting", "random_forest", "mlp")
#: A family is timed on the first configurations that a search tries.
TIMED = 3


def time_trials(example: str) -> pd.DataFrame:
    """The mean CPU seconds of a trial, with and without recourse, on the same configurations."""
    study = fx.optimize(fx.load(example), recourse=True, models=["logistic"], trials=1, workers=1)
    spec = study.spec.changed(models=FAMILIES)
    specs = {"plain": spec.changed(recourse=None, floors=spec.floors[:2]), "recourse": spec}
    evaluators = {k: prepare(study.data, each, study._evaluator.split) for k, each in specs.items()}
    rows = []
    for family in FAMILIES:
        optimizer = Optimizer(spec, family, [])
        configurations = [optimizer.ask().params for _ in range(TIMED)]
        run_trial(evaluators["recourse"], family, configurations[0])  # loads its compiled code
        for params in configurations:
            row = {"family": family}
            for name, evaluator in evaluators.items():
                began = time.process_time()
                result = run_trial(evaluator, family, params)
                row[name] = time.process_time() - began
            rows.append(row | {"unsettled": max(c.scores["unsettled"] for c in result.candidates)})
    how = {"plain": "mean", "recourse": "mean", "unsettled": "max"}
    table = pd.DataFrame(rows).groupby("family", sort=False).agg(how)
    return table.assign(ratio=table["recourse"] / table["plain"])


def search(example: str, seed: int, recourse: bool) -> fx.Study:
    """The finished study, of which the workspace may hold all or a part."""
    name = f"{example}, seed {seed}, recourse {recourse}"
    for study in fx.list_studies():
        if study.name == name:
            if study.progress.trials_done < study.progress.trials_total:
                study.resume(workers=1)
            return study
    options = {"recourse": recourse, "trials": TRIALS, "seed": seed, "workers": 1}
    return fx.optimize(fx.load(example), name=name, **options)


def score_on_test_rows(model: SearchedModel, evaluator: Evaluator) -> dict[str, float]:
    """In percent. Every test person is settled, with no sample."""
    rows = evaluator.split.rows("test")
    with patch.dict(MOST_PEOPLE, test=len(rows)):
        survey = evaluator.draw_survey("test")
    standings, truth = survey.settle(model), evaluator.truth[rows]
    approved, measured = ~standings.refused, survey.measure(standings)
    return {
        "approved": 100 * approved.mean(),
        "accuracy": 50 * (approved[truth].mean() + 1 - approved[~truth].mean()),
        "worst_group": 100 * measured["locked_out"],
        "everyone": 100 * standings.locked_out.mean(),
        "unsettled": measured["unsettled"],
    }


def compare_knees(example: str, seed: int) -> pd.DataFrame:
    """Both are picked on validation rows. No outcome is read to match their approval rates."""
    plain, study = (search(example, seed, recourse) for recourse in (False, True))
    people = study.rows("test")
    assert people.index.equals(plain.rows("test").index)
    before, after = (candidate_case(each._search, None).added for each in (plain, study))
    rate = np.mean(before.predict(people) == before.favorable)
    threshold = float(np.quantile(after.scores(people), 1 - rate))
    models = {
        "plain knee": (plain, before),
        "at its rate": (study, after.at(OperatingPoint(threshold, after.blend))),
        "as recommended": (study, after),
    }
    rows = [
        {"seed": seed, "model": name, "family": source.candidates.at[source.recommend(), "model"]}
        | score_on_test_rows(model, study._evaluator)
        for name, (source, model) in models.items()
    ]
    return pd.DataFrame(rows).set_index(["seed", "model"])


def count_people() -> None:
    tables: dict[str, list[pd.DataFrame]] = {example: [] for example in EXAMPLES}
    for seed in SEEDS:
        for example in EXAMPLES:
            tables[example].append(compare_knees(example, seed))
            print(example)
            show(tables[example][-1])
    for example, parts in tables.items():
        means = pd.concat(parts).groupby("model", sort=False).mean(numeric_only=True)
        shares = means[["worst_group", "everyone"]]
        print(f"{example}: the mean of {len(SEEDS)} seeds, with {TRIALS} trials a family")
        show(means.join((100 - 100 * shares / shares.loc["plain knee"]).add_prefix("fewer_")))


def main(part: str = "time", folder: str | None = None) -> None:
    with scratch_workspace():
        if folder is not None:
            os.environ["FAIREXPLAIN_HOME"] = folder
        if part == "people":
            count_people()
            return
        for example in EXAMPLES:
            print(example)
            show(time_trials(example))


if __name__ == "__main__":
    main(*sys.argv[1:])
