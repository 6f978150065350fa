"""How much of a gap to the paper is chance: one candidate's hyperparameters, fitted many times.

python -m benchmarks.paper_spread FOLDER PRESET MODEL [--draws N]

FOLDER holds that part of `benchmarks.paper_tables`, with seed 42. Its candidate at the published
consistency is fitted again with other initial weights, and then on other splits as well. Every
score is on validation rows.
"""

from __future__ import annotations

import argparse
import os

import pandas as pd

from benchmarks.common import percent, show
from benchmarks.paper_tables import choose_at_consistency, find_study
from fairexplain.api.studies.starting import split_for
from fairexplain.search.evaluator import Evaluator
from fairexplain.search.presets import PRESETS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("preset", choices=PRESETS)
    parser.add_argument("model")
    parser.add_argument("--draws", type=int, default=20)
    options = parser.parse_args()
    os.environ["FAIREXPLAIN_HOME"] = options.folder
    study = find_study(options.preset, options.model, 42)
    if study is None:
        parser.error("Run that part of benchmarks.paper_tables first.")
    data, published = study.data, study.spec.comparisons[0]
    trial = study.candidates.loc[choose_at_consistency(study, published), "trial"]
    params = study.trials.loc[trial, "hyperparameters"]
    print(f"{params}\nPublished: {published.accuracy:.2%} / {published.consistency:.2%}\n")

    for title, is_split_drawn in (("Other weights", False), ("Other weights and splits", True)):
        fits = []
        for seed in range(options.draws):
            spec = study.spec.changed(seed=seed)
            split = split_for(data, spec if is_split_drawn else study.spec)
            (candidate,), _ = Evaluator(data, spec, split).evaluate(options.model, params)
            fits.append(percent(dict(candidate.scores)) | {"auc": 100 * candidate.scores["auc"]})
        table = pd.DataFrame(fits)
        reached = table[table["consistency"] >= 100 * published.least_consistency]
        print(f"{title}: {len(reached)} of {len(table)} have the published consistency", end="")
        print(f", at up to {reached['balanced_accuracy'].max():.2f}." if len(reached) else ".")
        show(table.agg(["mean", "std", "min", "max"]))


if __name__ == "__main__":
    main()
