import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain.cli import main

ASKED = ["--target", "repaid", "--favorable", "yes", "--sensitive", "age"]


def run(*words):
    with pytest.raises(SystemExit) as ended:
        main(["audit", *map(str, words)])
    return ended.value.code


@pytest.fixture
def files(tmp_path):
    generator = np.random.default_rng(0)
    people = pd.DataFrame({"age": generator.integers(20, 70, 300), "pay": generator.random(300)})
    repaid = np.where(
        people["pay"] + people["age"] / 100 + generator.random(300) > 1.4, "yes", "no"
    )
    model = LogisticRegression().fit(people, repaid)
    people.assign(repaid=repaid).to_csv(tmp_path / "people.csv", index=False)
    joblib.dump(model, tmp_path / "model.joblib")
    return tmp_path / "people.csv", tmp_path / "model.joblib", model


def test_a_candidate_is_audited_on_test_rows_only_once_it_is_chosen(loans_study, tmp_path, capsys):
    listed = loans_study.candidates.query("blend == 0").iloc[0]
    asked = ["--study", loans_study.id, "--candidate", listed["candidate"], "--folder", tmp_path]

    def written():
        return pd.read_csv(tmp_path / "summary.csv", index_col="figure")["value"]

    assert run(*asked) == 0
    assert written()["consistency"] == pytest.approx(listed["consistency"])
    assert "on 200 validation rows" in capsys.readouterr().out

    assert run(*asked, "--test") == 2
    assert "has not been chosen" in capsys.readouterr().err
    tested = loans_study.choose(listed["candidate"])
    assert run(*asked, "--test") == 0
    assert written()["balanced_accuracy"] == pytest.approx(tested["balanced_accuracy"])


def test_a_trusted_model_file_is_audited_at_its_own_threshold_and_values(files, tmp_path, capsys):
    data, file, model = files
    assert run(data, *ASKED, "--model", file) == 2
    assert "trusted" in capsys.readouterr().err

    options = ["--trusted", "--threshold", 0.6, "--value", "age=25", "--value", "age=65"]
    assert run(data, *ASKED, "--model", file, *options, "--csv", tmp_path / "groups.csv") == 0
    wrapped = fx.wrap(model, favorable="yes", threshold=0.6)
    expected = fx.audit(
        wrapped, pd.read_csv(data), target="repaid", sensitive="age", values={"age": [25, 65]}
    )
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "groups.csv"), expected.groups)


def test_with_no_model_the_target_is_read_as_past_decisions(files, capsys):
    assert run(files[0], *ASKED) == 0
    rate = (pd.read_csv(files[0])["repaid"] == "yes").mean()
    printed = capsys.readouterr().out
    assert f"{rate:.2%}" in printed
    assert "consistency cannot be measured" in printed


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Name the data"),
        (["loans", "--test"], "need --study"),
        (["loans", "--threshold", "0.5"], "needs --model"),
        (["loans", "--value", "25"], "COLUMN=V"),
        (["--study", "any", "--model", "file"], "brings its own model"),
    ],
)
def test_options_that_do_not_go_together_are_refused(words, message, capsys):
    assert run(*words) == 2
    assert message in capsys.readouterr().err
