"""The pages that search for one person's options stop at a deadline, and say so."""

import pytest

from fairexplain.dashboard.options import deadline
from tests.dashboard import applicants
from tests.dashboard.applicants import REFUSED
from tests.dashboard.pages import Page


def open_page(script, model):
    page = Page(script, model=model.id, person=str(REFUSED))
    if any(button.label == "Train the four models" for button in page.app.button):
        page.click("Train the four models")
    return page


@pytest.mark.parametrize("script", ["options", "panel"])
def test_an_answer_that_was_cut_short_says_so_and_can_be_finished(script, monkeypatch):
    model = applicants.by_points()
    monkeypatch.setattr(deadline, "SECONDS", 1e-9)
    page = open_page(script, model)
    assert page.text.count("what it shows is not final") == 1

    page.click("Go on without the deadline")
    assert "not final" not in page.text
    assert len(page.table("Option")) > 1
    assert model.work == type(model.settings)().work

    page.open_settings("Method")
    page.set("number_input", "Work allowed, in changes tried", 40_000)
    assert model.work == 40_000
    assert "not final" in page.text  # the deadline was lifted for the earlier limits only
