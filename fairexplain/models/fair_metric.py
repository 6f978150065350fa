"""SenSeI's fair distance, which ignores the directions that reveal a sensitive attribute."""

import numpy as np


def fair_metric(x: np.ndarray, sensitive: np.ndarray, sensitive_inputs: np.ndarray) -> np.ndarray:
    """The matrix ``I - QQ'``, under which a move along a sensitive direction costs nothing.

    Q spans the sensitive inputs' own axes, and the directions in which logistic regressions
    predict them from the other inputs. inFairness's own version of this is unseeded, and gives
    an invalid metric when two directions are parallel, as those of a binary attribute are.
    """
    from scipy.linalg import orth
    from sklearn.linear_model import LogisticRegression

    identity = np.eye(x.shape[1])
    others = x.copy()
    others[:, sensitive_inputs] = 0
    directions = list(identity[sensitive_inputs])
    for column in sensitive.T:
        above = column > column.mean()
        if above.any():
            slope = LogisticRegression(C=0.1, max_iter=200).fit(others, above).coef_[0]
            directions.append(slope / (np.linalg.norm(slope) or 1))
    if not directions:
        return identity
    basis = orth(np.array(directions).T, rcond=1e-2)
    return identity - basis @ basis.T
