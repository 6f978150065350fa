import joblib
import pytest
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import main


@pytest.fixture
def run(capsys):
    def run(*words):
        with pytest.raises(SystemExit) as ended:
            main(list(map(str, words)))
        return ended.value.code, *capsys.readouterr()

    return run


def test_describe_asks_what_is_unclear_and_takes_the_answer(run, tmp_path):
    table, review = tmp_path / "people.csv", tmp_path / "review.json"
    table.write_text("amount;class;unit\n1,250;>50K;EUR\n?;[b]low;EUR\n2,500;>50K;EUR\n")
    code, _, error = run("describe", table)
    assert code == 2
    review.write_text(error.splitlines()[-1].partition(": ")[2])
    code, printed, _ = run("describe", table, "--review", review)
    assert code == 0
    for words in ("3 rows", "1.25 to 2.5", ">50K; [b]low", "Note: Read '?'", "'unit': constant"):
        assert words in printed


def test_a_joblib_file_needs_the_flag(run, tmp_path):
    rows, file = fx.load("loans").frame, tmp_path / "old.joblib"
    array = rows[["duration", "age"]].to_numpy()
    joblib.dump(estimator := LogisticRegression().fit(array, rows["credit_risk"]), file)
    words = ["add-model", file, "loans", "--feature", "duration", "--feature", "age"]
    code, _, error = run(*words)
    assert code == 2
    assert "--trusted" in error
    code, printed, _ = run(*words, "--trusted", "--threshold", 0.7)
    decisions = api.open_case(printed.strip()).model.predict(rows)
    assert ((decisions == "good") == (estimator.predict_proba(array)[:, 1] >= 0.7)).all()
