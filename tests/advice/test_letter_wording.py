"""How a letter reads: its amounts, its reasons' texts, and the lender's template."""

import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

import fairexplain as fx
from fairexplain.cli import cli
from fairexplain.datasets.codebook import Codebook
from fairexplain.recourse.sentences import value_in_words
from tests.advice.lender import REFUSED, REVIEW, ROWS, saved, text_of

PERSON = REFUSED.iloc[0]
RATIOS = pd.DataFrame({"ratio": np.arange(4000) / 100})


def letter_under_a_tree(table, is_accepted, own, **action):
    """The text for someone with this value in a table of one column, which a tree has learned."""
    (name,) = table
    tree = DecisionTreeClassifier().fit(table, is_accepted.astype(int))
    model, data = (
        fx.wrap(tree, favorable=1, threshold=0.5),
        fx.Dataset(table, units={"paid": "NT$"}),
    )
    return text_of(fx.letter(model, {name: own}, data=data, actionable=[fx.Action(name, **action)]))


@pytest.mark.parametrize(
    ("value", "unit", "words"),
    [
        (23800, "NT$", "NT$23,800"),
        (-1500.5, "£", "-£1,500.50"),
        (5.1, "$ an hour", "$5.10 an hour"),
        (45.5, "$k", "$45.5k"),
        (45, "$1000", "45 $1000"),
        (37.641234, "%", "37.64%"),
        (0.00123456, "", "0.001235"),
        (1, "months", "1 month"),
        (True, "", "yes"),
        ("25 <= ... < 35", "", "25 to under 35"),
        ("0<=X<200", "$", "$0 to under $200"),
        ("... < 100 DM", "", "under 100 DM"),
        (">= 7 yrs", "", "at least 7 yrs"),
        ("(2.0, 5.0]", "years", "over 2 and up to 5 years"),
        (pd.Interval(10, np.inf), "", "over 10"),
        ("<b>", "", "<b>"),
    ],
)
def test_a_value_is_written_as_a_person_would(value, unit, words):
    assert value_in_words("x", value, Codebook(units={"x": unit} if unit else {})) == words


def test_an_amount_is_rounded_to_the_side_that_works():
    table = pd.DataFrame({"paid": np.arange(40_000)})
    text = letter_under_a_tree(table, table["paid"] >= 23_711, 500, direction="up")
    assert "Raise your paid from NT$500 to at least NT$23,800." in text
    near = letter_under_a_tree(table, table["paid"] >= 23_711, 23_700, direction="up")
    assert "at least NT$23,711." in near
    text = letter_under_a_tree(RATIOS, RATIOS["ratio"] <= 19.39, 37.64, direction="down")
    assert "Lower your ratio from 37.64 to at most 19.3." in text


def test_a_number_that_has_a_label_is_called_by_it():
    table = pd.DataFrame({"school": [1, 2, 3]})
    labels = {"school": {1: "none", 2: "college", 3: "doctorate"}}
    data = fx.load(table, review={"level_labels": labels})
    model = fx.wrap(lambda rows: (rows["school"] > 1) * 1, favorable=1)
    page = fx.letter(
        model, {"school": 1}, data=data, actionable=[fx.Action("school", direction="up")]
    )
    assert 'Change your school from "none" to "college" or better.' in text_of(page)


def test_or_better_says_at_which_level_it_ends():
    """The top grade is refused, and lies beyond the limit."""
    table = pd.DataFrame({"grade": pd.Categorical([*"abcd"], ordered=True)})
    model = fx.wrap(lambda rows: rows["grade"].isin(["b", "c"]) * 1, favorable=1)
    action = fx.Action("grade", direction="up", high="c")
    text = text_of(fx.letter(model, {"grade": "a"}, data=table, actionable=[action]))
    assert 'to "b" or better.' in text and 'your grade up to "c", and no further' in text


def test_ways_that_differ_in_one_level_are_one_sentence():
    table = pd.DataFrame({"job": ["none", "cook", "clerk", "pilot"], "debt": [0, 1, 2, 3]})

    def decide(rows):
        return (rows["job"].isin(["cook", "clerk"]) & (rows["debt"] == 0)) * 1

    actions = [fx.Action("job", allowed=[*table["job"]]), fx.Action("debt", direction="down")]
    model, person = fx.wrap(decide, favorable=1), {"job": "none", "debt": 3}
    text = text_of(fx.letter(model, person, data=table, actionable=actions))
    assert 'from "none" to "clerk" or "cook", and lower your debt from 3 to zero.' in text
    assert "Any one of these" not in text


def test_no_sliver_is_offered():
    """Nobody is asked for 19.39 to 19.44, whether or not anything up to 10 works."""
    ratio, ask = RATIOS["ratio"], {"own": 37.64, "direction": "down"}
    sliver = ratio.between(19.39, 19.44)
    text = letter_under_a_tree(RATIOS, sliver | (ratio <= 10), **ask)
    assert "to at most 10." in text and "19." not in text
    text = letter_under_a_tree(RATIOS, sliver, **ask)
    assert "We found no dependable way" in text and "19." not in text and "No such" not in text
    text = letter_under_a_tree(RATIOS, ratio.between(8.123, 19.44), **ask)
    assert "to between 8.13 and 19.4." in text and "went no further than it says" in text
    assert "no change that keeps working" in text
    assert "No such change would" in letter_under_a_tree(RATIOS, ratio > 39, **ask)


def test_at_least_holds_between_the_multiples_too():
    table = pd.DataFrame({"paid": np.arange(5000)})
    is_accepted = (table["paid"] >= 1000) & ~table["paid"].between(2010, 2040)
    text = letter_under_a_tree(table, is_accepted, 0, direction="up", multiple=100)
    assert "to at least NT$2,100." in text and "multiple" not in text


def test_letters_take_nothing_from_a_run_that_they_could_be_misled_by(tmp_path):
    """A run for dependable options finds none here, and a plain one finds only a sliver."""
    is_accepted = RATIOS["ratio"].between(19.39, 19.44).astype(int)
    tree = fx.wrap(DecisionTreeClassifier().fit(RATIOS, is_accepted), favorable=1, threshold=0.5)
    model = fx.open_model(fx.add_model(tree, RATIOS, holdout=RATIOS.loc[[500, 3000]]))
    model.update(actionable=[fx.Action("ratio", direction="down")])
    for or_better in (False, True):
        fx.explain_all(model, or_better=or_better, keep=True, workers=1)
    model.update(or_better=True)
    fx.letters(model, tmp_path / "letters.zip", workers=1)
    with zipfile.ZipFile(tmp_path / "letters.zip") as archive:
        assert "No such change would" in archive.read("letter-500.html").decode()
        assert "We found no dependable way" in archive.read("letter-3000.html").decode()
        assert pd.read_csv(archive.open("index.csv"))["status"].tolist() == [
            "impossible",
            "not_found",
        ]


def test_a_reasons_text_depends_on_the_persons_value(tmp_path):
    model = saved(holdout=REFUSED.head(30))
    when = {"bill > 2500": "You owe {bill}", "bill > 1500 and housing == 'rent'": "Rent and debt"}
    model.update(reasons={"R1": REVIEW["reasons"]["R1"] | {"when": when}}, units={"bill": "$"})
    codes = fx.reason_codes(model)
    given = codes.loc[codes["code 1"] == "R1", "text 1"]
    expected = [
        f"You owe ${bill:,}"
        if bill > 2500
        else "Rent and debt"
        if bill > 1500 and rents
        else "High use of credit"
        for bill, rents in ROWS.loc[given.index, ["bill", "h_rent"]].to_numpy()
    ]
    assert given.tolist() == expected
    assert {text[:4] for text in expected} == {"You ", "Rent", "High"}
    assert expected[0] in text_of(fx.letter(model, ROWS.loc[given.index[0]]))


@pytest.mark.parametrize(
    ("when", "message"),
    [
        ({"bil > 1": "Debt"}, "Did you mean 'bill'"),
        ({"bill > 1": "You owe {debt}"}, "Unknown column in the text of 'R1'"),
        ({"housing == 'rnet'": "Rent"}, "Did you mean 'rent'"),
        ({"__import__('os').getpid() > 1": "Debt"}, "__import__"),
    ],
)
def test_a_text_that_cannot_be_meant_is_refused(when, message):
    with pytest.raises(fx.FairexplainError, match=message):
        fx.load(ROWS, review=REVIEW | {"reasons": {"R1": REVIEW["reasons"]["R1"] | {"when": when}}})


def test_a_template_is_text_and_words_only_refusals(tmp_path):
    model, file = saved(holdout=ROWS.head(8)), tmp_path / "refusal.txt"
    file.write_text("# Sorry\r\n<script>x()</script> <!-- {lender}: {bill}\r\n{reasons}\r\n{ways}")
    cli(
        ["update", model.id, "--template", str(file), "--lender", "{ways}\n# A"],
        standalone_mode=False,
    )
    page = fx.letter(model, PERSON)
    assert "<script" not in page and "<!--" not in page and page.count("<h1") == 1
    text, reason = text_of(page), fx.reasons(model, PERSON).codes["text"].iloc[0]
    assert f"Sorry <script>x()</script> <!-- {{ways}} # A: {PERSON['bill']:,} {reason}" in text
    assert "Sorry" not in fx.letter(model, ROWS[model.predict(ROWS) == 0].iloc[0])
    fx.letters(model, tmp_path / "all.zip", workers=1)
    assert zipfile.ZipFile(tmp_path / "all.zip").read(f"letter-{PERSON.name}.html").decode() == page


def test_a_template_with_a_mistake_is_not_stored():
    model = saved()
    model.update(template="{reasons}")
    mistakes = {
        "We refuse. {ways}": "has no {reasons}",
        "{reasons}\n{lendr}": "Did you mean 'lender'",
        "{reasons}\n{lender.__class__}": "Unknown placeholder",
        "{reasons}\n{default}": "Unknown placeholder",
        "{{ reasons }}": "belongs to no placeholder",
        "# {reasons}": "line of its own",
    }
    for template, message in mistakes.items():
        with pytest.raises(fx.FairexplainError, match=message):
            model.update(template=template)
    with pytest.raises(fx.FairexplainError, match="a refusal must give them"):
        fx.letter(model, PERSON, template="No.")
    assert text_of(fx.letter(model, PERSON)).count("High use of credit") == 1


def test_a_value_that_is_not_recorded_is_asked_for():
    table = pd.DataFrame({"paid": [np.nan, *range(100)]})
    text = letter_under_a_tree(table, table["paid"] >= 80, np.nan, direction="up")
    assert "Show that your paid is at least NT$80." in text


def test_a_populations_actions_write_amounts_as_letters_do():
    table = pd.DataFrame({"paid": [0, 3500], "delay": [1, 0]})
    data = fx.Dataset(table, units={"paid": "NT$", "delay": "months"})
    model = fx.wrap(lambda rows: ((rows["paid"] >= 3500) & (rows["delay"] == 0)) * 1, favorable=1)
    actions = fx.explain_all(model, table, data=data, actionable=[*table], workers=1).actions
    (action,) = actions["action"]
    assert "(typically by NT$3,500)" in action and "(typically by 1 month)" in action
