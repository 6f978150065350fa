"""Wrote lenders.sqlite and lenders.json, when run with the release that has format 3."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd

import fairexplain as fx

HERE, WORK = Path(__file__).resolve().parent, Path(tempfile.mkdtemp())
os.environ["FAIREXPLAIN_HOME"] = str(WORK / "home")
os.chdir(WORK)


def run(line):
    words = [sys.executable, "-m", "fairexplain", *line.split()]
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout.split()


random = np.random.default_rng(0)
rows = pd.DataFrame({"application": [f"APP-{70000 + 7 * k}" for k in range(400)]})
rows = rows.assign(income=random.integers(20, 100, 400), debt=random.integers(0, 40, 400))
rows["sex"] = random.choice(["f", "m"], 400)
rows["default"] = (random.normal(size=400) < (rows["debt"] - rows["income"] / 2 + 8) / 12) * 1
rows.assign(verdict=rows["default"].map({0: "good", 1: "bad"})).to_csv("rows.csv", index=False)
for name, outcome in (("risk", rows["default"]), ("merit", 1 - rows["default"])):
    booster = lightgbm.LGBMClassifier(n_estimators=8, num_leaves=4, learning_rate=0.4, verbose=-1)
    booster.fit(rows[["income", "debt"]], outcome).booster_.save_model(f"{name}.txt")

by_default = "rows.csv --target default --favorable 0 --sensitive sex"
by_words = "rows.csv --target verdict --favorable good --sensitive sex"
ids = {
    "mirrored": run(f"add-model risk.txt {by_default} --favorable-decision 0 --threshold 0.8")[0],
    "labeled": run(f"add-model merit.txt {by_words} --favorable-decision good --threshold 0.6")[0],
    "relabeled": run(f"add-model merit.txt {by_words} --favorable-decision 1 --threshold 0.6")[0],
    "reversed": run(f"add-model risk.txt {by_default} --favorable-decision 1 --threshold 0.2")[0],
}
gone = run(f"add-model risk.txt {by_default} --favorable-decision 0 --threshold 0.5")[0]
models = {name: fx.open_model(key) for name, key in ids.items()}
models["mirrored"].update(threshold=0.7, actionable=["income"], comments={"auc": "Fine"})
models["relabeled"].update(favorable_decision="good")
models["labeled"].update(challenger=gone)
fx.open_model(gone).delete()
run(f"population {ids['mirrored']} --actionable debt --down debt --max-changes 1 --workers 1")
run(f"population {ids['reversed']} --actionable debt --workers 1")
fx.alternatives(models["mirrored"], trials=1, workers=1, tilt=False)
booked = rows.assign(default=rows["default"].where(rows.index >= 25))
ids["dropped"] = fx.add_model(None, fx.load(booked, target="default", favorable=0, sensitive="sex"))

approved = {name: fx.audit(model).people["favored"].tolist() for name, model in models.items()}
(HERE / "lenders.json").write_text(json.dumps({"ids": ids, "approved": approved}) + "\n")
with sqlite3.connect(WORK / "home/workspace.sqlite") as db:
    db.execute("UPDATE jobs SET host = '', pid = 0, born = 0")
db.execute("VACUUM")
db.close()
shutil.copy(WORK / "home/workspace.sqlite", HERE / "lenders.sqlite")
