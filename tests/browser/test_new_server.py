"""Several tabs on a server that is still importing its libraries."""

import os

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from tests.browser.driver import Tab, serve
from tests.support import until

#: Holds the server's import of polars half way, until another thread asks polars for a name.
HOLD_POLARS = """
import pathlib, sys, threading

folder, asked = pathlib.Path(__file__).parent, threading.Event()

def hold(event, arguments):
    if event == "import" and arguments[0].startswith("polars.") and not asked.is_set():
        importer = threading.get_ident()

        def lacks(name):
            if threading.get_ident() != importer and not name.startswith("_"):
                (folder / "asked").touch()
                asked.set()
            raise AttributeError(f"partially initialized module 'polars' has no {name}")

        sys.modules["polars"].__getattr__ = lacks
        (folder / "held").touch()
        asked.wait(60)
        asked.set()

sys.addaudithook(hold)
"""


def test_a_tab_opens_while_another_is_importing_a_library(browser, tmp_path):
    """CatBoost imports polars, and scikit-learn looks whether a table is one of polars."""
    catboost = pytest.importorskip("catboost")
    pytest.importorskip("polars")
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(200, 2)), columns=["income", "savings"])
    repaid = (rows.sum(axis=1) > random.normal(size=200)).astype(int)
    table = rows.assign(repaid=repaid, sex=random.choice(["F", "M"], 200))
    data = fx.load(table, target="repaid", favorable=1, sensitive=["sex"])
    booster = catboost.CatBoostClassifier(3, silent=True, allow_writing_files=False)
    boosted = fx.add_model(booster.fit(rows, repaid), data)
    first, second = (
        fx.add_model(LogisticRegression(C=strength).fit(rows, repaid), data) for strength in (1, 2)
    )

    (tmp_path / "sitecustomize.py").write_text(HOLD_POLARS)
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    log = tmp_path / "server.log"
    with serve(log, environment={"PYTHONPATH": path}) as address, browser.new_context() as window:
        studies, audit, other = tabs = [Tab(window.new_page(), address) for _ in range(3)]
        studies.page.goto(f"{address}/studies")
        audit.open(f"audit?model={first}")

        other.page.goto(f"{address}/audit?model={boosted}")
        until((tmp_path / "held").exists)
        audit.open(f"audit?model={second}")
        assert (tmp_path / "asked").exists()
        for tab in tabs:
            tab.page.locator("h1").first.wait_for()
            tab.settle()
        assert all(tab.main.locator(".stPlotlyChart").count() for tab in (audit, other))

        # That page has no chart, but is ready for one.
        studies.page.wait_for_function(
            "performance.getEntriesByType('resource').some(file => /PlotlyChart/.test(file.name))"
        )
    assert "Traceback" not in log.read_text()
