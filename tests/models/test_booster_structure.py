"""Each booster's structure must predict as its library does, on and beside every threshold."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

import fairexplain as fx
from fairexplain.models.structure.columns import Opaque, Shape
from fairexplain.models.structure.fidelity import are_own_scores
from fairexplain.models.structure.whole import structure_of
from fairexplain.models.versions import XGBOOST_STORES_WHOLE_NAMES, installed
from fairexplain.models.wrapped import as_model
from tests.models.forms import LINKS, tree_scores

RANDOM, SIZE = np.random.default_rng(0), 300
X = pd.DataFrame(
    {
        "debt": RANDOM.choice([np.nan, 0, 0, *RANDOM.normal(size=12)], SIZE),
        "late": RANDOM.integers(-2, 4, SIZE).astype(float),
        "cents": 2**25 + RANDOM.integers(0, 40, SIZE),  # float32 holds every fourth
        "home": pd.Categorical(RANDOM.choice([*"pqrstu"], SIZE), [*"utsrqp"]),
        "grade": pd.Categorical(RANDOM.choice([30, 10, 20], SIZE), [30, 10, 20], ordered=True),
    }
)
MERIT = (
    X.debt.fillna(2).replace(0, -1.5)
    + X.late.isin([-1, 0, 2]) * 1.5
    + (X.cents % 40) / 20
    + X.home.isin([*"pru"]) * 1.5
    + X.grade.cat.codes / 2
).to_numpy()
TWO, THREE = 1 * (np.median(MERIT) < MERIT), pd.qcut(MERIT, 3, labels=False)
POSITIVE = MERIT - MERIT.min() + 0.1
NUMBERS, CATEGORIES = X[["debt", "late", "cents"]], ["home", "grade"]
INCOMPLETE = X.assign(home=X.home.mask(X.index % 9 == 0))
CODES = NUMBERS.assign(late=X.late + 2)
ODD = [np.nan, 0, 1e-36, -1e-36, 1.0000000180025095e-35, -1.0000000180025095e-35, -1, 0.5, 99, 1e10]
LIGHT = {
    "min_child_samples": 3,
    "num_leaves": 8,
    "verbose": -1,
    "n_jobs": 1,
    "min_data_per_group": 3,
}
EXTREME = {"max_depth": 4, "n_jobs": 1}
CAT = {
    "iterations": 6,
    "depth": 4,
    "thread_count": 1,
    "logging_level": "Silent",
    "allow_writing_files": False,
}
SINGLE = {"cat_features": CATEGORIES, "max_ctr_complexity": 1}


def light(y=TWO, rows=X, fit=None, **params):
    kind = lightgbm.LGBMRegressor if y.dtype.kind == "f" else lightgbm.LGBMClassifier
    return kind(**LIGHT | {"n_estimators": 6} | params).fit(rows, y, **fit or {})


def extreme(y=TWO, rows=X, fit=None, kind=None, **params):
    kind = kind or (xgboost.XGBRegressor if y.dtype.kind == "f" else xgboost.XGBClassifier)
    params = EXTREME | {"n_estimators": 6, "enable_categorical": True} | params
    return kind(**params).fit(rows, y, verbose=False, **fit or {})


def cat(y=TWO, rows=X, kind=None, **params):
    params = CAT | (SINGLE if rows is X else {}) | params
    if kind is catboost.CatBoost:
        return kind(params).fit(rows, y)
    is_number = y.dtype.kind == "f"
    kind = kind or (catboost.CatBoostRegressor if is_number else catboost.CatBoostClassifier)
    return kind(**params).fit(rows, y)


def sparse(estimator):
    parts = (OneHotEncoder(), CATEGORIES), ("passthrough", list(NUMBERS))
    encode = make_column_transformer(*parts, sparse_threshold=1)
    return make_pipeline(encode, estimator).fit(X, TWO)


def changed(model, change):
    change(model)
    return model


def squared_error(y, score):
    return score - y, np.ones_like(score)


def at_best_iteration(booster):
    booster.best_iteration = 2
    return booster


READ = {
    "light": lambda: light(rows=INCOMPLETE),
    "light without missing values": lambda: light(use_missing=False),
    "light zero as missing": lambda: light(zero_as_missing=True),
    "light on an array": lambda: light(rows=NUMBERS.to_numpy()),
    "light numbers as categories": lambda: light(TWO, CODES, {"categorical_feature": ["late"]}),
    "light sigmoid": lambda: light(sigmoid=0.4),
    "light cross-entropy": lambda: light(TWO * 0.9, objective="cross_entropy"),
    "light root": lambda: light(MERIT - 3, reg_sqrt=True),
    "light poisson": lambda: light(POSITIVE, objective="poisson"),
    "light custom objective": lambda: light(MERIT, objective=squared_error),
    "light classes": lambda: light(THREE),
    "light softmax of two": lambda: light(objective="multiclass", num_class=2),
    "light one against the rest": lambda: light(THREE, objective="multiclassova", sigmoid=2),
    "light dart": lambda: light(boosting_type="dart", drop_rate=0.6, skip_drop=0),
    "light forest": lambda: light(THREE, boosting_type="rf", subsample=0.6, subsample_freq=1),
    "light with no split": lambda: light(min_child_samples=SIZE),
    "light bare": lambda: light().booster_,
    "light bare at its best": lambda: at_best_iteration(light().booster_),
    "light sparse": lambda: sparse(light(zero_as_missing=True)),
    "extreme": lambda: extreme(rows=INCOMPLETE),
    "extreme one-hot splits": lambda: extreme(max_cat_to_onehot=9),
    "extreme missing 0": lambda: extreme(missing=0),
    "extreme missing -1": lambda: extreme(missing=-1),
    "extreme on an array": lambda: extreme(rows=NUMBERS.to_numpy()),
    "extreme numbers as categories": lambda: extreme(
        rows=CODES.to_numpy(), feature_types=[*"qcq"], missing=2
    ),
    "extreme pruned": lambda: extreme(
        rows=NUMBERS, tree_method="exact", enable_categorical=False, gamma=3, max_depth=6
    ),
    "extreme base score": lambda: extreme(base_score=0.2),
    "extreme regression": lambda: extreme(MERIT),
    "extreme gamma": lambda: extreme(POSITIVE, objective="reg:gamma"),
    "extreme logistic": lambda: extreme(TWO * 0.9, objective="reg:logistic"),
    "extreme custom objective": lambda: extreme(objective=squared_error),
    "extreme classes": lambda: extreme(np.minimum(THREE + TWO, 2)),
    "extreme softmax": lambda: extreme(THREE, objective="multi:softmax"),
    "extreme vector leaves": lambda: extreme(THREE, NUMBERS, multi_strategy="multi_output_tree"),
    "extreme dart": lambda: extreme(THREE + TWO, booster="dart", rate_drop=0.5),
    "extreme forest": lambda: extreme(THREE, kind=xgboost.XGBRFClassifier),
    "extreme at its best": lambda: changed(
        extreme(THREE, num_parallel_tree=2), lambda model: at_best_iteration(model.get_booster())
    ),
    "extreme bare past its best": lambda: at_best_iteration(extreme(missing=0).get_booster()),
    "extreme bare softmax": lambda: extreme(THREE, objective="multi:softmax").get_booster(),
    "extreme bare margin": lambda: extreme(objective="binary:logitraw").get_booster(),
    "extreme bare margin as a chance": lambda: fx.wrap(
        extreme(objective="binary:logitraw").get_booster(), favorable=0, threshold=0.3
    ),
    "extreme sparse": lambda: sparse(xgboost.XGBClassifier(n_estimators=6, **EXTREME)),
    "extreme sparse, missing -1": lambda: sparse(
        xgboost.XGBClassifier(n_estimators=6, missing=-1, **EXTREME)
    ),
    "cat statistics": cat,
    "cat counters": lambda: cat(simple_ctr=["Counter", "Buckets", "BinarizedTargetMeanValue"]),
    "cat one-hot": lambda: cat(one_hot_max_size=9),
    "cat one-hot and statistics": lambda: cat(one_hot_max_size=3, iterations=12),
    "cat missing as the highest": lambda: cat(rows=NUMBERS, nan_mode="Max"),
    "cat on an array": lambda: cat(rows=NUMBERS.to_numpy()),
    "cat depthwise": lambda: cat(THREE, grow_policy="Depthwise", min_data_in_leaf=40),
    "cat lossguide": lambda: cat(MERIT, grow_policy="Lossguide", max_leaves=6),
    "cat labels": lambda: cat(np.array(["b", "c", "a"])[THREE], class_names=["c", "a", "b"]),
    "cat two labels": lambda: cat(np.array(["b", "a"])[TWO], class_names=["b", "a"]),
    "cat truth values": lambda: cat(TWO > 0),
    "cat fitted on chances": lambda: cat(
        TWO * 0.9, kind=catboost.CatBoostClassifier, loss_function="CrossEntropy"
    ),
    "cat softmax of two": lambda: cat(loss_function="MultiClass"),
    "cat one against the rest": lambda: cat(THREE, loss_function="MultiClassOneVsAll"),
    "cat poisson": lambda: cat(POSITIVE, loss_function="Poisson", learning_rate=0.1),
    "cat scale and bias": lambda: changed(cat(), lambda m: m.set_scale_and_bias(-0.7, 0.2)),
    "cat own threshold": lambda: changed(cat(), lambda m: m.set_probability_threshold(0.7)),
    "cat bare": lambda: cat(kind=catboost.CatBoost, loss_function="Logloss"),
    "cat bare poisson": lambda: cat(POSITIVE, kind=catboost.CatBoost, loss_function="Poisson"),
    "cat sparse": lambda: sparse(catboost.CatBoostClassifier(**CAT)),
    "cat in a search": lambda: GridSearchCV(catboost.CatBoostRegressor(**CAT), {}, cv=2).fit(
        NUMBERS[["late", "debt"]], MERIT
    ),
}


def model_of(estimator):
    return as_model(estimator, list(X if fx.wrap(estimator).input_names else NUMBERS))


def near_thresholds(structure):
    """People moved onto each threshold, to the floats beside it, and to the values of traps."""
    form, moves = structure.form, {}
    columns = np.array([output.column for output in structure.outputs])[form.feature]
    for name in NUMBERS:
        splits = (form.feature >= 0) & (columns == name)
        cuts = np.unique(form.threshold[splits])
        cuts = cuts[(np.abs(cuts) < 1e30) & (np.abs(cuts) > 1e-40)]
        kinds = [(kind, end) for kind in (np.float32, np.float64) for end in (-1e30, 1e30)]
        ends = [np.nextafter(cuts.astype(kind), kind(end)) for kind, end in kinds]
        values = np.concatenate([cuts, *ends, (cuts + ends[1]) / 2, ODD]).repeat(6)
        if form.dtype is np.float32 and (form.code_set[splits] >= 0).any():  # XGBoost's: refused
            values = values[~((values > -1) & (values < 0))]
        moves[name] = values
    rows = X.take(np.arange(sum(map(len, moves.values())) + SIZE) % SIZE)
    numbers, start = rows[list(moves)].to_numpy(float, copy=True), SIZE
    for place, values in enumerate(moves.values()):
        numbers[start : (start := start + len(values)), place] = values
    return rows.assign(**dict(zip(moves, numbers.T, strict=True)))


def assert_agrees(model, rows):
    structure = structure_of(model)
    scores = tree_scores(structure.form, structure.encode(rows))
    np.testing.assert_allclose(structure.scores(rows), scores, atol=1e-12)
    assert are_own_scores(structure, model, rows, scores)
    ours = LINKS[structure.link](scores)
    decisions = model.predict(rows)
    theirs = model.predict_proba(rows) if structure.classes else decisions[:, None]
    error = 2e-6 if structure.form.sum_dtype is np.float32 else 1e-13
    np.testing.assert_allclose(ours, theirs[:, -ours.shape[1] :], rtol=error, atol=error)
    goals = [(structure.conditions_for(each), decisions == each) for each in structure.classes]
    if not goals:
        low, high = np.quantile(decisions, [0.3, 0.8]) + np.array([-1e-3, 1e-3])
        goals = [(structure.conditions_within(low, high), (decisions >= low) & (decisions <= high))]
    for conditions, is_met in goals:
        margins = np.min([scores @ each.direction - each.level for each in conditions], axis=0)
        assert ((margins > 0) == is_met)[np.abs(margins) > error].all()


@pytest.mark.parametrize("name", READ)
def test_the_trees_predict_as_the_library_does(name):
    if name == "extreme vector leaves" and installed("xgboost") < (3, 2):
        pytest.skip("they are a black box in this version")
    model = model_of(READ[name]())
    assert_agrees(model, near_thresholds(structure_of(model)))


@pytest.mark.parametrize("train", [light, extreme, cat])
def test_levels_are_found_by_name_whatever_the_dtype(train):
    model = model_of(train())
    text = X.astype({"home": "str", "grade": float})
    shuffled = X.assign(
        home=X.home.cat.reorder_categories([*"rpqtus"]), grade=X.grade.astype("Int64")
    )
    for rows in (text, shuffled):
        assert_agrees(model, rows)
        np.testing.assert_array_equal(model.predict_proba(rows), model.estimator.predict_proba(X))


@pytest.mark.parametrize("train", [light, cat])
def test_an_unseen_level_goes_where_the_library_sends_it(train):
    assert_agrees(model_of(train()), X.assign(home=X.home.cat.rename_categories({"p": "new"})))


@pytest.mark.parametrize("train", [light, extreme])
def test_a_missing_level_goes_where_the_library_sends_it(train):
    for fitted_on in (X, INCOMPLETE):
        assert_agrees(model_of(train(rows=fitted_on)), INCOMPLETE)


def test_xgboost_reads_levels_that_it_cuts_short_unless_they_collide():
    rows = X.assign(home=X.home.cat.rename_categories({"t": "été"}))
    assert_agrees(model_of(extreme(rows=rows)), rows)
    rows = X.assign(home=X.home.cat.rename_categories({"u": "éé", "t": "èè"}))
    if installed("xgboost") >= XGBOOST_STORES_WHOLE_NAMES:
        assert_agrees(model_of(extreme(rows=rows)), rows)
        return
    with pytest.raises(Opaque, match="not ASCII"):
        structure_of(model_of(extreme(rows=rows)))


def test_catboost_reads_categories_from_an_array_of_objects():
    fitted = cat(rows=X.to_numpy(), cat_features=[3, 4], max_ctr_complexity=1)
    assert_agrees(as_model(fitted, list(X)), X)


def test_lightgbm_rounds_an_array_of_integers_but_not_a_frame():
    rows = X[["cents"]]
    for fitted_on in (rows, rows.to_numpy(float)):
        assert_agrees(as_model(light(MERIT, fitted_on), ["cents"]), rows)


@pytest.mark.parametrize("train", [light, extreme, cat])
def test_codes_promise_no_order_and_numbers_do(train):
    outputs = structure_of(model_of(train())).outputs
    assert {output.column for output in outputs if output.shape == Shape.ANY} == {*CATEGORIES}


def test_inputs_that_xgboost_takes_in_its_own_way_are_refused():
    codes = structure_of(model_of(READ["extreme numbers as categories"]()))
    with pytest.raises(Opaque, match="negative fraction"):
        codes.encode(X.assign(late=-0.5))
    stored = structure_of(model_of(READ["extreme sparse"]()))
    with pytest.raises(Opaque, match="which of its zeros"):
        stored.encode(X.assign(late=1e-60))


@pytest.mark.parametrize(
    ("train", "change"),
    [
        (light, lambda model: model.booster_.set_leaf_output(3, 1, 5.0)),
        (
            light,
            lambda model: model.booster_.shuffle_models() and at_best_iteration(model.booster_),
        ),
        (light, lambda model: model.fit(X, 1 - TWO)),
        (extreme, lambda model: model.set_params(missing=0)),
        (extreme, lambda model: model.get_booster().set_param("base_score", 0.1)),
        (extreme, lambda model: at_best_iteration(model.get_booster())),
        (
            extreme,
            lambda model: model.get_booster().update(
                xgboost.DMatrix(X, 1 - TWO, enable_categorical=True), 6
            ),
        ),
        (cat, lambda model: model.set_leaf_values(model.get_leaf_values()[::-1].copy())),
        (cat, lambda model: model.shrink(3)),
        (cat, lambda model: model.set_scale_and_bias(2, 1.0)),
    ],
)
def test_a_model_is_parsed_once_and_again_when_it_changes_in_place(train, change):
    model = model_of(train())
    form, before = structure_of(model).form, model.predict_proba(X)
    assert structure_of(model).form is form
    change(model.estimator)
    assert_agrees(model, X)
    assert (model.predict_proba(X) != before).any()


class Stricter(lightgbm.LGBMClassifier):
    def predict(self, rows):
        return 1 * (self.predict_proba(rows)[:, 1] > 0.9)


def patched(thing, method):
    setattr(thing, method, getattr(thing, method))


REFUSED = [
    (lambda: light(MERIT, NUMBERS, linear_tree=True), "leaves are linear"),
    (lambda: light(sigmoid=0.12345678), "more digits"),
    (
        lambda: make_pipeline(cat(TWO, NUMBERS, catboost.CatBoost, loss_function="Logloss")),
        "classes are hidden",
    ),
    (lambda: light(pred_early_stop=True), "pred_early_stop"),
    (lambda: light(objective=squared_error), "objective is a function"),
    (lambda: light(TWO * 0.9, objective="cross_entropy_lambda"), "cross_entropy_lambda"),
    (lambda: light(objective="poisson"), "not one for a classifier"),
    (lambda: Stricter(**LIGHT, n_estimators=2).fit(X, TWO), "class Stricter"),
    (lambda: changed(light(), lambda m: patched(m.booster_, "predict")), "was replaced"),
    (lambda: changed(fx.wrap(light()), lambda m: m.estimator.fit(X, TWO + 1)), "other classes"),
    (lambda: extreme(rows=NUMBERS, booster="gblinear", max_depth=None), "gblinear"),
    (lambda: extreme(objective="binary:hinge").get_booster(), "not one for a regressor"),
    (lambda: extreme(np.column_stack([MERIT, POSITIVE])), "not one prediction"),
    (lambda: fx.wrap(extreme(), favorable=1, threshold=1 - 1e-8), "rounding decides"),
    (lambda: changed(extreme(), lambda m: patched(m.get_booster(), "inplace_predict")), "replaced"),
    (lambda: cat(MERIT, loss_function="RMSEWithUncertainty"), "not one prediction"),
    (lambda: cat(np.column_stack([TWO, 1 - TWO]), NUMBERS, loss_function="MultiLogloss"), "loss"),
    (lambda: cat(THREE * 2, classes_count=5, loss_function="MultiClass"), "not among the training"),
    (lambda: changed(cat(iterations=1, depth=1), lambda m: m.drop_unused_features()), "dropped"),
    (lambda: cat(TWO, NUMBERS.where(TWO[:, None] + 0 * NUMBERS > 0, -np.inf)), "cannot write"),
    (lambda: changed(cat(), lambda model: patched(model, "_predict")), "was replaced"),
    (lambda: make_pipeline(FunctionTransformer(abs), light()).fit(NUMBERS, TWO), "a function"),
]


@pytest.mark.parametrize(("make", "reason"), REFUSED, ids=[reason for _, reason in REFUSED])
def test_what_cannot_be_read_exactly_says_why(make, reason):
    with pytest.raises(Opaque, match=reason):
        structure_of(model_of(make()))


def test_sigmoids_that_round_to_a_tie_are_not_read_as_their_scores():
    model = light(THREE, objective="multiclassova")
    for tree in (0, 1):
        model.booster_.set_leaf_output(tree, 0, 40.0 + tree)
    with pytest.raises(Opaque, match="round to a tie"):
        structure_of(model_of(model)).conditions_for(0)
