"""Managing studies, and jobs that outlive the server or run on a cluster."""

import pytest
from playwright.sync_api import expect

import fairexplain as fx
from tests.browser.driver import Tab, serve
from tests.support import COMMAND, cluster, until

NAME = "*a* <b>$x$</b> -> :smile: >50K"


@pytest.fixture(autouse=True)
def no_job_is_left(home):
    yield
    for work in (*fx.list_studies(), *fx.list_cohorts()):
        work.stop()


def test_a_study_is_imported_extended_and_deleted_while_another_stays_open(
    loans_study, tab, server, tmp_path
):
    page, log = tab.page, tmp_path / "log"
    fx.export_study(loans_study, tmp_path / "copy.fxstudy")
    with serve(log, [*COMMAND, "--port"]) as address:
        tab = Tab(page, address)
        tab.open(f"search?study={loans_study.id}")
        tab.pick("Dataset", "heart")
        tab.go("Studies")
        tab.unfold("Import a study")
        tab.upload("exported from", "copy.fxstudy", (tmp_path / "copy.fxstudy").read_bytes())
        tab.click("Import")
        tab.see_without_scrolling(f'Imported "{loans_study.name}, number')
        (copy,) = (each for each in fx.list_studies() if each.id != loans_study.id)
        tab.see_without_scrolling(copy.id)

        tab.click("Add budget")
        page.get_by_role("dialog").get_by_text("Seconds in all").click()
        tab.see("This lifts the limit of 4 trials for each model")
        tab.fill("Seconds in all", 3600)
        tab.fill("Workers", 1)
        tab.click("Add and resume")
        tab.see("Running")
    done = copy.progress.trials_done
    until(lambda: copy.progress.trials_done > done)  # with no server

    tab = Tab(page, server.address)
    tab.open(f"studies?study={loans_study.id}")
    card = page.get_by_test_id("stVerticalBlock").filter(has_text=copy.id).last
    for label, then in (("Stop", "Stopped"), ("Resume", "Stop"), ("Rename", "Save")):
        card.get_by_role("button", name=label).click()
        tab.see(then)
        tab.settle()
    tab.fill("Name", NAME)
    expect(card.locator("strong")).to_contain_text("<b>")
    assert card.locator("strong").inner_text().replace("\N{WORD JOINER}", "") == NAME
    card.get_by_role("button", name="Delete").click()
    tab.click("Delete for good")
    expect(card).to_have_count(0)
    assert tab.selection["study"] == loans_study.id
    assert "Traceback" not in log.read_text()
    assert "Warning: the dashboard" not in log.read_text() + server.log.read_text()


@pytest.fixture
def worker(monkeypatch):
    with cluster(1) as (address, started):
        monkeypatch.setenv("FAIREXPLAIN_SCHEDULER", address)
        yield started[0]


def test_a_search_goes_to_the_cluster(worker, own_tab):
    tab, process = own_tab, worker
    tab.open("search?dataset=loans")
    tab.fill("Seconds in all", 3600)  # it cannot run out before it is stopped
    tab.unfold("Expert settings")
    tab.page.get_by_text("Run on the cluster").first.click()
    tab.settle()
    tab.click("Optimize")
    tab.see("is the recommended compromise")
    assert process.children()
    tab.main.get_by_role("button", name="Stop").click()  # Streamlit's header may show one too
    tab.see("Stopped")
    tab.settle()
    (study,) = fx.list_studies()
    assert set(study.trials["status"]) == {"finished"}
