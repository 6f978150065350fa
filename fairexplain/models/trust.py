"""Reading a skops file from anyone: a fixed list of what it may hold, and checks of the content.

skops trusts scikit-learn's estimators and NumPy's element-wise functions by itself, but it looks
only at types. Trees index memory by the numbers that they hold, so those are checked here.
"""

from __future__ import annotations

import io
import json
import zipfile
from typing import Any

import numpy as np

from fairexplain.errors import FairexplainError, listing
from fairexplain.models.parts import parts_of

MOST_BYTES = 2 * 1024**3

_OBJECTS = (
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._scorer._CurveScorer",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.metrics._scorer._Scorer",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.utils._metadata_requests.MetadataRequest",
    "sklearn.utils._metadata_requests.MethodMetadataRequest",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
)
_FUNCTIONS = (
    "sklearn.feature_selection._univariate_selection.chi2",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.metrics._classification.accuracy_score",
    "sklearn.metrics._classification.balanced_accuracy_score",
    "sklearn.metrics._classification.f1_score",
    "sklearn.metrics._ranking.roc_auc_score",
    "sklearn.utils.validation.check_array",
)
#: Each name, with the one way in which skops may build it. A booster is trusted as a fitted
#: object, and not as a class to call: its constructor takes a path.
TRUSTED = {
    **dict.fromkeys(_OBJECTS, "ObjectNode"),
    **dict.fromkeys(_FUNCTIONS, "FunctionNode"),
    "collections.OrderedDict": None,
    "functools.partial": "PartialNode",
    "numpy.dtype": None,
    "sklearn.tree._tree.Tree": "TreeNode",
    "sklearn.utils._bunch.Bunch": None,
}


def load_checked(content: bytes) -> Any:
    """The object in a skops file, if everything in it is on the trust list."""
    import skops.io

    try:
        _require_trusted(content)
        loaded = skops.io.loads(content, trusted=list(TRUSTED))
        for part in parts_of(loaded):
            _require_sound(part)
    except FairexplainError:
        raise
    except ImportError as error:
        raise FairexplainError(
            f"The model needs a package that is not installed ({error}). Install it beside "
            "fairexplain."
        ) from error
    except Exception as error:  # a damaged file can fail in any library that it names
        raise FairexplainError(
            f"The model file is damaged, or is not a skops file ({error}). Save it again with "
            "skops.io.dump(model, 'model.skops')."
        ) from error
    return loaded


def untrusted_types(content: bytes) -> list[str]:
    import skops.io

    return sorted(set(skops.io.get_untrusted_types(data=content)) - set(TRUSTED))


def _require_trusted(content: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_BYTES:
            raise FairexplainError(
                f"The model file unpacks to more than {MOST_BYTES / 1024**3:g} GB, which is the "
                "limit. Hand the model in from Python with fairexplain.add_model."
            )
        schema = json.loads(archive.read("schema.json"))
    refused = set(untrusted_types(content))
    for node in parts_of(schema):
        if isinstance(node, dict) and isinstance(node.get("__loader__"), str):
            name = f"{node.get('__module__')}.{node.get('__class__')}"
            if TRUSTED.get(name) not in (None, node["__loader__"]):
                refused.add(name)
    if refused:
        raise FairexplainError(
            f"The model file holds code that is not on the trust list: {listing(sorted(refused))}. "
            "If you trust its source, hand the model in from Python with fairexplain.add_model, "
            "or as a joblib file with `fairexplain add-model --trusted`."
        )


def _require_sound(part: Any) -> None:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
    from sklearn.ensemble._forest import BaseForest
    from sklearn.ensemble._gb import BaseGradientBoosting
    from sklearn.tree import BaseDecisionTree

    if getattr(part, "__dict__", {}).get("input") in ("filename", "file"):
        raise FairexplainError(
            "The model holds a text vectorizer that opens the files named in its rows, which is "
            "not allowed. Fit it with input='content'."
        )
    boosters = HistGradientBoostingClassifier | HistGradientBoostingRegressor
    if isinstance(part, BaseDecisionTree | BaseForest | BaseGradientBoosting | boosters):
        width = getattr(part, "n_features_in_", 0)
        if not all(_stays_inside(inner, width) for inner in parts_of(part)):
            raise ValueError("a tree points outside itself")


def _stays_inside(part: Any, width: int) -> bool:
    """Whether every walk down a tree reads one of ``width`` inputs and ends at a leaf."""
    from sklearn.ensemble._hist_gradient_boosting.predictor import TreePredictor
    from sklearn.tree._tree import Tree

    if isinstance(part, Tree):
        if part.node_count != part.capacity:
            return False
        left, right, feature = part.children_left, part.children_right, part.feature
        splits = np.flatnonzero(left != -1)
    elif isinstance(part, TreePredictor):
        nodes = part.nodes
        left, right, feature = nodes["left"], nodes["right"], nodes["feature_idx"]
        splits = np.flatnonzero(nodes["is_leaf"] == 0)
        bitsets = nodes["bitset_idx"][splits][nodes["is_categorical"][splits] != 0]
        if (bitsets >= len(part.raw_left_cat_bitsets)).any():
            return False
    else:
        return True
    children, read = np.array([left[splits], right[splits]]), feature[splits]
    onward = (children > splits) & (children < len(left))
    return bool(len(left) and onward.all() and ((read >= 0) & (read < width)).all())
