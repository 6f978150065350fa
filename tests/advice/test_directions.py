"""Letters advise only on variables whose direction is stated, and directions can be proposed."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

import fairexplain as fx
from fairexplain import api
from fairexplain.case.settings import Settings
from fairexplain.cli import cli
from fairexplain.datasets.examples import EXAMPLES
from fairexplain.recourse.actions import as_actions, is_stated
from fairexplain.recourse.variables import variable_of
from tests.advice.lender import text_of

_random = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "pay": _random.integers(0, 100, 400),
        "debt": _random.integers(0, 40_000, 400),
        "home": _random.choice(["own", "rent", "boat"], 400, p=[0.5, 0.495, 0.005]),
    }
)
PERSON = {"pay": 40, "debt": 10_000, "home": "rent"}
PAY_UP = fx.Action("pay", direction="up")


def approves(rows):
    return (rows["pay"] - rows["debt"] / 400 + 30 * (rows["home"] != "rent") >= 20) * 1


def saved(*actionable):
    model = fx.wrap(approves, favorable=1)
    kept = fx.open_model(fx.add_model(model, ROWS, holdout=ROWS.head(8)))
    kept.update(actionable=actionable)
    return kept


def ways(*actionable, **more):
    letter = fx.letter(approves, PERSON, data=ROWS, desired=1, actionable=actionable, **more)
    return text_of(letter).partition("What would change it")[2]


def test_ways_are_searched_over_the_stated_variables_alone():
    """With one total, the only option of all three variables changes the debt."""
    asked = {"distance": "weighted", "costs": {"debt": 0.01}}
    every = fx.explain(approves, PERSON, data=ROWS, desired=1, actionable=[*PERSON], **asked)
    assert not every.changed["pay"].any()
    text = ways(PAY_UP, "debt", "home", **asked)
    assert "Raise your pay from 40 to at least 45." in text
    assert "debt" not in text and "home" not in text


@pytest.mark.parametrize(
    ("action", "advice"),
    [
        (fx.Action("debt", direction="either"), "Lower your debt"),
        (fx.Action("debt", direction="both"), "Lower your debt"),
        (fx.Action("home", allowed=["own"]), 'to "own"'),
        (fx.Action("home", order=["boat", "rent", "own"], direction="up"), 'to "own"'),
        (fx.Action("debt", low=0, allowed=[0, 5000]), None),
        (fx.Action("home", order=["boat", "rent", "own"], allowed=["own"]), None),
        ("home", None),
    ],
)
def test_what_counts_as_stated(action, advice):
    assert advice in ways(action) if advice else ways(action) == ""


def test_a_rule_keeps_the_order_of_a_variable_that_is_left_out():
    home = fx.Action("home", order=["boat", "rent", "own"])
    assert "Raise your pay" in ways(PAY_UP, home, rules=[fx.IfThen("home", "up", "pay", "up")])


def test_an_earlier_versions_both_was_never_stated():
    stored = {"actionable": [{"name": "a", "direction": "both"}]}
    assert Settings.model_validate_json(json.dumps(stored)).actionable == (fx.Action("a"),)
    model = saved(fx.Action("debt", direction="both"))
    assert fx.open_model(model.id).actionable[0].direction == "either"


def test_a_batch_has_the_same_letters_and_reuses_only_a_run_over_their_variables(tmp_path):
    model, path = saved("pay", "debt"), tmp_path / "letters.zip"
    refused = ROWS.head(8)[approves(ROWS.head(8)) == 0]

    def written(**more):
        fx.letters(model, path, workers=1, **more)
        with zipfile.ZipFile(path) as archive:
            texts = [archive.read(f"letter-{row}.html").decode() for row in refused.index]
        assert texts == [fx.letter(model, person) for _, person in refused.iterrows()]
        return " ".join(map(text_of, texts))

    notices = written()
    assert "The main reason" in notices
    assert "No such change" not in notices and "What would change it" not in notices
    assert not fx.list_cohorts()
    model.update(limits={"pay": {"direction": "up"}})
    assert "Lower your debt" not in written() + written(people=ROWS.head(8))
    model.update(actionable=["pay", "debt", "home"])
    written()
    assert len(fx.list_cohorts()) == 1
    cli(["update", model.id, "--down", "debt", "--allow", "home=own"], standalone_mode=False)
    assert "lower your debt" in written().lower()
    assert len(fx.list_cohorts()) == 2


def test_the_command_says_why_a_letter_has_no_ways(tmp_path, capsys):
    row, file = int(np.argmin(approves(ROWS))), tmp_path / "letter.html"
    command = ["letter", saved("debt").id, "--row", str(row), "-o", str(file)]
    cli(command, standalone_mode=False)
    assert "Letters give the reasons alone" in capsys.readouterr().err
    cli([*command, "--either", "debt"], standalone_mode=False)
    assert "What would change it" in file.read_text()


def test_a_proposal_follows_the_model_and_stays_within_the_usual_values():
    model = saved("pay", "debt", "home")
    pay, debt, home = api.proposed_limits(api.open_case(model.id))
    assert (pay.direction, debt.direction, home.order[0]) == ("up", "down", "rent")
    assert home.up_along(home.order).allowed == ("rent", "own")
    lower = debt.toward("down")
    assert (lower.high, lower.multiple) == (None, 100)
    assert 0.005 < (ROWS["debt"] < lower.low).mean() < 0.03
    assert model.actionable == as_actions(["pay", "debt", "home"])


@pytest.mark.parametrize(
    "terms", [[36, 48, 60, 72, 84], [6, 12, 24, 60], [0.25, 0.5, 1.5], range(12, 500, 12)]
)
def test_confirmed_limits_advise_only_terms_that_exist(terms):
    rows = pd.DataFrame({"term": np.random.default_rng(0).choice(terms, 400)})
    longest = terms[len(terms) // 2 - 1]
    tree = DecisionTreeClassifier().fit(rows, (rows["term"] <= longest) * 1)
    model = fx.open_model(fx.add_model(fx.wrap(tree, favorable=1), rows))
    model.update(actionable=["term"])
    (term,) = api.proposed_limits(api.open_case(model.id))
    action = term.toward(term.direction)
    assert {action.low, *(action.allowed or ())} <= {None, *terms}
    model.update(actionable=[action])
    letter = text_of(fx.letter(model, {"term": terms[-1]}))
    assert f"to at most {longest}." in letter or f"to {longest}." in letter


def test_a_confirmed_order_sends_nobody_down():
    worth = {"school": 0, "bachelor": 30, "master": 35, "doctor": 40}
    rows = ROWS[["pay"]].assign(degree=np.resize([*worth], len(ROWS)))
    model = fx.wrap(
        lambda x: x["pay"] + x["degree"].map(worth).astype(int),
        threshold=90,
        favorable_side="above",
    )
    kept = fx.open_model(fx.add_model(model, rows))
    kept.update(actionable=["degree"])
    (degree,) = api.proposed_limits(api.open_case(kept.id))
    assert degree.order == tuple(worth)
    kept.update(actionable=[degree.up_along(["school", "bachelor", "doctor", "master"])])
    assert 'to "doctor"' not in text_of(fx.letter(kept, {"pay": 52, "degree": "master"}))
    kept.update(actionable=[degree.up_along(degree.order)])
    assert 'to "doctor"' in text_of(fx.letter(kept, {"pay": 52, "degree": "master"}))


def test_no_direction_is_proposed_that_the_outcomes_contradict():
    rows = ROWS[["pay", "debt"]].assign(good=approves(ROWS))
    fitted = LogisticRegression().fit(rows[["pay", "debt"]], rows["good"])
    fitted.coef_, fitted.intercept_ = np.array([[0.1, 1e-6]]), np.array([-5.0])
    data = fx.load(rows, target="good", favorable=1, actionable=["pay", "debt"])
    pay, debt = api.proposed_limits(api.open_case(fx.add_model(fitted, data)))
    assert (pay.direction, debt.direction) == ("up", None)


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_states_where_its_variables_may_go(name):
    data = fx.load(name)
    assert set(data.actionable) <= set(data.codebook.limits)
    for action in as_actions(list(data.codebook.limits), data.codebook):
        assert is_stated(action, data.frame[action.name])
        variable_of(action, data.frame[action.name], data.codebook)  # its levels are the data's
