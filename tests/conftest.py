import gc
import os
import shutil
import sys
from contextlib import contextmanager
from functools import cache
from importlib import import_module

# Before NumPy loads: test processes run side by side, and thread pools would fight for the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # tests import onnxruntime themselves
os.environ["STREAMLIT_RUNNER_POST_SCRIPT_GC"] = "false"  # a full collection after each page run

import pytest
import typer

import fairexplain as fx
from fairexplain.models import formats
from fairexplain.workspace import store
from tests import forking
from tests.search.borrowers import ACTIONS, borrowers

pytest.register_assert_rewrite("tests.support", "tests.recourse.support")
gc.set_threshold(50_000, 5, 20)  # the libraries' objects are many, and live to the end


def pytest_collection_finish():
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _fork_workers_and_jobs():
    forking.install()
    with forking.serve_forks() as path, pytest.MonkeyPatch.context() as patch:
        patch.setenv(forking.SETTING, path)
        yield


@pytest.fixture(autouse=True)
def _start_new_processes_where_marked(request, monkeypatch):
    if request.node.get_closest_marker("new_processes"):
        monkeypatch.delenv(forking.SETTING)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Every test has an empty workspace of its own, and never the user's."""
    monkeypatch.setenv("FAIREXPLAIN_HOME", str(tmp_path / "home"))
    monkeypatch.delenv("FAIREXPLAIN_SCHEDULER", raising=False)
    if streamlit := sys.modules.get("streamlit"):  # its caches remember other tests' workspaces
        streamlit.cache_resource.clear()
        streamlit.cache_data.clear()
    return tmp_path / "home"


@pytest.fixture(scope="session", autouse=True)
def _check_each_booster_file_once():
    """The check starts a process, and many tests hand in the same sound file."""
    isolated, passed = formats.isolated, {}

    def check_once(check, content, *details):
        if (check, content) not in passed:
            passed[check, content] = isolated(check, content, *details)
        return passed[check, content]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(formats, "isolated", check_once)
        yield


@pytest.fixture(scope="session", autouse=True)
def _build_the_commands_once():
    """Typer would read every command's annotations again for each command that a test runs."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(typer.main, "get_command", cache(typer.main.get_command))
        yield


@pytest.fixture(scope="session", autouse=True)
def _write_without_waiting_for_the_disk():
    """Only a power cut could tell. A test's own processes and servers still wait."""
    connection = store._connection

    @contextmanager
    def connect(*arguments):
        with connection(*arguments) as db:
            db.execute("PRAGMA synchronous = OFF")
            yield db

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(store, "_connection", connect)
        yield


@pytest.fixture(scope="session", autouse=True)
def _run_pages_without_overhead():
    """AppTest would search every package for components, for each page, and poll during a run."""
    runners = sys.modules.get("streamlit.testing.v1.local_script_runner")
    with pytest.MonkeyPatch.context() as patch:
        if runners:
            scanner = import_module("streamlit.components.v2.manifest_scanner")
            scan, poll = scanner.scan_component_manifests, runners.require_widgets_deltas

            def wait(runner, timeout):
                runner._script_thread.join(timeout)
                poll(runner, 1)

            patch.setattr(scanner, "scan_component_manifests", cache(scan))
            patch.setattr(runners, "require_widgets_deltas", wait)
        yield


@pytest.fixture(scope="session")
def _searched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("searched")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAIREXPLAIN_HOME", str(folder))
        models = ["logistic", "gradient_boosting", "random_forest"]
        return folder, fx.optimize(fx.load("loans"), models=models, trials=4, workers=1).id


@pytest.fixture
def loans_study(_searched, home):
    """A finished study of the loans example, searched once and copied into this workspace."""
    folder, key = _searched
    shutil.copytree(folder, home, dirs_exist_ok=True)
    return fx.open_study(key)


@pytest.fixture(scope="session")
def _searched_for_recourse(tmp_path_factory):
    folder = tmp_path_factory.mktemp("searched")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FAIREXPLAIN_HOME", str(folder))
        options = {"models": ["logistic", "gradient_boosting"], "trials": 3, "workers": 1}
        return folder, fx.optimize(borrowers(), recourse=True, actionable=ACTIONS, **options).id


@pytest.fixture
def recourse_study(_searched_for_recourse, home):
    """Likewise, a study of made-up borrowers with recourse as its third objective."""
    folder, key = _searched_for_recourse
    shutil.copytree(folder, home, dirs_exist_ok=True)
    return fx.open_study(key)
