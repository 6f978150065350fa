"""Every verb against every setting that it takes: absent, None and given, saved and with data."""

import inspect

import pytest

import fairexplain as fx
from fairexplain.case import resolve
from fairexplain.case.settings import Affects, Settings, affecting, declared
from tests.case.lender import CLASSIFIER, DOWN, LATER, MODEL, ROLES, ROWS, UP, risk, saved

TABLE = ROWS.assign(repaid=1 - ROWS["default"], other=ROWS["weight"] + 1, number=ROWS.index + 500)
TABLE = TABLE.assign(pd=risk(ROWS), pd2=risk(ROWS) ** 2, said=(risk(ROWS) < 0.3) * 1)
TABLE = TABLE.assign(heard=TABLE["said"].map({1: "yes", 0: "no"}))
PERSON = TABLE.iloc[0]
VERBS = {
    fx.audit: (),
    fx.compare: (CLASSIFIER,),
    fx.explain: (PERSON,),
    fx.explain_all: (TABLE[:2],),
    fx.reasons: (PERSON,),
    fx.letter: (PERSON,),
    fx.alternatives: (),
}
#: Arguments that share a setting's name and mean something else, and those with their own test.
OTHER_MEANING = {
    fx.alternatives: {"name", "tolerance", "holdout", "seed"},
    fx.compare: {"challenger", "challenger_threshold", "challenger_side"},
    fx.explain: {"sensitive"},
}
#: For each setting: a value to store, another to give, and what else each of them needs.
VALUES = {
    "target": ({"target": "repaid", "favorable": 1}, {"target": "default", "favorable": 0}),
    "favorable": ({"favorable": 0}, {"favorable": 1, "allow_reversed": True}),
    "favorable_decision": (
        {"favorable_decision": 0, "threshold": 0.6},
        {"favorable_decision": 1, "threshold": 0.6, "allow_reversed": True},
    ),
    "threshold": (0.25, 0.4),
    "favorable_side": (
        {"favorable_side": "above", "score_of": 0, "threshold": 0.6},
        {"favorable_side": "below", "threshold": 0.2},
    ),
    "score_of": (
        {"favorable_side": "above", "score_of": 0, "threshold": 0.6},
        {"favorable_side": "below", "score_of": 1, "threshold": 0.2},
    ),
    "refer": (0.5, 0.6),
    "knockouts": (
        (fx.Knockout("debt > 35", "Too much debt"),),
        (fx.Knockout("income < 25", "Too little income"),),
    ),
    "allow_reversed": (True, False),
    "identifier": ("number", "application"),
    "sensitive": (("age",), ("sex",)),
    "bands": ({"age": (30.0,)}, {"age": (50.0,)}),
    "reference": ({"sex": "f"}, {"sex": "m"}),
    "weights": ("weight", "other"),
    "proxy": ({"weight": (1, 2)}, {"weight": (2, 3)}),
    "values": ({"age": (25, 45)}, {"age": (30, 60)}),
    "legitimate": (("debt",), ("income",)),
    "monotone": ({"debt": "down"}, {"income": "up"}),
    "criteria": ({"auc": 0.6}, {"auc": 0.9}),
    "seed": (3, 4),
    "actionable": ((DOWN,), (UP,)),
    "desired": (1, 0),
    "rules": ((fx.AtMost("debt", "income"),), (fx.AtMost("debt", "income", times=0.5),)),
    "max_changes": (1, 2),
    "distance": ("weighted", "euclidean"),
    "costs": ({"debt": 2.0}, {"debt": 3.0}),
    "objectives": (("changes",), ("gower",)),
    "method": ("nsga3", "auto"),
    "population": (20, 30),
    "generations": (5, 6),
    "partitions": (2, 3),
    "work": (200_000, 300_000),
    "max_options": (5, 6),
    "or_better": (True, False),
    "must_hold": (True, False),
    "survival": (0.85, 0.7),
    **dict.fromkeys(["lender", "contact", "closing", "refusal", "approval"], ("Stored", "Given")),
    "template": ("Stored\n{reasons}", "Given\n{reasons}"),
}
#: These need a file, a regression or a table, and have tests of their own below and elsewhere.
APART = {"score", "decision", "tolerance", "baseline", "recorded_score", "training_rows"}
APART |= {"date", "date_order", "period"}


def settings_taken_by(verb):
    names = inspect.signature(verb).parameters.keys() & Settings.model_fields.keys()
    return sorted(names - OTHER_MEANING.get(verb, set()) - APART)


class Resolved(Exception):
    """Ends a verb once it has its case."""


@pytest.fixture
def case_of(monkeypatch):
    """The settings that a call of a verb resolves to."""

    def stop(case, *_):
        raise Resolved(case)

    def call(verb, model, **keywords):
        with pytest.raises(Resolved) as stopped:
            verb(model, *VERBS[verb], **keywords)
        return stopped.value.args[0].settings

    monkeypatch.setattr(resolve, "require_reliable", stop)
    monkeypatch.setattr(resolve, "require_reliable_once", stop)
    return call


@pytest.mark.parametrize("name", VALUES)
def test_an_argument_comes_first_then_what_is_stored_then_the_model_and_the_data(name, case_of):
    stored, given = (
        each if isinstance(each, dict) and name in each else {name: each} for each in VALUES[name]
    )
    data = fx.load(TABLE, **ROLES, actionable=["debt"])
    model = saved(MODEL, data)
    usual = getattr(model.settings, name)
    model.update(**stored)
    before = model.settings
    verbs = [verb for verb in VERBS if name in settings_taken_by(verb)]
    assert verbs
    for verb in verbs:
        taken = {n: v for n, v in given.items() if n in inspect.signature(verb).parameters}
        for subject, more, unstated in (
            (model, {}, stored[name]),
            (model, {"data": data}, stored[name]),
            (MODEL, {"data": data}, usual),
        ):
            for keywords, expected in (
                ({}, unstated),
                ({name: None}, unstated),
                (taken, given[name]),
            ):
                found = getattr(case_of(verb, subject, **more, **keywords), name)
                assert found == expected, (verb.__name__, type(subject).__name__, more, keywords)
    assert model.settings == before
    model.update(**dict.fromkeys(stored))
    assert getattr(model.settings, name) == usual


@pytest.mark.parametrize("verb", VERBS)
def test_the_table_has_every_setting_of_every_verb_and_each_defaults_to_none(verb):
    assert set(settings_taken_by(verb)) <= VALUES.keys()
    parameters = inspect.signature(verb).parameters
    assert all(parameters[name].default is None for name in settings_taken_by(verb))


def test_every_setting_is_declared_with_what_it_affects():
    assert declared().keys() == Settings.model_fields.keys()
    assert {"bands", "threshold", "holdout"} <= {*affecting(Affects.ALTERNATIVES)}
    assert {"comments", "lender", "criteria"}.isdisjoint(affecting(Affects.COHORT))


def test_a_files_rule_is_stored_and_either_kind_of_it_can_be_given():
    file = saved(None, TABLE)
    file.update(score="pd", threshold=0.3, favorable_side="below")
    for keywords, approved in (
        ({}, TABLE["pd"] <= 0.3),
        ({"score": None, "threshold": None, "decision": None}, TABLE["pd"] <= 0.3),
        ({"threshold": 0.5}, TABLE["pd"] <= 0.5),
        ({"score": "pd2"}, TABLE["pd2"] <= 0.3),
        ({"decision": "heard", "favorable_decision": "yes"}, TABLE["said"] == 1),
    ):
        assert fx.audit(file, **keywords).selection_rate == approved.mean()


def test_sensitive_attributes_are_added_to_for_one_person():
    model = saved()
    answer = fx.explain(model, PERSON, actionable=["weight", "sex"], sensitive=["weight"])
    assert "weight and sex, which is sensitive" in answer.notes[0]


def test_a_stored_seed_is_used():
    model, figures = saved(), lambda audit: audit.summary.to_numpy().tolist()
    usual, other = figures(fx.audit(model)), figures(fx.audit(model, seed=5))
    model.update(seed=5)
    assert figures(fx.audit(model)) == other != usual
    assert fx.reasons(model, PERSON).baseline == fx.reasons(model, PERSON, seed=5).baseline
    assert fx.alternatives(model, trials=1, workers=1, tilt=False).spec.seed == 5


def test_a_stored_baseline_is_used_and_a_given_one_comes_first():
    model, shifted = saved(), LATER.assign(debt=LATER["debt"] + 20)
    assert fx.audit(model).stability is None
    model.update(baseline=shifted)
    worst = [fx.audit(model, baseline=rows).stability["psi"].max() for rows in (None, ROWS)]
    assert worst[0] > 1 and worst[1] == 0
