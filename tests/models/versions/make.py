"""Writes a file of this folder with the installed libraries: python make.py KIND.

``scores.json`` keeps what each model gave, in its own version, for the rows of ``rows.csv``.
"""

import json
import sys
from pathlib import Path

import joblib
import pandas as pd
import sklearn
import xgboost
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

HERE = Path(__file__).parent
SMALL = {"n_estimators": 3, "max_depth": 2, "random_state": 1}
MODELS = {
    "dart": xgboost.XGBClassifier(**SMALL, booster="dart", rate_drop=0.9),
    "missing": xgboost.XGBClassifier(**SMALL, missing=-999),
    "forest": RandomForestClassifier(**SMALL),
    "boosting": HistGradientBoostingClassifier(max_iter=1, max_bins=4),
}

if __name__ == "__main__":
    kind, rows = sys.argv[1], pd.read_csv(HERE / "rows.csv")
    model = MODELS[kind].fit(x := rows.drop(columns="default"), rows["default"])
    if isinstance(model, xgboost.XGBClassifier):
        model.save_model(HERE / (name := f"{kind}-{xgboost.__version__}.ubj"))
    else:
        joblib.dump(model, HERE / (name := f"{kind}-{sklearn.__version__}.joblib"), compress=3)
    scores = json.loads((HERE / "scores.json").read_text())
    scores[name] = [round(float(each), 7) for each in model.predict_proba(x)[:, 1]]
    (HERE / "scores.json").write_text(json.dumps(scores) + "\n")
