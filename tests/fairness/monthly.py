"""Applicants month by month, with nothing that changes unless a test plants it."""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

import fairexplain as fx
from fairexplain.fairness.changes import flagged_changes
from fairexplain.fairness.checks import CHECKS

SCORES = {"score": "score", "threshold": 0.0, "favorable_side": "above"}
ASKED = {"target": "repaid", "favorable": 1, "sensitive": ["group"], "date": "applied", **SCORES}
#: With these, only the tests stand between a figure and its flag.
STRICTEST = {"change": 0, "psi": 0}


def months(ratios, size, seed, share=0.3, rate=0.6, stay=0.0):
    """One month for each impact ratio of "b", who are a ``share`` of the people.

    "a" are approved at ``rate``. Each month, a share ``stay`` of the rows are last month's people.
    """
    random, count = np.random.default_rng(seed), len(ratios)
    person = np.arange(count * size).reshape(count, size)
    for month in range(1, count):
        person[month] = np.where(random.random(size) < stay, person[month - 1], person[month])
    person = person.ravel()
    is_b, noise, luck = (
        each[person]
        for each in (
            random.random(len(person)) < share,
            random.normal(size=len(person)),
            random.random(len(person)),
        )
    )
    score = noise + ndtri(rate * np.where(is_b, np.repeat(ratios, size), 1))
    names = [f"{2024 + month // 12}-{month % 12 + 1:02}-15" for month in range(count)]
    return pd.DataFrame(
        {
            "applied": pd.Categorical.from_codes(np.repeat(range(count), size), names),
            "group": pd.Categorical.from_codes(is_b * 1, ["a", "b"]),
            "score": score,
            "repaid": (luck < expit(1 + 1.2 * score)) * 1,
        },
        pd.Index(person, name="customer"),
    )


def over_time(rows, **more):
    """The findings on change and on stability, without the cost of the others."""
    evidence = fx.audit(None, rows, **ASKED | {"period": "month"} | more)._evidence
    checks = (check for check in CHECKS if check.name in ("change", "stability"))
    return {check.name: check.finding(evidence, evidence.criteria) for check in checks}


def raises_alarm(rows, **more):
    return any(each.status == "flagged" for each in over_time(rows, **more).values())


def catches_ratio(rows, **more):
    """Whether the ratio itself is flagged, and not only the rate that falls with it."""
    evidence = fx.audit(None, rows, **ASKED | {"period": "month"} | more)._evidence
    return "impact_ratio" in flagged_changes(evidence)["measure"].tolist()
