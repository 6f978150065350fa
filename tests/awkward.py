"""A made-up table whose labels trip up Markdown and Plotly, with a model of it."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

ODD = "*a* <b>$x$</b>"
TAG = "<i>tag</i> *t*"
VARIABLES = [TAG, "grade", "owner", "Effort"]


def awkward(rows=400):
    """The table, with the target ``pay``, and a pipeline. Row 0 is refused, and has gaps."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            TAG: pd.Categorical(random.choice([ODD, ">50K", "plain"], rows)),
            "grade": pd.Categorical(random.choice(["1", "2", "10"], rows), ["1", "2", "10"], True),
            "owner": random.random(rows) < 0.5,
            "Effort": random.integers(0, 20, rows).astype(float),
            "sex": pd.Categorical(random.choice(["f", "m"], rows)),
        }
    )
    frame.iloc[0] = [">50K", "1", False, 0.0, "f"]
    merit = (
        2 * (frame[TAG] == ODD) + frame["grade"].cat.codes + frame["owner"] + frame["Effort"] / 5
    )
    merit += (frame["sex"] == "m") + random.normal(0, 0.5, rows)
    frame["pay"] = pd.Categorical(np.where(merit > 4.5, ">50K", "<=50K"))
    frame.loc[::25, "Effort"] = np.nan
    frame.loc[::40, TAG] = np.nan
    encoder = make_column_transformer(
        (SimpleImputer(), ["Effort"]), (OneHotEncoder(), [TAG, "grade", "owner", "sex"])
    )
    model = make_pipeline(encoder, LogisticRegression(max_iter=500))
    return frame, model.fit(frame.drop(columns="pay"), frame["pay"])
