"""Multi-layer perceptron. The paper's space is its Table 3."""

from __future__ import annotations

from fairexplain.models.families.family import (
    CLASS_WEIGHT,
    Choice,
    Family,
    Params,
    Range,
    Space,
    Training,
    class_weight,
)
from fairexplain.models.families.mlp_training import train
from fairexplain.models.scorers import Network


def fit(rows: Training, params: Params, seed: int) -> Network:
    from sklearn.utils import compute_sample_weight

    row_weights = compute_sample_weight(class_weight(params), rows.y)
    return train(rows.x, rows.y, row_weights, params, seed)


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
