"""A user's own table and model, from their files to a letter and a report."""

import html
import io
import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import skops.io
from playwright.sync_api import expect
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import fairexplain as fx
from tests.advice import lender
from tests.awkward import ODD
from tests.openml_mock import openml_mock


def people():
    random = np.random.default_rng(0)
    hours = random.integers(20, 60, 300)
    return pd.DataFrame(
        {
            "id": range(300),
            "hours": hours,
            "team": [ODD] * 10 + ["north", "south"] * 145,
            "site": 7,
            "grade": random.choice(["low", "high"], 300),
            "rate": random.choice([1.125, 2.375], 300),
            "class": np.where(hours + random.normal(0, 8, 300) > 40, ">50K", "<=50K"),
        }
    )


def test_from_an_export_through_the_review_to_a_model_and_back_to_nothing(tab, tmp_path):
    rows = people()
    export = "Staff, 2024\n\n" + rows.to_csv(sep=";", decimal=",", index=False)
    encoder = make_column_transformer((OneHotEncoder(), ["team"]), remainder="passthrough")
    pipeline = make_pipeline(encoder, LogisticRegression()).fit(
        rows[["team", "hours", "site"]], rows["class"]
    )

    tab.open("upload")
    tab.upload("Excel or Parquet", "staff.csv", export.encode("utf-16"))
    tab.click("Decimal comma")
    tab.see("Dropped 1 column: 'site'")
    tab.shows("Identifier", "id")
    tab.see_without_scrolling("Search for models")
    tab.pick("Sensitive columns", "team")
    tab.see(f"Fewer than 30 people are in '{ODD}'")
    tab.unfold("Correct the kind")
    tab.pick("Column to correct", "grade")
    tab.choose("Ordinal")
    tab.pick("from low to high", "low")
    tab.pick("from low to high", "high")
    tab.click("Apply")
    (tmp_path / "staff.csv").write_text(export)
    reviewed = fx.load(tmp_path / "staff.csv", review=tab.download("Save the review"))
    assert reviewed.frame["grade"].cat.categories.tolist() == ["low", "high"]
    assert (reviewed.favorable, reviewed.frame["rate"].max()) == (">50K", 2.375)

    tab.go("Your models")
    tab.see("Using staff.csv")
    tab.upload("Model file", "pickled.skops", pickle.dumps(pipeline))
    tab.see("This is not a skops file")
    expect(tab.main).not_to_contain_text("trusted")
    tab.upload("Model file", "scorecard.skops", skops.io.dumps(pipeline))
    tab.click("Restore the column")
    later = rows[:90].assign(**{"class": lambda r: r["class"].map({">50K": "Y", "<=50K": "N"})})
    tab.unfold("More files")
    tab.upload(
        "Holdout file",
        "later.csv",
        later.to_csv(sep=";", decimal=",", index=False).encode("utf-16"),
    )
    tab.see("Which of the holdout's stands for")
    expect(tab.page.get_by_role("button", name="Add the model")).to_be_disabled()
    tab.page.get_by_role("button", name="Y", exact=True).click()
    tab.settle()
    tab.state_rule("at least", "sixty", score=">50K")
    tab.see("The cut-off 'sixty' is not a number")
    tab.fill("Cut-off", "0,62")
    tab.fill("Name", ODD)
    tab.go("Studies")
    tab.go("Your models")
    tab.see("It will be examined on 90 rows")
    tab.click("Add the model")
    tab.see('Approved where the chance of ">50K" is at least 62%.')
    (saved,) = map(fx.open_model, fx.list_models())
    pd.testing.assert_frame_equal(saved.data.frame.drop(columns="site"), reviewed.frame)
    assert (saved.name, len(saved.people)) == (ODD, 90)

    tab.go("Your data")
    tab.unfold("Delete data from the workspace")
    tab.pick("Stored data", "staff")
    tab.click("Delete for good")
    tab.see(f'needed by the model "{ODD}"')
    tab.go("Your models")
    tab.click("Delete")
    tab.click("Delete for good")
    tab.see("No model is open")
    tab.go("Your data")
    expect(tab.main).not_to_contain_text("staff")
    assert fx.list_datasets() == {}


def test_from_a_boosters_file_to_an_audit_a_letter_and_a_report(tab):
    workbook = io.BytesIO()
    with pd.ExcelWriter(workbook) as sheets:
        lender.ROWS[:450].to_excel(sheets, sheet_name="March", index=False)
        lender.ROWS[450:].to_excel(sheets, sheet_name="April", index=False)
        lender.ROWS[["sex", "limit"]][:20].to_excel(sheets, sheet_name="Extract", index=False)
    tab.open()
    tab.click("Bring your model")
    tab.upload("Model file", "default.txt", lender.BOOSTER.booster_.model_to_string().encode())
    tab.upload("Its table", "book.xlsx", workbook.getvalue())
    tab.click("March")
    tab.pick("Favorable outcome", "0")
    tab.pick("Actionable columns", "bill")
    tab.click("Review it in full", "link")
    tab.page.get_by_role("button", name="Accept").last.click()
    tab.settle()
    tab.unfold("How the file is read")
    tab.pick("Sheet", "Extract")  # the wrong one, which has a few of the columns
    tab.pick("Sheet", "April")
    tab.shows("Favorable outcome", "0")
    tab.click("Add a model for it")
    tab.state_rule("at most", "40%")
    approved = (lender.MODEL.predict(lender.ROWS[450:]) == 0).sum()
    tab.see(f"the chance of default is at most 40%. It approves {approved} of 450 people")
    assert fx.list_models() == {}
    tab.click("Add the model")
    tab.click("Audit it")
    tab.see_without_scrolling("get the favorable decision, against")
    tab.see_without_scrolling("Make the report")

    tab.go("Options")
    tab.see_without_scrolling("Download the letter")
    tab.click("Wording")
    tab.fill("Sender", ODD)
    tab.page.keyboard.press("Escape")
    (saved,) = map(fx.open_model, fx.list_models())
    assert (saved.derived, saved.people["bill"][0]) == (
        {"used": "bill / limit"},
        lender.ROWS["bill"][450],
    )
    person = saved.people.loc[int(tab.selection["person"])]
    assert tab.download("Download the letter").read_text("utf-8") == fx.letter(saved, person)
    tab.go("Report")
    tab.fill("Owner", ODD)
    report = tab.download("Download the report").read_text("utf-8")
    assert html.escape(ODD) in report and ODD not in report

    fx.add_model(fx.wrap(saved.model, threshold=0.3), saved.data, name="default")
    tab.go("Audit")
    tab.click("default, cut-off 0.4")
    tab.click("default, cut-off 0.3", "menuitem")
    assert tab.selection["model"] != saved.id


@pytest.fixture
def openml(tmp_path, monkeypatch):
    """The dashboard's process is pointed at the mock by the client's own configuration file."""
    with openml_mock() as mock:
        (tmp_path / "openml").mkdir()
        (tmp_path / "openml/config").write_text(f"server = {mock.url}\n")
        monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
        monkeypatch.setenv("OPENML_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        asked = [sys.executable, "-c", "import openml; print(openml.config.server)"]
        assert subprocess.check_output(asked, text=True).strip() == mock.url
        yield mock


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the client ignores XDG_CONFIG_HOME")
def test_a_dataset_from_openml_and_its_errors(openml, own_tab):
    tab = own_tab

    def fetch(identifier, said):
        tab.field("Or an OpenML id").fill(identifier)
        tab.click("Fetch")
        tab.see(said)

    tab.open("upload")
    fetch("seven", "An OpenML id is a number")
    fetch("8", "OpenML refused dataset 8: Unknown dataset")
    fetch("6", "OpenML is too busy")
    fetch("7", "Review people")
    tab.shows("Favorable outcome", "good")
    openml.shutdown()
    openml.server_close()
    fetch("5", "Cannot reach OpenML")
    tab.see("Review people")  # a failure loses nothing
