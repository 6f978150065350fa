import io
import zipfile

import pandas as pd
import pytest

import fairexplain as fx
from fairexplain import api
from fairexplain.cli import cli
from tests.advice.lender import MODEL, REFUSED, ROWS, saved, text_of

PERSON = REFUSED.iloc[0]


def test_it_has_the_lenders_words_as_text_and_no_internal_name():
    model = saved()
    model.update(lender="<b>A & B</b>", contact="{{ 7 * 7 }}", refusal="We must decline.")
    page = fx.letter(model, PERSON, closing="You may ask for a review.")
    text = text_of(page)
    assert "<b>" not in page
    for words in ("<b>A & B</b>", "{{ 7 * 7 }}", "We must decline.", "You may ask for a review."):
        assert words in text
    assert f"Reference: {PERSON.name}" in text
    assert fx.reasons(model, PERSON).codes["text"].iloc[0] in text
    assert "card balance" in text
    assert not [name for name in ("bill", "clean_months", "h_own", "R1", "fx.") if name in text]


@pytest.mark.parametrize(
    ("costs", "first"),
    [
        ({"a": 10}, "Raise your b from 0 to at least 60."),
        ({"b": 10}, "Raise your a from 0 to at least 50."),
    ],
)
def test_its_first_way_is_the_least_effort_under_the_costs(costs, first):
    table = pd.DataFrame({"a": range(101), "b": range(101)})
    model = fx.wrap(lambda rows: ((rows["a"] >= 50) | (rows["b"] >= 60)) * 1, favorable=1)
    actions = [fx.Action(name, direction="up") for name in table]
    page = fx.letter(model, {"a": 0, "b": 0}, data=table, actionable=actions, costs=costs)
    assert f"stayed the same. {first} Raise" in text_of(page)


def test_no_way_that_holds_is_not_called_no_way():
    frame = ROWS[["bill", "sex", "default"]]
    roles = {"target": "default", "favorable": 0, "sensitive": ["sex"], "actionable": ["bill"]}
    data = fx.load(frame, **roles, review={"limits": {"bill": {"direction": "down"}}})
    person = frame.query("sex == 'm' and bill > 900").iloc[0]

    def model(rows):
        return ((rows["bill"] > 500) | (rows["sex"] == "f")) * 1

    assert "to at most 500" in text_of(fx.letter(model, person, data=data))
    checked = text_of(fx.letter(model, person, data=data, must_hold=True))
    assert "We found no dependable way" in checked and "No such change" not in checked


def test_a_probe_gets_no_letter(tmp_path):
    model = saved()
    model.update(actionable=["bill", "sex"])
    with pytest.raises(fx.FairexplainError, match="probe the model for bias"):
        fx.letter(model, PERSON)
    with pytest.raises(fx.FairexplainError, match="probe the model for bias"):
        fx.letters(model, tmp_path / "letters.zip")


def test_a_letter_states_the_real_decision_whatever_outcome_is_explored(tmp_path):
    model = saved(holdout=ROWS.head(25))
    row = ROWS.head(25).index.intersection(REFUSED.index)[0]
    real = fx.letter(model, ROWS.loc[row])
    model.update(desired=1)
    case = api.open_case(model.id)
    explored = fx.explain(model, ROWS.loc[row])
    assert explored.status == "already_met"
    assert api.letter_of(case, api.person_at(case, row)) == real
    assert fx.letter(model, ROWS.loc[row]) == real
    fx.letters(model, tmp_path / "letters.zip", workers=1)
    assert zipfile.ZipFile(tmp_path / "letters.zip").read(f"letter-{row}.html").decode() == real


def test_a_what_if_says_so_and_has_a_file_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    command = ["letter", saved().id, "--row", str(PERSON.name)]
    for more in ([], ["--value", "clean_months=0"]):
        cli([*command, *more], standalone_mode=False)
    real, what_if = sorted(tmp_path.glob("*.html"), key=lambda path: len(path.name))
    assert "what-if" not in real.read_text().lower()
    assert "This is a what-if" in (text := text_of(what_if.read_text()))
    assert f"Reference: {PERSON.name}" in text
    assert "Entered by hand: clean months 0" in text


def test_everyones_letter_is_their_own(tmp_path):
    model = saved(holdout=ROWS.head(25))
    cli(["letter", model.id, "--all", "-o", str(tmp_path / "all.zip")], standalone_mode=False)
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        index = pd.read_csv(io.BytesIO(archive.read("index.csv")), index_col="person")
        assert index.index.tolist() == [k for k in range(25) if MODEL.predict(ROWS)[k] == 1]
        for row, name in index["file"].items():
            assert archive.read(name).decode() == fx.letter(model, ROWS.loc[row])


def test_ways_differ_by_more_than_a_trifle():
    """Along a sloping line, the neighbor of the least effort is no other way."""
    frame = ROWS[["bill", "limit"]].assign(months=ROWS["clean_months"] + 30)
    person = pd.Series({"bill": 2900, "limit": 3000, "months": 48})

    def model(rows):
        return (rows["months"] + rows["bill"] / 2000 < 23) * 1

    asked = {"data": frame, "desired": 1, "actionable": [fx.Action("bill", step=10), "months"]}
    answer = fx.explain(model, person, **asked)
    shown = answer.distances.loc[answer.ranking().featured]
    assert len(answer.rows) > 1
    assert len(shown) == 1 or shown["bill"].sort_values().diff().min() > 900


def test_a_range_keeps_a_large_integer_beside_a_fraction():
    base = 1_700_000_000_000_000_000
    rows = pd.DataFrame({"share": [0.1, 0.2, 0.3], "stamp": [base + 1, base + 2, base + 3]})

    def policy(people):
        return ((people["share"] > 0.15) & (people["stamp"] == base + 2)) * 1

    answer = fx.explain(policy, rows[:1], data=rows, actionable=["share", "stamp"], desired=1)
    assert answer.ranges(0).loc["stamp", ["low", "high"]].tolist() == [base + 2, base + 2]
