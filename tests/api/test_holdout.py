"""A holdout is read as its data was."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from fairexplain import api
from fairexplain.workspace.upgrades import reading_from_notes
from tests.datasets.test_sheets import sheet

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
    return api.open_case(fx.add_model(fx.wrap(anyone), data, holdout=holdout)).people


@pytest.mark.parametrize("source", ["loaded", "stored", "stored with no review"])
def test_a_file_takes_the_review_of_its_data_but_not_its_layout(source, tmp_path):
    (tmp_path / "data.csv").write_text(f"An export;\n{DATA}")
    (tmp_path / "later.csv").write_text(LATER.replace(";", "|"))
    data = fx.load(tmp_path / "data.csv", review=REVIEW | {"header_line": 2, "separator": ";"})
    if source != "loaded":
        migrated = replace(data, _review={}, _reading=reading_from_notes(data.notes, {}))
        data = api.open_dataset(api.store_dataset(data if source == "stored" else migrated))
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
    found = people(api.open_dataset(api.store_dataset(data)), pd.DataFrame({"debt": debt}))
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
        api.open_dataset(api.store_dataset(data)).frame,
        people(data, rows.astype({"grade": int})),
    ):
        assert frame["grade"].dtype == order


def test_percentages_from_text_and_from_a_sheet_get_one_unit(tmp_path):
    text, book = tmp_path / "rates.csv", tmp_path / "rates.xlsx"
    text.write_text("rate,repaid\n7%,yes\n12%,no\n")
    book.write_bytes(sheet([["rate", "repaid"], [0.07, "yes"], [0.12, "no"]], formats={"A": "0%"}))
    asked = {"target": "repaid", "favorable": "yes"}
    assert people(fx.load(text, **asked), book)["rate"].tolist() == [7, 12]
    assert people(fx.load(book, **asked), text)["rate"].tolist() == [0.07, 0.12]


def test_what_the_datas_file_showed_settles_the_holdout(tmp_path):
    first, later = tmp_path / "first.csv", tmp_path / "later.csv"
    first.write_text("pay;zip;repaid\n1.200,5;01067;yes\n900;80331;no\n")
    later.write_text("pay;zip;repaid\n1.200;01067;yes\n")
    data = fx.load(first, target="repaid", favorable="yes")
    for holdout in (later, pd.DataFrame({"pay": [1200], "zip": [1067]})):
        assert people(data, holdout).iloc[0].tolist()[:2] == [1200, "01067"]


def test_outcomes_in_other_codes_are_refused():
    rows = pd.DataFrame({"pay": [1, 2], "default": [0, 1]})
    with pytest.raises(fx.FairexplainError, match="0, 1 in the data, and 1, 2 in the holdout"):
        fx.add_model(lambda r: r.pay % 2, rows, target="default", favorable=0, holdout=rows + 1)
