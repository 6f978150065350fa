"""Training a multi-layer perceptron exactly as scikit-learn's ``MLPClassifier`` does, but sooner.

The draws and the arithmetic are the library's, in its order, so a seed gives the same weights. On
batches this small, the library spends most of a fit on checking arrays and on a loss that early
stopping never reads. Here neither is done, and all layers are updated as one array.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit, xlogy

from fairexplain.models.families.family import Params
from fairexplain.models.scorers import Network

_MOST_EPOCHS = 500
#: Early stopping holds out a tenth of the rows, which must hold both classes.
_LEAST_TO_STOP_EARLY = 15
# The rest are scikit-learn's defaults.
_BATCH = 200
_HELD_OUT = 0.1
_PATIENCE, _TOLERANCE = 10, 1e-4
_MOMENTUM, _SQUARE_DECAY, _EPSILON = 0.9, 0.999, 1e-8

#: Each activation, which overwrites its input.
_ACTIVATIONS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "relu": lambda z: np.maximum(z, 0, out=z),
    "tanh": lambda z: np.tanh(z, out=z),
    "logistic": lambda z: expit(z, out=z),
}
#: A gradient, carried back through each activation, given that activation's output.
_DERIVATIVES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    "relu": lambda gradient, output: gradient * (output != 0),
    "tanh": lambda gradient, output: gradient * (1 - output**2),
    "logistic": lambda gradient, output: gradient * output * (1 - output),
}


def train(
    x: np.ndarray, y: np.ndarray, row_weights: np.ndarray, params: Params, seed: int
) -> Network:
    """Fit until more than ten epochs in a row have brought no gain.

    The gain is in accuracy on held-out rows, whose best epoch is returned. With too few rows to
    hold any out, it is in the training loss, and the last epoch is returned.
    """
    from sklearn.metrics import accuracy_score
    from sklearn.model_selection import train_test_split

    generator = np.random.RandomState(seed)
    network = _Perceptron(x.shape[1], params, x.dtype, generator)
    stops_early = min(y.sum(), (~y).sum()) >= _LEAST_TO_STOP_EARLY
    if stops_early:
        x, held_x, y, held_y, row_weights, held_weights = train_test_split(
            x, y, row_weights, random_state=generator, test_size=_HELD_OUT, stratify=y
        )

    order, best, kept, stale = np.arange(len(y)), -np.inf, network.freeze(), 0
    for _ in range(_MOST_EPOCHS):
        order, loss = order[generator.permutation(len(y))], 0.0
        for batch in np.split(order, range(_BATCH, len(y), _BATCH)):
            outputs = network.forward(x.take(batch, axis=0))
            truth, weights = y[batch, None], row_weights[batch, None]
            if not stops_early:
                loss += network.measure_loss(outputs[-1], truth, weights) * len(batch)
            network.descend(outputs, truth, weights)
        if stops_early:
            decisions = network.forward(held_x)[-1][:, 0] > 0.5
            score = accuracy_score(held_y, decisions, sample_weight=held_weights)
        else:
            score = -loss / len(y)
        stale = stale + 1 if score < best + _TOLERANCE else 0
        if score > best:
            best, kept = score, network.freeze()
        if stale > _PATIENCE:
            break
    return kept if stops_early else network.freeze()


class _Perceptron:
    """A network in training, with one optimizer for all its weights and one for all its biases."""

    def __init__(
        self, inputs: int, params: Params, dtype: np.dtype, generator: np.random.RandomState
    ) -> None:
        self._activation, self._penalty = params["activation"], params["alpha"]
        sizes = [inputs, *[params["n_neurons"]] * params["n_hidden_layers"], 1]
        weights, biases = [], []
        for shape in itertools.pairwise(sizes):
            glorot = np.sqrt((2 if self._activation == "logistic" else 6) / sum(shape))
            weights.append(generator.uniform(-glorot, glorot, shape).astype(dtype))
            biases.append(generator.uniform(-glorot, glorot, shape[1]).astype(dtype))
        self._all_weights, self._weights = _join(weights)
        all_biases, self._biases = _join(biases)
        optimizer, rate = _OPTIMIZERS[params["solver"]], params["learning_rate_init"]
        self._weight_optimizer = optimizer(self._all_weights, rate)
        self._bias_optimizer = optimizer(all_biases, rate)

    def freeze(self) -> Network:
        """A copy of the network as it is now."""
        weights, biases = tuple(map(np.copy, self._weights)), tuple(map(np.copy, self._biases))
        return Network(weights, biases, self._activation)

    def forward(self, x: np.ndarray) -> list[np.ndarray]:
        """The input, and each layer's output. The last is the chance of the favorable outcome."""
        outputs, names = [x], [*[self._activation] * (len(self._weights) - 1), "logistic"]
        for weight, bias, name in zip(self._weights, self._biases, names, strict=True):
            sums = outputs[-1] @ weight
            sums += bias
            outputs.append(_ACTIVATIONS[name](sums))
        return outputs

    def descend(
        self, outputs: Sequence[np.ndarray], truth: np.ndarray, row_weights: np.ndarray
    ) -> None:
        """Take one step down the gradient of a batch's loss, given the batch's ``forward``."""
        errors = [outputs[-1] - truth]
        errors[0] *= row_weights
        for weight, output in zip(self._weights[:0:-1], outputs[-2:0:-1], strict=True):
            # With one column, a plain product is the same and several times as fast.
            back = errors[0] * weight.T if weight.shape[1] == 1 else errors[0] @ weight.T
            errors.insert(0, _DERIVATIVES[self._activation](back, output))
        pairs = zip(outputs[:-1], errors, strict=True)
        gradient = np.concatenate([(output.T @ error).ravel() for output, error in pairs])
        gradient += self._penalty * self._all_weights
        gradient /= (total := row_weights.sum())
        self._weight_optimizer.step(gradient)
        self._bias_optimizer.step(np.concatenate([error.sum(axis=0) for error in errors]) / total)

    def measure_loss(
        self, chances: np.ndarray, truth: np.ndarray, row_weights: np.ndarray
    ) -> float:
        """A batch's mean log loss, with the penalty on the weights."""
        least = np.finfo(chances.dtype).eps
        chances = chances.clip(least, 1 - least)
        log_loss = -(row_weights * (xlogy(truth, chances) + xlogy(~truth, 1 - chances))).sum()
        squares = self._all_weights @ self._all_weights
        return float((log_loss + 0.5 * self._penalty * squares) / row_weights.sum())


def _join(arrays: Sequence[np.ndarray]) -> tuple[np.ndarray, list[np.ndarray]]:
    """The arrays in one flat array, and each of them again as a view of that."""
    flat = np.concatenate([array.ravel() for array in arrays])
    parts = np.split(flat, np.cumsum([array.size for array in arrays[:-1]]))
    return flat, [part.reshape(array.shape) for part, array in zip(parts, arrays, strict=True)]


class _Nesterov:
    """Stochastic gradient descent with Nesterov's momentum, which changes ``values`` in place."""

    def __init__(self, values: np.ndarray, rate: float) -> None:
        self._values, self._rate, self._velocity = values, rate, np.zeros_like(values)

    def step(self, gradient: np.ndarray) -> None:
        descent = self._rate * gradient
        self._velocity = _MOMENTUM * self._velocity - descent
        self._values += _MOMENTUM * self._velocity - descent


class _Adam:
    """Adam (Kingma and Ba 2015), which changes ``values`` in place."""

    def __init__(self, values: np.ndarray, rate: float) -> None:
        self._values, self._rate, self._steps = values, rate, 0
        self._mean, self._square = np.zeros_like(values), np.zeros_like(values)

    def step(self, gradient: np.ndarray) -> None:
        self._steps += 1
        self._mean = _MOMENTUM * self._mean + (1 - _MOMENTUM) * gradient
        self._square = _SQUARE_DECAY * self._square + (1 - _SQUARE_DECAY) * gradient**2
        rate = self._rate * np.sqrt(1 - _SQUARE_DECAY**self._steps) / (1 - _MOMENTUM**self._steps)
        self._values -= rate * self._mean / (np.sqrt(self._square) + _EPSILON)


_OPTIMIZERS: dict[str, type[_Adam | _Nesterov]] = {"adam": _Adam, "sgd": _Nesterov}
