"""The manual's examples, in Python and on the command line, run as written."""

import re
import shlex

import joblib
import pandas as pd
import pytest

from fairexplain import FairexplainError
from fairexplain.cli import cli
from tests.support import ROOT

MANUAL = (ROOT / "docs" / "reference" / "counterfactuals.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def test_the_examples(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks("python"):
        exec(block, names)
    assert [names[key].status for key in ("answer", "limited", "stuck")] == [
        *("complete", "complete", "impossible")
    ]
    joblib.dump(names["model"], "model.joblib")
    (tmp_path / "limits.json").write_text(blocks("json")[0])
    capsys.readouterr()
    for command in blocks("sh")[0].splitlines():
        cli(shlex.split(command)[1:], standalone_mode=False)
        assert re.match(
            r"Status: complete.*\n.*\n  - (Raise|Lower|Change)", capsys.readouterr().out
        )
    assert set(names["model"].predict(pd.read_csv("options.csv", dtype=str))) == {"good"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "Name either the data"),
        ("heart --row 9999", "from 0 to 745"),
        ("heart --row 1 --value Agee=3", "Did you mean 'Age'"),
        ("heart --row 1 --request nowhere.json", "Cannot read"),
    ],
)
def test_a_mistake_on_the_command_line(words, message):
    with pytest.raises(FairexplainError, match=message):
        cli(["explain", *words.split()], standalone_mode=False)
