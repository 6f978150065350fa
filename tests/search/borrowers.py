"""Made-up borrowers with so few ways to change that all can be tried, and a search over them."""

from itertools import product

import numpy as np
import pandas as pd

import fairexplain as fx

JOBS = ("clerk", "driver", "nurse")
ACTIONS = (
    fx.Action("savings", direction="up", high=6, step=1),
    fx.Action("debt", direction="down", low=2, step=1),
    fx.Action("job", allowed=JOBS[1:]),
)


def borrowers(size=600, seed=0):
    """Middling savings do best, so that a tree's best point is not always at a limit."""
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "sex": generator.choice(["f", "m"], size),
            "history": generator.normal(size=size).round(2),
            "savings": generator.integers(0, 8, size),
            "debt": generator.integers(0, 6, size),
            "job": generator.choice(JOBS, size),
        }
    )
    merit = 2 * frame["history"] + 0.8 * (frame["sex"] == "m") + 0.5 * (frame["job"] == "nurse")
    merit += 1.2 - 0.3 * (frame["savings"] - 5).abs() - 0.3 * frame["debt"]
    frame["repaid"] = (merit + generator.normal(size=size) > 0).astype(int)
    return fx.load(frame, target="repaid", favorable=1, sensitive=["sex"])


def every_change(people):
    """Each row that ``ACTIONS`` lets each person reach, under that person's label."""
    changes = pd.DataFrame(product(range(8), range(6), JOBS), columns=["savings", "debt", "job"])
    rows = people.reset_index(names="person").merge(changes, "cross", suffixes=("_was", ""))
    stays = {name: rows[name] == rows[f"{name}_was"] for name in changes}
    is_allowed = (
        (stays["savings"] | rows["savings"].between(rows["savings_was"], 6))
        & (stays["debt"] | rows["debt"].between(2, rows["debt_was"]))
        & (stays["job"] | (rows["job"] != "clerk"))
    )
    return rows[is_allowed].set_index("person")[people.columns].astype(people.dtypes)


def locked_out_by_brute_force(model, people, changes=None):
    changes = every_change(people) if changes is None else changes
    is_approved = pd.Series(model.predict(changes) == 1, changes.index)
    return ~is_approved.groupby(level=0).any()[people.index]
