"""``seconds`` is a deadline only where a result is looked at. Elsewhere it stands for work."""

import pytest

import fairexplain as fx
from fairexplain.recourse.explainer import Explainer
from fairexplain.recourse.request import Request
from tests.case.lender import DOWN, ROWS, risk, saved

REFUSED = ROWS.iloc[risk(ROWS).argmax()]
USUAL = Request.work


@pytest.fixture
def model():
    lender = saved()
    lender.update(actionable=[DOWN])
    return lender


@pytest.fixture
def budgets(monkeypatch):
    """The work and the deadline of each request that the engine is given."""
    found, build = set(), Explainer.__init__

    def note(self, model, data, request, *more, **keywords):
        found.add((request.work, request.seconds))
        build(self, model, data, request, *more, **keywords)

    monkeypatch.setattr(Explainer, "__init__", note)
    return found


@pytest.mark.parametrize(
    ("given", "looked_at", "kept"),
    [
        ({}, (USUAL, None), USUAL),
        ({"seconds": 2}, (USUAL, 2), 200_000),
        ({"seconds": 60}, (6_000_000, 60), 6_000_000),
        ({"seconds": 60, "work": 1000}, (1000, 60), 1000),
    ],
)
def test_a_deadline_reaches_no_letter_and_nothing_that_is_stored(
    given, looked_at, kept, model, budgets
):
    budgets.clear()
    fx.explain(model, REFUSED, **given)
    fx.explain(model, REFUSED, must_hold=True, **given)
    fx.explain_all(model, ROWS[:3], workers=1, **given)
    assert budgets == {looked_at}

    budgets.clear()
    fx.letter(model, REFUSED, **given)
    run = fx.explain_all(model, ROWS[:3], keep=True, workers=1, **given)
    assert budgets == {(kept, None)}
    model.update(**given)
    assert model.work == run.recorded["work"] == kept
    model.update(seconds=None)
    assert model.work == USUAL


@pytest.mark.parametrize("name", ["seconds", "work"])
@pytest.mark.parametrize("wrong", [0, -1, float("nan"), "5"])
def test_a_budget_that_is_no_positive_number_is_refused(name, wrong, model):
    with pytest.raises(fx.FairexplainError, match=f"`{name}`"):
        model.update(**{name: wrong})
    with pytest.raises(fx.FairexplainError, match=f"`{name}`"):
        fx.explain(model, REFUSED, **{name: wrong})
