"""How quick the dashboard is in Chromium, for the card model and a study on Adult.

python -m benchmarks.dashboard [--runs 3] [--trials 20] [--only link visit click]

A page counts once every chart on its first screen is drawn or, with no chart there, once that
screen is complete. A click counts once nothing on the screen changes any more.

A *link* opens a page in a browser with nothing cached, on a server that has warmed up and has not
yet opened that model. A *visit* is the first one to a page, from the sidebar. The first opening of
a tab of Audit measures what the tab shows, so it is listed apart from the later ones.
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
from playwright.sync_api import Browser, Locator, Page, sync_playwright

import fairexplain as fx
from benchmarks.common import scratch_workspace, show
from fairexplain.dashboard.shell import NAVIGATION
from fairexplain.workspace.store import Workspace
from tests.browser.driver import IS_DRAWN, launch, points_of, serve

TITLES = {script: title for pages in NAVIGATION.values() for script, title, _ in pages}
CLICKS = 4
#: Milliseconds without a change, after which a page whose run has ended is complete.
_STILL = 300
#: A subject, a kind of action, a page or a control, and the seconds.
Row = tuple[str, str, str, float]


def timed(page: Page, action: Callable[[], object], *, until_charts: bool = False) -> float:
    """By the browser's own clock, from the link's opening or the release of the button or key."""
    action()
    page.wait_for_function(f"firstScreen.isStill({_STILL}) && {IS_DRAWN}", polling=100)
    changes = pd.DataFrame(page.evaluate("firstScreen.changes()"), columns=["seconds", "is_chart"])
    charts = changes.query("is_chart == True")
    return (charts if until_charts and len(charts) else changes)["seconds"].max()


@contextmanager
def warm_servers(count: int) -> Iterator[list[str]]:
    """The addresses of new servers, once those and the browser have nothing left to do."""
    with ExitStack() as servers:
        log = Workspace.open().home / "log"
        addresses = [servers.enter_context(serve(log)) for _ in range(count)]
        processes = [each for each in psutil.Process().children() if "streamlit" in each.cmdline()]
        worked, before = 0.0, -1.0
        while worked - before > 0.02:
            time.sleep(0.3)
            worked, before = sum(sum(each.cpu_times()[:2]) for each in processes), worked
        yield addresses


@contextmanager
def new_window(browser: Browser) -> Iterator[Page]:
    with browser.new_page(viewport={"width": 1366, "height": 768}) as page:
        page.set_default_timeout(120_000)
        page.add_init_script(path=Path(__file__).with_name("first_screen.js"))
        yield page


def links(browser: Browser, queries: dict[str, str]) -> Iterator[Row]:
    """Each page has a server of its own, and two start at a time."""
    scripts = list(TITLES)
    for pair in (scripts[first : first + 2] for first in range(0, len(scripts), 2)):
        with warm_servers(len(pair)) as addresses:
            for script, address in zip(pair, addresses, strict=True):
                for subject, query in queries.items():
                    with new_window(browser) as page:
                        link = partial(page.goto, f"{address}/{_path(script)}?{query}")
                        yield subject, "link", TITLES[script], timed(page, link, until_charts=True)


def _path(script: str) -> str:
    return "" if script == next(iter(TITLES)) else script


def visit(page: Page, script: str) -> float:
    link = page.get_by_test_id("stSidebarNav").get_by_role("link", name=TITLES[script])
    return timed(page, link.click, until_charts=True)


def visits(page: Page) -> Iterator[tuple[str, float]]:
    for script in list(TITLES)[1:]:
        yield TITLES[script], visit(page, script)


def clicks(page: Page) -> Iterator[tuple[str, float]]:
    """Every click that this model's pages offer, several times."""
    main = page.get_by_test_id("stMain")
    visit(page, "tradeoffs")
    for turn in range(CLICKS * main.locator(".st-key-front").count()):
        x, y, _ = sorted(points_of(page, "Fronts"))[-(turn % 2)]
        yield "A point of the front", timed(page, partial(page.mouse.click, x, y))

    visit(page, "audit")
    first, *others = main.get_by_role("tablist").first.get_by_role("tab").all()
    for tab in others:
        yield "A tab of Audit, the first time", timed(page, partial(_click_at_top, tab))
    for tab in (first, *others):
        yield "A tab of Audit", timed(page, partial(_click_at_top, tab))

    visit(page, "options")
    for _ in range(CLICKS):
        yield "The next person", timed(page, main.get_by_role("button", name="Next").first.click)
    slider = main.get_by_role("slider").first
    for turn in range(CLICKS * slider.count()):
        is_lowest = slider.evaluate("slider => slider.value === slider.min")
        key = "ArrowRight" if is_lowest else ("ArrowLeft", "ArrowRight")[turn % 2]
        yield "A slider", timed(page, partial(slider.press, key))
    area = main.locator(".st-key-map .nsewdrag").first
    for turn in range(1, 1 + CLICKS * area.count()):
        box = area.bounding_box()
        assert box is not None
        x, y = box["x"] + box["width"] * turn / (CLICKS + 1), box["y"] + box["height"] * 0.4
        yield "A point of the map", timed(page, partial(_point_and_click, page, x, y))


def _click_at_top(tab: Locator) -> None:
    """With the tab's content in view below it."""
    tab.evaluate("tab => tab.scrollIntoView({block: 'center'})")
    tab.click()


def _point_and_click(page: Page, x: float, y: float) -> None:
    """Plotly takes a click only where it has had time to show a tooltip."""
    page.mouse.move(x, y)
    page.wait_for_timeout(100)
    page.mouse.click(x, y)


def sessions(browser: Browser, queries: dict[str, str], kinds: list[str]) -> Iterator[Row]:
    """For each subject, one user who starts on the first page."""
    with warm_servers(1) as (address,):
        for subject, query in queries.items():
            with new_window(browser) as page:
                timed(page, partial(page.goto, f"{address}/?{query}"))
                page.wait_for_timeout(2000)  # the user reads it
                for kind, actions in {"visit": visits, "click": clicks}.items():
                    if kind in kinds:
                        yield from ((subject, kind, *row) for row in actions(page))


def main() -> None:
    kinds = ["link", "visit", "click"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--trials", type=int, default=20, help="for each of the study's two models")
    parser.add_argument("--only", nargs="+", choices=kinds, default=kinds)
    given = parser.parse_args()
    models = ["logistic", "gradient_boosting"]
    study = fx.optimize(fx.load("adult"), models=models, trials=given.trials)
    queries = {"cards": f"model={fx.open_model('cards').id}", "study": f"study={study.id}"}
    rows: list[Row] = []
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for _ in range(given.runs):
            if given.only != ["link"]:
                rows += sessions(browser, queries, given.only)
            if "link" in given.only:
                rows += links(browser, queries)
    table = pd.DataFrame(rows, columns=["subject", "how", "what", "seconds"])
    pages, clicked = table.query("how != 'click'"), table.query("how == 'click'")
    if len(pages):
        show(pages.pivot_table("seconds", "what", ["how", "subject"], "median", sort=False))
    if len(clicked):
        show(clicked.pivot_table("seconds", "what", "subject", ["median", "max"], sort=False))


if __name__ == "__main__":
    with scratch_workspace():
        main()
