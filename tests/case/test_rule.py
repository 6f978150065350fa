"""One rule means the same for every kind of model, and is kept as it was stated."""

import html
import itertools

import numpy as np
import pytest
import skops.io
import xgboost
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score

import fairexplain as fx
from fairexplain.models.decision import parse_threshold
from tests.case.lender import BELOW, CLASSIFIER, DOWN, READ, ROLES, ROWS, UP, risk, saved

WORDS = ROWS["default"].map({0: "good", 1: "bad"})
NAMED = type(CLASSIFIER)(**CLASSIFIER.get_params()).fit(ROWS[READ], WORDS.replace("good", "a"))
APPROVED = risk(ROWS) <= 0.3
FORMS = {
    "classifier": fx.wrap(CLASSIFIER, **BELOW),
    "named classes": fx.wrap(NAMED, **BELOW, score_of="bad"),
    "bare booster": fx.wrap(CLASSIFIER.booster_, **BELOW),
    "function": fx.wrap(risk, **BELOW),
    "function with a label": fx.wrap(risk, **BELOW, favorable="approved"),
    "points": fx.wrap(lambda rows: 900 - 1000 * risk(rows), threshold=600, favorable_side="above"),
    "the other class": fx.wrap(CLASSIFIER, favorable=0, threshold=0.7),
    "a booster's other class": fx.wrap(CLASSIFIER.booster_, favorable=0, threshold=0.7),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_rule_means_the_same_for_every_kind_of_model(form):
    model = saved(FORMS[form])
    audit = fx.audit(model)
    assert audit.people["favored"].tolist() == APPROVED.tolist()
    assert audit.auc == pytest.approx(roc_auc_score(ROWS["default"], risk(ROWS)))
    assert audit.cutoffs.query("in_use")["threshold"].tolist() == [model.threshold]
    assert len(fx.reason_codes(model)) == (~APPROVED).sum()
    person = ROWS[~APPROVED].iloc[0]
    found = fx.explain(model, person, actionable=[DOWN, UP])
    assert found.status == "complete" and (risk(found.rows) <= 0.3).all()
    swaps = fx.compare(FORMS["classifier"], FORMS[form], ROWS, **ROLES).swaps
    assert not swaps[["swapped_in", "swapped_out"]].any(axis=None)


def test_a_column_of_scores_is_cut_alike_and_the_threshold_itself_is_approved():
    table = ROWS.assign(pd=risk(ROWS).round(1).astype("float32"))
    at_most = (risk(ROWS).round(1) < 0.35).tolist()
    assert fx.audit(None, table, score="pd", **BELOW, **ROLES).people["favored"].tolist() == at_most
    looked_up = fx.wrap(lambda rows: rows["pd"], **BELOW)
    assert fx.audit(looked_up, table, **ROLES).people["favored"].tolist() == at_most


@pytest.mark.parametrize("side", ["above", "below"])
@pytest.mark.parametrize("kind", ["linear", "trees"])
def test_a_cut_off_in_points_is_proved_as_brute_force_finds(kind, side):
    sign = 1 if side == "above" else -1
    points = 600 + sign * 200 * (0.5 - risk(ROWS))
    trees = xgboost.XGBRegressor(n_estimators=12, max_depth=3, n_jobs=1)
    scorer = (LinearRegression() if kind == "linear" else trees).fit(ROWS[READ], points)
    model = fx.wrap(scorer, threshold=600 + sign * 40, favorable_side=side)
    for _, person in ROWS[model.predict(ROWS) != model.favorable].head(3).iterrows():
        answer = fx.explain(model, person, data=ROWS, actionable=[DOWN, UP], target="default")
        ranges = range(person["income"], ROWS["income"].max() + 1), range(person["debt"] + 1)
        grid = np.array([*itertools.product(*ranges)])
        frame = ROWS[READ].iloc[[0] * len(grid)].assign(income=grid[:, 0], debt=grid[:, 1])
        good = grid[sign * (scorer.predict(frame) - model.threshold) >= 0].tolist()
        front = [p for p in good if not any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in good)]
        assert sorted(answer.rows[READ].to_numpy().tolist()) == sorted(front)
        assert answer.status == "complete" and answer.route != "enumeration"


def test_a_rule_is_kept_and_shown_as_it_was_stated():
    model = saved(fx.wrap(CLASSIFIER, threshold=0.2, favorable_side="below"))
    assert (model.threshold, model.favorable_side, model.score_of) == (0.2, "below", 1)
    assert model.rule_in_words == "Approved where the chance of default is at most 20%."
    assert model.rule_in_words in html.unescape(fx.report(model))
    assert saved(FORMS["points"]).rule_in_words.endswith("the model's score is at least 600.")


@pytest.mark.parametrize(
    ("form", "threshold"),
    [("classifier", 0.5), ("function", 0.5), ("points", 400), ("a booster's other class", 0.5)],
)
def test_a_threshold_alone_keeps_the_scale_and_the_side(form, threshold):
    model, wanted = saved(FORMS[form]), (risk(ROWS) <= 0.5).mean()
    assert fx.audit(model, threshold=threshold).selection_rate == wanted
    rewrapped = fx.wrap(FORMS[form], threshold=threshold)
    assert fx.audit(rewrapped, ROWS, **ROLES).selection_rate == wanted
    model.update(threshold=threshold)
    model.update(favorable_decision=model.favorable_decision)  # naming its label moves nothing
    assert fx.audit(fx.open_model(model.id)).selection_rate == wanted
    model.update(threshold=None)
    assert fx.audit(model).selection_rate == APPROVED.mean()


def test_a_cut_off_can_give_way_to_the_classifiers_own_rule():
    model = saved()
    model.update(threshold="own")
    assert (fx.open_model(model.id).predict(ROWS) == CLASSIFIER.predict(ROWS[READ])).all()
    with pytest.raises(fx.FairexplainError, match="no rule of its own"):
        saved(FORMS["function"]).update(threshold="own")


@pytest.mark.parametrize(
    ("estimator", "stated", "message"),
    [
        (NAMED, BELOW, "as `score_of`"),
        (CLASSIFIER, BELOW | {"favorable": 1}, "makes 0 the favorable decision"),
        (CLASSIFIER, BELOW | {"threshold": 20}, "For 20%, give 0.2"),
        (CLASSIFIER, {"favorable_side": "below"}, "needs a threshold"),
        (CLASSIFIER, BELOW | {"favorable_side": "under"}, "which side"),
        (CLASSIFIER.booster_, {"favorable": "good", "threshold": 0.7}, "could be either one"),
        (FORMS["the other class"], {"favorable_side": "below"}, "Give one for the chance of 1"),
    ],
)
def test_a_rule_that_could_mean_two_things_is_refused(estimator, stated, message):
    with pytest.raises(fx.FairexplainError, match=message):
        fx.wrap(estimator, **stated)


def test_a_cut_off_on_another_scale_is_refused():
    percent = BELOW | {"threshold": 20}
    for model in (fx.wrap(risk, **percent), fx.wrap(CLASSIFIER.booster_, **percent)):
        with pytest.raises(fx.FairexplainError, match="every score is from 0 to 1"):
            fx.audit(model, ROWS, **ROLES)
    with pytest.raises(fx.FairexplainError, match="every score is from 0 to 1"):
        fx.audit(None, ROWS.assign(pd=risk(ROWS)), score="pd", **percent, **ROLES)


@pytest.mark.parametrize(
    ("typed", "number"),
    [("20%", 0.2), (" 12,5 % ", 0.125), ("0.2", 0.2), ("0,200", 0.2), ("530", 530), ("7%", 0.07)],
)
def test_a_threshold_is_read_as_it_is_typed(typed, number):
    assert parse_threshold(typed) == number


@pytest.mark.parametrize("typed", ["1,200", "nan", "twenty", "20%%", ""])
def test_an_unclear_threshold_is_refused(typed):
    with pytest.raises(fx.FairexplainError, match="cut-off"):
        parse_threshold(typed)


def test_a_challenger_has_its_own_rule():
    table = ROWS.assign(points=900 - 1000 * risk(ROWS), pd=risk(ROWS))
    champion = {"score": "points", "threshold": 600, "favorable_side": "above", **ROLES}
    asked = {"challenger_threshold": 0.4, **champion}
    swaps = fx.compare(None, "pd", table, **asked, challenger_side="below").swaps
    between = ((table["pd"] > 0.3) & (table["pd"] <= 0.4)).sum()
    assert swaps.query("attribute == 'sex'")[["swapped_in", "swapped_out"]].sum().tolist() == [
        between,
        0,
    ]
    for rows in (table, table.assign(default=np.nan)):  # with no outcomes, the champion shows it
        with pytest.raises(fx.FairexplainError, match="challenger_side"):
            fx.compare(None, "pd", rows, **asked)
    on_same_scale = fx.compare(
        FORMS["classifier"], CLASSIFIER, ROWS, challenger_threshold=0.4, **ROLES
    )
    assert on_same_scale.swaps.query("attribute == 'sex'")["swapped_in"].sum() == between


def test_several_classes_can_be_favorable():
    table = ROWS.assign(grade=np.digitize(risk(ROWS), [0.25, 0.5]) + 1).drop(columns="default")
    graded = LogisticRegression(max_iter=500).fit(table[READ], table["grade"])
    data = fx.load(table, target="grade", favorable=[1, 2], sensitive=["sex"])
    good = np.isin(graded.predict(table[READ]), [1, 2])
    model = saved(graded, data, target=None, favorable=None)
    assert fx.audit(model).people["favored"].tolist() == good.tolist()
    assert len(fx.reason_codes(model)) == (~good).sum()
    options = fx.explain(model, table[~good].iloc[0], actionable=[DOWN, UP]).rows
    assert len(options) and np.isin(graded.predict(options[READ]), [1, 2]).all()
    model.update(threshold=0.9)
    likely = graded.predict_proba(table[READ])[:, :2].sum(axis=1) >= 0.9
    assert fx.audit(model).people["favored"].tolist() == likely.tolist()

    study = fx.optimize(data, models=["logistic"], trials=1, workers=1)
    listed, audit = study.candidates.loc[study.recommend()], fx.audit(study.model())
    assert audit.balanced_accuracy == pytest.approx(listed["balanced_accuracy"])
    assert audit.groups["base_rate"].between(0.3, 0.95).all()


def test_a_downloaded_model_states_its_rule(loans_study, tmp_path):
    model = loans_study.model()
    fx.save_model(model, tmp_path / "model.skops")
    trusted = skops.io.get_untrusted_types(file=tmp_path / "model.skops")
    said = skops.io.load(tmp_path / "model.skops", trusted=trusted)["decision"]
    assert said == model.rule_in_words and 'the chance of "good" is at least' in said


def test_an_approval_in_points_is_not_worded_as_an_outcome_of_the_data():
    points = fx.wrap(lambda rows: 900 - 1000 * risk(rows), threshold=600, favorable_side="above")
    answer = fx.explain(saved(points), ROWS[risk(ROWS) > 0.3].iloc[0], actionable=["debt"])
    assert "that give the outcome 'approved'." in answer.reason


def test_a_cut_off_under_1_on_another_scale_is_no_percentage():
    model = saved(fx.wrap(lambda rows: 10 * risk(rows) - 3, threshold=0.5, favorable_side="below"))
    assert model.rule_in_words == "Approved where the model's score is at most 0.5."
    assert fx.audit(model).selection_rate == (risk(ROWS) <= 0.35).mean()
