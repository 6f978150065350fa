"""From a point of a front with three objectives to a locked-out person's nearest miss."""

from playwright.sync_api import expect

from tests.browser.driver import points_of


def test_one_click_shows_who_is_locked_out_and_another_their_nearest_miss(recourse_study, tab):
    page, table = tab.page, recourse_study.candidates
    tab.open(f"tradeoffs?study={recourse_study.id}")
    tab.see("It locks out up to")
    tab.pick("Up", "Consistency")
    expect(page.locator(".colorbar")).to_contain_text("Locked out")
    others = table.index[~table["knee"] & ~table["plain_knee"]]
    x, y, candidate = next(each for each in points_of(page, "Front") if each[2] in others)
    with tab.causing_a_run():
        page.mouse.click(x, y, delay=100)
    tab.tick("Show who is locked out")
    tab.see("All 120 validation people were examined")
    page.get_by_test_id("stDataFrame").first.click(position={"x": 60, "y": 52}, delay=100)
    tab.see("The nearest that was found")
    nearest = recourse_study.lockouts(candidate).people.index[0]
    tab.see(f"Person {nearest}")
    assert tab.selection["candidate"] == str(candidate)
