"""Every supported model and pipeline step, fitted at random to a random table."""

import numpy as np
import pandas as pd
from sklearn import (
    calibration,
    compose,
    discriminant_analysis,
    ensemble,
    feature_selection,
    frozen,
    impute,
    linear_model,
    model_selection,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.base import is_classifier
from sklearn.pipeline import make_pipeline

from fairexplain.datasets.dataset import Outcome
from fairexplain.datasets.variants import Variants
from fairexplain.models.encoding import Encoder
from fairexplain.models.families import FAMILIES
from fairexplain.models.families.family import Training
from fairexplain.models.searched import OperatingPoint, SearchedModel
from tests.proofs import boosters, ebms, graphs, scorecards
from tests.proofs.tables import LIBRARIES, ROWS


def model(dice, columns, frame):
    """A fitted estimator or a function. Libraries may refuse the table, in any way."""
    if dice.corner == "round efforts":
        return _adder(frame)
    if dice.corner == "catboost combinations":
        return _combining(dice, columns, frame)
    if dice.corner == "onnx" and graphs.IS_INSTALLED:
        classes = dice.choice([0, 2, 2, 2, 3])
        y = _labels(dice, columns, classes) if classes else _amounts(dice, columns)
        return graphs.model(dice, columns, frame, y, classes)
    if dice.corner == "ebm" and ebms.IS_INSTALLED:
        return _ebm(dice, columns, frame)
    if dice.corner == "calibrated" or (dice.corner == "linked columns" and dice.chance(0.15)):
        return _calibrated(dice, columns, frame)
    if dice.corner == "tables of points":
        return scorecards.table_of_points(dice, columns)
    if dice.corner == "optbinning" and scorecards.HAS_LIBRARIES:
        return _binned(dice, columns, frame)
    if dice.corner == "encoders and samplers" and scorecards.HAS_LIBRARIES:
        return _encoded(dice, columns, frame)
    if dice.corner in LIBRARIES or dice.chance(0.4 if dice.corner == "linked columns" else 0.1):
        return _booster(dice, columns, frame)
    if dice.corner == "relu networks":
        return dice.choice([_pipeline, _pipeline, _candidate])(dice, columns, frame)
    if dice.chance(0.04, "missing categories"):
        return _native(dice, columns, frame)
    if dice.chance(0.08, "ties") or (dice.corner == "computed limits" and dice.chance(0.5)):
        return _scorecard(dice, columns, frame)
    if dice.corner in ("missing numbers", "listed values", "rules on large values"):
        return dice.choice([_policy, _policy, _pipeline, _candidate])(dice, columns, frame)
    if dice.corner in ("undefined functions", "extreme outputs"):
        return _pipeline(dice, columns, frame)
    return dice.choices([_pipeline, _candidate, _policy], [8, 2, 1])[0](dice, columns, frame)


def _merit(dice, columns):
    """A sum of slopes, windows and valleys, since trees need not be monotone."""
    merit = np.zeros(ROWS)
    for column in columns:
        away = column.places - len(column.levels) // 2
        shapes = [away / len(column.levels), -away / len(column.levels), abs(away) > 0, away == -1]
        is_narrow = column.name == "a" and dice.chance(0.2, "undefined functions")
        merit += 3 * np.isin(away, (0, 1)) if is_narrow else dice.choice(shapes)
        merit += dice.uniform(-1, 1) * (column.places < 0)
    return merit + dice.choice([0, 0.3]) * np.array([dice.gauss() for _ in range(ROWS)])


def _labels(dice, columns, classes=2):
    ranks = pd.Series(_merit(dice, columns)).rank(pct=True, method="max").to_numpy()
    cuts = [0.4, 0.7] if classes == 3 else [dice.choice([0.5, 0.8, 0.97])]
    names = np.array(dice.choice([[0, 1, 2], ["no", "yes", "maybe"]]))
    return names[np.searchsorted(cuts, ranks)]


def _amounts(dice, columns):
    merit = _merit(dice, columns)
    is_extreme = dice.chance(0.03, "extreme outputs")
    return (merit - merit.min() + 0.5) * (dice.choice([1e40, 1e100, 1e-40]) if is_extreme else 1)


def _fitted(dice, estimator, columns, frame, steps, y=None):
    if y is None and is_classifier(estimator):
        y = _labels(dice, columns, dice.choice([2, 2, 3]))
    elif y is None:
        y = _amounts(dice, columns)
    whole = make_pipeline(*steps, estimator) if steps else estimator
    if dice.chance(0.03):
        search = dice.choice([model_selection.GridSearchCV, model_selection.RandomizedSearchCV])
        whole = search(whole, {}, cv=2)
    if len(set(y)) == 2 and hasattr(whole, "predict_proba") and dice.chance(0.15):
        fixed = {"threshold": dice.choice(["auto", 0.25, 0.75]), "pos_label": dice.choice(y)}
        whole = dice.choice(
            [
                model_selection.FixedThresholdClassifier(whole, **fixed),
                model_selection.TunedThresholdClassifierCV(whole, cv=2, thresholds=5),
            ]
        )
    return whole.fit(frame, y)


def _pipeline(dice, columns, frame):
    has_trees = dice.chance(0.45, "undefined functions", "extreme outputs")
    has_trees &= dice.corner not in ("computed limits", "relu networks")
    estimator = (_trees if has_trees else _smooth)(dice)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=0)
    return _fitted(dice, estimator, columns, frame, _preprocessing(dice, columns, has_trees))


def _booster(dice, columns, frame):
    library = dice.corner if dice.corner in LIBRARIES else dice.choice(LIBRARIES)
    classes = dice.choice([0, 2, 2, 3])
    y = _labels(dice, columns, classes) if classes else _amounts(dice, columns)
    if classes and library == "xgboost":  # which takes no other labels
        y = np.unique(y, return_inverse=True)[1]
    estimator = boosters.estimator(dice, library, classes)
    if dice.chance(0.65):
        return boosters.native(dice, library, estimator, columns, frame, y)
    steps = _preprocessing(dice, columns, has_trees=True, sparse_thresholds=[0, 1])
    return boosters.asked(_fitted(dice, estimator, columns, frame, steps, y))


def _combining(dice, columns, frame):
    classes = dice.choice([0, 2, 2, 3])
    y = _labels(dice, columns, classes) if classes else _amounts(dice, columns)
    # Only a combination can tell whom this reverses.
    is_odd = sum(column.places for column in columns[1:]) % 2 == 1
    y = np.where(is_odd, np.sort(y)[::-1][np.argsort(np.argsort(y))], y)
    return boosters.native(dice, "catboost", boosters.combining(dice, classes), columns, frame, y)


def _ebm(dice, columns, frame):
    classes = dice.choice([0, 2, 2, 3])
    y = _labels(dice, columns, classes) if classes else _amounts(dice, columns)
    if dice.chance(0.7):
        return ebms.native(dice, classes, columns, frame, y)
    steps = _preprocessing(dice, columns, has_trees=True)
    return _fitted(dice, ebms.estimator(dice, classes), columns, frame, steps, y)


def _calibrated(dice, columns, frame):
    """One fold or several, with the encoder inside the calibrator or before it."""
    kind = dice.choice(["booster", "trees", "smooth"])
    if kind == "booster":
        estimator = boosters.estimator(dice, dice.choice(LIBRARIES), 2)
    else:
        estimator = (_trees if kind == "trees" else _smooth)(dice)
        while not is_classifier(estimator):
            estimator = (_trees if kind == "trees" else _smooth)(dice)
        if "random_state" in estimator.get_params():
            estimator.set_params(random_state=0)
    y = _labels(dice, columns)
    y = np.unique(y, return_inverse=True)[1] if kind == "booster" else y
    steps = _preprocessing(dice, columns, has_trees=kind != "smooth")
    before = dice.randint(0, len(steps))
    steps, inner = steps[:before], steps[before:]
    estimator = make_pipeline(*inner, estimator) if inner else estimator
    method = dice.choice(["sigmoid", "sigmoid", "isotonic", "isotonic", "temperature"])
    options = {"method": method, "cv": dice.choice([2, 3]), "ensemble": dice.chance(0.7)}
    if not steps and dice.chance(0.3):
        # A model that has learned the opposite gets a falling sigmoid, or a flat isotonic curve.
        learned = np.unique(y)[1 * (y == np.unique(y)[0])] if dice.chance(0.3) else y
        estimator = frozen.FrozenEstimator(estimator.fit(frame, learned))
    whole = calibration.CalibratedClassifierCV(estimator, **options)
    return _fitted(dice, whole, columns, frame, steps, y)


def _binned(dice, columns, frame):
    y = np.unique(_labels(dice, columns), return_inverse=True)[1]
    if dice.chance(0.5):
        return scorecards.optbinning_scorecard(dice, columns, frame, y)
    scaler = [preprocessing.StandardScaler()] * dice.chance(0.3)
    return _ending(dice, [scorecards.binning_process(dice, columns), *scaler], frame, y)


def _encoded(dice, columns, frame):
    y = np.unique(_labels(dice, columns), return_inverse=True)[1]
    encode = scorecards.encoder(dice, columns)
    if dice.chance(0.4):
        encode = compose.make_column_transformer((encode, encode.cols), remainder="passthrough")
    return _ending(dice, [encode, impute.SimpleImputer()], frame, y)


def _ending(dice, steps, frame, y):
    """These steps before any estimator, perhaps with a sampler among them."""
    library = dice.choice(LIBRARIES)
    last = dice.choice(
        [linear_model.LogisticRegression(), _smooth(dice), _trees(dice), _trees(dice)]
        + [boosters.estimator(dice, library, 2)] * (library != "catboost")
    )
    if "random_state" in last.get_params():
        last.set_params(random_state=0)
    if dice.chance(0.3, "encoders and samplers"):
        return boosters.asked(scorecards.with_sampler(dice, [*steps, last]).fit(frame, y))
    return boosters.asked(make_pipeline(*steps, last).fit(frame, y))


def _preprocessing(dice, columns, has_trees, sparse_thresholds=(0, 0, 1)):
    numbers = [column for column in columns if column.unit is not None]
    groups = [numbers, [column for column in columns if column.unit is None]]
    if dice.chance(0.15):  # each column in its own way, and perhaps one twice or not at all
        groups = [[each] for each in (*columns, columns[0])][dice.chance(0.3) : dice.randint(2, 5)]
    parts = [(_steps(dice, each, has_trees), [c.name for c in each]) for each in groups if each]
    encode = compose.make_column_transformer(
        *parts, sparse_threshold=dice.choice(sparse_thresholds)
    )
    if groups == [columns, []] and dice.chance(0.85):
        encode = parts[0][0]
    then = [
        preprocessing.MaxAbsScaler(),
        preprocessing.StandardScaler(with_mean=False),
        preprocessing.QuantileTransformer(n_quantiles=7, output_distribution="normal"),
        feature_selection.VarianceThreshold(),
        feature_selection.SelectKBest(feature_selection.f_regression, k=2),
        feature_selection.SelectPercentile(percentile=70),
        feature_selection.SelectFromModel(tree.DecisionTreeClassifier(random_state=0)),
    ]
    return [encode, *dice.sample(then, dice.chance(0.2))]


def _steps(dice, columns, has_trees):
    column = columns[0]
    if column.unit is None:
        unknown = {"handle_unknown": "use_encoded_value", "unknown_value": -1}
        return dice.choice(
            [
                preprocessing.OneHotEncoder(handle_unknown="ignore"),
                preprocessing.OneHotEncoder(drop="first"),
                preprocessing.OneHotEncoder(max_categories=2),
                preprocessing.OrdinalEncoder(encoded_missing_value=-1, **unknown),
                preprocessing.TargetEncoder(cv=2, random_state=0),
            ]
        )
    straight = [
        preprocessing.StandardScaler(),
        preprocessing.MinMaxScaler(),
        preprocessing.MaxAbsScaler(),
        preprocessing.RobustScaler(),
        preprocessing.FunctionTransformer(),
    ]
    bent = [
        preprocessing.MinMaxScaler(clip=True),
        preprocessing.MinMaxScaler((1000, 1001)),
        preprocessing.PowerTransformer(),
        preprocessing.QuantileTransformer(n_quantiles=9),
        preprocessing.Binarizer(threshold=float(dice.choice(column.levels))),
        preprocessing.KBinsDiscretizer(3, encode=dice.choice(["ordinal", "onehot-dense"])),
        preprocessing.SplineTransformer(n_knots=3),
        impute.SimpleImputer(missing_values=float(column.levels[1])),
    ]
    steps = dice.sample(straight + bent * (dice.corner != "computed limits"), dice.randint(1, 2))
    has_missing = any((each.places < 0).any() for each in columns)
    if dice.chance(0.08, "undefined functions"):
        others = [np.cbrt, np.log, np.log1p, np.log2, np.log10]
        function = np.sqrt if dice.chance(0.2, "undefined functions") else dice.choice(others)
        steps = [preprocessing.FunctionTransformer(function), dice.choice(straight)]
        has_missing = True
    if has_missing and not (has_trees and dice.chance(0.25)):
        strategy = dice.choices(["mean", "median", "most_frequent", "constant"], [4, 1, 1, 1])[0]
        imputer = impute.SimpleImputer(strategy=strategy, add_indicator=dice.chance(0.3))
        steps.insert(len(steps) - 1, imputer)
    return make_pipeline(*steps)


def _smooth(dice):
    network = {
        "hidden_layer_sizes": (4,),
        "activation": dice.choice(["relu", "tanh", "logistic"]),
        "solver": "lbfgs",
        "max_iter": 20,
    }
    if dice.chance(0.08, "relu networks"):
        layers = dice.choice([(4, 3), (8, 4), (16, 8), (4, 4, 3)])
        kind = dice.choice([neural_network.MLPClassifier, neural_network.MLPRegressor])
        return kind(**network | {"hidden_layer_sizes": layers, "activation": "relu"})
    return dice.choice(
        [
            linear_model.LogisticRegression(),
            linear_model.LogisticRegression(l1_ratio=1, solver="saga", max_iter=30),
            linear_model.LogisticRegressionCV(Cs=2, cv=2),
            discriminant_analysis.LinearDiscriminantAnalysis(),
            linear_model.SGDClassifier(dice.choice(["hinge", "log_loss", "modified_huber"])),
            linear_model.RidgeClassifier(),
            linear_model.RidgeClassifierCV(),
            linear_model.Perceptron(),
            svm.LinearSVC(),
            svm.SVC(kernel="linear", max_iter=2000),
            linear_model.LinearRegression(),
            linear_model.Ridge(),
            linear_model.RidgeCV(),
            linear_model.Lasso(0.05),
            linear_model.LassoCV(alphas=3, cv=2),
            linear_model.ElasticNet(0.05),
            linear_model.ElasticNetCV(alphas=3, cv=2),
            linear_model.SGDRegressor(),
            linear_model.HuberRegressor(),
            svm.LinearSVR(),
            linear_model.PoissonRegressor(alpha=0.01),
            linear_model.GammaRegressor(alpha=0.01),
            neural_network.MLPClassifier(**network),
            neural_network.MLPRegressor(**network),
            neighbors.KNeighborsClassifier(3, algorithm="kd_tree"),
        ]
    )


def _trees(dice):
    few = {"n_estimators": dice.choice([2, 4, 6])}
    boosted = {**few, "learning_rate": dice.choice([0.3, 0.6, 1.0])}
    return dice.choice(
        [
            tree.DecisionTreeClassifier(),
            tree.DecisionTreeRegressor(),
            ensemble.RandomForestClassifier(**few),
            ensemble.RandomForestRegressor(**few),
            ensemble.ExtraTreesClassifier(**few),
            ensemble.ExtraTreesRegressor(**few),
            ensemble.GradientBoostingClassifier(**boosted),
            ensemble.GradientBoostingClassifier(loss="exponential", **boosted),
            ensemble.GradientBoostingRegressor(loss=dice.choice(["squared_error", "huber"]), **few),
            _histogram(dice),
            _histogram(dice),
        ]
    )


def _histogram(dice):
    small = {"max_iter": 6, "min_samples_leaf": 2, "learning_rate": 0.6}
    if dice.chance(0.6):
        return ensemble.HistGradientBoostingClassifier(**small)
    loss = dice.choice(["squared_error", "poisson", "gamma", "absolute_error"])
    return ensemble.HistGradientBoostingRegressor(loss, **small)


def _native(dice, columns, frame):
    """A booster that takes categories and missing values as they are."""
    estimator = _histogram(dice)
    estimator.set_params(categorical_features=[c.name for c in columns if c.unit is None] or None)
    if dice.chance(0.5):
        return _fitted(dice, estimator, columns, frame, [])
    window = np.isin(columns[0].places - len(columns[0].levels) // 2, (0, 1))
    return estimator.fit(frame, 1 * (window & (columns[1].places != 0)))


def _scorecard(dice, columns, frame):
    """A linear model with round weights, so that many points tie and some columns count for 0."""
    levels = [column.name for column in columns if column.unit is None]
    encode = impute.SimpleImputer()
    if levels:
        one_hot = preprocessing.OneHotEncoder(sparse_output=False), levels
        encode = compose.make_column_transformer(one_hot, remainder=encode)
    last = dice.choice([linear_model.LinearRegression()] * 3 + [linear_model.LogisticRegression()])
    whole = make_pipeline(encode, last)
    whole.fit(frame, np.arange(ROWS) % dice.choice([2, 2, 3]))
    weights = dice.choices([0, 0, 1, 1, -1, 2, 0.5, 0.1, -0.3], k=last.coef_.size)
    last.coef_ = np.array(weights, last.coef_.dtype).reshape(last.coef_.shape)
    last.intercept_ = np.zeros_like(last.intercept_) - dice.choice([0, 1, 2])
    return whole


def _adder(frame):
    """A network that adds up its columns. A linear model would not reach branch and bound."""
    adder = neural_network.MLPRegressor(hidden_layer_sizes=1, max_iter=1).fit(frame, frame["a"])
    adder.coefs_ = [np.ones_like(each) for each in adder.coefs_]
    adder.intercepts_ = [np.zeros_like(each) for each in adder.intercepts_]
    return adder


def _policy(dice, columns, frame):
    """A black box that refuses the rows inside some band of each column, or outside it."""
    bands = {}
    for column in dice.sample(columns, dice.randint(1, 2)):
        middle, reach = len(column.levels) // 2, dice.choice([0, 1])
        bands[column.name] = column.series(column.levels[middle - reach : middle + reach + 1])
    is_inside = dice.chance(0.25)

    def policy(rows):
        inside = [rows[name].isin(band) | rows[name].isna() for name, band in bands.items()]
        return 1 * (np.all(inside, axis=0) == is_inside)

    return policy


def _candidate(dice, columns, frame):
    """A study's model, blended over the last column."""
    is_network = dice.corner == "relu networks"
    family = dice.choice(["mlp", "sensei"] if is_network else sorted(FAMILIES))
    small = {"n_estimators": 4, "max_iter": 5, "min_samples_leaf": 2, "n_neurons": 4, "epochs": 1}
    small |= {"n_hidden_layers": 2} if is_network else {}
    space = FAMILIES[family].wide.items()
    params = {
        k: small.get(k, v.options[0] if hasattr(v, "options") else v.default) for k, v in space
    }
    varied = columns[-1]
    proxy = {varied.name: varied.levels[:2]} if varied.unit is None and dice.chance(0.3) else None
    encoder, variants = Encoder.fit(frame), Variants.of(frame, [varied.name], proxy=proxy)
    x, sensitive = encoder.transform(frame), encoder.outputs([varied.name])
    merit = _merit(dice, columns)
    rows = Training(x, merit > np.median(merit), x[:, sensitive], sensitive)
    rule = OperatingPoint(dice.choice([0.5, 0.5, 0.75]), dice.choice([0, 0.5, 1]))
    scorer = FAMILIES[family].fit(rows, params, 0)
    return SearchedModel(encoder, scorer, variants, Outcome("y", "yes", "no"), rule)
