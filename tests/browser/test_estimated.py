"""Declaring columns of probabilities, with no Python."""

from tests.fairness.surnames import Applicants


def test_from_probabilities_that_leave_a_rest_to_an_estimated_ratio(tab):
    rows = Applicants(rows=3000).draw(0).drop(columns="p_white")
    rows["decision"] = rows.pop("approved").map({1: "approved", 0: "refused"})
    tab.open("upload")
    tab.upload("Excel or Parquet", "applicants.csv", rows.to_csv(index=False).encode())
    tab.click("Estimated groups", role="tab")
    tab.field("Name of the attribute").fill("race")
    tab.pick("Its columns of probabilities", "p_black")
    tab.click("Add the attribute")
    tab.see("do not sum to 1")
    tab.click("The rest is another group")
    tab.see("race: black (p_black), other (the rest)")
    tab.click("Audit its scores or decisions")
    tab.choose("Past decisions")
    tab.pick("Past decisions", "decision")
    tab.click("Start the audit")
    tab.see("Lowest impact ratio, estimated")
    tab.see("the probabilities are calibrated")
