"""A champion's knock-outs and referral band, through a search and into a candidate's file."""

import lightgbm
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import fairexplain as fx
from fairexplain import api
from tests.alternatives.planted import READ, ROLES, borrowers, lowest_ratio

YOUNG = fx.Knockout("age <= 25", "Too young")
RULE = {"threshold": 0.3, "favorable_side": "below"}


def test_every_candidate_is_measured_under_the_champions_policy_and_keeps_it(tmp_path):
    rows = borrowers(2000).assign(weight=lambda table: 1 + table.index % 3)
    classifier = LogisticRegression().fit(rows[READ], rows["default"])
    champion = fx.wrap(classifier, **RULE, refer=0.5, knockouts=[YOUNG])
    stated = {"sensitive": "sex", "weights": "weight", "training_rows": False}
    saved = fx.open_model(fx.add_model(champion, rows, **ROLES))
    saved.update(**stated)
    study = fx.alternatives(saved, trials=1, tilt=True, workers=1)
    assert study.spec.columns == tuple(READ)
    assert "Of the fits, 0 left columns out, and 1 used tilting." in study.finding().words

    def shares(model, people):
        decisions = model.predict(people)
        return [np.average(decisions == d, weights=people["weight"]) for d in (0, "referred")]

    people, last = study.rows("validation"), study.candidates.iloc[-1]
    candidate = study.model(last["candidate"])
    approved, referred = shares(candidate, people)
    assert approved == pytest.approx(last["approval_rate"])
    assert [approved, referred] == pytest.approx(shares(champion, people), abs=0.011)
    assert (candidate.predict(people[people["age"] <= 25]) == 1).all()
    assert fx.audit(candidate).impact_ratio == pytest.approx(last["impact_ratio"])

    tested = study.choose(last["candidate"])
    assert tested["approval_rate"] == pytest.approx(shares(candidate, study.rows("test"))[0])
    fx.save_model(candidate, path := tmp_path / "alternative.txt")
    assert fx.load_model(path).knockouts == (YOUNG,)
    assert fx.load_model(path).predict(rows).tolist() == candidate.predict(rows).tolist()
    assert lightgbm.Booster(model_file=path).num_feature() == len(READ)

    assert not api.why_search_is_out_of_date(saved._case, study)
    saved.update(knockouts=[])
    assert "the knock-outs" in api.why_search_is_out_of_date(saved._case, study)


def test_a_knockout_on_an_attribute_leaves_no_candidate_blind():
    rows = borrowers(1000)
    classifier = LogisticRegression().fit(rows[READ], rows["default"])
    champion = fx.wrap(classifier, **RULE, knockouts=[fx.Knockout("sex == 'f' and age < 40", "No")])
    study = fx.alternatives(champion, rows, sensitive=["sex"], **ROLES, trials=1, workers=1)
    listed, people = study.candidates.iloc[0], study.rows("validation")
    assert study.spec.champion.rows == "refitted"
    assert listed["reads_sensitive"] and np.isnan(listed["consistency"])
    approved = study.model(0).predict(people) == 0
    assert listed["impact_ratio"] == pytest.approx(lowest_ratio(approved, people["sex"]))
    assert "consistency" not in study.choose(0)


def test_a_studys_candidate_is_audited_and_saved_under_the_policy_of_its_settings(
    loans_study, tmp_path
):
    candidate, people = loans_study.model(), loans_study.rows("validation")
    before, tested = candidate.predict(people) == "good", loans_study.choose()
    long = fx.Knockout("duration > 24", "Too long")
    candidate.update(knockouts=[long], refer=candidate.settings.threshold / 2, rows="validation")
    assert fx.audit(candidate).selection_rate == (before & (people["duration"] <= 24)).mean()
    assert loans_study.choose() == tested

    fx.save_model(candidate, path := tmp_path / "candidate.skops")
    decisions = candidate.predict(people).tolist()
    assert "referred" in decisions
    assert fx.load_model(path).predict(people).tolist() == decisions
    again = fx.open_model(fx.add_model(fx.load_model(path), loans_study.data))
    assert again.predict(people).tolist() == decisions
