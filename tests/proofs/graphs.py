"""Models converted to ONNX in the converters' many ways, and asked through onnxruntime itself."""

import os
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn import compose, ensemble, impute, linear_model, preprocessing, svm, tree
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

import fairexplain as fx
from fairexplain.models.files import stored_model
from tests.proofs.boosters import Asked, AskedClassifier

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
IS_INSTALLED = all(map(find_spec, ("onnxruntime", "skl2onnx", "onnxmltools", "xgboost")))


def load(proto):
    """As ``fx.load_model`` gives it, without the process that checks a file."""
    from fairexplain.models.formats.onnx import checked

    return stored_model(checked(proto.SerializeToString()))


def open_session(proto):
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(proto.SerializeToString(), options)


def model(dice, columns, frame, y, classes):
    """A graph of some classes, or for 0 a regressor."""
    convert = dice.choices([_pipeline, _booster, _newer_ensemble], [5, 3, 2])[0]
    proto, prepare, stated = convert(dice, columns, frame, y, classes)
    session, given = open_session(proto), fx.wrap(load(proto), **stated)
    given = fx.wrap(given, confirmed_columns=list(frame))

    def scores(feeds):
        last = session.run(None, feeds)[-1]
        table = [[*row.values()] for row in last] if isinstance(last, list) else last
        return np.array(table, dtype=float).clip(0, 1)

    def first(feeds):
        return session.run(None, feeds)[0]

    if not classes:
        return Asked(given, prepare, first)
    if convert is _newer_ensemble:
        return AskedClassifier(given, prepare, lambda x: first(x).argmax(1), scores, given.classes_)
    if not given.has_proba:
        asked = Asked(given, prepare, first)
        asked.classes_ = given.classes_
        return asked
    return AskedClassifier(given, prepare, first, scores, given.classes_)


def _as_matrix(columns, dtype):
    """How to make one matrix of a table, with codes for levels, and what to state of that."""
    levels = {each.name: each.levels for each in columns if each.unit is None}

    def prepare(rows):
        codes = {name: pd.Index(own).get_indexer(rows[name]) for name, own in levels.items()}
        rows = rows.assign(**{name: np.where(x < 0, np.nan, x) for name, x in codes.items()})
        cells = [rows[each.name].to_numpy(dtype, na_value=np.nan) for each in columns]
        return {"x": np.column_stack(cells)}

    return prepare, {"features": [each.name for each in columns], "levels": levels or None}


def _pipeline(dice, columns, frame, y, classes):
    from skl2onnx import to_onnx

    dtype = dice.choice([np.float32] * 4 + [np.float64])
    is_matrix = dtype is np.float64 or dice.chance(0.3)

    def by_column(rows):
        feeds = {}
        for each in columns:
            if each.unit is None:
                cells = rows[each.name].astype(object).where(rows[each.name].notna(), "nan")
                feeds[each.name] = np.array([[str(cell)] for cell in cells], dtype=object)
            else:
                feeds[each.name] = rows[[each.name]].to_numpy(dtype, na_value=np.nan)
        return feeds

    prepare, stated = _as_matrix(columns, dtype) if is_matrix else (by_column, {})
    x = prepare(frame)
    x = x["x"] if is_matrix else pd.DataFrame({name: own.ravel() for name, own in x.items()})
    parts = [
        (_step(dice, each, is_matrix), [place if is_matrix else each.name])
        for place, each in enumerate(columns)
    ]
    steps = [compose.make_column_transformer(*parts, sparse_threshold=0)]
    steps += [preprocessing.StandardScaler()] * dice.chance(0.15)
    last = _estimator(dice, classes)
    options = {"zipmap": dice.chance(0.5)} if hasattr(last, "predict_proba") else {}
    whole = make_pipeline(*steps * (dtype is np.float32 or dice.chance(0.5)), last).fit(x, y)
    proto = to_onnx(whole, x[:1], options={id(last): options})
    if is_matrix:
        name = proto.graph.input[0].name
        return proto, lambda rows: {name: prepare(rows)["x"]}, stated
    return proto, prepare, stated


def _step(dice, column, is_matrix):
    if column.unit is None and not is_matrix:
        unknown = {"handle_unknown": "use_encoded_value", "unknown_value": -1}
        encoders = [
            preprocessing.OneHotEncoder(handle_unknown="ignore"),
            preprocessing.OneHotEncoder(drop="first"),
            preprocessing.OrdinalEncoder(**unknown),
        ]
        return dice.choice(encoders)
    choices = [
        preprocessing.StandardScaler(),
        preprocessing.StandardScaler(),
        preprocessing.MinMaxScaler(),
        preprocessing.MinMaxScaler((1000, 1001)),
        preprocessing.MinMaxScaler(clip=True),
        preprocessing.MaxAbsScaler(),
        preprocessing.RobustScaler(),
        preprocessing.PowerTransformer(),
        preprocessing.Binarizer(threshold=float(dice.choice(column.levels)) if column.unit else 0),
        preprocessing.KBinsDiscretizer(3, encode=dice.choice(["ordinal", "onehot-dense"])),
        preprocessing.FunctionTransformer(),
    ]
    steps = dice.sample(choices, dice.choice([1, 1, 2]))
    if (column.places < 0).any() or dice.chance(0.2):
        steps.insert(0, impute.SimpleImputer(strategy=dice.choice(["mean", "median"])))
    return make_pipeline(*steps)


def _estimator(dice, classes):
    few = {"n_estimators": dice.choice([2, 4, 6]), "random_state": 0}
    small = {"max_iter": 4, "min_samples_leaf": 2, "learning_rate": 0.6}
    classifiers = [
        linear_model.LogisticRegression(),
        linear_model.LogisticRegression(),
        linear_model.SGDClassifier("log_loss", random_state=0),
        LinearDiscriminantAnalysis(),
        svm.LinearSVC(),
        tree.DecisionTreeClassifier(random_state=0),
        ensemble.RandomForestClassifier(**few),
        ensemble.ExtraTreesClassifier(**few),
        ensemble.GradientBoostingClassifier(learning_rate=0.6, **few),
        ensemble.HistGradientBoostingClassifier(**small),
    ]
    regressors = [
        linear_model.LinearRegression(),
        linear_model.Ridge(),
        linear_model.PoissonRegressor(alpha=0.01),
        ensemble.RandomForestRegressor(**few),
        ensemble.GradientBoostingRegressor(learning_rate=0.6, **few),
        ensemble.HistGradientBoostingRegressor(**small),
    ]
    return dice.choice(classifiers if classes else regressors)


def _booster(dice, columns, frame, y, classes):
    import lightgbm
    import onnxmltools
    import xgboost
    from onnxmltools.convert.common.data_types import FloatTensorType

    prepare, stated = _as_matrix(columns, np.float32)
    x, inputs = prepare(frame)["x"], [("x", FloatTensorType([None, len(columns)]))]
    few = {"n_estimators": dice.choice([2, 5]), "learning_rate": 0.7, "n_jobs": 1}
    if dice.chance(0.35) and y.dtype.kind != "U":
        kind = xgboost.XGBClassifier if classes else xgboost.XGBRegressor
        fitted = kind(**few, max_depth=3, min_child_weight=0).fit(x, y)
        return onnxmltools.convert_xgboost(fitted, initial_types=inputs), prepare, stated
    few |= {"min_child_samples": 2, "min_data_in_bin": 1, "num_leaves": 6, "verbose": -1}
    few |= {"min_data_per_group": 1, "cat_smooth": 0, "max_cat_to_onehot": dice.choice([1, 4])}
    objective = None if classes else dice.choice(["regression", "poisson"])
    kind = lightgbm.LGBMClassifier if classes else lightgbm.LGBMRegressor
    coded = [place for place, each in enumerate(columns) if each.unit is None]
    fitted = kind(**few, objective=objective).fit(x, y, categorical_feature=coded)
    proto = onnxmltools.convert_lightgbm(fitted, initial_types=inputs, zipmap=dice.chance(0.5))
    return proto, prepare, stated


def _newer_ensemble(dice, columns, frame, y, classes):
    """No converter writes ``TreeEnsemble`` yet, so these are random trees with every test."""
    from onnx import helper, numpy_helper

    dtype, scores = dice.choice([np.float32, np.float64]), max(classes, 1)
    prepare, stated = _as_matrix(columns, dtype)
    x, nodes, leaves, members = prepare(frame)["x"], [], [], []

    def grow(depth, score):
        """A new node's number, and whether it is a leaf."""
        if not depth:
            leaves.append((score, dice.uniform(-2, 2)))
            return len(leaves) - 1, 1
        place = dice.randrange(len(columns))
        values = np.unique(x[~np.isnan(x[:, place]), place]).tolist()
        # Tests of whole numbers for equality would raise the question of what they are codes of.
        has_levels = columns[place].unit is None or all(value % 1 for value in values[:10])
        mode, own = dice.randrange(7 if has_levels and 1 < len(values) < 10 else 4), len(nodes)
        if columns[place].unit is None and mode in (1, 2):  # "below 0" would show a code of -1
            values = [value for value in values if value] or [1.0]
        members.extend([*dice.sample(values, 2), np.nan] if mode == 6 else [])
        nodes.append([place, mode, dice.choice(values), mode != 6 and dice.chance(0.5)])
        for _ in range(2):
            nodes[own] += grow(dice.randrange(depth) if dice.chance(0.3) else depth - 1, score)
        return own, 0

    roots = [grow(3, score)[0] for score in [*range(scores)] * 2]
    features, modes, splits, tracks, *children = zip(*nodes, strict=True)
    names = ("nodes_truenodeids", "nodes_trueleafs", "nodes_falsenodeids", "nodes_falseleafs")
    tensors = {
        "nodes_modes": np.array(modes, np.uint8),
        "nodes_splits": np.array(splits, dtype),
        "leaf_weights": np.array([weight for _, weight in leaves], dtype),
    } | ({"membership_values": np.array(members, dtype)} if members else {})
    node = helper.make_node(
        "TreeEnsemble",
        ["x"],
        ["y"],
        domain="ai.onnx.ml",
        n_targets=scores,
        aggregate_function=dice.choice([0, 1]),
        post_transform=2 if classes else 0,  # a softmax, to onnxruntime
        tree_roots=roots,
        nodes_featureids=features,
        nodes_missing_value_tracks_true=[*map(int, tracks)],
        leaf_targetids=[score for score, _ in leaves],
        **dict(zip(names, children, strict=True)),
        **{name: numpy_helper.from_array(each) for name, each in tensors.items()},
    )
    return make_model([node], len(columns), dtype, ml_version=5), prepare, stated


def make_model(nodes, width, dtype=np.float32, ml_version=3, **more):
    """A graph from the matrix ``x`` to ``y``."""
    from onnx import ValueInfoProto, helper

    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    inputs = [helper.make_tensor_value_info("x", kind, [None, width])]
    graph = helper.make_graph(nodes, "graph", inputs, [ValueInfoProto(name="y")], **more)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", ml_version)]
    return helper.make_model(graph, opset_imports=versions, ir_version=10)
