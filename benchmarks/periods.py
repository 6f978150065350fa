"""How often a change over time is flagged where there is none, and where there is one.

python -m benchmarks.periods [--draws 200] [alarms] [power] [speed]

For false alarms the thresholds are 0, so only the tests stand between a figure and its flag.
"""

from __future__ import annotations

import argparse
import time

import numpy as np
import pandas as pd

import fairexplain as fx
from benchmarks.common import scratch_workspace, show
from tests.fairness.monthly import STRICTEST, catches_ratio, months, raises_alarm

UNCHANGED = {
    "5,000 rows a month": {"size": 5000},
    "750 rows a month": {"size": 750},
    "100 rows a month": {"size": 100},
    "750, with 3% of the reference refused": {"size": 750, "rate": 0.97},
    "750, of whom 70% come back next month": {"size": 750, "stay": 0.7},
}
#: The group's share of the people, the reference group's rate, and the months before the fall.
FALLS = [(0.5, 0.6, 6), (0.3, 0.6, 1), (0.3, 0.6, 6), (0.3, 0.3, 6), (0.1, 0.8, 6), (0.1, 0.6, 6)]


def alarms(draws: int) -> pd.DataFrame:
    found = {
        name: [
            raises_alarm(months([0.9] * 12, seed=k, **how), criteria=STRICTEST)
            for k in range(draws)
        ]
        for name, how in UNCHANGED.items()
    }
    found["750, with weights and five bands of age"] = [*map(_alarm_with_more, range(draws))]
    found["750, audited again after every month"] = [*map(_alarm_in_any_month, range(draws // 2))]
    rows = {name: (sum(each), len(each), np.mean(each)) for name, each in found.items()}
    return pd.DataFrame.from_dict(rows, orient="index", columns=["alarms", "draws", "share"])


def _alarm_with_more(seed: int) -> bool:
    rows, random = months([0.9] * 12, 750, seed), np.random.default_rng([1, seed])
    rows = rows.assign(
        age=random.integers(18, 75, len(rows)), weight=random.gamma(2, size=len(rows))
    )
    return raises_alarm(rows, sensitive=["group", "age"], weights="weight", criteria=STRICTEST)


def _alarm_in_any_month(seed: int) -> bool:
    rows = months([0.9] * 12, 750, seed)
    return any(raises_alarm(rows[: 750 * count], criteria=STRICTEST) for count in range(2, 13))


def power(draws: int) -> pd.DataFrame:
    """The share of falls from 0.90 to 0.75 that are flagged after two months of 5,000 rows."""
    table = pd.DataFrame(FALLS, columns=["share", "rate", "months before"])
    table["caught"] = [
        np.mean(
            [
                catches_ratio(months([0.9] * before + [0.75] * 2, 5000, seed, share, rate))
                for seed in range(draws)
            ]
        )
        for share, rate, before in FALLS
    ]
    return table


def speed(_: int) -> pd.DataFrame:
    """The CPU time that a date adds to the audit of the card model's 9,000 people."""
    with scratch_workspace():
        cards = fx.open_model("cards")
        people, seconds = cards.people, {}
        days = np.random.default_rng(0).integers(0, 365, len(people))
        dates = pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D")
        people = people.assign(applied=dates.strftime("%d/%m/%Y"))
        for period in ("quarter", "month"):
            audit = fx.audit(cards, people, date="applied", period=period)
            audit.groups, audit.soundness  # noqa: B018
            start = time.process_time()
            fx.load(people, date="applied")
            audit.periods, audit.plot_periods()  # the chart needs every test
            seconds[period] = time.process_time() - start
    return pd.DataFrame({"seconds": seconds})


if __name__ == "__main__":
    parts = {"alarms": alarms, "power": power, "speed": speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--draws", type=int, default=200)
    arguments = parser.parse_args()
    for part in arguments.parts:
        show(parts[part](arguments.draws), 3)
