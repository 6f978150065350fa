"""Managing studies, and jobs that outlive the server or a cluster's worker."""

import math
import random

import pytest
from playwright.sync_api import expect

import fairexplain as fx
from tests.browser.driver import Tab, points_of, serve
from tests.support import COMMAND, cluster, until

NAME = "*a* <b>$x$</b> -> :smile: >50K"


@pytest.fixture(autouse=True)
def no_job_is_left(home):
    yield
    for work in (*fx.list_studies(), *fx.list_cohorts()):
        work.stop()


def test_a_study_is_imported_extended_and_deleted_while_another_stays_open(
    loans_study, browser, tmp_path
):
    page, log = browser.new_page(viewport={"width": 1366, "height": 768}), tmp_path / "log"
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

    with serve(log) as address:
        tab = Tab(page, address)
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
        tab.go("Model panel")
        tab.see(f"of {loans_study.name}")
        tab.click("Train the four models")
        tab.reload()
        tab.see_without_scrolling("this person is accepted by")
    assert "Traceback" not in log.read_text()
    assert "Warning: the dashboard" not in log.read_text()


@pytest.fixture
def workers(monkeypatch):
    with cluster(3) as (address, started):
        monkeypatch.setenv("FAIREXPLAIN_SCHEDULER", address)
        yield started


def lose_one(workers):
    busy = until(lambda: [worker for worker in workers if worker.children()])
    workers.remove(busy[0])
    busy[0].kill()


def test_a_search_and_a_population_run_on_a_cluster_each_outlive_a_worker(workers, tab):
    page = tab.page
    tab.open("search?dataset=loans")
    tab.fill("Seconds in all", 3600)  # it cannot run out while the test clicks
    tab.unfold("Expert settings")
    tab.fill("Workers", 2)
    page.get_by_text("Run on the cluster").first.click()
    tab.click("Optimize")
    tab.see("is the recommended compromise")
    (study,) = fx.list_studies()
    lose_one(workers)
    until(lambda: study.progress.trials_done >= 40)  # before that, the axes jump under the pointer
    tab.reload()
    done = study.progress.trials_done

    # The chart is replaced every few seconds, and after each click. Some presses span that.
    pauses, x, y = random.Random(0), 0, 0
    for _ in range(8):
        _, x, y = max((math.dist(p[:2], (x, y)), *p[:2]) for p in points_of(page, "Fronts"))
        page.mouse.move(x, y)
        before = tab.selection.get("candidate")
        page.mouse.click(x, y, delay=pauses.uniform(50, 1200))
        page.wait_for_function(
            "n => new URL(location).searchParams.get('candidate') != n", arg=before
        )
    until(lambda: study.progress.trials_done > done + 5)
    tab.main.get_by_role("button", name="Stop").click()  # Streamlit's header may show one too
    tab.see("Stopped")
    tab.settle()
    assert set(study.trials["status"]) == {"finished"}

    until(lambda: not any(worker.children() for worker in workers))
    tab.go("Population")
    page.get_by_text("Run on the cluster").first.click()
    tab.click("Keep as a run")
    (cohort,) = until(fx.list_cohorts)
    lose_one(workers)
    assert cohort.progress.is_active
    tab.see("Make the report")
    assert len(cohort.people) == 200 and not cohort.people["error"].any()
    assert cohort.people["status"].isin(["complete", "partial"]).any()
