"""Tables 5 to 7 of "Individual Fairness in AutoML", rerun at full size in the paper's space.

python -m benchmarks.paper_tables FOLDER [--preset NAME...] [--model NAME...] [--no-search]

A part is one model of one experiment: a study with one worker, kept in FOLDER. Run the command
again to go on where it ended, or several times at once to use more cores.
"""

from __future__ import annotations

import argparse
import os

import pandas as pd

import fairexplain as fx
from benchmarks.common import show
from fairexplain import api
from fairexplain.search.presets import PRESETS


def study_of(name: str, model: str) -> fx.Study | None:
    found = (s for s in fx.list_studies() if (s.spec.preset, s.spec.models) == (name, (model,)))
    return next(found, None)


def search(name: str, model: str) -> None:
    if (study := study_of(name, model)) is None:
        api.run_preset(name, models=[model], workers=1)
    elif study.status != "finished" and not study.progress.is_active:
        study.resume()


def scores(study: fx.Study, candidate: int) -> pd.Series:
    """On the rows that the paper scores on."""
    if PRESETS[study.spec.preset].part == "validation":
        return study.candidates.loc[candidate]
    if candidate not in study.looks["candidate"].tolist():
        study.choose(candidate)
    return study.looks.query("candidate == @candidate").iloc[-1]


def compared(study: fx.Study) -> dict[str, object]:
    """Both of our points are chosen on validation rows.

    Where no candidate is as consistent as the published one, the most consistent stands in.
    """
    accuracy, consistency = PRESETS[study.spec.preset].published[study.spec.models[0]]
    reached = study.candidates.query("not trivial")["consistency"].max()
    knee = scores(study, study.recommend())
    there = scores(study, study.recommend(min_consistency=min(consistency, reached)))

    def point(accuracy: float, consistency: float) -> str:
        return f"{100 * accuracy:.2f} / {100 * consistency:.2f}"

    return {
        "trials": study.progress.trials_done,
        "published": point(accuracy, consistency),
        "our knee": point(*knee[["balanced_accuracy", "consistency"]]),
        "at its consistency": point(*there[["balanced_accuracy", "consistency"]]),
        "reached": reached >= consistency,
        "lead": 100 * (there["balanced_accuracy"] - accuracy),
        "standard error": 100 * there["standard_error"],
        "trivial": study.candidates["trivial"].sum(),
        "minutes": study.trials["seconds"].sum() / 60,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--preset", nargs="+", choices=PRESETS, default=list(PRESETS))
    parser.add_argument("--model", nargs="+")
    parser.add_argument("--no-search", action="store_true", help="Print the table so far.")
    options = parser.parse_args()
    os.environ["FAIREXPLAIN_HOME"] = options.folder
    parts = [(name, model) for name in options.preset for model in PRESETS[name].published]
    parts = [part for part in parts if not options.model or part[1] in options.model]
    for part in () if options.no_search else parts:
        search(*part)
    studies = {part: study for part in parts if (study := study_of(*part))}
    rows = {part: compared(s) for part, s in studies.items() if s.candidates["knee"].any()}
    show(pd.DataFrame.from_dict(rows, orient="index"))


if __name__ == "__main__":
    main()
