"""A lender's model to try things on. It is fitted on first use, and then kept like any other."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fairexplain.api.records.adding import store_model
from fairexplain.api.records.settings import Settings
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.examples import EXAMPLES
from fairexplain.models.extras import require_library
from fairexplain.models.wrapped import wrap
from fairexplain.workspace import models, settings
from fairexplain.workspace.store import Workspace

EXAMPLE_MODELS = ("cards",)
_APPROVED = 0.75
_SETTINGS = {
    "bands": {"age": [25, 62]},
    "reference": {"age": 40},
    "purpose": "An example. It estimates each card holder's chance of missing next month's "
    "payment, so that the riskiest quarter can be refused more credit.",
    "refusal": "We cannot raise your credit limit at this time.",
    "approval": "We can raise your credit limit.",
}


def example_id(name: str) -> str:
    key = f"m-{name}"
    with Workspace.open().read() as db:
        is_stored = any(stored.id == key for stored in models.listed(db))
    if not is_stored:
        _store_booster(key, EXAMPLES[name]())
        with Workspace.open().write() as db:
            settings.put(db, key, settings.get(db, key) or Settings().changed(_SETTINGS).to_json())
    return key


def _store_booster(key: str, data: Dataset) -> None:
    """It predicts default, reads no sensitive column, and approves three in four of its rows."""
    from sklearn.model_selection import train_test_split

    require_library("lightgbm")
    from lightgbm import LGBMClassifier

    frame, outcomes = data.frame, data.frame[data.target]
    parts = train_test_split(frame, test_size=0.3, stratify=outcomes, random_state=0)
    train, held_out = (part.sort_index() for part in parts)
    read = [name for name in data.features if name not in data.sensitive]
    booster = LGBMClassifier(
        n_estimators=200, learning_rate=0.05, random_state=0, n_jobs=1, verbose=-1
    ).fit(train[read], train[data.target])
    repays = np.asarray(booster.predict_proba(train[read]))[:, 0]
    cut_off = round(float(np.quantile(repays, 1 - _APPROVED)), 2)
    store_model(
        wrap(booster, favorable=data.favorable, threshold=cut_off),
        replace(data, frame=train),
        name="Card defaults, by LightGBM",
        holdout=Dataset(held_out, f"{data.name} holdout"),
        key=key,
    )
