"""One optimum of 100 XGBoost trees, beside OCEAN's CP solver in an environment of its own:

python3.12 -m venv .venv-ocean
.venv-ocean/bin/pip install oceanpy==2.0.7
python -m benchmarks.recourse_ocean .venv-ocean/bin/python [--people 10]

Both minimize the sum of changes as shares of each range, at the model's own cut-off of one half.
OCEAN's time leaves out building its model of the trees. Ours is all of `fx.explain`.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd
from xgboost import XGBClassifier

import fairexplain as fx
from benchmarks.boosters import BILLS, PAYMENTS, card_rows
from benchmarks.common import show

STEP = 1e-7  # OCEAN's values are continuous


def compared(python: str, people: int, folder: Path) -> pd.DataFrame:
    train, test, defaults = card_rows()
    train, test = ((rows - train.min()) / (train.max() - train.min()) for rows in (train, test))
    model = XGBClassifier(n_estimators=100, max_depth=4, learning_rate=0.1, n_jobs=1)
    model.fit(train, defaults).save_model(folder / "model.json")
    refused = test[model.predict(test) == 1][:people]
    directions = {action.name: action.direction for action in BILLS + PAYMENTS}
    train.to_csv(folder / "train.csv", index=False)
    question = {"people": refused.to_numpy().tolist(), "directions": directions}
    (folder / "question.json").write_text(json.dumps(question))
    script = Path(__file__).with_name("ocean_solver.py")
    subprocess.run([python, script, folder], check=True)
    table = pd.read_json(folder / "answers.json").add_prefix("OCEAN ")

    actions = [fx.Action(name, direction=way, step=STEP) for name, way in directions.items()]
    asked = {"data": train, "desired": 0, "actionable": actions, "distance": "weighted"}
    # OCEAN divides each change by the whole range, which is 1, and not by the span.
    asked["costs"] = fx.explain(model, refused[:1], **asked).spans
    fx.explain(model, refused[:1], **asked)
    for place in range(people):
        start = time.perf_counter()
        answer = fx.explain(model, refused.iloc[[place]], **asked)
        table.loc[place, "s"] = time.perf_counter() - start
        table.loc[place, ["status", "effort"]] = answer.status, answer.least_bound
    return table.assign(**{"speed-up": table["OCEAN s"] / table["s"]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="The interpreter of OCEAN's environment.")
    parser.add_argument("--people", type=int, default=10)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        table = compared(options.python, options.people, Path(folder))
    show(table, 6)
    show(table[["OCEAN building s", "OCEAN s", "s", "speed-up"]].agg(["median", "min", "max"]), 3)
    print(f"Efforts differ by at most {(table['effort'] - table['OCEAN effort']).abs().max():.1e}")


if __name__ == "__main__":
    main()
