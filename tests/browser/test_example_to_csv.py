from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import pytest

import fairexplain as fx
from tests.browser.driver import hover, points_on_the_front, press_the_mouse
from tests.support import until


def address(tab):
    return dict(parse_qsl(urlsplit(tab.page.evaluate("location.href")).query))


def click_the_rightmost_point(tab):
    hover(tab.page, *points_on_the_front(tab.page)[-1])
    press_the_mouse(tab.page)
    tab.page.wait_for_url("**candidate=*")
    return int(address(tab)["candidate"])


def test_from_an_example_to_a_front_and_a_way_out(tab):
    page = tab.page
    tab.open()
    tab.click("See the data first")
    tab.see("The outcome in each group")
    tab.see("Columns")
    loans = fx.load("loans").frame
    rates = tab.download_csv("Download CSV").set_index("group")["rate"]
    for group, outcomes in loans.groupby("personal_status_sex")["credit_risk"]:
        assert rates[group] == pytest.approx((outcomes == "good").mean())

    page.get_by_test_id("stMultiSelect").nth(1).get_by_role("button", name="Clear all").click()
    tab.settle()
    tab.pick("Models", "Logistic regression")
    # A budget that cannot run out, so that the reload is sure to find the search running.
    tab.fill("Seconds in all", 3600)
    page.get_by_text("Expert settings").click()
    tab.fill("Workers", 1)
    tab.click("Optimize")
    study = fx.open_study(until(lambda: address(tab).get("study")))
    try:
        until(lambda: len(study.trials) >= 2)
        page.reload()
        tab.see("Running")
        tab.see("Each point is a candidate")
        page.get_by_text("Follow the search").click()
        tab.settle()
        done = len(study.trials)
        until(lambda: len(study.trials) > done)
        assert click_the_rightmost_point(tab) in study.candidates.index
        tab.click("Stop")
        tab.see("Stopped")
    finally:
        study.stop()

    # The front's most accurate candidate has nothing to its right to hide under.
    tab.open(f"tradeoffs?study={study.id}")
    candidates = study.candidates
    clicked = click_the_rightmost_point(tab)
    assert candidates.loc[clicked, "balanced_accuracy"] == candidates["balanced_accuracy"].max()

    tab.see(f"candidate {clicked}")
    tab.see("Fairness-accuracy matrix")
    tab.click("Choose it and see test scores")
    tab.see("Looks at the test rows recorded in this study: 1")
    model, validation, test = study.model(clicked), study.rows("validation"), study.rows("test")
    scores = tab.download_csv("Download CSV").set_index("Measure")["Test"]
    assert scores["Accuracy"] == pytest.approx((model.predict(test) == test["credit_risk"]).mean())
    listed = tab.download_csv("Download every candidate").set_index("candidate")
    assert len(listed) == len(candidates)
    hits = model.predict(validation) == validation["credit_risk"]
    assert listed.loc[clicked, "balanced_accuracy"] == pytest.approx(
        hits.groupby(validation["credit_risk"]).mean().mean()
    )

    tab.go("Options")
    tab.see("Decision: bad")
    page.get_by_text("Find a person").click()
    tab.see("the nearest misses first")
    tab.settle()
    page.get_by_test_id("stDataFrame").first.click(position={"x": 100, "y": 85}, delay=100)
    refused = test[model.predict(test) == "bad"]
    person = refused.iloc[[np.argsort(-model.predict_proba(refused)[:, 1], kind="stable")[1]]]
    tab.see(f"Person {person.index[0]}")
    page.reload()
    tab.see(f"Person {person.index[0]}")

    tab.pick("Variables that can change", "other_debtors")
    tab.go("Studies")  # the person and the choice are still there afterward
    tab.go("Options")
    tab.see(f"Person {person.index[0]}")
    tab.see("The person now")

    options = tab.download_csv("Download the options")
    dtypes = loans.dtypes.drop("credit_risk")
    rows = options[dtypes.index].astype(str).astype(dtypes)  # as text first: "1" is a label
    assert "other_debtors distance" in options
    assert set(model.predict(rows)) == {"good"}
    frozen = [name for name in rows if f"{name} distance" not in options]
    pd.testing.assert_frame_equal(
        rows[frozen].drop_duplicates(), person[frozen].reset_index(drop=True)
    )
