"""The MLP's own training loop, against scikit-learn's."""

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier
from sklearn.utils import compute_sample_weight
from sklearn.utils.validation import has_fit_parameter

from fairexplain.models.families import FAMILIES
from fairexplain.models.families.family import Training


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.skipif(
    not has_fit_parameter(MLPClassifier(), "sample_weight"), reason="It takes weights from 1.7."
)
@pytest.mark.parametrize("solver", ["adam", "sgd"])
@pytest.mark.parametrize(
    ("people", "layers", "activation", "weights"),
    [
        (700, 1, "logistic", None),
        (700, 2, "relu", "balanced"),
        (700, 3, "tanh", None),
        (25, 2, "relu", "balanced"),  # too few to hold any out
    ],
)
def test_the_weights_are_scikit_learns(people, layers, activation, weights, solver):
    """A stored trial is fitted again from its record, so not one bit may differ."""
    generator = np.random.default_rng(0)
    x = generator.normal(size=(people, 6)).astype(np.float32)
    y = x[:, 0] * x[:, 1] + x[:, 2] + generator.normal(size=people) > 0.5
    shared = {"activation": activation, "solver": solver, "alpha": 0.01, "learning_rate_init": 0.05}
    params = {"n_hidden_layers": layers, "n_neurons": 17, "class_weight": weights, **shared}
    ours = FAMILIES["mlp"].fit(Training(x, y, x[:, :1], np.array([0])), params, 3)
    theirs = MLPClassifier(
        (17,) * layers, early_stopping=people > 25, max_iter=500, random_state=3, **shared
    ).fit(x, y, sample_weight=compute_sample_weight(weights, y))
    assert [each.tolist() for each in (*ours.weights, *ours.biases)] == [
        each.tolist() for each in (*theirs.coefs_, *theirs.intercepts_)
    ]
