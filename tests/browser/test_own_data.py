import html
import pickle

import numpy as np
import pandas as pd
import skops.io
from lightgbm import LGBMClassifier
from playwright.sync_api import expect
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import fairexplain as fx
from tests.awkward import ODD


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


def upload(tab, label, name, content):
    field = tab.page.get_by_test_id("stFileUploader").filter(has_text=label).locator("input")
    field.set_input_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def test_from_an_export_through_the_review_to_a_model_and_its_audit(tab, tmp_path):
    rows = people()
    export = "Staff, 2024\n\n" + rows.to_csv(sep=";", decimal=",", index=False)
    encoder = make_column_transformer((OneHotEncoder(), ["team"]), remainder="passthrough")
    pipeline = make_pipeline(encoder, LogisticRegression()).fit(
        rows[["team", "hours", "site"]], rows["class"]
    )

    tab.open("upload")
    upload(tab, "Excel or Parquet", "staff.csv", export.encode("utf-16"))
    tab.click("Decimal comma")
    tab.see("Dropped 2 columns: 'id', 'site'")
    tab.pick("Sensitive columns", "team")
    tab.see(f"Fewer than 30 people are in '{ODD}'")
    tab.pick("Correct the kind", "grade")
    tab.page.get_by_test_id("stRadio").get_by_text("Ordinal").click()
    tab.pick("from low to high", "low")
    tab.pick("from low to high", "high")
    tab.click("Apply")
    (tmp_path / "staff.csv").write_text(export)
    reviewed = fx.load(tmp_path / "staff.csv", review=tab.download("Save the review"))
    assert reviewed.frame["grade"].cat.categories.tolist() == ["low", "high"]
    assert (reviewed.favorable, reviewed.frame["rate"].max()) == (">50K", 2.375)

    tab.click("Add a model for it")
    upload(tab, "Model file", "pickled.skops", pickle.dumps(pipeline))
    tab.see("This is not a skops file")
    upload(tab, "Model file", "scorecard.skops", skops.io.dumps(pipeline))
    tab.click("Restore the column")
    later = rows[:90].assign(**{"class": lambda r: r["class"].map({">50K": "Y", "<=50K": "N"})})
    later = later.to_csv(sep=";", decimal=",", index=False).encode("utf-16")
    add = tab.page.get_by_role("button", name="Add the model")
    tab.page.get_by_text("separate holdout file").click()
    upload(tab, "Holdout file", "later.csv", later)
    tab.see("Which of the holdout's stands for")
    tab.settle()
    expect(add).to_be_disabled()
    tab.page.get_by_role("button", name="Y", exact=True).click()
    tab.see("It will be examined on 90 rows")
    tab.fill("Cut-off", 62)
    tab.fill("Cut-off", 0.5)
    tab.see("It will be examined on 90 rows")  # a mistake in another field does not drop it
    tab.go("Studies")  # the holdout is abandoned
    tab.go("Your models")
    upload(tab, "Model file", "scorecard.skops", skops.io.dumps(pipeline))
    for typed in ("62", "-0.2", "0,62"):
        tab.fill("Cut-off", typed)
        tab.see(f"The cut-off '{typed}' is not a probability")
        expect(add).to_have_count(0)
    tab.fill("Cut-off", 0.62)
    tab.fill("Name", ODD)
    tab.click("Add the model")
    tab.see("Its favorable decision is >50K where that has a probability of at least 0.62")
    (key,) = fx.list_models()
    pd.testing.assert_frame_equal(fx.open_model(key).people.drop(columns="site"), reviewed.frame)

    tab.follow("Audit it")
    tab.see(ODD)
    tab.see("Balanced accuracy")
    tab.follow("Make the report")
    report = tab.download("Download the report").read_text(encoding="utf-8")
    assert html.escape(ODD) in report
    assert ODD not in report

    tab.go("Your models")
    tab.page.get_by_text("Add a model").click()
    booster = LGBMClassifier(n_estimators=3, verbose=-1).fit(rows[["hours"]], rows["hours"] < 30)
    upload(tab, "Model file", "default.txt", booster.booster_.model_to_string().encode())
    tab.pick("Favorable decision", "0")
    tab.fill("Cut-off", 0.8)
    tab.see("favorable where that chance is at most 0.2")
    tab.click("Add the model")
    tab.see("Its favorable decision is 0 where that has a probability of at least 0.8")
