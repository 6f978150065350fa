"""Trying values on a person's map, and coming back to someone who was typed in."""

import pandas as pd
from playwright.sync_api import expect

from tests.dashboard import applicants
from tests.dashboard.applicants import READ, REFUSED, ROWS

#: The middle of each point of one of the map's traces.
_POINTS = """name => [...document.querySelectorAll(".st-key-map .scatterlayer .trace")]
    .filter(trace => trace.__data__[0].trace.name === name)
    .flatMap(trace => [...trace.querySelectorAll(".point")])
    .map(point => point.getBoundingClientRect())
    .map(box => [box.x + box.width / 2, box.y + box.height / 2])"""


def click_at(tab, x, y):
    """A chart takes a click for the point that it shows under the pointer."""
    tab.page.mouse.move(x, y)
    tab.page.locator(".st-key-map .hovertext").wait_for()
    with tab.causing_a_run():
        tab.page.mouse.click(x, y)
    tab.page.mouse.move(0, 0)


def tried(tab):
    """The sliders' values as a row, after checking the score and the decision shown for them."""
    sliders = {name: tab.page.get_by_role("slider", name=name) for name in READ}
    texts = {name: each.get_attribute("aria-valuetext") for name, each in sliders.items()}
    row = pd.DataFrame([{name: float(text.replace(",", "")) for name, text in texts.items()}])
    score = applicants.points(row)[0]
    verdict = tab.page.locator(".st-key-tried")
    expect(verdict.get_by_test_id("stMetricValue")).to_have_text(f"{score:.0f}")
    expect(verdict).to_contain_text("approved" if score >= 530 else "refused")
    return row.iloc[0]


def test_clicks_and_sliders_move_the_person_and_nobody_typed_in_is_lost(tab):
    page, own = tab.page, ROWS.loc[REFUSED, READ]
    tab.open(f"options?model={applicants.by_points().id}&person={REFUSED}")
    expect(page.locator(".st-key-map")).to_be_in_viewport(ratio=1)
    assert tried(tab).tolist() == own.tolist()

    options = tab.download_csv("Download the options")[READ]
    page.locator("h1").scroll_into_view_if_needed()
    click_at(tab, *page.evaluate(_POINTS, "Options")[0])
    assert (options == tried(tab)).all(axis=1).any()
    box = page.locator(".st-key-map .nsewdrag").bounding_box()
    x, y = box["x"] + 0.9 * box["width"], box["y"] + 0.1 * box["height"]
    click_at(tab, x, y)
    corner, (_, (marked_x, marked_y)) = tried(tab), page.evaluate(_POINTS, "Tried")
    assert abs(marked_x - x) < 15 and abs(marked_y - y) < 15

    with tab.causing_a_run():
        page.get_by_role("slider", name=READ[0]).press("Home")
    assert (tried(tab) - corner).tolist() < [0, 0] and tried(tab).iloc[1] == corner.iloc[1]
    assert page.evaluate(_POINTS, "Tried")[1][0] < box["x"] + 15
    tab.click("Start over")
    assert tried(tab).tolist() == own.tolist()

    tab.click("Type one in")
    page.get_by_role("spinbutton", name="debt").fill("77")
    with tab.causing_a_run():
        page.keyboard.press("Enter")
    tab.click("Next")
    tab.reload()
    tab.click("Typed in or edited")
    tab.click("Typed in: debt 77", role="menuitem")
    tab.see("A new person")
    assert tried(tab)["debt"] == 77
