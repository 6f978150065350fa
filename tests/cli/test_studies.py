import json
import subprocess
import sys

import pandas as pd
import pytest

import fairexplain as fx


def test_optimize_shows_progress_and_writes_the_candidates(run, tmp_path):
    options = ["--sensitive", "Sex", "--model", "logistic", "--trials", 2, "--workers", 1]
    output = run("optimize", "heart", *options, "--csv", tmp_path / "front.csv")
    (listed,) = json.loads(run("studies", "--json"))
    assert "100% 2 of 2 trials" in output
    assert "cholesterol was not measured" in output
    assert (listed["status"], listed["trials_done"]) == ("finished", 2)
    written = pd.read_csv(tmp_path / "front.csv")
    pd.testing.assert_frame_equal(written, fx.open_study(listed["id"]).candidates)


def test_every_command_that_reads_data_takes_a_review_and_an_audit_keeps_unknown_outcomes(
    run, tmp_path
):
    frame = fx.load("heart").frame
    frame.assign(HeartDisease=frame["HeartDisease"].mask(frame.index < 46)).to_csv(
        tmp_path / "people.csv", index=False
    )
    review = {"target": "HeartDisease", "favorable": 0, "sensitive": ["Sex"]}
    (tmp_path / "review.json").write_text(json.dumps(review))
    data = [tmp_path / "people.csv", "--review", tmp_path / "review.json"]
    assert "on 746 rows" in run("audit", *data, "--decision", "FastingBS")
    assert "Unknown model" in run("optimize", *data, "--model", "none", code=2)
    assert "from 0 to 745" in run("explain", *data, "--row", 746, code=2)


def test_floors_that_nothing_meets_come_with_the_command_that_lowers_them(run, loans_study):
    output = run("floors", loans_study.id, 0.99, 0.6)
    assert "which are all excluded" in output
    offered = output.partition("To lower them: fairexplain ")[2].split()
    assert "its strongest proxy is" in " ".join(run(*offered).split())
    assert "floors=" in run("floors", loans_study.id, 70, 70, code=2)


def test_a_study_is_extended_renamed_moved_and_deleted(run, loans_study, tmp_path):
    key = loans_study.id
    assert "15 of 15 trials" in run("resume", key, "--add-trials", 1, "--workers", 1)
    run("rename", key, "[bold]mine")
    assert "is finished" in run("stop", key)
    assert "Failed trials: 0" in run("log", key)
    run("export", key, tmp_path / "study.fxstudy")
    run("export", key, tmp_path / "model.skops", "--candidate", 0)
    assert fx.load_model(tmp_path / "model.skops").threshold == loans_study.model(0).threshold
    run("delete", key, "--yes")
    assert "no studies" in run("studies")
    assert f"{run('import', tmp_path / 'study.fxstudy').strip()}  finished" in run("studies")
    assert "[bold]mine" in run("studies")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["optimize", "heart", "--sensitive", "sex"], "Did you mean 'Sex'"),
        (["optimize", "heart", "--csv", "no/such/folder.csv"], "Cannot write"),
        (["optimize", "wages"], "is a quantity"),
        (["resume", "nothing"], "no study 'nothing'"),
        (["import", "absent.fxstudy"], "Cannot read"),
    ],
)
def test_a_mistake_is_a_message_and_exit_code_2(run, words, cause):
    assert cause in run(*words, code=2)


def test_importing_and_help_load_nothing_heavy_and_only_sensei_loads_torch():
    script = """
import contextlib, sys
import fairexplain.cli
with contextlib.suppress(SystemExit):
    fairexplain.cli.main(["--help"])
assert not {"numpy", "pandas", "streamlit"} & set(sys.modules)
for name in fairexplain.__all__:
    getattr(fairexplain, name)
import fairexplain.search.loop
assert "torch" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True, stdout=subprocess.DEVNULL)


def test_a_row_names_the_same_person_in_every_command(run, loans_study, tmp_path):
    people, page = loans_study.rows("test"), tmp_path / "person.html"
    row = people.index[loans_study.model().predict(people) == "bad"][-1]
    run("explain", "--study", loans_study.id, "--row", row, "--csv", tmp_path / "o.csv")
    run("letter", loans_study.id, "--row", row, "-o", page)
    assert set(pd.read_csv(tmp_path / "o.csv")["age"]) == {people.loc[row, "age"]}
    assert page.read_text("utf-8") == fx.letter(loans_study.model(), people.loc[row])
    both = ["--up", "duration", "--down", "duration"]
    assert "only up and also only down" in run("population", loans_study.id, *both, code=2)


def test_a_brought_model_is_deleted_by_its_id(run):
    key = fx.add_model(lambda rows: rows["Age"].gt(50).astype(int), "heart")
    run("delete", key, "--yes")
    assert "has no model" in run("report", key, code=2)
