"""Managing studies, and jobs that outlive the server or run on a cluster."""

import re

import psutil
import pytest
from playwright.sync_api import expect

import fairexplain as fx
from fairexplain import api
from fairexplain.api.jobs.executor import machine_cores
from fairexplain.workspace import jobs
from fairexplain.workspace.store import Workspace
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
        card = page.locator(f".st-key-study-{copy.id}")
        expect(card).to_be_in_viewport()
        tab.upload("exported from", "damaged.fxstudy", b"PK, and no more")
        tab.click("Import")
        expect(page.get_by_test_id("stAlertContentError")).to_be_visible()
        expect(tab.main).not_to_contain_text("Imported")

        card.get_by_role("button", name="Add budget").click()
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


def last_job(study):
    with Workspace.open().read() as db:
        return jobs.history(db, study.id)[-1]


def test_back_goes_one_page_and_a_new_search_on_two_workers_opens_on_its_front(
    loans_study, own_tab
):
    tab = own_tab  # whose workers are the search's own children
    page, name = tab.page, "The loans of the northern branches, as the committee asked for them in "
    loans_study.update(name=f"{name}May")
    twin = api.study_from_bytes(api.study_to_bytes(loans_study))
    twin.update(name=f"{name}June")
    tab.open(f"studies?study={loans_study.id}")
    page.locator(f".st-key-open-{twin.id}").get_by_role("button").click()
    tab.see("is the recommended compromise")
    tab.settle()
    tab.click("Compare studies", "tab")
    for month in ("May", "June"):
        tag = page.get_by_test_id("stMultiSelect").get_by_text(month)
        assert tag.evaluate("tag => tag.scrollWidth <= tag.clientWidth")
        expect(page.locator("td", has_text=month).first).to_have_text(f"The … in {month}")
    with tab.causing_a_run():
        page.go_back()
    expect(page.locator("h1")).to_have_text("Studies")
    assert tab.selection["study"] == loans_study.id
    with tab.causing_a_run():
        page.go_forward()
    tab.see("Each model's knee")

    tab.go("Search")
    tab.fill("Seconds in all", 3600)  # it cannot run out before it is stopped
    tab.unfold("Expert settings")
    tab.fill("Workers", 2)
    tab.click("Optimize")
    expect(page.get_by_role("tab", selected=True)).to_have_text("Front")
    tab.see("is the recommended compromise")
    study = fx.list_studies()[0]
    assert len(psutil.Process(last_job(study).pid).children()) == min(2, machine_cores())
    study.stop()
    assert set(study.trials["status"]) == {"finished"}


def test_a_preset_with_no_knee_says_why_and_another_takes_the_one_worker_that_is_set(tab):
    study = api.run_preset("table-7-german", models=["random_forest"], trials=1, workers=1)
    study.update(floors=(0.99, 0.5))
    tab.open(f"tradeoffs?study={study.id}")
    paper, fronts = (tab.main.get_by_test_id("stDataFrame").nth(k) for k in (0, 1))
    expect(paper).to_contain_text(re.compile("Under the floors|All are trivially fair"))
    expect(paper).not_to_contain_text("None")
    cells = fronts.locator("th").all_text_contents(), fronts.locator("td").all_text_contents()
    assert dict(zip(*cells, strict=False))["Combined front"] == "false"

    tab.go("Search")
    tab.unfold("Expert settings")
    tab.fill("Workers", 1)
    tab.unfold("Or rerun an experiment")
    tab.pick("Experiment", "German Credit")
    tab.click("Rerun it")
    rerun = next(each for each in fx.list_studies() if each.id != study.id)
    assert last_job(rerun).workers == 1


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
