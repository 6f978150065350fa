"""What a structure says about some rows, by the contract of ``TreeSum`` alone."""

from functools import cache
from itertools import permutations

import numpy as np
from scipy.special import expit, softmax

import fairexplain as fx
from fairexplain.models.attribution.shapley import Shapley

LINKS = {
    "identity": lambda z: z,
    "logit": expit,
    "half_logit": lambda z: expit(2 * z),
    "log": np.exp,
    "signed_root": lambda z: z * np.abs(z),
    "softmax": lambda z: softmax(z, axis=1),
    "one_vs_rest": expit,
}


def goes_left(form, nodes, x):
    left = x <= form.threshold[nodes]
    if (by_code := form.code_set[nodes] >= 0).any():
        codes = np.nan_to_num(x[by_code]).clip(-1, form.left_codes.shape[1]).astype(int)
        padded = np.pad(form.left_codes, ((0, 0), (0, 1)))
        left[by_code] = padded[form.code_set[nodes[by_code]], codes]
    return np.where(np.isnan(x), form.missing_goes_left[nodes], left)


def tree_scores(form, encoded):
    """One row a row, and one column a score. Each tree must keep to its own run of nodes."""
    x = encoded.astype(form.dtype)
    total = np.tile(form.base.astype(float), (len(x), 1))
    for root, end in zip(form.roots, [*form.roots[1:], len(form.feature)], strict=True):
        nodes = np.full(len(x), root)
        while len(rows := np.flatnonzero(form.feature[nodes] >= 0)):
            at = nodes[rows]
            left = goes_left(form, at, x[rows, form.feature[at]])
            nodes[rows] = np.where(left, form.left[at], form.right[at])
            assert ((nodes >= root) & (nodes < end)).all()
        total += form.value[nodes]
    return total


def assert_exact_reasons(classifier, log_odds, rows):
    """Its exact Shapley values must be those of its own log-odds, averaged over every order."""
    people, background, names = rows[:4], rows[4:24], list(rows)
    own, others = (rows.take(k).reset_index(drop=True) for k in np.mgrid[:4, 4:24].reshape(2, -1))

    @cache
    def worth(kept):
        mixed = others.assign(**{name: own[name] for name in kept})
        return np.reshape(log_odds(mixed), (len(people), -1)).mean(axis=1)

    def gain(name, order):
        before = frozenset(order[: order.index(name)])
        return worth(before | {name}) - worth(before)

    expected = [np.mean([gain(name, each) for each in permutations(names)], 0) for name in names]
    found = Shapley(fx.wrap(classifier), 1, names, background).exact(people)
    np.testing.assert_allclose(found, np.transpose(expected), atol=1e-10)
