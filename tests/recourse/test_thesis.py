"""The thesis's three propositions, and its panel for when there are only samples."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression

import fairexplain as fx
from tests.recourse.support import (
    ACTIONABLE,
    applicants,
    as_set,
    assert_exact,
    gives,
    pareto_set,
    pipeline,
    refused,
)

X, MERIT, DECISION = applicants()
MODELS = {
    "linear": pipeline(LogisticRegression()),
    "forest": pipeline(RandomForestClassifier(10, min_samples_leaf=5, random_state=0)),
}
PEOPLE = refused(
    lambda rows: gives(MODELS["linear"], "yes")(rows) | gives(MODELS["forest"], "yes")(rows), 3
)


def options(model, person, names=ACTIONABLE):
    return fx.explain(model, person, data=X, desired="yes", actionable=names).rows


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_proposition_1_more_variables_keep_every_option(model):
    for person in PEOPLE:
        sets = [as_set(options(model, person, ACTIONABLE[:count])) for count in (1, 2, 4)]
        assert sets[0] <= sets[1] <= sets[2]
        assert sets[2]


def test_proposition_2_a_linear_models_set_is_the_hull_of_its_single_changes():
    data = pd.DataFrame([[-60] * 3, [60] * 3], columns=[*"abc"])
    model = LinearRegression().fit(data, [0, 1])
    model.coef_, model.intercept_ = np.array([1.0, -2.0, 3.0]), 0.0
    person = dict.fromkeys(data, 0)
    answer = fx.explain(model, person, data=data, desired=(30, None), actionable=[*data])
    shares = answer.rows.to_numpy() / [30, -15, 10]  # of the three changes that suffice alone
    assert answer.status == "complete"
    assert (shares >= 0).all()
    assert ((shares.sum(axis=1) > 1 - 1e-9) & (shares.sum(axis=1) < 1.1)).all()
    hull = {
        (30 - 2 * b - 3 * c, -b, c) for b in range(16) for c in range(11) if 2 * b + 3 * c <= 30
    }
    assert hull <= as_set(answer.rows, [*data])


def test_proposition_3_a_sieved_set_lies_in_the_joint_set():
    linear, forest = MODELS.values()
    survivors = 0
    for person in PEOPLE:
        joint = as_set(options([linear, forest], person))
        for own, other in ((linear, forest), (forest, linear)):
            rows = options(own, person)
            sieved = as_set(rows[other.predict(rows) == "yes"])
            survivors += len(sieved)
            assert sieved <= joint
    assert survivors


@cache
def panel():
    return fx.make_panel(X.assign(loan=DECISION), MODELS, target="loan", favorable="yes")


def test_the_sieve_the_union_and_the_joint_set():
    for person in PEOPLE:
        consensus = fx.explain_panel(panel(), person, actionable=ACTIONABLE)
        both = gives(list(MODELS.values()), "yes")
        assert_exact(consensus.joint, pareto_set(both, person))
        own = {name: options(model, person) for name, model in MODELS.items()}
        for name, rows in own.items():
            counts = [gives(model, "yes")(rows).sum() for model in MODELS.values()]
            assert consensus.sieve.loc[name].tolist() == counts
            assert as_set(consensus.union.rows[consensus.found_by[name]]) == as_set(
                rows[both(rows)]
            )
        assert consensus.found_by.any(axis=1).all()


def test_a_model_that_is_wrong_about_the_person_is_set_aside_and_explains_its_mistake():
    linear, forest = MODELS.values()
    person = X[(linear.predict(X) == "yes") & (forest.predict(X) == "no")].iloc[[0]]
    for known in (person, person.assign(loan="no")):
        consensus = fx.explain_panel(panel(), known, actionable=ACTIONABLE)
        assert (list(consensus.set_aside), list(consensus.sieve)) == (["linear"], ["forest"])
        assert set(linear.predict(consensus.answers["linear"].rows)) == {"no"}
    consensus = fx.explain_panel(panel(), person.assign(loan="yes"), actionable=ACTIONABLE)
    assert (list(consensus.set_aside), consensus.joint.status) == (["forest"], "already_met")


def test_a_panels_scores_against_plain_counts():
    said, other = (model.predict(X) == "yes" for model in MODELS.values())
    true = (DECISION == "yes").to_numpy()
    expected = [(said == true).mean(), true[said].mean(), said[true].mean()]
    assert panel().scores.loc["linear"].tolist() == pytest.approx(expected)
    assert panel().confusions["linear"].loc["no", "yes"] == (said & ~true).sum()
    assert panel().disagreement.loc["linear", "forest"] == (said != other).mean()


@pytest.mark.parametrize(
    ("outcome", "desired", "score"), [(DECISION, "yes", "accuracy"), (MERIT, (8, None), "r2")]
)
def test_a_panel_trained_on_samples(outcome, desired, score):
    trained = fx.make_panel(X.assign(outcome=outcome), target="outcome")
    assert len(trained.models) == 4
    assert (trained.scores[score] > 0.6).all()
    assert not set(trained.people.index) & set(trained.data.frame.index)
    consensus = fx.explain_panel(
        trained, PEOPLE[0], desired=desired, actionable=["years", "income"]
    )
    assert consensus.joint.status == "complete"
    assert gives(list(trained.models.values()), desired)(consensus.joint.rows).all()


def test_too_little_to_learn_from():
    with pytest.raises(fx.FairexplainError, match="two or more classes"):
        fx.make_panel(X.assign(loan="no"), target="loan")
