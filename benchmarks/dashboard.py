"""How quick the dashboard is in Chromium: the first minute, then a study of 200 trials on Adult.

Run: python -m benchmarks.dashboard
"""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
from playwright.sync_api import Page, sync_playwright

import fairexplain as fx
from benchmarks.common import scratch_workspace, show
from fairexplain.workspace.store import Workspace
from tests.browser.driver import (
    IS_DRAWN,
    hover,
    launch,
    points_on_the_front,
    press_the_mouse,
    serve,
)
from tests.support import COMMAND

WINDOW = {"width": 1440, "height": 1000}
#: Each page, with the last text that it shows.
PAGES = {
    "Audit": "Download the headline figures",
    "Options": "See who has no way out",
    "Insights": "Audit the selected candidate",
    "Model panel": "Train the four models",
    "Population": "Explain everyone",
    "Report": "Download the report",
    "Search": "The outcome in each group",
    "Studies": "Add budget",
    "Your data": "Or an OpenML id",
    "Your models": "Model file",
    "Trade-offs": "Download every candidate",
}
PEOPLE = 9
RUNS = 3
IS_HEADING = "text => [...document.querySelectorAll('h3')].some(h => h.textContent.includes(text))"
HAS_TEXT = f"text => document.body.textContent.includes(text) && {IS_DRAWN}"
#: A person's status is there, with their options in sentences if they have any.
HAS_ANSWER = """name => [...document.querySelectorAll("[data-stale=false]")]
    .map(part => part.textContent).join(" ")
    .match(name + ".*(Option [0-9]+, the least|No way|None found)")"""


def timed(page: Page, action: Callable[[], object], text: str, test: str = HAS_TEXT) -> float:
    began = time.perf_counter()
    action()
    return drawn(page, began, text, test)


def drawn(page: Page, began: float, text: str, test: str = HAS_TEXT) -> float:
    """Seconds until ``test`` holds for ``text``. The page then gets time to rest."""
    page.wait_for_function(test, arg=text, polling=25)
    seconds = time.perf_counter() - began
    page.locator("[data-test-script-state=notRunning]").wait_for()
    page.wait_for_timeout(2000)
    return seconds


def go(page: Page, title: str) -> None:
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=title).click()


def first_minute(page: Page, address: str) -> dict[str, float]:
    found = {"first page": timed(page, lambda: page.goto(address), "See the data first")}
    began = time.perf_counter()
    page.get_by_role("button", name="Search now").first.click()
    page.get_by_text("Each point is a candidate").wait_for()
    found["one click to a front"] = time.perf_counter() - began
    page.get_by_text("Finished").wait_for()
    page.get_by_role("button", name="Choose it").click()
    page.get_by_text("Looks at the test rows").wait_for()
    go(page, "Options")
    page.wait_for_function(HAS_ANSWER, arg="Person")
    return found | {"one click to a choice and options": time.perf_counter() - began}


def finished_study(page: Page, address: str, study: fx.Study) -> dict[str, float]:
    link = f"{address}/tradeoffs?study={study.id}"
    found = {"deep link, fresh server": timed(page, lambda: page.goto(link), PAGES["Trade-offs"])}
    for visit in ("first", "second"):
        for title, text in PAGES.items():
            began = time.perf_counter()
            go(page, title)
            if title == "Options":
                page.wait_for_function(HAS_ANSWER, arg="Person", polling=25)
                found[f"a person's options, {visit} visit"] = time.perf_counter() - began
            found[f"{title}, {visit} visit"] = drawn(page, began, text)
    return found | spread("a click on the front", clicks(page)) | people(page, study)


def clicks(page: Page) -> Iterator[float]:
    for place in (0, 20, 60, 120, -1):
        label = hover(page, *points_on_the_front(page)[place])
        yield timed(page, partial(press_the_mouse, page), label, IS_HEADING)


def people(page: Page, study: fx.Study) -> dict[str, float]:
    """Refused people drawn at random, under the model that is selected."""
    timed(page, partial(go, page, "Options"), PAGES["Options"])
    page.get_by_text("Find a person").click()
    candidate = int(dict(parse_qsl(urlsplit(page.evaluate("location.href")).query))["candidate"])
    rows, model = study.rows("test"), study.model(candidate)
    field, seconds = page.get_by_label("Go to person"), []
    for person in rows[model.predict(rows) != model.favorable].sample(PEOPLE, random_state=0).index:
        field.fill(str(person))
        seconds.append(timed(page, partial(field.press, "Enter"), f"Person {person}", HAS_ANSWER))
    return spread("a person's options", seconds)


def spread(name: str, seconds: Iterable[float]) -> dict[str, float]:
    each = pd.Series(list(seconds))
    return {f"{name}, median": each.median(), f"{name}, slowest": each.max()}


def start_up() -> dict[str, float]:
    commands = {
        "import": [sys.executable, "-c", "import fairexplain"],
        "--help": [*COMMAND, "--help"],
    }
    found = {}
    for name, command in commands.items():
        began = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True)
        found[name] = time.perf_counter() - began
    return found


def main() -> None:
    study = fx.optimize(fx.load("adult"), models=["logistic", "gradient_boosting"], trials=100)
    print(f"{len(study.trials)} trials, {len(study.candidates)} candidates")
    show(pd.Series(start_up()).to_frame("seconds"))
    log = Workspace.open().home / "log"
    with sync_playwright() as playwright:
        browser = launch(playwright)
        for measure in (first_minute, partial(finished_study, study=study)):
            runs = []
            for _ in range(RUNS):  # each with a new server, and a browser that has nothing cached
                with serve(log) as address, browser.new_page(viewport=WINDOW) as page:
                    runs.append(measure(page, address))
            show(pd.DataFrame(runs).agg(["median", "min", "max"]).T)


if __name__ == "__main__":
    with scratch_workspace():
        main()
