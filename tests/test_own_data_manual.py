import json
import shlex

import joblib

import fairexplain as fx
from fairexplain.cli import cli
from tests.support import ROOT, code_blocks

PAGES = [ROOT / "docs" / "reference" / name for name in ("own-data.md", "own-models.md")]


def test_the_examples_run_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for page in PAGES:
        own = {}  # each page's examples must run without the other's
        for block in code_blocks(page, "python"):
            exec(block, own)
        names |= own
    (tmp_path / "review.json").write_text(json.dumps(names["review"]))
    joblib.dump(names["pipeline"], "loans.joblib")
    (commands,) = code_blocks(PAGES[1], "sh")
    for command in commands.splitlines():
        cli(shlex.split(command)[1:], standalone_mode=False)
    assert [fx.open_model(key).threshold for key in fx.list_models()] == [None, 0.62, 0.2, 0.38]
