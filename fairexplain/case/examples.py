"""The example models. Each is made on first use, and then kept like any other."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np

from fairexplain.case.adding import new_case, store_model
from fairexplain.case.case import Case
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.examples import EXAMPLES
from fairexplain.models.extras import require_library
from fairexplain.models.files import load_model
from fairexplain.models.knockouts import Knockout
from fairexplain.models.stating import wrap
from fairexplain.paths import APP_ROOT
from fairexplain.workspace import models
from fairexplain.workspace.store import Workspace

_CARDS_APPROVES = 0.75
_CARDS_SETTINGS = {
    "bands": {"age": [25, 62]},
    "reference": {"age": 40},
    "purpose": "An example. It estimates each card holder's chance of missing next month's "
    "payment, so that the riskiest quarter can be refused more credit.",
    "refusal": "We cannot raise your credit limit at this time.",
    "approval": "We can raise your credit limit.",
}

_KNOCKOUTS = (
    Knockout(
        'credit_history == "delay in paying off in the past"',
        reason="An earlier loan was repaid late",
    ),
    Knockout("duration > 48", reason="The term is longer than the 48 months that we offer"),
    Knockout(
        'employment_duration == "unemployed" and amount > 5000',
        reason="Without employment, we lend up to 5,000 DM",
    ),
)
_SCORECARD_REASONS = {
    "status": "The state of your checking account ({status})",
    "duration": "The length of the term, {duration}",
    "amount": "The size of the loan, {amount}",
    "credit_history": "Your record with earlier loans",
    "savings": "The amount of your savings ({savings})",
    "employment_duration": "The time in your present job ({employment_duration})",
    "other_installment_plans": "Your other installment plans",
}
_SCORECARD_WORDINGS = {
    "status": {
        'status == "no checking account"': "You have no checking account",
        'status == "... < 0 DM"': "Your checking account is overdrawn",
    },
    "savings": {'savings == "unknown/no savings account"': "We have no record of any savings"},
    "employment_duration": {'employment_duration == "unemployed"': "You are not employed"},
}
_SCORECARD_SETTINGS: dict[str, Any] = {
    "bands": {"age": [25, 62]},
    "reference": {"age": 40},
    "purpose": "An example, and no lender's own scorecard. Its points come from a logistic "
    "regression on weights of evidence, fitted on half of the loans. Its bins, cut-off, referral "
    "band and knock-outs were made up for the example.",
    "refusal": "We cannot offer you this loan.",
    "approval": "We can offer you this loan.",
}


def example_id(name: str) -> str:
    """The id of an example's model, which is stored if the workspace lacks it."""
    key = f"m-{name}"
    with Workspace.open().read() as db:
        is_stored = any(stored.id == key for stored in models.listed(db))
    return key if is_stored else store_model(EXAMPLE_MODELS[name](), key=key)


def _fit_cards() -> Case:
    """It predicts default, reads no sensitive column, and approves three in four of its rows."""
    from sklearn.model_selection import train_test_split

    require_library("lightgbm")
    from lightgbm import LGBMClassifier

    data = EXAMPLES["cards"]()
    frame, outcomes = data.frame, data.frame[data.target]
    parts = train_test_split(frame, test_size=0.3, stratify=outcomes, random_state=0)
    train, held_out = (part.sort_index() for part in parts)
    read = [name for name in data.features if name not in data.sensitive]
    booster = LGBMClassifier(
        n_estimators=200, learning_rate=0.05, random_state=0, n_jobs=1, verbose=-1
    ).fit(train[read], train[data.target])
    repays = np.asarray(booster.predict_proba(train[read]))[:, 0]
    cut_off = round(float(np.quantile(repays, 1 - _CARDS_APPROVES)), 2)
    return new_case(
        wrap(booster, favorable=data.favorable, threshold=cut_off),
        replace(data, frame=train),
        name="Card defaults, by LightGBM",
        holdout=Dataset(held_out, f"{data.name} holdout"),
        **_CARDS_SETTINGS,
    )


def _read_scorecard() -> Case:
    """A table of points for the loans, with a referral band and knock-outs."""
    data, table = EXAMPLES["loans"](), load_model(APP_ROOT / "data" / "scorecard.csv")
    reasons = {
        f"R{number:02}": {
            "text": text,
            "columns": [column],
            "when": _SCORECARD_WORDINGS.get(column, {}),
        }
        for number, (column, text) in enumerate(_SCORECARD_REASONS.items(), 1)
    }
    codebook = dict(data._codebook) | {
        "labels": {name: data.codebook.spoken(name) for name in data.frame},
        "reasons": reasons,
        "immutable": ["credit_history", "employment_duration"],
    }
    actionable = ("duration", "amount", "savings", "status", "other_installment_plans")
    return new_case(
        wrap(table, threshold=495, favorable_side="above", refer=485, knockouts=_KNOCKOUTS),
        replace(data, frame=data.frame[::2], actionable=actionable, _codebook=codebook),
        name="Loans, by a scorecard",
        holdout=Dataset(data.frame[1::2], f"{data.name} holdout"),
        **_SCORECARD_SETTINGS,
    )


EXAMPLE_MODELS = {"cards": _fit_cards, "scorecard": _read_scorecard}
