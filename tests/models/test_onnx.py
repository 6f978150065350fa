"""ONNX files, against the models that they were converted from and against onnxruntime itself."""

import os
import pickle
import pickletools
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import fairexplain as fx
from fairexplain import api
from fairexplain.errors import Unstated
from fairexplain.models.onnx import runtime
from fairexplain.models.structure.columns import Opaque
from fairexplain.models.structure.whole import structure_of
from fairexplain.workspace.pickles import from_pickle, to_pickle
from tests.proofs.graphs import load, make_model

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")
make_node, from_array = onnx.helper.make_node, onnx.numpy_helper.from_array

_RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(
    {
        "net income": _RANDOM.integers(20, 80, 200).astype("float32"),
        "1st-rate": _RANDOM.integers(1, 9, 200).astype("float32"),
        "term": _RANDOM.choice([" 36 months", " 60 months", "?"], 200),
        "unused": _RANDOM.integers(0, 9, 200).astype("float32"),
    }
)
_MERIT = ROWS["net income"] - 5 * ROWS["1st-rate"] + 20 * (ROWS["term"] == "?")
PAID = np.where(_MERIT + _RANDOM.normal(0, 9, 200) > 30, "good", "bad")
NUMBERS = ["net income", "1st-rate"]
ONE = pd.DataFrame({"x": [0.0, 1.0]})


def convert(estimator, rows, **options):
    to_onnx = pytest.importorskip("skl2onnx").to_onnx
    return to_onnx(estimator.fit(rows, PAID), rows[:1], options=options or None)


def stump(weights=(-1.0, 1.0), classes=None, **changed):
    """One tree, which gives the first weight up to 0.5."""
    prefix = "class" if classes else "target"
    attributes = {
        "nodes_treeids": [0, 0, 0],
        "nodes_nodeids": [0, 1, 2],
        "nodes_featureids": [0, 0, 0],
        "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
        "nodes_values": [0.5, 0.0, 0.0],
        "nodes_truenodeids": [1, 0, 0],
        "nodes_falsenodeids": [2, 0, 0],
        f"{prefix}_treeids": [0, 0],
        f"{prefix}_nodeids": [1, 2],
        f"{prefix}_ids": [0, 0],
        f"{prefix}_weights": list(weights),
        **({"classlabels_int64s": classes} if classes else {"n_targets": 1}),
    } | changed
    op = "TreeEnsembleClassifier" if classes else "TreeEnsembleRegressor"
    outputs = ["y", "scores"] if classes else ["y"]
    proto = make_model([make_node(op, ["x"], outputs, domain="ai.onnx.ml", **attributes)], 1)
    proto.graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs[1:])
    return proto


@pytest.fixture(scope="module")
def pipeline():
    encode = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), NUMBERS),
        (OneHotEncoder(handle_unknown="ignore"), ["term"]),
    )
    fitted = make_pipeline(encode, LogisticRegression())
    return fitted, convert(fitted, ROWS)


def test_a_file_gets_its_own_cells_and_is_stored_proved_and_pickled(pipeline, tmp_path):
    fitted, proto = pipeline
    onnx.save(proto, tmp_path / "model.onnx")
    ROWS.drop(columns="unused").assign(paid=PAID).to_csv(tmp_path / "rows.csv", index=False)
    data = fx.load(tmp_path / "rows.csv", target="paid", favorable="good")
    assert data.frame["term"].hasnans  # reading has changed its cells
    model = fx.wrap(fx.load_model(tmp_path / "model.onnx"), favorable="good", threshold=0.7)
    saved = fx.open_model(fx.add_model(model, data))
    chances = fitted.predict_proba(ROWS)
    np.testing.assert_allclose(saved.predict_proba(data.frame), chances, atol=1e-6)

    refused = int(chances[:, 1].argmin())
    answer = fx.explain(saved, data.frame.iloc[[refused]], actionable=[*NUMBERS, "term"])
    assert (answer.status, answer.route) == ("complete", "linear closed form")
    own = saved.model.inputs(answer.rows).set_axis(ROWS.columns, axis=1)
    assert (fitted.predict_proba(own)[:, 1] >= 0.7 - 1e-6).all()

    stored = to_pickle(saved.model)
    assert not any("fairexplain." in str(each[1])[:30] for each in pickletools.genops(stored))
    for copy in (from_pickle(stored), pickle.loads(pickle.dumps(saved.model))):
        np.testing.assert_allclose(copy.predict_proba(data.frame), chances, atol=1e-6)


def test_numbers_in_another_unit_are_asked_about(pipeline):
    rows = ROWS.assign(**{"net income": 1000 * ROWS["net income"]})
    with pytest.raises(Unstated, match="another unit"):
        fx.explain(load(pipeline[1]), rows[:1], data=rows, actionable=NUMBERS, desired="good")


def test_a_matrix_needs_its_features_and_mixed_columns_make_a_black_box():
    fitted = make_pipeline(PCA(2), LogisticRegression())
    model = load(convert(fitted, ROWS[NUMBERS].to_numpy(), zipmap="columns"))
    with pytest.raises(fx.FairexplainError, match="2 columns by position"):
        fx.add_model(fx.wrap(model, favorable="good"), ROWS[NUMBERS])
    named = fx.wrap(model, features=NUMBERS)
    chances = fitted.predict_proba(ROWS[NUMBERS].to_numpy())
    np.testing.assert_allclose(named.predict_proba(ROWS[NUMBERS[::-1]]), chances, atol=1e-5)
    with pytest.raises(Opaque, match="MatMul mixes columns"):
        structure_of(named)


def test_numbers_that_trees_take_as_codes_are_asked_about():
    model = load(stump(nodes_modes=["BRANCH_EQ", "LEAF", "LEAF"], nodes_values=[1.0, 0.0, 0.0]))
    rows = pd.DataFrame({"x": [1, 2, 3]})
    (question,) = model.questions_about(rows, ())
    assert {"levels": {"x": [1, 2, 3]}} in question.choices.values()
    assert fx.wrap(model, levels={"x": [1, 2, 3]}).predict(rows).tolist() == [1, -1, 1]


@pytest.mark.parametrize(
    ("mode", "value", "code"),
    [("LEQ", 0.0, np.nan), ("LT", -1e-5, np.nan), ("LT", 0.0, -1), ("LEQ", -0.5, -1)],
)
def test_a_gap_among_codes_is_minus_one_only_where_a_split_shows_that(mode, value, code):
    tests = {"nodes_modes": [f"BRANCH_{mode}", "LEAF", "LEAF"], "nodes_values": [value, 0.0, 0.0]}
    model = load(stump(**tests))
    as_code, other = (model.predict(pd.DataFrame({"x": [x]})) for x in (-1.0, np.nan))
    assert as_code != other
    found = fx.wrap(model, levels={"x": ["a", "b"]}).predict(pd.DataFrame({"x": [None, "a"]}))
    assert found[0] == (as_code if code == -1 else other)


def test_a_whole_number_input_takes_no_fraction():
    model = load(make_model([make_node("Cast", ["x"], ["y"], to=1)], 1, np.int64))
    assert model.predict(ONE).tolist() == [0, 1]
    with pytest.raises(fx.FairexplainError, match=r"cannot hold the data's 0\.5"):
        model.predict(ONE / 2)


def test_raw_scores_are_no_probabilities():
    given = {"classlabels_ints": [0, 1], "coefficients": [1e-6], "intercepts": [0.5]}
    node = make_node("LinearClassifier", ["x"], ["y", "z"], domain="ai.onnx.ml", **given)
    linear = make_model([node], 1)
    linear.graph.output.add(name="z")
    # The last two give a score from 0 to 1, beside 1 minus that.
    for proto in (stump(classes=[0, 1]), stump((0.1, 0.4), [0, 1], base_values=[0.2]), linear):
        with pytest.raises(fx.FairexplainError, match="A threshold needs"):
            fx.wrap(load(proto), favorable=1, threshold=0.5)
    assert load(stump((0.1, 0.4), [0, 1])).has_proba


def test_a_label_that_is_not_the_likeliest_class_is_not_proved():
    model = load(stump((0.2, 0.7), [0, 1], post_transform="LOGISTIC"))
    assert model.predict(ONE).tolist() == [0, 1]  # though both chances are above a half
    with pytest.raises(Opaque):
        structure_of(model)


def _hide(tensor, place):
    """A model with this tensor somewhere."""
    proto, constant = stump(), make_node("Constant", [], ["c"], value=tensor)
    sparse = onnx.SparseTensorProto(values=tensor, indices=from_array(np.zeros(1, int)), dims=[1])
    inner = onnx.helper.make_graph([], "inner", [], [], [tensor])
    match place:
        case "initializer":
            proto.graph.initializer.append(tensor)
        case "sparse":
            proto.graph.sparse_initializer.append(sparse)
        case "attribute":
            proto.graph.node.append(constant)
        case "subgraph":
            proto.graph.node.append(make_node("If", ["x"], ["c"], then_branch=inner))
        case "function":
            proto.functions.add(domain="own", name="f", node=[constant])
    return proto


@pytest.mark.parametrize("place", ["initializer", "sparse", "attribute", "subgraph", "function"])
def test_a_file_that_refers_to_another_is_refused(place):
    tensor = onnx.TensorProto(name="t", data_type=1, dims=[1], data_location=1)
    tensor.external_data.add(key="location", value="weights.bin")
    with pytest.raises(fx.FairexplainError, match="refers to other files"):
        load(_hide(tensor, place))


@pytest.mark.parametrize("domain", ["com.microsoft", ""])
def test_a_custom_operator_is_refused(domain):
    with pytest.raises(fx.FairexplainError, match="custom operator"):
        load(make_model([make_node("QuickGelu", ["x"], ["y"], domain=domain)], 1))


@pytest.mark.parametrize(
    ("changed", "fault"),
    [
        ({"nodes_modes": ["BRANCH_LEQ", "LEAF", "BRANCH_LEQ"]}, "back into itself"),
        ({"nodes_falsenodeids": [7, 0, 0]}, "outside itself"),
        ({"target_ids": [0, 9]}, "outside itself"),
        ({"nodes_values": [0.5]}, "differ in size"),
    ],
)
def test_damaged_trees_are_found(changed, fault):
    with pytest.raises(ValueError, match=fault):
        load(stump(**changed))


def test_a_graph_that_loops_for_some_rows_fails_alone(monkeypatch):
    """It passes its trial, since it counts to 10 ** 18 only for the number 7."""
    value = onnx.helper.make_tensor_value_info
    passed = [value("go", 9, []), value("v", 1, None)]
    steps = [make_node("Identity", [name], [f"next {name}"]) for name in ("go", "v")]
    results = [value("next go", 9, []), value("next v", 1, None)]
    body = onnx.helper.make_graph(steps, "body", [value("turn", 7, []), *passed], results)
    nodes = [
        make_node("ReduceMax", ["x"], ["most"], keepdims=0),
        make_node("Equal", ["most", "seven"], ["is seven"]),
        make_node("Loop", ["turns", "is seven", "x"], ["y"], body=body),
    ]
    constants = [from_array(np.array(7, "float32"), "seven"), from_array(np.array(10**18), "turns")]
    model = load(make_model(nodes, 1, initializer=constants))
    assert model.predict(ONE).tolist() == [0, 1]
    with monkeypatch.context() as patch, pytest.raises(fx.FairexplainError, match="Timed out"):
        patch.setattr(runtime, "SECONDS", 0.2)
        model.predict(7 * ONE)
    assert model.predict(ONE).tolist() == [0, 1]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_a_forked_child_get_their_own_answers():
    model = load(make_model([make_node("Neg", ["x"], ["y"])], 1))

    def is_right(number):
        return model.predict(ONE + number).tolist() == [-number, -number - 1]

    with ThreadPoolExecutor(3) as threads:
        answers = threads.map(is_right, range(60))
        if not (child := os.fork()):
            try:
                os._exit(0 if is_right(99) else 1)
            finally:
                os._exit(2)
        assert all(answers)
    assert os.waitpid(child, 0)[1] == 0
    assert is_right(100)


@pytest.mark.parametrize("library", ["onnx", "onnxruntime"])
def test_the_extra_is_named(library, monkeypatch):
    content = stump().SerializeToString()
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(fx.FairexplainError, match="Install the onnx extra"):
        api.checked_file(content)
