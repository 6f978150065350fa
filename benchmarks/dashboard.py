"""How quick the dashboard is in Chromium, for the card model and a study of 200 trials on Adult.

python -m benchmarks.dashboard [--runs 3]

A page counts once its finding and its main action are there, and on Trade-offs the front is drawn.
A *link* is a new server's first page, in a browser with nothing cached, opened the moment that the
server listens or five seconds later. A *visit* is the first one to that page, from the sidebar.
"""

from __future__ import annotations

import argparse
import itertools
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

import pandas as pd
from playwright.sync_api import Browser, Page, sync_playwright

import fairexplain as fx
from benchmarks.common import scratch_workspace, show
from fairexplain.dashboard.shell import NAVIGATION
from fairexplain.workspace.store import Workspace
from tests.browser.driver import launch, points_of, serve

_ANSWER = "(Option [0-9]+, the least|No way|None found)"
#: By script, a pattern for the page's finding and its main action.
FINDINGS = {
    "start": "Open an earlier study",
    "models": "Model file|Audit it",
    "upload": "Or an OpenML id",
    "search": "Optimize",
    "tradeoffs": "Choose it and see|stands beside.*(Study|Go on to)",
    "studies": "Add budget",
    "audit": "a ratio of.*Make the report",
    "alternatives": "a ratio of.*Search for alternatives",
    "options": _ANSWER,
    "population": "refused people.*Make the report",
    "panel": "Train the four models",
    "report": "a ratio of.*Download the report",
}
TITLES = {script: title for pages in NAVIGATION.values() for script, title, _ in pages}
CLICKS = 9
#: Seconds from the server's start.
LINKS = {"link at once": 0, "link later": 5}
_IS_SHOWN = """pattern => {
    const parts = [...document.querySelectorAll("[data-testid=stMain] [data-stale=false]")];
    const front = document.querySelector(".st-key-front");
    const text = parts.map(part => part.textContent).join(" ");
    return (!front || front.querySelector(".main-svg")) && new RegExp(pattern, "s").test(text);
}"""


def timed(page: Page, action: Callable[[], object], pattern: str, *, rests: bool = True) -> float:
    began = time.perf_counter()
    action()
    page.wait_for_function(_IS_SHOWN, arg=pattern, polling=25)
    seconds = time.perf_counter() - began
    if rests:
        page.locator("[data-test-script-state=notRunning]").wait_for()
        page.wait_for_timeout(700)
    return seconds


@contextmanager
def new_server(browser: Browser) -> Iterator[tuple[Page, str]]:
    window = {"width": 1366, "height": 768}
    with browser.new_page(viewport=window) as page, serve(Workspace.open().home / "log") as address:
        yield page, address


def links(browser: Browser, query: str) -> Iterator[tuple[str, str, float]]:
    for (how, pause), (script, pattern) in itertools.product(LINKS.items(), FINDINGS.items()):
        with new_server(browser) as (page, address):
            time.sleep(pause)
            opening = partial(page.goto, f"{address}/{script.removeprefix('start')}?{query}")
            yield how, TITLES[script], timed(page, opening, pattern, rests=False)


def visits(browser: Browser, query: str) -> Iterator[tuple[str, str, float]]:
    with new_server(browser) as (page, address):
        timed(page, partial(page.goto, f"{address}/?{query}"), FINDINGS["start"])
        page.wait_for_timeout(4000)  # the user reads the first page
        sidebar = page.get_by_test_id("stSidebarNav")

        def visit(script: str) -> float:
            return timed(
                page, sidebar.get_by_role("link", name=TITLES[script]).click, FINDINGS[script]
            )

        for script in list(FINDINGS)[1:]:
            yield "visit", TITLES[script], visit(script)
        visit("options")
        for _ in range(CLICKS):
            before = page.evaluate("new URL(location).searchParams.get('person')")
            step = page.get_by_role("button", name="Next").click
            yield (
                "click",
                "The next person",
                timed(page, step, f"Person (?!{before})\\d.*{_ANSWER}"),
            )
        if query.startswith("study"):
            visit("tradeoffs")
            for turn in range(CLICKS):
                x, y, _ = sorted(points_of(page, "Fronts"))[-(turn % 2)]
                shown = page.locator("h3").first.inner_text().split("candidate ")[1].split()[0]
                pattern = f"candidate (?!{shown}\\D)\\d+( \\(the knee\\))?\\s*Balanced accuracy\\d"
                yield (
                    "click",
                    "A point of the front",
                    timed(page, partial(page.mouse.click, x, y), pattern),
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    study = fx.optimize(fx.load("adult"), models=["logistic", "gradient_boosting"], trials=100)
    queries = {"cards": f"model={fx.open_model('cards').id}", "study": f"study={study.id}"}
    with sync_playwright() as playwright:
        browser = launch(playwright)
        rows = [
            (subject, *row)
            for _ in range(runs)
            for subject, query in queries.items()
            for row in (*links(browser, query), *visits(browser, query))
        ]
    table = pd.DataFrame(rows, columns=["subject", "how", "what", "seconds"])
    show(table.pivot_table("seconds", "what", ["how", "subject"], "median", sort=False))
    show(table.query("how == 'click'").groupby(["subject", "what"])[["seconds"]].max())


if __name__ == "__main__":
    with scratch_workspace():
        main()
