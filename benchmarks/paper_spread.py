"""How much of a gap to the paper is the threshold's doing, and how much is chance.

python -m benchmarks.paper_spread FOLDER PRESET MODEL [--draws N] [--epochs N]

FOLDER holds that part of `benchmarks.paper_tables`, with seed 42. Its candidate at the published
consistency is scored at other thresholds. Then it is fitted again with other initial weights, and
on other splits as well. Every score is on validation rows.
"""

from __future__ import annotations

import argparse
import os

import pandas as pd

from benchmarks.common import show
from benchmarks.paper_tables import choose_at_consistency, find_study
from fairexplain.api.studies.starting import split_for
from fairexplain.models.searched import OperatingPoint
from fairexplain.search.evaluator import Evaluator
from fairexplain.search.presets import PRESETS

THRESHOLDS = (0.5, 0.45, 0.4, 0.35, 0.3)
SCORES = ["balanced_accuracy", "consistency", "auc"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("preset", choices=PRESETS)
    parser.add_argument("model")
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--epochs", type=int, help="For SenSeI, in place of the candidate's own.")
    options = parser.parse_args()
    os.environ["FAIREXPLAIN_HOME"] = options.folder
    study = find_study(options.preset, options.model, 42)
    if study is None:
        parser.error("Run that part of benchmarks.paper_tables first.")
    data, published = study.data, study.spec.comparisons[0]
    trial = study.candidates.loc[choose_at_consistency(study, published), "trial"]
    params = study.trials.loc[trial, "hyperparameters"]
    if options.epochs:
        params = {**params, "epochs": options.epochs}
    print(f"{params}\nPublished: {published.accuracy:.2%} / {published.consistency:.2%}\n")

    rules = [OperatingPoint(threshold) for threshold in THRESHOLDS]
    own = Evaluator(data, study.spec, split_for(data, study.spec))
    moved = [each.scores for each in own.evaluate(options.model, params, rules)[0]]
    show(100 * pd.DataFrame(moved, THRESHOLDS)[["accuracy", *SCORES]].rename_axis("threshold"))

    for title, is_split_drawn in (("Other weights", False), ("Other weights and splits", True)):
        fits = []
        for seed in range(options.draws):
            spec = study.spec.changed(seed=seed)
            split = split_for(data, spec) if is_split_drawn else own.split
            (candidate,), _ = Evaluator(data, spec, split).evaluate(options.model, params)
            fits.append(candidate.scores)
        table = 100 * pd.DataFrame(fits)[SCORES]
        reached = table[table["consistency"] >= 100 * published.least_consistency]
        print(f"{title}: {len(reached)} of {len(table)} have the published consistency", end="")
        print(f", at up to {reached['balanced_accuracy'].max():.2f}." if len(reached) else ".")
        show(table.agg(["mean", "std", "min", "max"]))


if __name__ == "__main__":
    main()
