"""Tables 5 to 7 of "Individual Fairness in AutoML", rerun at full size in the paper's space.

python -m benchmarks.paper_tables FOLDER [--preset NAME...] [--model NAME...] [--seed N...]
    [--no-search]

A part is one model of one experiment with one seed: a study with one worker, kept in FOLDER. Run
the command again to go on where it ended, or several times at once to use more cores. A part that
was interrupted goes on with other trials than it would have had.
"""

from __future__ import annotations

import argparse
import os

import pandas as pd

import fairexplain as fx
from benchmarks.common import show
from fairexplain import api
from fairexplain.search.presets import PRESETS, Comparison


def find_study(name: str, model: str, seed: int) -> fx.Study | None:
    part = name, (model,), seed
    found = (s for s in fx.list_studies() if (s.spec.preset, s.spec.models, s.spec.seed) == part)
    return next(found, None)


def search(name: str, model: str, seed: int) -> None:
    """Run what is left of a part, and print the CPU time of this process and its worker."""
    began = sum(os.times()[:4])
    if (study := find_study(name, model, seed)) is None:
        api.run_preset(name, models=[model], seed=seed, workers=1)
    elif study.status != "finished" and not study.progress.is_active:
        study.resume()
    else:
        return
    print(f"{name}, {model}, seed {seed}: {(sum(os.times()[:4]) - began) / 60:.1f} CPU minutes")


def scores(study: fx.Study, candidate: int) -> pd.Series:
    """On the rows that the paper scores on."""
    if PRESETS[study.spec.preset].part == "validation":
        return study.candidates.loc[candidate]
    if candidate not in study.looks["candidate"].tolist():
        study.choose(candidate)
    return study.looks.query("candidate == @candidate").iloc[-1]


def choose_at_consistency(study: fx.Study, published: Comparison) -> int:
    """The most accurate candidate with the published consistency, on validation rows.

    Where there is none, the most consistent stands in.
    """
    highest = study.candidates.query("not trivial")["consistency"].max()
    return study.recommend(min_consistency=min(published.least_consistency, highest))


def compare(study: fx.Study, published: Comparison) -> dict[str, object]:
    """Both of our points are chosen on validation rows."""
    chosen = study.candidates.loc[choose_at_consistency(study, published)]
    knee, there = scores(study, study.recommend()), scores(study, int(chosen["candidate"]))

    def point(accuracy: float, consistency: float) -> str:
        return f"{100 * accuracy:.2f} / {100 * consistency:.2f}"

    return {
        "preset": study.spec.preset,
        "model": published.model + (", if swapped" if published.is_swapped else ""),
        "seed": study.spec.seed,
        "trials": study.progress.trials_done,
        "published": point(published.accuracy, published.consistency),
        "our knee": point(*knee[["balanced_accuracy", "consistency"]]),
        "at its consistency": point(*there[["balanced_accuracy", "consistency"]]),
        "reached": chosen["consistency"] >= published.least_consistency,
        "by trial": chosen["trial"] + 1,
        "lead": 100 * (there["balanced_accuracy"] - published.accuracy),
        "standard error": 100 * there["standard_error"],
        "trivial": study.candidates["trivial"].sum(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--preset", nargs="+", choices=PRESETS, default=list(PRESETS))
    parser.add_argument("--model", nargs="+")
    parser.add_argument("--seed", nargs="+", type=int, default=[42])
    parser.add_argument("--no-search", action="store_true", help="Print the table so far.")
    options = parser.parse_args()
    os.environ["FAIREXPLAIN_HOME"] = options.folder
    parts = [
        (name, model, seed)
        for name in options.preset
        for model in PRESETS[name].published
        if not options.model or model in options.model
        for seed in options.seed
    ]
    for part in () if options.no_search else parts:
        search(*part)
    studies = [study for part in parts if (study := find_study(*part))]
    with_knees = [study for study in studies if study.candidates["knee"].any()]
    show(pd.DataFrame([compare(s, each) for s in with_knees for each in s.spec.comparisons]))


if __name__ == "__main__":
    main()
