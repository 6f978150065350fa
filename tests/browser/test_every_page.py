"""Every page and tab of a study whose labels are awkward, in a narrow, dark window."""

import re
from pathlib import Path

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard.shell import NAVIGATION
from tests.awkward import ODD, TAG, awkward

FAULTS = (Path(__file__).parent / "faults.js").read_text()
#: The text of a part of the page, with the cells of its tables, but not the names of its icons.
WORDS = """part => {
    const copy = part.cloneNode(true);
    copy.querySelectorAll("[translate=no], style").forEach(icon => icon.remove());
    return copy.textContent;
}"""
#: The data has no underscore, so any word with one is an identifier of ours.
IDENTIFIER = re.compile(r"[a-z]+_[a-z]+")


def views(tab):
    """The text of the open page under each of its last row of tabs, after checking its layout."""
    main = tab.page.get_by_test_id("stMain")
    for each in main.get_by_role("tablist").last.get_by_role("tab").all() or [None]:
        if each:
            each.click()
            tab.settle()
        assert tab.page.evaluate(FAULTS) == []
        assert not main.get_by_test_id("stAlertContentError").count()
        assert not main.locator(".modebar [data-title^=Share], .modebar [href]").count()
        yield main.evaluate(WORDS).replace("\N{WORD JOINER}", "")


def test_nothing_is_clipped_and_labels_stay_as_they_were_written(tab):
    frame = awkward()[0].assign(team=lambda rows: rows[TAG].fillna("plain"))
    data = fx.load(
        frame,
        target="pay",
        favorable=">50K",
        sensitive=["team"],
        actionable=[TAG, "grade", "Effort"],
    )
    study = fx.optimize(data, models=["logistic", "random_forest"], trials=3, workers=1)
    study.choose()
    api.cohort_for(api.open_case(study.id)).resume(workers=1)

    tab.page.set_viewport_size({"width": 1024, "height": 3000})
    tab.page.emulate_media(color_scheme="dark")
    tab.open(f"audit?study={study.id}&dataset={api.dataset_key_of(study)}")
    texts = {}
    for _, title, _ in (page for pages in NAVIGATION.values() for page in pages):
        tab.go(title)
        if title == "Model panel":
            tab.open(f"panel?study={study.id}")  # so that it picks a person whom it refuses
            tab.click("Train the four models")
        texts[title] = " ".join(views(tab))
        assert not IDENTIFIER.findall(texts[title]), title
    for title in ("Search", "Audit", "Options", "Model panel", "Population"):
        assert ODD in texts[title] and ">50K" in texts[title], title

    tab.go("Report")
    tab.page.set_content(tab.download("Download the report").read_text("utf-8"))
    tab.see(study.id)
    assert tab.asked_elsewhere() == []
