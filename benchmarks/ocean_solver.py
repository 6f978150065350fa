"""OCEAN's side of ``recourse_ocean.py``, which runs this on a folder in OCEAN's environment."""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from ocean import ConstraintProgrammingExplainer
from ocean.feature import parse_features
from xgboost import XGBClassifier


def optimum(folder: Path, person: np.ndarray, directions: dict[str, str]) -> dict[str, object]:
    model = XGBClassifier()
    model.load_model(folder / "model.json")
    train, mapper = parse_features(pd.read_csv(folder / "train.csv"), scale=False)
    began = time.perf_counter()
    explainer = ConstraintProgrammingExplainer(model, mapper=mapper)
    # It has no limits of its own, but takes constraints on the interval that each value is in.
    for name, value in zip(train, person, strict=True):
        variable = explainer.mapper[name]
        own = int(np.searchsorted(variable.levels, np.float32(value))) - 1
        if directions.get(name) != "up":
            explainer.Add(variable.xget() <= own)
        if directions.get(name) != "down":
            explainer.Add(variable.xget() >= own)
    start = time.perf_counter()
    found = explainer.explain(person, y=0, norm=1, num_workers=2)
    seconds = time.perf_counter() - start
    effort = None if found is None else explainer.get_objective_value()
    status = explainer.get_solving_status()
    return {"status": status, "effort": effort, "building s": start - began, "s": seconds}


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    question = json.loads((folder / "question.json").read_text())
    answers = [optimum(folder, np.array(row), question["directions"]) for row in question["people"]]
    (folder / "answers.json").write_text(json.dumps(answers))
