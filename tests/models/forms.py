"""What a structure says about some rows, by the contract of ``TreeSum`` alone."""

import numpy as np
from scipy.special import expit, softmax

LINKS = {
    "identity": lambda z: z,
    "logit": expit,
    "half_logit": lambda z: expit(2 * z),
    "log": np.exp,
    "signed_root": lambda z: z * np.abs(z),
    "softmax": lambda z: softmax(z, axis=1),
    "one_vs_rest": expit,
}


def tree_scores(form, encoded):
    """One row a row, and one column a score. Each tree must keep to its own run of nodes."""
    x = encoded.astype(form.dtype)
    total = np.tile(form.base.astype(float), (len(x), 1))
    for root, end in zip(form.roots, [*form.roots[1:], len(form.feature)], strict=True):
        nodes = np.full(len(x), root)
        while len(rows := np.flatnonzero(form.feature[nodes] >= 0)):
            at = nodes[rows]
            left = form.goes_left(at, x[rows, form.feature[at], None])[:, 0]
            nodes[rows] = np.where(left, form.left[at], form.right[at])
            assert ((nodes >= root) & (nodes < end)).all()
        total += form.value[nodes]
    return total
