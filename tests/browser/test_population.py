"""Telling population runs apart, and the people of one."""

import re

import numpy as np
from playwright.sync_api import expect

import fairexplain as fx
from tests.dashboard import applicants
from tests.dashboard.applicants import ROWS


def test_runs_are_named_by_their_variables_and_list_each_persons_group(tab):
    saved = applicants.by_chance()
    saved.update(bands={"age": [50]}, actionable=["income"])
    for name in ("debt", "income"):
        fx.explain_all(saved, keep=True, actionable=[name], workers=1)
    tab.open(f"population?model={saved.id}")
    tab.shows("Run", "Changing income")

    tab.click("People", "tab")
    listed = tab.download_csv(re.compile("Download everyone$"))
    ages = ROWS["age"]
    assert listed["age_group"].tolist() == np.where(ages < 50, "under 50", "50 and over").tolist()
    expect(tab.main.locator("[role=columnheader]", has_text="age")).to_have_count(1)
    tab.pick("Run", "Changing debt")
    tab.see("Out of date")
