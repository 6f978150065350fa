"""Loading untrusted skops files, with an allowlist of the types that they may hold.

skops trusts scikit-learn's estimators and NumPy's element-wise functions by itself. It looks only
at types, so ``soundness`` and ``formats`` check the content.
"""

from __future__ import annotations

import io
import json
import zipfile
from collections.abc import Iterator
from typing import Any

from fairexplain.concurrency import ignore_warnings
from fairexplain.errors import FairexplainError, UnusableFile, listing
from fairexplain.memory import require_memory
from fairexplain.models.extras import blame_extra
from fairexplain.models.formats.embedded import check_boosters
from fairexplain.models.parts import parts_of
from fairexplain.models.scorers import Trees
from fairexplain.models.soundness import make_sound
from fairexplain.models.stored_trees import read_trees
from fairexplain.models.versions import other_scikit_learn, refuse_scikit_learn

MOST_BYTES = 2 * 1024**3

_BOOSTERS = ("lightgbm.basic.Booster", "xgboost.core.Booster")
_OBJECTS = (
    *_BOOSTERS,
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "scipy.interpolate._bsplines.BSpline",
    "scipy.interpolate._bsplines._BSpline",  # which later versions keep within that one
    "sklearn._loss.loss.HalfTweedieLoss",
    "sklearn._loss.loss.HalfTweedieLossIdentity",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.compose._column_transformer._RemainderColsList",  # in version 1.6
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.impute._iterative.IterativeImputer",
    "sklearn.metrics._scorer._CurveScorer",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.metrics._scorer._Scorer",
    "sklearn.model_selection._search_successive_halving.HalvingGridSearchCV",
    "sklearn.model_selection._search_successive_halving.HalvingRandomSearchCV",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.utils._metadata_requests.MetadataRequest",
    "sklearn.utils._metadata_requests.MethodMetadataRequest",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
)
#: A tuned threshold asks its metric which label is the positive one.
_METRICS = (
    *("accuracy_score", "balanced_accuracy_score", "cohen_kappa_score", "f1_score", "fbeta_score"),
    *("jaccard_score", "matthews_corrcoef", "precision_score", "recall_score"),
)
_FUNCTIONS = (
    "numpy.clip",
    "numpy.nan_to_num",
    "scipy._lib.array_api_compat.numpy._aliases.asarray",
    "sklearn.feature_selection._univariate_selection.chi2",
    "sklearn.feature_selection._univariate_selection.f_classif",
    *(f"sklearn.metrics._classification.{name}" for name in _METRICS),
    "sklearn.metrics._ranking.roc_auc_score",
    "sklearn.utils.validation.check_array",
)
#: What a column selector selects by.
_TYPES = (
    *("builtins.object", "numpy.floating", "numpy.integer", "numpy.number"),
    *("pandas.CategoricalDtype", "pandas.StringDtype"),
)
#: Each name, with the one way in which skops may build it. A booster is trusted as a fitted
#: object, and not as a class to call: its constructor takes a path.
TRUSTED = {
    **dict.fromkeys(_OBJECTS, "ObjectNode"),
    **dict.fromkeys(_FUNCTIONS, "FunctionNode"),
    **dict.fromkeys(_TYPES, "TypeNode"),
    "collections.OrderedDict": None,
    "functools.partial": "PartialNode",
    "numpy.dtype": None,
    "sklearn.impute._iterative._ImputerTriplet": "TupleNode",
    "sklearn.tree._tree.Tree": "TreeNode",
    "sklearn.utils._bunch.Bunch": None,
}
#: Attributes of scikit-learn's estimators that no decision needs. One that holds anything off the
#: list is left out unread, which is safer than a longer list: a SciPy distribution runs source
#: code from the file as it is loaded. A nearest-neighbor ``_tree`` is built again from its rows.
_SPARE = {
    *("param_grid", "param_distributions", "best_params_", "cv_results_", "cv", "_checked_cv_orig"),
    *("scoring", "scorer_", "_scorer", "score_func", "_tree"),
}
_NONE = {"__class__": "str", "__module__": "builtins", "__loader__": "JsonNode", "content": "null"}


def load_checked(content: bytes, *, is_stored: bool = False) -> tuple[Any, str | None]:
    """The object in a skops file, if all that it needs is on the trust list.

    With it comes the version of scikit-learn that wrote it, if that was another. Only a stored
    file may be of another, and its boosters were tried when it came in.
    """
    from fairexplain.models import skops_io

    saved_with = None
    try:
        schema = _schema(content)
        saved_with = other_scikit_learn(_versions(schema))
        trees = _take_trees(content, schema) if saved_with else None
        if trees is not None:
            content, saved_with = _with_schema(content, schema), None
        if saved_with and not is_stored:
            raise refuse_scikit_learn(saved_with)
        content = _trusted_part(content, schema)
        if not is_stored and (libraries := _booster_libraries(schema)):
            check_boosters(content, libraries, list(TRUSTED))
        with ignore_warnings():
            loaded = skops_io.loads(content, trusted=list(TRUSTED))
        for part in parts_of(loaded):
            make_sound(part)
    except MemoryError:
        raise
    except Exception as error:  # a damaged file can fail in any library that it names
        blame_extra(error)
        refusal = refuse_scikit_learn(saved_with) if saved_with else _explain(error)
        raise refusal from error
    if trees is not None:
        loaded["scorer"] = trees
    return loaded, saved_with


def untrusted_types(content: bytes) -> list[str]:
    from fairexplain.models import skops_io

    return sorted(set(skops_io.get_untrusted_types(data=content)) - set(TRUSTED))


def require_unpacked_within(size: int) -> None:
    if size > MOST_BYTES:
        raise UnusableFile(
            f"The model file unpacks to more than {MOST_BYTES / 1024**3:g} GB, which is the limit."
        )
    require_memory(3 * size, "the model file")


def _explain(error: Exception) -> FairexplainError:
    if isinstance(error, FairexplainError):
        return FairexplainError(str(error))
    if isinstance(error, ImportError):
        return FairexplainError(
            f"The model needs a package that is not installed ({error}). Install it beside "
            "fairexplain."
        )
    return FairexplainError(
        f"The model file is damaged, or is not a skops file ({error}). Save it again with "
        "skops.io.dump(model, 'model.skops')."
    )


def _schema(content: bytes) -> Any:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        require_unpacked_within(sum(member.file_size for member in archive.infolist()))
        require_memory(10 * archive.getinfo("schema.json").file_size, "the model file")
        return json.loads(archive.read("schema.json"))


def _trusted_part(content: bytes, schema: Any) -> bytes:
    """The file without the spare attributes that are off the list. Anything else off it fails."""
    if refused := _refused(content, schema):
        for attributes in _estimators(schema):
            for key in _SPARE & attributes.keys():
                if any(name in refused for name, _ in _nodes(attributes[key])):
                    attributes[key] = _NONE
        content = _with_schema(content, schema)
        refused = _refused(content, schema)
    if refused:
        raise UnusableFile(
            f"The model file holds code that is not on the trust list: {listing(sorted(refused))}.",
            "If you trust its source, hand the model in from Python with fairexplain.add_model, "
            "or as a joblib file with `fairexplain add-model --trusted`.",
        )
    return content


def _refused(content: bytes, schema: Any) -> set[str]:
    nodes = _nodes(schema)
    misused = {name for name, node in nodes if TRUSTED.get(name) not in (None, node["__loader__"])}
    return misused | set(untrusted_types(content))


def _nodes(schema: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object that the schema describes, with the name of its type."""
    for node in parts_of(schema):
        if isinstance(node, dict) and isinstance(node.get("__loader__"), str):
            yield f"{node.get('__module__')}.{node.get('__class__')}", node


def _booster_libraries(schema: Any) -> list[str]:
    return sorted({name.partition(".")[0] for name, _ in _nodes(schema) if name in _BOOSTERS})


def _estimators(schema: Any) -> Iterator[dict[str, Any]]:
    """The attributes of each of scikit-learn's estimators, which all record its version."""
    for _, node in _nodes(schema):
        if node["__loader__"] == "DictNode" and "_sklearn_version" in node["content"]:
            yield node["content"]


def _versions(schema: Any) -> Iterator[tuple[str, Any]]:
    """The class of each of scikit-learn's estimators, and the version that it records."""
    for _, node in _nodes(schema):
        state = (
            node.get("content", {}).get("content") if node["__loader__"] == "ObjectNode" else None
        )
        if isinstance(state, dict) and "_sklearn_version" in state:
            yield node["__class__"], json.loads(state["_sklearn_version"]["content"])


def _take_trees(content: bytes, schema: Any) -> Trees | None:
    """The trees of a study's candidate, which then leave the schema."""
    if schema["__loader__"] != "DictNode" or not {"recipe", "scorer"} <= schema["content"].keys():
        return None
    trees = read_trees(content, schema["content"]["scorer"])
    if trees is not None:
        schema["content"]["scorer"] = _NONE
    return trees


def _with_schema(content: bytes, schema: Any) -> bytes:
    written = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(written, "w") as new:
        new.writestr("schema.json", json.dumps(schema))
        for name in set(old.namelist()) - {"schema.json"}:
            new.writestr(name, old.read(name))
    return written.getvalue()
