"""How quick the dashboard is in Chromium: the first minute, then a study of 200 trials on Adult.

Run: python -m benchmarks.dashboard
"""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import pandas as pd
from playwright.sync_api import Page, sync_playwright

import fairexplain as fx
from benchmarks.common import scratch_workspace, show
from fairexplain.workspace.store import Workspace
from tests.browser.driver import launch, serve
from tests.support import COMMAND

WINDOW = {"width": 1440, "height": 1000}
#: Each page, with something that it shows only once its work is done.
PAGES = {
    "Audit": "Download the headline figures",
    "Options": "Why this decision",
    "Insights": "Download CSV",
    "Search": "The outcome in each group",
    "Studies": "Add budget",
    "Trade-offs": "Download every candidate",
}


def timed(page: Page, action: Callable[[], object], text: str) -> float:
    """Seconds from the action until ``text`` is on the page. The page then gets time to rest."""
    began = time.perf_counter()
    action()
    page.wait_for_function("text => document.body.innerText.includes(text)", arg=text, polling=20)
    seconds = time.perf_counter() - began
    page.wait_for_timeout(2500)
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
    page.get_by_text(PAGES["Options"]).wait_for()
    return found | {"one click to a choice and options": time.perf_counter() - began}


def finished_study(page: Page, address: str, study: fx.Study) -> dict[str, float]:
    link = f"{address}/tradeoffs?study={study.id}"
    found = {"deep link, fresh server": timed(page, lambda: page.goto(link), PAGES["Trade-offs"])}
    for visit in ("first", "second"):
        for title, text in PAGES.items():
            found[f"{title}, {visit} visit"] = timed(page, partial(go, page, title), text)
    points = page.locator(".scatterlayer").first.locator(".point")
    boxes = points.evaluate_all("all => all.map(point => point.getBoundingClientRect().toJSON())")
    x, y = min((box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in boxes)
    page.mouse.move(x, y)
    label = page.locator(".hovertext .line").first.text_content()
    page.wait_for_timeout(500)
    began = time.perf_counter()
    page.mouse.click(x, y, delay=30)
    page.get_by_role("heading", name=label).wait_for()
    return found | {"a click on the front": time.perf_counter() - began}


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
            with serve(log) as address, browser.new_page(viewport=WINDOW) as page:
                show(pd.Series(measure(page, address)).to_frame("seconds"))


if __name__ == "__main__":
    with scratch_workspace():
        main()
