"""A ColumnTransformer's parts, called directly, against its own transform."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    KBinsDiscretizer,
    OneHotEncoder,
    OrdinalEncoder,
    PowerTransformer,
    StandardScaler,
)

from fairexplain.models.structure.transforms import DirectTransform

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "income": RANDOM.lognormal(3, 1, 60).astype("float32"),
        "debt": np.where(RANDOM.random(60) < 0.2, np.nan, RANDOM.normal(size=60)),
        "branch": RANDOM.integers(0, 3, 60) + 2**60,
        "home": RANDOM.choice(["own", "rent", "free"], 60),
        "job": pd.Categorical(RANDOM.choice([*"aaabbbcde"], 60)),
    }
)
ODD = ROWS.assign(home=["boat", np.nan, *ROWS["home"][2:]])


def one_hot(**options):
    return OneHotEncoder(handle_unknown="ignore", **options)


TRANSFORMERS = {
    "usual": lambda: make_column_transformer(
        (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), ["income", "debt"]),
        (make_pipeline(SimpleImputer(strategy="constant"), one_hot()), ["job", "home"]),
    ),
    "sparse": lambda: make_column_transformer(
        (KBinsDiscretizer(strategy="uniform"), [0]),
        (one_hot(min_frequency=10), slice("home", "job")),
        sparse_threshold=1,
    ),
    "single precision": lambda: make_column_transformer((PowerTransformer(), ["income"])),
    "mixed columns": lambda: make_column_transformer(
        (one_hot(), ["branch", "income"]),
        (OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1), ["home", "branch"]),
        ("passthrough", ["debt"]),
    ),
    "weighted": lambda: TRANSFORMERS["usual"]().set_params(transformer_weights={"pipeline-1": 2}),
    "frames": lambda: make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["debt"]), remainder="passthrough"
    ).set_output(transform="pandas"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", TRANSFORMERS)
def test_it_gives_the_same_bits_for_usual_unknown_and_missing_cells(name):
    transformer = TRANSFORMERS[name]().fit(ROWS)
    direct = DirectTransform(transformer)
    for rows in (ROWS, ROWS[7:8], ODD):
        own, ours = transformer.transform(rows), direct(rows)
        if name == "frames":
            pd.testing.assert_frame_equal(ours, own, check_exact=True)
            continue
        own = own.toarray() if hasattr(own, "toarray") else own
        np.testing.assert_array_equal(ours, own, strict=True)


def test_usual_rows_need_neither_its_transform_nor_its_encoder(monkeypatch):
    transformer = TRANSFORMERS["usual"]().fit(ROWS)
    direct, expected = DirectTransform(transformer), transformer.transform(ROWS)
    direct(ROWS[:1])
    for kind in (type(transformer), OneHotEncoder):
        monkeypatch.delattr(kind, "transform")
    np.testing.assert_array_equal(direct(ROWS), expected)
