"""A model that was fitted on a file's cells scores the table that is read from that file alike."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from catboost import CatBoostClassifier
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PowerTransformer, StandardScaler
from xgboost import XGBClassifier

import fairexplain as fx
from fairexplain import api
from fairexplain.errors import Unstated

CELLS = {
    "term": [" 36 months", " 60 months", "12 months "],
    "home": ["Rent", "Rent", "rent", "own"],
    "area": ["NA", "?", "", "EU"],
    "branch": ["10.0", "20.0", "30.0"],
    "band": ["1", "2", "3"],
    "flag": ["TRUE", "FALSE"],
    "day": ["31/01/2024", "01/02/2024", "15/03/2024"],
}
RANDOM = np.random.default_rng(0)
PLACES = {name: RANDOM.integers(len(cells), size=400) for name, cells in CELLS.items()}
ROWS = pd.DataFrame({name: np.array(CELLS[name], object)[at] for name, at in PLACES.items()})
ROWS["rate"] = RANDOM.integers(12, 50, 400) / 200
ODDS = sum(np.array([1, -1, -2, 2])[places] for places in PLACES.values()) + 20 * ROWS["rate"]
PAID = (ODDS - ODDS.median() + RANDOM.logistic(size=400) > 0).astype(int).rename("paid")
ROLES = {"target": "paid", "favorable": 1}
CATBOOST = {"iterations": 40, "depth": 4, "max_ctr_complexity": 1, "thread_count": 1}
CATBOOST |= {"verbose": 0, "allow_writing_files": False}


def encoder(columns=tuple(CELLS)):
    one_hot = OneHotEncoder(handle_unknown="ignore")
    return make_column_transformer((one_hot, list(columns)), remainder=StandardScaler())


def light(**settings):
    return LGBMClassifier(n_estimators=15, min_data_per_group=5, verbose=-1, n_jobs=1, **settings)


def sampling():
    sampler = pytest.importorskip("imblearn.under_sampling").RandomUnderSampler(random_state=0)
    pipeline = pytest.importorskip("imblearn.pipeline")
    return pipeline.make_pipeline(encoder(), sampler, LogisticRegression())


def weighing():
    woe = pytest.importorskip("category_encoders").WOEEncoder(cols=[*CELLS])
    return make_pipeline(woe, LogisticRegression())


MODELS = {
    "encoder": lambda: make_pipeline(encoder(), LogisticRegression()),
    "sampler": sampling,
    "weights of evidence": weighing,
    "catboost": lambda: CatBoostClassifier(cat_features=[*CELLS], **CATBOOST),
    "lightgbm": light,
}


@pytest.fixture
def written(tmp_path):
    def write(rows, name="rows.csv"):
        rows.assign(paid=PAID).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


def scores(model, data):
    case = api.resolve(fx.wrap(model, favorable=1, threshold=0.5), {}, data=data)
    return case.model.scores(case.people)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_gets_its_cells_however_it_was_fitted(name, written):
    data = fx.load(written(ROWS), **ROLES)
    fitted_on = [ROWS]
    if name != "catboost":  # which takes no gaps
        fitted_on += [pd.read_csv(written(ROWS))[[*ROWS]], data.frame[[*ROWS]]]
    for rows in fitted_on:
        rows = rows.astype(dict.fromkeys(CELLS, "category")) if name == "lightgbm" else rows
        model = MODELS[name]().fit(rows, PAID)
        if "rent" in set(rows["home"]):
            found = scores(model, data)
        else:  # only its owner knows that the cells were cleaned
            found = scores(fx.wrap(model, given_as={"home": "read", "area": "read"}), data)
        np.testing.assert_allclose(found, model.predict_proba(rows)[:, 1])


def test_a_function_gets_the_cells_that_it_knows(written):
    def chance(rows):
        odds = (rows["term"] == " 36 months") + 2 * (rows["home"] == "rent") - 9 * rows["rate"]
        odds += (rows["area"] == "?") - 1.5 * (rows["branch"] == "20.0") + rows["band"] / 2
        return expit(odds + (rows["day"] == "2024-01-31") + (rows["zip"] == 100))

    table = ROWS.assign(zip=["0100", "0101"] * 200)
    own = table.astype({"band": int, "zip": int}).replace("31/01/2024", "2024-01-31")
    model = fx.wrap(chance, favorable=1, threshold=0.5)
    case = api.resolve(model, {"allow_reversed": True}, data=fx.load(written(table)))
    np.testing.assert_allclose(case.model.scores(case.people), chance(own))


def test_a_function_that_takes_both_forms_raises_a_question(written):
    def chance(rows):
        return rows["term"].str.len().to_numpy(float) / 20

    data = fx.load(written(ROWS[["term"]]), drop=["paid"])
    model = fx.wrap(chance, favorable=1, threshold=0.48)
    with pytest.raises(Unstated, match="in 'term', which was read as") as raised:
        api.resolve(model, {}, data=data)
    for choice, expected in zip(raised.value.choices.values(), (0.5, 0.45), strict=True):
        case = api.resolve(fx.wrap(model, **choice), {}, data=data)
        assert set(case.model.scores(case.people)) == {expected}


def answers(model, data, match):
    """The model under each answer to the question that it raises."""
    with pytest.raises(Unstated, match=match) as raised:
        scores(model, data)
    return [fx.wrap(model, **choice) for choice in raised.value.choices.values()]


def fit(name, rows):
    """A model of ``home`` and ``rate``, and its library's own way to score a frame."""
    if name == "lightgbm":
        model = light().fit(rows.astype({"home": "category"}), PAID)
        return model, lambda each: model.predict_proba(each.astype({"home": "category"}))[:, 1]
    if name == "catboost":
        model = CatBoostClassifier(cat_features=["home"], **CATBOOST).fit(rows, PAID)
    else:
        model = make_pipeline(encoder(["home"]), LogisticRegression()).fit(rows, PAID)

    def chance(each):
        return model.predict_proba(each)[:, 1]

    return chance if name == "function" else model, chance


@pytest.mark.parametrize(
    ("name", "own", "other"),
    [
        *((name, "Rent", "RENT") for name in ("encoder", "lightgbm", "catboost", "function")),
        *((name, " Rent", "Rent") for name in ("encoder", "lightgbm", "catboost")),
        ("function", "Rent", "Rent "),
        ("encoder", "Rent", "rent"),  # which is the more common, and so is the level that is read
    ],
)
def test_a_spelling_that_the_model_lacks_is_cleaned_unless_its_scores_show_otherwise(
    name, own, other, written
):
    rows = ROWS[["rate"]].assign(home=np.where(ROWS["home"] == "Rent", own, "own"))
    model, chance = fit(name, rows)
    is_other = (rows["home"] == own) & (rows.index < (300 if other == "rent" else 90))
    later = rows.assign(home=rows["home"].mask(is_other, other))
    data = fx.load(written(later.assign(pd=chance(later))), **ROLES)
    model = fx.wrap(model, favorable=1, threshold=0.5, features=list(rows))
    np.testing.assert_allclose(scores(model, data), chance(rows))
    with pytest.raises(Unstated, match="as the file has them") as asked:
        fx.add_model(model, data, recorded_score="pd", allow_reversed=True)
    (answer,) = asked.value.choices.values()
    np.testing.assert_allclose(scores(fx.wrap(model, **answer), data), chance(later))


def test_a_function_gets_written_cells_that_it_looks_up_or_that_seldom_matter(written, tmp_path):
    def look_up(rows):
        return expit(
            rows["rate"] + rows["term"].map(dict(zip(CELLS["term"], (1, -1, 0), strict=True)))
        )

    def seldom(rows):
        return np.where((rows["term"] == " 60 months") & (rows["pay"] == 1501), 0.1, 0.9)

    rows = ROWS[["term", "rate"]]
    np.testing.assert_allclose(scores(look_up, fx.load(written(rows))), look_up(rows))
    rows = pd.DataFrame({"term": CELLS["term"][:2] * 1000, "pay": range(2000)})
    rows.to_csv(tmp_path / "many.csv", index=False)
    np.testing.assert_array_equal(scores(seldom, fx.load(tmp_path / "many.csv")), seldom(rows))


def test_infinity_reaches_a_model_unless_it_was_fitted_on_none(written):
    rows = ROWS[["rate"]].mask(ROWS["home"] == "own", np.inf, axis=0)
    rows = rows.mask(ROWS["home"] == "rent", axis=0)
    data, finite = fx.load(written(rows), **ROLES), rows.replace(np.inf, np.nan)
    for model in (light(), CatBoostClassifier(**CATBOOST)):
        expected = model.fit(rows, PAID).predict_proba(rows)[:, 1]
        np.testing.assert_allclose(scores(model, data), expected)
    for model in (light(), XGBClassifier(n_estimators=5, n_jobs=1)):
        _, as_read = answers(model.fit(finite, PAID), data, "has 'inf' in 'rate'")
        np.testing.assert_allclose(scores(as_read, data), model.predict_proba(finite)[:, 1])


@pytest.mark.parametrize("name", ["encoder", "lightgbm", "catboost"])
def test_gaps_that_were_filled_with_a_word_raise_a_question(name, written):
    rows = ROWS[["rate"]].assign(home=ROWS["home"].map({"Rent": "Rent", "own": "own"}))
    model, chance = fit(name, rows.fillna("Missing"))
    data = fx.load(written(rows.fillna("NA")), **ROLES)
    filled, _ = answers(model, data, "fitted on 'Missing' there")
    np.testing.assert_allclose(scores(filled, data), chance(rows.fillna("Missing")))


def test_a_spread_that_happens_to_end_at_a_usual_filler_raises_no_question():
    amounts = pd.DataFrame({"paid": [0.0] * 180 + [90.0] * 20 + [np.nan] * 20})
    estimator = make_pipeline(StandardScaler(), SimpleImputer(), LogisticRegression())
    model = fx.wrap(estimator.fit(amounts, amounts["paid"] > 0))
    assert model.ranges_in(amounts)["paid"].low == pytest.approx(-99)
    assert list(model.questions_about(amounts, ())) == []


def test_splits_at_twice_a_usual_filler_raise_no_question():
    amounts = pd.DataFrame({"paid": [*(200_000 + np.arange(100) / 100), np.nan]})
    forest = RandomForestClassifier(3, random_state=0).fit(amounts, np.arange(101) % 2)
    assert list(fx.wrap(forest).questions_about(amounts, ())) == []


@pytest.mark.parametrize("filler", [-999, -1])
def test_gaps_that_were_filled_with_a_number_raise_a_question(filler):
    rows = (100 * ROWS[["rate"]]).mask(ROWS["home"] == "own", axis=0)
    forest = RandomForestClassifier(5, max_depth=4, random_state=0)
    for model in (light(), CatBoostClassifier(**CATBOOST), forest):
        scores(model.fit(rows, PAID), rows)
        expected = model.fit(rows.fillna(filler), PAID).predict_proba(rows.fillna(filler))[:, 1]
        filled, _ = answers(model, rows, f"fitted on {filler} there")
        np.testing.assert_allclose(scores(filled, rows), expected)


@pytest.mark.parametrize("model", [light(), XGBClassifier(n_estimators=5, n_jobs=1)])
def test_a_booster_that_was_fitted_on_codes_gets_the_code_of_a_gap(model):
    rows = ROWS[["rate"]].assign(home=ROWS["home"].map({"Rent": "No", "own": "Yes"}))
    coded = rows.assign(home=rows["home"].astype("category").cat.codes)
    (stated,) = answers(model.fit(coded, PAID), rows, "only by their codes")
    np.testing.assert_allclose(scores(stated, rows), model.predict_proba(coded)[:, 1])


def test_a_booster_that_was_fitted_on_an_array_takes_no_further_column():
    rows = ROWS[["rate"]].assign(age=ROWS.index % 50, pay=ROWS.index % 7)
    array = rows[["rate", "pay"]].to_numpy()
    for model in (
        CatBoostClassifier(**CATBOOST).fit(array, PAID),
        light().fit(array, PAID).booster_,
        XGBClassifier(n_estimators=2, n_jobs=1).fit(array, PAID).get_booster(),
    ):
        with pytest.raises(fx.FairexplainError, match="fitted on 2 unnamed columns"):
            scores(model, rows)


def test_a_batch_shares_the_spellings_that_were_restored_in_the_data(written):
    model, chance = fit("catboost", ROWS[["home", "rate"]])
    data = fx.load(written(ROWS[["home", "rate"]]), **ROLES)
    key = fx.add_model(fx.wrap(model, favorable=1, threshold=0.5), data)
    refused = ROWS[["home", "rate"]][chance(ROWS[["home", "rate"]]) < 0.5]
    for _, person in refused.groupby("home"):
        assert len(fx.reason_codes(key, written(person[:1], "batch.csv"))) == 1


def test_a_saved_model_keeps_its_cells_for_later_rows_and_for_proofs(written):
    model = MODELS["catboost"]().fit(ROWS, PAID)
    later = ROWS[::-2]
    data, holdout = fx.load(written(ROWS), **ROLES), written(later, "later.csv")
    key = fx.add_model(fx.wrap(model, favorable=1, threshold=0.5), data, holdout=holdout)
    case = api.open_case(key)
    np.testing.assert_allclose(case.model.scores(case.people), model.predict_proba(later)[:, 1])

    helped = (model.predict(later) == 0) & (model.predict(later.assign(branch="10.0")) == 1)
    place = int(helped.argmax())
    typed_in = later.iloc[place].to_dict()
    answer = fx.explain(key, typed_in, actionable=["branch"])
    tried = {n: later[place:][:1].assign(branch=f"{n}.0") for n in (10, 20, 30)}
    ways = [code for code, row in tried.items() if model.predict(row)[0] == 1]
    nearest = min(ways, key=lambda code: abs(code - float(typed_in["branch"])))
    assert answer.rows["branch"].tolist() == [nearest]


@pytest.mark.parametrize("kind", ["encoder", "catboost", "function"])
def test_a_table_that_was_stored_with_no_record_of_its_cells_still_fits(kind, written):
    rows = ROWS[["term", "branch", "band", "area"]].replace({"NA": "US", "": "?"})
    rows = rows.replace("12 months ", " 12 months")
    if kind == "catboost":
        estimator = CatBoostClassifier(cat_features=[*rows], **CATBOOST).fit(rows, PAID)
    else:
        estimator = make_pipeline(encoder(rows), LogisticRegression()).fit(rows, PAID)
    model = (lambda each: estimator.predict_proba(each)[:, 1]) if kind == "function" else estimator
    data = replace(fx.load(written(rows), **ROLES), _reading={})
    case = api.Case("m-old", "old", fx.wrap(model, favorable=1, threshold=0.5), data)
    asked = api.resolve(case, {}).model.changed(features=[*rows])
    np.testing.assert_allclose(asked.scores(case.people), estimator.predict_proba(rows)[:, 1])


def test_cells_that_were_merged_for_good_raise_a_question(written):
    model = make_pipeline(encoder(["home"]), LogisticRegression()).fit(ROWS[["home"]], PAID)
    with pytest.raises(Unstated, match="tells 'Rent', 'rent' apart in 'home'"):
        scores(model, fx.load(written(ROWS)).frame)


def test_dropped_rows_and_columns_leave_the_record_true(written):
    rows = ROWS[["home", "rate"]].assign(rate=ROWS["rate"].mask(ROWS.index % 3 == 0))
    data = fx.load(written(rows.assign(name=" Ada")), drop=["name"], review={"gaps": "drop"})
    model = make_pipeline(encoder(["home"]), LogisticRegression()).fit(ROWS[[*rows]], PAID)
    np.testing.assert_allclose(scores(model, data), model.predict_proba(rows.dropna())[:, 1])
    assert "Ada" not in repr(data._reading)


def test_a_mark_that_the_review_emptied_goes_to_the_model_that_was_fitted_on_it(written):
    rows = ROWS[["rate"]].mask(ROWS["home"] == "own", -999, axis=0)
    data = fx.load(written(rows), review={"gap_marks": ["-999"]})
    for own in (rows, data.frame[["rate"]]):
        model = light().fit(own, PAID)
        np.testing.assert_allclose(scores(model, data), model.predict_proba(own)[:, 1])


@pytest.mark.parametrize("name", ["encoder", "weights of evidence", "catboost"])
def test_a_column_of_unknown_levels_raises_a_question(name):
    model = MODELS[name]().fit(ROWS, PAID)
    table = ROWS.assign(term=ROWS["term"].str.replace("months", "m"))
    with pytest.raises(Unstated, match="none of the levels of 'term'") as raised:
        scores(fx.wrap(model, confirmed_columns=["rate"]), table)
    assert [*raised.value.choices.values()] == [{"confirmed_columns": ["rate", "term"]}]
    confirmed = fx.wrap(model, confirmed_columns=["term"])
    np.testing.assert_allclose(scores(confirmed, table), model.predict_proba(table)[:, 1])


@pytest.mark.parametrize(
    "model",
    [
        light(),
        XGBClassifier(n_estimators=10, n_jobs=1),
        CatBoostClassifier(**CATBOOST),
        RandomForestClassifier(5, max_depth=4, random_state=0),
        make_pipeline(StandardScaler(), LogisticRegression()),
    ],
    ids=lambda model: type(model).__name__,
)
def test_numbers_in_another_unit_raise_a_question_and_drift_does_not(model):
    rows = ROWS[["rate"]].assign(year=2015 + ROWS.index % 6, pay=1000 * (20 + ROWS.index % 70))
    expected = model.fit(rows, PAID).predict_proba(rows)[:, 1]
    scores(model, rows.assign(year=rows["year"] + 9, pay=rows["pay"] * 1.6))
    scores(model, rows[:3] * 100)
    with pytest.raises(Unstated, match="numbers in 'pay' are around 5"):
        scores(model, rows.assign(pay=rows["pay"] / 1000))
    percentages = rows.assign(rate=(100 * rows["rate"]).round(1))
    with pytest.raises(Unstated, match="numbers in 'rate' are around 1") as raised:
        scores(model, percentages)
    answer = next(iter(raised.value.choices.values()))
    np.testing.assert_array_equal(scores(fx.wrap(model, **answer), percentages), expected)


@pytest.mark.parametrize(
    "model",
    [
        light(),
        *(make_pipeline(x(), LogisticRegression()) for x in (SimpleImputer, PowerTransformer)),
    ],
)
def test_fractions_for_percentages_from_0_raise_a_question(model):
    rows = pd.DataFrame({"used": (400 * ROWS["rate"] - 24).round(), "gain": 0.0})
    rows.loc[::25, "gain"] = 1000.0 + rows.index[::25]
    expected = model.fit(rows, PAID).predict_proba(rows)[:, 1]
    fractions = rows.assign(used=rows["used"] / 100)
    rescaled, _ = answers(model, fractions, "numbers in 'used'")
    np.testing.assert_allclose(scores(rescaled, fractions), expected)


@pytest.mark.filterwarnings("ignore:Cannot compute class probabilities")
def test_a_classifier_gives_probabilities_or_says_that_it_has_none():
    rows = ROWS[["rate"]]
    margins = XGBClassifier(objective="binary:logitraw", n_estimators=3, n_jobs=1).fit(rows, PAID)
    expected = expit(margins.predict(rows, output_margin=True))
    np.testing.assert_allclose(scores(margins, rows), expected, rtol=1e-6)

    raw = light(objective=lambda y, z: (expit(z) - y, expit(z) * expit(-z))).fit(rows, PAID)
    with pytest.raises(fx.FairexplainError, match="raw score and no probability"):
        scores(raw, rows)
    by_score = fx.wrap(raw, threshold=0, favorable_side="above")
    np.testing.assert_allclose(by_score.scores(rows), raw.predict(rows, raw_score=True))

    broken = LogisticRegression().fit(rows, PAID)
    for value, message in ((694.0, "between 0 and 1"), (np.nan, "no probability")):
        broken.predict_proba = lambda each, value=value: np.full((len(each), 2), value)
        with pytest.raises(fx.FairexplainError, match=message):
            scores(broken, rows)
