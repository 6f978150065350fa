"""A holdout is read as its data was."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain.api.catalog import open_dataset, open_subject, store_dataset

HEADER = "pay;debt;branch;land;grade;since;remark;repaid\n"
DATA = HEADER + (
    "1,500;10;007;NA;low;31.01.2020;1;yes\n"
    "2,500;-999;012;DE;high;28.02.2020;2;no\n"
    "3,500;30;A1;DE;low;30.03.2020;3;yes\n"
    "4,500;50;A1;DE;high;30.03.2020;4;no\n"
)
LATER = (
    HEADER + "7,250;-999;007;NA;HIGH;28.02.2020;1.234;yes\n8,250;90;012;-999;high;31.01.2020;;\n"
)
REVIEW = {
    "decimal": ",",
    "gap_marks": ["-999"],
    "gaps": "fill",
    "orders": {"grade": ["low", "high"]},
    "drop": ["remark"],
    "target": "repaid",
    "favorable": "yes",
}


def anyone(rows):
    return np.full(len(rows), "yes")


def people(data, holdout):
    return open_subject(fx.add_model(fx.wrap(anyone), data, holdout=holdout)).people


@pytest.mark.parametrize("source", ["loaded", "stored", "stored with no review"])
def test_a_file_takes_the_review_of_its_data_but_not_its_layout(source, tmp_path):
    (tmp_path / "data.csv").write_text(f"An export;\n{DATA}")
    (tmp_path / "later.csv").write_text(LATER.replace(";", "|"))
    data = fx.load(tmp_path / "data.csv", review=REVIEW | {"header_line": 2, "separator": ";"})
    if source != "loaded":
        data = open_dataset(
            store_dataset(data if source == "stored" else replace(data, _review={}))
        )
    found = people(data, tmp_path / "later.csv")
    assert found.drop(columns="repaid").to_dict("list") == {
        "pay": [7.25, 8.25],
        "debt": [30, 90],
        "branch": ["007", "012"],
        "land": ["NA", "DE"],
        "grade": ["high", "high"],
        "since": ["2020-02-28", "2020-01-31"],
    }
    assert found["grade"].dtype == data.frame["grade"].dtype
    assert found["repaid"].isna().tolist() == [False, True]


@pytest.mark.parametrize("debt", [[-999.0, 5.0], ["-999", "5"]])
@pytest.mark.parametrize(
    ("gaps", "debts"), [("keep", [np.nan, 5]), ("fill", [2, 5]), ("drop", [5])]
)
def test_settings_that_left_no_trace_in_the_data_reach_a_frame(debt, gaps, debts):
    rows = pd.DataFrame({"debt": [1, 2, 3], "repaid": ["yes", "no", "yes"]})
    data = fx.load(
        rows, target="repaid", favorable="yes", review={"gap_marks": ["-999"], "gaps": gaps}
    )
    found = people(open_dataset(store_dataset(data)), pd.DataFrame({"debt": debt}))
    np.testing.assert_array_equal(found["debt"], debts)


def test_an_order_of_integers_survives_the_workspace_a_holdout_and_an_archive(tmp_path):
    order = pd.CategoricalDtype([3, 1, 4, 2], ordered=True)
    rows = pd.DataFrame({"grade": [1, 2, 3] * 20, "sex": ["f", "m"] * 30}).astype({"grade": order})
    rows["repaid"] = np.where(rows["grade"] == 3, "no", "yes")
    data = fx.load(rows, target="repaid", favorable="yes", sensitive=["sex"])
    study = fx.optimize(data, models=["logistic"], trials=1, workers=1)
    fx.export_study(study, tmp_path / "study.fxstudy")
    study.delete()
    for frame in (
        fx.import_study(tmp_path / "study.fxstudy").data.frame,
        open_dataset(store_dataset(data)).frame,
        people(data, rows.astype({"grade": int})),
    ):
        assert frame["grade"].dtype == order
