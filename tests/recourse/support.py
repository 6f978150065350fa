"""A small world of loan applicants, and a brute force that shares no code with the solvers."""

import itertools
from functools import cache

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

from fairexplain.datasets.dataset import Outcome
from fairexplain.datasets.variants import Variants
from fairexplain.models.encoding import Encoder
from fairexplain.models.families import FAMILIES
from fairexplain.models.families.family import Training
from fairexplain.models.searched import OperatingPoint, SearchedModel

SAVINGS = ["none", "low", "mid", "high"]
ACTIONABLE = ["income", "debt", "savings", "home"]
STEPS = {"income": 1, "debt": 0.1, "years": 1}


@cache
def applicants():
    """Features, a noisy quantity, and the decision that follows from it."""
    random, count = np.random.default_rng(7), 400
    x = pd.DataFrame(
        {
            "income": random.integers(10, 26, count),
            "debt": random.integers(0, 11, count) / 10,
            "savings": pd.Categorical(random.choice(SAVINGS, count), SAVINGS, ordered=True),
            "home": random.choice(["rent", "own", "free"], count),
            "years": random.integers(0, 9, count),
            "sex": random.choice(["f", "m"], count),
        }
    )
    merit = (
        0.25 * x.income
        - 2 * x.debt
        + 0.5 * x.savings.cat.codes
        + 0.8 * (x.home == "own")
        + 0.6 * x.years
        + 0.8 * (x.sex == "m")
        + random.normal(0, 0.8, count)
    )
    return x, merit, pd.Series(np.where(merit > merit.quantile(0.6), "yes", "no"))


def pipeline(estimator, y=None):
    x, _, decision = applicants()
    encode = make_column_transformer(
        (StandardScaler(), ["income", "debt", "years"]),
        (OrdinalEncoder(categories=[SAVINGS]), ["savings"]),
        (OneHotEncoder(), ["home", "sex"]),
    )
    return make_pipeline(encode, estimator).fit(x, decision if y is None else y)


def searched(family, params, threshold, blend, proxy=None):
    x, _, decision = applicants()
    encoder, variants = Encoder.fit(x), Variants.of(x, ["sex"], proxy=proxy)
    encoded, sensitive = encoder.transform(x), encoder.outputs(["sex"])
    rows = Training(encoded, (decision == "yes").to_numpy(), encoded[:, sensitive], sensitive)
    scorer, outcome = FAMILIES[family].fit(rows, params, 0), Outcome("loan", "yes", "no")
    return SearchedModel(encoder, scorer, variants, outcome, OperatingPoint(threshold, blend))


def gives(model, desired):
    """A function from rows to whether the model, or each of a list, gives the outcome."""

    def valid(rows):
        outputs = [each.predict(rows) for each in (model if isinstance(model, list) else [model])]
        if not isinstance(desired, tuple):
            return np.all([output == desired for output in outputs], axis=0)
        low = -np.inf if desired[0] is None else desired[0]
        high = np.inf if desired[1] is None else desired[1]
        return np.all([(output >= low) & (output <= high) for output in outputs], axis=0)

    return valid


def refused(valid, count, data=None):
    data = applicants()[0] if data is None else data
    people = data[~valid(data)]
    return [people.iloc[[place]] for place in range(count)]


def all_rows(person, data, names, values=None):
    """The person with every combination of values. By default, those that occur in the data."""
    choices = [(values or {}).get(name, data[name].dropna().unique()) for name in names]
    choices = [{*each, person[name].iloc[0]} for name, each in zip(names, choices, strict=True)]
    grid = pd.DataFrame(itertools.product(*choices), columns=names)
    rows = person.iloc[[0] * len(grid)].reset_index(drop=True)
    return rows.assign(**{name: grid[name].astype(data[name].dtype) for name in names})


def distances(person, rows, names):
    columns = []
    for name in names:
        own, values = person[name], rows[name]
        if getattr(values.dtype, "ordered", False):
            own, values = own.cat.codes, values.cat.codes
        if pd.api.types.is_numeric_dtype(values) and values.dtype != bool:
            columns.append((values.astype(float) - float(own.iloc[0])).abs().round(5))
        else:
            columns.append(values != own.iloc[0])
    return np.column_stack(columns).astype(float)


def efficient(costs):
    """By pairwise comparison. In order of their sums, a row's dominators come before it."""
    kept = []
    for place in np.argsort(costs.sum(axis=1), kind="stable"):
        front = costs[kept]
        if not ((front <= costs[place]).all(axis=1) & (front < costs[place]).any(axis=1)).any():
            kept.append(place)
    return kept


def as_set(rows, names=ACTIONABLE):
    return set(rows[names].itertuples(index=False, name=None))


def pareto_set(valid, person, names=ACTIONABLE, *, data=None, values=None, costs=None):
    rows = all_rows(person, applicants()[0] if data is None else data, names, values)
    rows = rows[valid(rows)]
    apart = distances(person, rows, names)
    return as_set(rows.iloc[efficient(apart if costs is None else costs(apart, rows))], names)


def assert_exact(answer, expected, names=ACTIONABLE):
    assert answer.status == ("complete" if expected else "impossible"), answer.reason
    assert as_set(answer.rows, names) == expected
    assert len(answer.rows) == len(expected)


def assert_guarantees(answer, valid, person, names=ACTIONABLE, steps=STEPS):
    """Every row is valid, leaves frozen columns alone, is tight, and is not dominated."""
    rows = answer.rows
    assert len(rows)
    assert valid(rows).all()
    frozen = person.drop(columns=names).iloc[[0] * len(rows)].reset_index(drop=True)
    pd.testing.assert_frame_equal(rows.drop(columns=names), frozen)
    apart = distances(person, rows, names)
    np.testing.assert_allclose(answer.distances, apart, atol=1e-5)
    assert len(efficient(apart)) == len(rows) == len(as_set(rows, names))
    for name, changed in zip(names, apart.T > 0, strict=True):
        own, moved = person[name].iloc[0], rows[changed]
        cuts = [pd.Series(own, moved.index)]
        if name in steps:
            cuts.append((moved[name] - np.sign(moved[name] - own) * steps[name]).round(6))
        for cut in cuts if len(moved) else ():
            assert not valid(moved.assign(**{name: cut.astype(rows[name].dtype)})).any(), name
