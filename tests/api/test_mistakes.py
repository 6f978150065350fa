"""An argument of the wrong type gets the package's own error, and is never passed over."""

import pytest

import fairexplain as fx
from fairexplain.recourse.request import Request

LOANS = fx.load("loans")
PERSON = LOANS.frame.iloc[1].to_dict()


def short(rows):
    return rows["duration"].lt(20).map({True: "good", False: "bad"})


def explained(person=PERSON, **options):
    return fx.explain(short, person, data=LOANS, **{"actionable": ["duration"], **options})


MISTAKES = {
    "is a list of names": lambda _: explained(actionable={"duration": (30, 48)}),
    "`costs` must be a dict": lambda _: explained(costs=[1, 2]),
    "named by its number": lambda _: explained().sentence(PERSON),
    "`count` must be": lambda _: explained().diverse("3"),
    "from fairexplain.make_panel": lambda _: fx.explain_panel(short, PERSON),
    "must be a list": lambda _: fx.audit(short, LOANS, values={"age": 30}),
    "a pandas or polars DataFrame": lambda _: fx.check_data("loans"),
    "a list of names": lambda _: fx.load(LOANS, sensitive=3.5),
    "one label or a list": lambda _: fx.load(LOANS, favorable=[]),
    "by name": lambda _: fx.optimize(LOANS, models=short),
    "the path of a file": lambda _: fx.load_model(None),
    "has no study": lambda _: fx.export_study(short, "never-written"),
    "runs from 0 to 1": lambda study: study.recommend(min_consistency="0.9"),
    "a number above 0": lambda study: study.resume(add_trials="3"),
    "must be text": lambda study: study.update(name=3),
    "actions.0.lo: there is no such": lambda _: Request.from_json(
        '{"actions": [{"name": "duration", "lo": 30}]}'
    ),
    "max_change: there is no such": lambda _: Request.from_json(
        '{"actions": [{"name": "duration"}], "max_change": 1}'
    ),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_names_its_remedy(message, loans_study):
    with pytest.raises(fx.FairexplainError, match=message):
        MISTAKES[message](loans_study)


def test_a_category_that_nobody_has_is_pointed_out():
    assert explained().notes == ()
    (note,) = explained(PERSON | {"housing": "ownn"}).notes
    assert "value of housing" in note


def test_a_bare_frame_can_be_checked():
    (flag,) = fx.check_data(LOANS.frame.assign(branch="north"))
    assert (flag.column, flag.problem) == ("branch", "constant")
