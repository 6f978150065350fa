"""From the search form to a candidate, and on to a person's options."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import fairexplain as fx
from fairexplain.workspace.store import Workspace
from tests.browser.driver import points_of


def models_of(tab):
    return tab.page.get_by_test_id("stMultiSelect").filter(has_text="Models")


def crowd_the_knee(study):
    """Put dominated candidates under all of its star."""
    copy = """INSERT INTO candidates (study, number, trial, threshold, blend, scores)
        SELECT study, (SELECT count(*) FROM candidates), trial, threshold, blend,
            json_set(scores, '$.balanced_accuracy', json_extract(scores, '$.balanced_accuracy') - ?)
        FROM candidates WHERE number = ?"""
    knee = study.recommend()
    with Workspace.open().write() as db:
        db.executemany(copy, [(less / 2000, knee) for less in range(8)])


def test_the_form_keeps_its_entries_and_refuses_a_wrong_one(tab):
    tab.open()
    tab.click("See the data first")
    for name in ("heart", "german-credit", "loans", "heart"):
        tab.pick("Dataset", name)
        tab.see(f"{len(fx.load(name).frame):,} people")
        tab.shows("Dataset", f"{name} (example)")
    tab.see_without_scrolling("Optimize")

    tab.field("Seconds in all").fill("5")
    tab.page.get_by_role("button", name="Optimize").click()
    tab.see('"Seconds in all" must be at least 10')
    tab.click("Optimize")
    tab.see("Nothing was done")
    assert fx.list_studies() == []

    entries = {"Seconds in all": "25", "Seed": "7", "Workers": "1"}
    tab.pick("Models", "SenSeI")
    tab.see("it gets few trials")
    tab.unfold("Expert settings")
    for label, value in entries.items():
        tab.fill(label, value)
    tab.go("Studies")
    tab.reload()
    tab.go("Search")
    tab.unfold("Expert settings")
    for label, value in entries.items():
        tab.shows(label, value)
    expect(models_of(tab)).to_contain_text("SenSeI")

    tab.pick("Search space", "As in the paper")
    expect(models_of(tab)).to_contain_text(re.compile("Random forest.*MLP"))
    expect(models_of(tab)).not_to_contain_text("Logistic")
    tab.pick("Second objective", "equalized odds")
    tab.click("Optimize")
    (study,) = fx.list_studies()
    try:
        assert (study.spec.seed, study.spec.seconds, study.data.name) == (7, 25, "heart")
        tab.see("balanced accuracy, and equalized odds gap")
        expect(tab.main.locator("th", has_text="Equalized odds gap")).to_be_attached()
    finally:
        study.stop()


def test_from_a_click_on_the_front_to_a_way_out(loans_study, tab):
    crowd_the_knee(loans_study)
    page, study, candidates = tab.page, loans_study, loans_study.candidates
    tab.open(f"insights?study={study.id}")  # an address of the first release
    tab.see("Each line is a trial")
    tab.click("Front", "tab")

    x, y, last = points_of(page, "Combined front")[-1]
    page.mouse.click(x, y)
    for text in (f"candidate {last}", f"{candidates['balanced_accuracy'].max():.2%}", "Choose it"):
        tab.see_without_scrolling(text)
    tab.settle()
    ((x, y, knee),) = points_of(page, "Knee")
    page.mouse.move(x - 3, y)
    expect(page.locator(".hovertext")).to_contain_text(f"candidate {knee}")
    page.mouse.click(x - 3, y)
    tab.see(f"candidate {knee} (the knee)")

    tab.settle()
    tab.pick("Show", "Unblended")
    tab.reload()
    tab.shows("Show", "Unblended")
    listed = tab.download_csv("Download every candidate").set_index("candidate")
    chosen = int(tab.selection["candidate"])
    assert listed.index.tolist() == candidates.query("blend == 0").index.tolist()
    assert listed.query("knee").index.tolist() == [chosen]

    tab.click("Choose it and see test scores")
    tab.see("Looks at the test rows recorded in this study: 1")
    model, test = study.model(chosen), study.rows("test")
    scores = tab.download_csv("Download the scores").set_index("Measure")["Test"]
    assert scores["Accuracy"] == pytest.approx((model.predict(test) == test["credit_risk"]).mean())

    tab.go("Options")
    tab.see("Decision: bad")
    page.get_by_text("Find a person").click()
    tab.see("the nearest misses first")
    tab.settle()
    page.get_by_test_id("stDataFrame").first.click(position={"x": 100, "y": 85}, delay=100)
    refused = test[model.predict(test) == "bad"]
    person = refused.iloc[[np.argsort(-model.predict_proba(refused)[:, 1], kind="stable")[1]]]
    tab.see(f"Person {person.index[0]}")
    tab.reload()
    tab.pick("Variables that can change", "other_debtors")
    tab.go("Population")  # the same field, on another page
    expect(page.get_by_test_id("stMultiSelect").first).to_contain_text("other_debtors")
    tab.go("Options")
    tab.see(f"Person {person.index[0]}")

    options = tab.download_csv("Download the options")
    dtypes = test.dtypes.drop("credit_risk")
    rows = options[dtypes.index].astype(str).astype(dtypes)  # as text first: "1" is a label
    assert "other_debtors distance" in options
    assert set(model.predict(rows)) == {"good"}
    frozen = [name for name in rows if f"{name} distance" not in options]
    pd.testing.assert_frame_equal(
        rows[frozen].drop_duplicates(), person[frozen].reset_index(drop=True)
    )
