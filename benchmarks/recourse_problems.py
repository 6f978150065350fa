"""The counterfactual problems, and an independent check of any tool's rows.

This does not import fairexplain, so that DiCE's environment can import it too.
"""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import moocore
import numpy as np
import pandas as pd
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

DATA = Path(__file__).parent.parent / "data"
MODELS = ("logistic", "forest", "mlp")
_VITALS = ["RestingBP", "Cholesterol", "MaxHR"]
_TERMS = ["housing", "status", "other_installment_plans", "installment_rate", "savings"]


@dataclass(frozen=True)
class Problem:
    """A model whose desired outcome is 1, and the test rows that it refuses, the nearest first."""

    model: Any
    train: pd.DataFrame
    refused: pd.DataFrame
    actionable: list[str]
    #: The step of each actionable number.
    steps: dict[str, float]
    #: The thesis's population and generations.
    published: tuple[int, int]

    def spread(self, count: int) -> list[pd.DataFrame]:
        """People at even ranks within the nearer half, where most have a way."""
        ranks = (np.arange(count) + 0.5) / count * len(self.refused) / 2
        return [self.refused.iloc[[int(rank)]] for rank in ranks]

    def shares(self, person: pd.DataFrame, rows: pd.DataFrame) -> np.ndarray:
        """Each change as a share of its range, or 0 or 1 for a category."""
        shares = np.empty((len(rows), len(self.actionable)))
        for place, name in enumerate(self.actionable):
            own = person[name].iloc[0]
            if name in self.steps:
                shares[:, place] = abs(rows[name].astype(float) - own) / np.ptp(self.train[name])
            else:
                shares[:, place] = rows[name] != own
        return shares.round(9)

    def check(self, person: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
        """For each row, whether it is valid, allowed, tight and not dominated."""
        if not len(rows):
            return pd.DataFrame(columns=["valid", "allowed", "tight", "efficient"], dtype=bool)
        rows = rows[self.train.columns].reset_index(drop=True)
        own, shares = person.iloc[0], self.shares(person, rows)
        allowed = (rows == own).drop(columns=self.actionable).all(axis=1)
        cuts = []
        for name, changed in zip(self.actionable, shares.T > 0, strict=True):
            moved = rows[changed]
            cuts.append(moved.assign(**{name: own[name]}))
            if name in self.steps:
                known = pd.concat([self.train[name], person[name]])
                allowed &= rows[name].between(known.min(), known.max())
                back = np.sign(moved[name] - own[name]) * self.steps[name]
                cuts.append(moved.assign(**{name: (moved[name] - back).round(9)}))
        tried = pd.concat(cuts)
        return pd.DataFrame(
            {
                "valid": self.model.predict(rows) == 1,
                "allowed": allowed,
                "tight": ~rows.index.isin(tried.index[self.model.predict(tried) == 1]),
                "efficient": moocore.is_nondominated(shares, keep_weakly=True),
            }
        )


def problem(name: str) -> Problem:
    """Such as "heart3-forest": heart3, heart4 or loans, with one of ``MODELS``."""
    family, model = name.split("-")
    if family == "loans":
        table = pd.read_csv(DATA / "loans.csv")
        wanted = table.pop("credit_risk") == "good"
        steps = {"duration": 1.0, "amount": 1.0}
        actionable, held_out, published = [*_TERMS, *steps], 0.3, (150, 450)
    else:
        table = pd.read_csv(DATA / "heart.csv").query("Cholesterol > 0")
        wanted = table.pop("HeartDisease") == 0
        steps = dict.fromkeys(_VITALS, 1.0) | ({"Oldpeak": 0.1} if family == "heart4" else {})
        actionable, held_out = list(steps), 0.15
        published = (450, 2000) if family == "heart4" else (150, 1500)
    train, test, y, _ = train_test_split(
        table, wanted.astype(int), test_size=held_out, stratify=wanted, random_state=1
    )
    fitted = _pipeline(model, train).fit(train, y)
    refused = test[fitted.predict(test) == 0]
    nearest_first = np.argsort(fitted.predict_proba(refused)[:, 0], kind="stable")
    return Problem(fitted, train, refused.iloc[nearest_first], actionable, steps, published)


def _pipeline(model: str, train: pd.DataFrame) -> Pipeline:
    numbers = list(train.select_dtypes("number"))
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encode = ColumnTransformer([("numbers", StandardScaler(), numbers)], remainder=levels)
    last = {
        "logistic": LogisticRegression(max_iter=1000),
        "forest": RandomForestClassifier(random_state=1),
        "mlp": MLPClassifier((128, 64), early_stopping=True, random_state=1),
    }
    return Pipeline([("encode", encode), ("decide", last[model])])
