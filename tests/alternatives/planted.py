"""Borrowers whose groups repay alike, and champions that do or do not treat them alike."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import fairexplain as fx

ROLES = {"target": "default", "favorable": 0}
READ = ["income", "debts [kEUR]", "store spend"]


def borrowers(count, seed=0):
    """What women spend in one store is low whatever their merit, which income tells as well."""
    random = np.random.default_rng(seed)
    merit, debts, noise, luck = random.normal(size=(4, count))
    is_woman = random.random(count) < 0.4
    return pd.DataFrame(
        {
            "income": (50 + 10 * merit + noise).round().astype(int),
            "debts [kEUR]": (10 + 3 * debts).round().astype(int),
            "store spend": (30 + 5 * merit - 12 * is_woman + random.normal(size=count)).round(),
            "home": pd.Categorical(random.choice(["own", "rent", None], count)),
            "sex": np.where(is_woman, "f", "m"),
            "age": random.integers(18, 80, count),
            "default": (merit - 0.5 * debts + luck < -0.8).astype(int),
        }
    )


def champion(rows, read):
    """It predicts default and approves seven in ten. It leans on the store as much as on income."""
    model = LogisticRegression().fit(rows[read], rows["default"])
    model.coef_[0, 2:] = 2 * model.coef_[0, 0]
    cut_off = np.quantile(model.predict_proba(rows[read])[:, 0], 0.3)
    return fx.wrap(model, favorable=0, threshold=cut_off)


def lowest_ratio(approved, *groups):
    rates = [pd.Series(approved).groupby(np.asarray(each)).mean() for each in groups]
    return min(each.min() / each.max() for each in rates)
