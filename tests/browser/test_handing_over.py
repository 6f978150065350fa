"""What the user types reaches the letters and the report, and no later click undoes it."""

import html
import re
import zipfile

import pandas as pd
from playwright.sync_api import expect

import fairexplain as fx
from tests.dashboard import applicants
from tests.dashboard.applicants import CHANCE, READ, REFUSED, ROWS


def download_at_once(tab, field, text, button):
    """Type, and click with no Enter between, so that one click both commits and downloads."""
    tab.page.get_by_role("textbox", name=field).fill(text)
    with tab.page.expect_download() as download:
        tab.page.get_by_role("button", name=button).click()
    return download.value


def label_first_row(tab, column, text):
    """Type into the first row of a column, counted from 0, of the table of labels that is open."""
    page = tab.page
    table = page.get_by_role("tabpanel").get_by_test_id("stDataFrame").locator("visible=true")
    table = table.first
    table.click(position={"x": 30, "y": 50})
    cell = table.get_by_test_id("glide-cell-0-0")
    expect(cell).to_have_attribute("aria-selected", "true")
    for place in range(1, column + 1):
        page.keyboard.press("ArrowRight")
        expect(table.get_by_test_id(f"glide-cell-{place}-0")).to_be_focused()
    page.keyboard.press("Enter")
    editor = page.locator("#portal textarea")
    editor.fill(text)
    with tab.causing_a_run():
        editor.press("Enter")


def test_new_labels_change_only_words_and_letters_have_the_text_just_typed(tab):
    saved, page, name = applicants.by_chance(), tab.page, ROWS["application"][REFUSED]
    tab.open(f"options?model={saved.id}")
    tab.click("Confirm these")
    tab.shows("Desired outcome", "approved")
    tab.unfold("Limits and settings")
    tab.click("What the columns mean", role="radio")
    label_first_row(tab, 1, "what is owed")
    expect(page.get_by_test_id("stMultiSelect").first).to_contain_text("what is owed")
    tab.click("Levels", "tab")
    label_first_row(tab, 2, "repays")
    tab.shows("Desired outcome", "repays")
    tab.click("Next")
    page.get_by_text("Find a person").click()
    tab.settle()
    tab.fill("Go to person", name)
    tab.see(f"Person {name}")
    tab.shows("Desired outcome", "repays")
    assert (saved.desired, [action.name for action in saved.actionable]) == (None, READ)
    assert tab.selection["person"] == str(REFUSED) and "APP" not in page.url
    assert not page.get_by_test_id("stAlertContentError").count()

    tab.pick("Desired outcome", "refused")
    tab.see("It states the real decision")
    tab.click("Wording")
    letter = download_at_once(tab, "Closing text", "You may appeal.", "Download the letter")
    assert letter.suggested_filename == f"letter-{name}.html"
    text = letter.path().read_text("utf-8")
    assert "You may appeal." in text and f"Reference: {name}" in text
    assert "Lower what is owed" in text and "did not lead to a favorable decision" in text

    saved.update(holdout=ROWS[:12], desired=None)
    fx.letters(saved, letter.path(), workers=1)
    tab.go("Population")
    tab.click("Wording")
    letters = download_at_once(tab, "Closing text", "Call us.", "Download the letters")
    with zipfile.ZipFile(letters.path()) as archive:
        index = pd.read_csv(archive.open("index.csv"), index_col="application")
        assert index.index.tolist() == ROWS["application"][:12][CHANCE[:12] > 0.2].tolist()
        assert all(b"Call us." in archive.read(file) for file in index["file"])
    tab.click("People", "tab")
    assert saved.closing == "Call us."


def test_a_comment_is_in_the_report_at_once_and_is_marked_once_its_figure_changes(tab):
    def report(download):
        return html.unescape(download.path().read_text("utf-8"))

    saved, comment = applicants.by_chance(), "Above four fifths."
    saved.update(bands={"age": [50]}, actionable=["debt"])
    mark = "This comment is about another figure, from before a change of the bands."
    tab.open(f"report?model={saved.id}&view.tab=%22Comments%22")
    written = report(download_at_once(tab, "impact ratio", comment, "Download the report"))
    assert f"Comment: {comment}" in written and mark not in written

    tab.go("Population")
    tab.unfold("What people can change")
    tab.unfold("Groups and weights")
    tab.fill("Bands of age begin at", "70")
    tab.go("Report")
    tab.see('The report marks your comment on "Impact ratio"')
    tab.see(f"{mark} It was then: passed 0.80.")
    written = report(download_at_once(tab, "Purpose", "Small loans", "Download the report"))
    assert "Small loans" in written and comment in written and mark in written

    tab.click("It still holds")
    expect(tab.page.get_by_text("another figure")).to_have_count(0)
    findings = download_at_once(tab, "ranking power", "Enough.", "Download the findings")
    findings = pd.read_csv(findings.path(), index_col="finding")
    assert findings["comment"].dropna().to_dict() == {"impact_ratio": comment, "auc": "Enough."}
    assert findings["comment_warning"].isna().all()
    tab.click("Preview", "tab")
    assert saved.comments == {"impact_ratio": comment, "auc": "Enough."}


def test_the_examples_audit_has_at_most_ten_tabs_and_its_report_eighteen_pages(tab):
    saved = fx.open_model("scorecard")
    tab.open(f"audit?model={saved.id}")
    tab.see("Tests of impact")
    expect(tab.page.locator(".stPlotlyChart").first).to_be_in_viewport(ratio=0.9)
    assert 1 < tab.page.get_by_role("tab").count() <= 10
    tab.click("Drivers", "tab")
    tab.see("Knock-outs in the gap of")
    tab.page.set_content(fx.report(saved))
    assert 1 < len(re.findall(rb"/Type\s*/Page\b", tab.page.pdf())) <= 18
