"""A model must give the scores that its owner recorded, as the library's own predict gave them."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import fairexplain as fx
from fairexplain import api
from fairexplain.errors import FairexplainError
from tests.case.lender import BELOW, CLASSIFIER, LATER, MODEL, READ, ROLES, ROWS, risk, saved

RISK = risk(ROWS)
WRITTEN = {
    "in full": (RISK, "as the chance of default,"),
    "in 32 bits": (RISK.astype("float32"), "as the chance of default,"),
    "to four decimals": (RISK.round(4), "as the chance of default,"),
    "to four decimals in 32 bits": (RISK.round(4).astype("float32"), "as the chance of default,"),
    "to two digits": ([float(f"{each:.2g}") for each in RISK], "as the chance of default,"),
    "cut off": (np.floor(1000 * RISK) / 1000, "as the chance of default,"),
    "in whole percent": ((100 * RISK).round().astype(int), "default, in percent"),
    "in basis points": ((10_000 * RISK).round(), "in basis points"),
    "of the other class": ((1 - RISK).round(3), "the chance that default is 0"),
    "as log-odds": (logit(RISK).round(3), "the log-odds of the chance of default"),
}


def in_words(model):
    return api.reconciliation_in_words(model._case)


def refusal(scores, model=MODEL, rows=ROWS):
    with pytest.raises(FairexplainError, match="does not reproduce") as refused:
        saved(model, rows.assign(pd=scores), recorded_score="pd")
    assert fx.list_models() == {}
    return str(refused.value)


@pytest.mark.parametrize(("scores", "scale"), WRITTEN.values(), ids=WRITTEN)
def test_scores_are_reproduced_however_they_were_written_down(scores, scale):
    words = in_words(saved(rows=ROWS.assign(pd=scores), recorded_score="pd"))
    assert "reproduces 400 of the 400 scores" in words and scale in words


def test_points_are_reproduced_and_a_function_is_not_given_them():
    def points(rows):
        return 500.3 + 1.7 * rows["income"] - 2.1 * rows["debt"]

    table = ROWS.assign(points=points(ROWS).astype(int))
    model = saved(
        fx.wrap(points, threshold=550, favorable_side="above"), table, recorded_score="points"
    )
    assert "400 of the 400" in in_words(model)
    assert len(fx.audit(model, LATER).frame) == len(LATER)


def test_one_score_that_is_two_last_digits_off_is_refused():
    scores = RISK.round(4)
    scores[17] += 0.0002
    assert "1 of 400 differ" in refusal(scores)


@pytest.mark.parametrize("scores", [0, RISK.round()], ids=["zeros", "decisions"])
def test_a_column_that_any_model_would_round_to_proves_nothing(scores):
    assert "differ" in refusal(scores)


def test_the_refusal_names_the_values_on_which_the_differing_rows_gather():
    is_marked = ROWS.index % 5 == 0
    in_use = risk(ROWS.assign(income=ROWS["income"].mask(is_marked, 95)))
    words = refusal(in_use, rows=ROWS.assign(income=ROWS["income"].mask(is_marked, 0)))
    assert "where 'income' is 0 (80 of 80 such rows, against 0 of the other 320)" in words
    assert "debt" not in words


def test_the_refusal_names_another_scale_or_a_mark_among_the_scores():
    assert "on another scale" in refusal(600 - 28.85 * logit(RISK))
    assert "where 'pd' is -1 (45 of 45" in refusal(np.where(ROWS.index % 9, RISK, -1))


def test_the_refusal_names_a_starting_score_that_the_file_lacks():
    started = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1)
    started.fit(ROWS[READ], ROWS["default"], init_score=np.full(len(ROWS), -0.75))
    in_use = 1 / (1 + np.exp(0.75 - started.predict(ROWS[READ], raw_score=True)))
    assert "about -0.75 away in log-odds" in refusal(in_use, fx.wrap(started, **BELOW))


def test_new_rows_are_reconciled_too_and_a_refused_holdout_changes_nothing():
    scores = pd.Series(RISK).mask(ROWS.index < 30)
    model = saved(rows=ROWS.assign(pd=scores), recorded_score="pd")
    assert "370 of the 370" in in_words(model) and "the other 30" in in_words(model)
    wrong = LATER.assign(pd=1 - risk(LATER))
    for call in (lambda: model.update(holdout=wrong), lambda: fx.reason_codes(model, wrong)):
        with pytest.raises(FairexplainError, match="150 of 150 differ"):
            call()
    assert len(model.people) == len(ROWS)
    model.update(holdout=LATER)
    assert "Its holdout has none to check" in in_words(model)
    model.update(recorded_score=None)
    assert in_words(model).startswith("No recorded scores were checked")


@pytest.mark.parametrize(
    ("column", "message"),
    [("sex", "are numbers"), ("default", "the outcomes"), ("blank", "is empty"), ("p", "Unknown")],
)
def test_a_column_that_holds_no_scores_is_refused(column, message):
    with pytest.raises(FairexplainError, match=message):
        fx.audit(MODEL, ROWS.assign(blank=np.nan), recorded_score=column, **ROLES)


def test_the_column_that_ranks_people_as_the_model_does_is_offered():
    def offered(**columns):
        return api.likely_recorded_score(api.new_case(CLASSIFIER, fx.load(ROWS.assign(**columns))))

    assert offered(bureau=900 - ROWS["debt"], old=RISK.round(1), pd=RISK**2) == "pd"
    assert offered() is None


def test_training_rows_are_unknown_until_stated_and_true_with_a_holdout():
    model = saved()
    assert model.training_rows is None
    model.update(training_rows=False)
    assert fx.open_model(model.id).training_rows is False
    assert saved(holdout=LATER).training_rows is True


def test_training_rows_are_known_again_where_they_come_as_other_people():
    def ranking(model, *rows, **more):
        return fx.audit(model, *rows, **more).findings.set_index("finding").loc["auc", "status"]

    model = saved(holdout=LATER)
    assert ranking(model) == "passed"
    assert ranking(model, pd.concat([ROWS[:100], LATER])) == "inconclusive"
    assert ranking(saved(), ROWS[:200]) == "passed"
    assert ranking(saved(), LATER, training_rows=True) == "inconclusive"
