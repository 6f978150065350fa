from playwright.sync_api import expect

import fairexplain as fx
from tests.browser.driver import Tab, serve
from tests.search.people import applicants
from tests.support import COMMAND, until

NAME = "*a* <b>$x$</b> -> :smile: >50K"


def test_a_search_outlives_the_server_and_is_stopped_resumed_and_deleted(browser, tmp_path):
    study = fx.optimize(applicants(), sensitive=["sex"], models=["logistic"], trials=1, workers=1)
    page, log = browser.new_page(viewport={"width": 1024, "height": 1200}), tmp_path / "log"
    try:
        with serve(log, [*COMMAND, "--port"]) as address:
            tab = Tab(page, address)
            tab.open("studies")
            tab.click("Add budget")
            tab.fill("Trials for each model", 100_000)
            tab.fill("Workers", 1)
            tab.click("Add and resume")
            tab.see("Running")
        done = study.progress.trials_done
        until(lambda: study.progress.trials_done > done)

        with serve(log) as address:
            tab = Tab(page, address)
            tab.open(f"tradeoffs?study={study.id}&candidate=1")
            tab.see("candidate 1")
            tab.click("Stop")
            tab.see("Stopped")
            done = study.progress.trials_done
            tab.go("Studies")
            tab.click("Resume")
            until(lambda: study.progress.trials_done > done)

            tab.click("Rename")
            tab.fill("Name", NAME)
            shown = page.get_by_test_id("stMain").locator("strong").first
            expect(shown).to_contain_text("<b>")
            assert shown.inner_text().replace("\N{WORD JOINER}", "") == NAME
            tab.click("Delete")
            tab.click("Delete for good")
            tab.see("There are no studies yet")
    finally:
        for left in fx.list_studies():
            left.stop()
    assert "Traceback" not in log.read_text()
    assert "Warning: the dashboard" not in log.read_text()
