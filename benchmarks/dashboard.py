"""How quick the dashboard is in Chromium, for the card model and a study on Adult.

python -m benchmarks.dashboard [--runs 3] [--trials 10] [--only links|visits]

A page counts once every chart on its first screen is drawn or, with no chart there, once that
screen is complete. A click counts once nothing on the screen changes any more.

A *link* opens a page in a browser with nothing cached, on a server that has warmed up and has not
yet opened that model. A *visit* is the first one to a page, from the sidebar. A tab of Audit
computes its content when it is first opened, so that click is listed apart from the later ones.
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
#: Where one of the points that take a click is on the screen, by its share of the way through them.
_PLACE_ON_MAP = """(chart, share) => {
    const {x, y} = chart._fullData.find(trace => trace.marker?.opacity === 0);
    const {xaxis, yaxis} = chart._fullLayout, at = Math.floor(share * x.length);
    const area = chart.querySelector(".nsewdrag").getBoundingClientRect();
    return [area.x + xaxis.d2p(x[at]), area.y + yaxis.d2p(y[at])];
}"""
#: A subject, a kind of action, a page or a control, and the seconds.
Row = tuple[str, str, str, float]
#: Each click's name, and what makes it.
Clicks = Iterator[tuple[str, Callable[[], object]]]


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


def click_the_front(page: Page, main: Locator) -> Clicks:
    for turn in range(CLICKS * main.locator(".st-key-front").count()):  # a brought model has none
        x, y, _ = sorted(points_of(page, "Fronts"))[-(turn % 2)]
        yield "A point of the front", partial(page.mouse.click, x, y)


def click_tabs(_: Page, main: Locator) -> Clicks:
    first, *others = main.get_by_role("tablist").first.get_by_role("tab").all()
    for tab in others:
        yield "A tab of Audit, the first time", partial(_click_in_view, tab)
    for tab in (first, *others):
        yield "A tab of Audit", partial(_click_in_view, tab)


def explore_options(page: Page, main: Locator) -> Clicks:
    for _ in range(CLICKS):
        yield "The next person", main.get_by_role("button", name="Next").first.click
    slider = main.get_by_role("slider").first
    for _ in range(CLICKS):
        is_lowest = slider.evaluate("slider => slider.value === slider.min")
        yield "A slider", partial(slider.press, "End" if is_lowest else "Home")
    for turn in range(1, 1 + CLICKS):
        chart = main.locator(".st-key-map .js-plotly-plot")
        x, y = chart.evaluate(_PLACE_ON_MAP, turn / (CLICKS + 1))
        yield "A point of the map", partial(_point_and_click, page, x, y)


def _click_in_view(tab: Locator) -> None:
    """With the tab's content in view below it."""
    tab.evaluate("tab => tab.scrollIntoView({block: 'center'})")
    tab.click()


def _point_and_click(page: Page, x: float, y: float) -> None:
    """Plotly takes a click only where it has had time to show a tooltip."""
    page.mouse.move(x, y)
    page.wait_for_timeout(100)
    page.locator(".hovertext").first.wait_for()
    page.mouse.click(x, y)


def visits(browser: Browser, queries: dict[str, str]) -> Iterator[Row]:
    """For each subject, one user who starts on the first page and clicks down the sidebar."""
    clicks = {"tradeoffs": click_the_front, "audit": click_tabs, "options": explore_options}
    with warm_servers(1) as (address,):
        for subject, query in queries.items():
            with new_window(browser) as page:
                timed(page, partial(page.goto, f"{address}/?{query}"))
                page.wait_for_timeout(2000)  # the user reads it
                sidebar, main = map(page.get_by_test_id, ("stSidebarNav", "stMain"))
                for script, title in list(TITLES.items())[1:]:
                    link = sidebar.get_by_role("link", name=title)
                    yield subject, "visit", title, timed(page, link.click, until_charts=True)
                    for what, click in clicks[script](page, main) if script in clicks else ():
                        yield subject, "click", what, timed(page, click)


def main() -> None:
    kinds = {"links": links, "visits": visits}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--trials", type=int, default=10, help="for each of the study's two models")
    parser.add_argument("--only", choices=list(kinds), help="visits include the clicks")
    given = parser.parse_args()
    models = ["logistic", "gradient_boosting"]
    study = fx.optimize(fx.load("adult"), models=models, trials=given.trials)
    queries = {"cards": f"model={fx.open_model('cards').id}", "study": f"study={study.id}"}
    rows: list[Row] = []
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for _ in range(given.runs):
            for kind in [given.only] if given.only else kinds:
                rows += kinds[kind](browser, queries)
    table = pd.DataFrame(rows, columns=["subject", "how", "what", "seconds"])
    pages, clicked = table.query("how != 'click'"), table.query("how == 'click'")
    show(pages.pivot_table("seconds", "what", ["how", "subject"], "median", sort=False))
    if len(clicked):
        show(clicked.pivot_table("seconds", "what", "subject", ["median", "max"], sort=False))


if __name__ == "__main__":
    with scratch_workspace():
        main()
