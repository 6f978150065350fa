"""Multi-layer perceptron. The paper's space is its Table 3."""

from __future__ import annotations

import numpy as np

from fairexplain.models.families.family import (
    CLASS_WEIGHT,
    Choice,
    Family,
    Params,
    Range,
    Space,
    Training,
    class_weight,
    is_balanced,
)
from fairexplain.models.scorers import Network

#: Early stopping holds out a tenth of the rows, which must hold both classes.
_LEAST_TO_STOP_EARLY = 15


def fit(rows: Training, params: Params, seed: int) -> Network:
    from sklearn.neural_network import MLPClassifier
    from sklearn.utils import compute_sample_weight
    from sklearn.utils.validation import has_fit_parameter

    model = MLPClassifier(
        (params["n_neurons"],) * params["n_hidden_layers"],
        activation=params["activation"],
        solver=params["solver"],
        alpha=params["alpha"],
        learning_rate_init=params["learning_rate_init"],
        early_stopping=bool(min(rows.y.sum(), (~rows.y).sum()) >= _LEAST_TO_STOP_EARLY),
        max_iter=500,
        random_state=seed,
    )
    if has_fit_parameter(model, "sample_weight"):  # from scikit-learn 1.7
        model.fit(rows.x, rows.y, sample_weight=compute_sample_weight(class_weight(params), rows.y))
    else:
        taken = _oversample(rows.y) if is_balanced(params) else slice(None)
        model.fit(rows.x[taken], rows.y[taken])
    return Network(tuple(model.coefs_), tuple(model.intercepts_), params["activation"])


def _oversample(y: np.ndarray) -> np.ndarray:
    """Every row's position, with those of the rarer class repeated until the classes are even."""
    rare, common = sorted((np.flatnonzero(y), np.flatnonzero(~y)), key=len)
    return np.concatenate([common, np.resize(rare, len(common))])


_PAPER: Space = {
    "n_hidden_layers": Range("Hidden layers", 1, 3, 1),
    "n_neurons": Range("Neurons a layer", 16, 256, 64, log=True),
    "activation": Choice("Activation", {"relu": "ReLU", "tanh": "Tanh", "logistic": "Logistic"}),
    "solver": Choice("Solver", {"adam": "Adam", "sgd": "SGD"}),
    "alpha": Range("Penalty", 1e-5, 1e-1, 1e-3, log=True),
    "learning_rate_init": Range("Learning rate", 1e-4, 1e-1, 3e-3, log=True),
}

FAMILY = Family(
    "Neural network (MLP)",
    fit,
    wide={**_PAPER, **CLASS_WEIGHT},
    paper=_PAPER,
    effort=lambda params: params["n_hidden_layers"] * params["n_neurons"],
)
