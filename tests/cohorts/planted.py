"""People and models in which a gap in recourse is there, or is not, by construction."""

import numpy as np
import pandas as pd

import fairexplain as fx

ODD = "*a* <b>$x$</b>"
ASKED = {"desired": "yes", "actionable": [fx.Action("savings", low=0, high=100)]}


def people(count=40, seed=0):
    """Two groups with savings from one distribution, all of them short of 40."""
    generator = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "savings": generator.integers(10, 31, count),
            "debt": generator.integers(0, 5, count),
            "group": np.resize([">50K", ODD], count),
        }
    )


def _decided(rows, needed_by_odd):
    needed = np.where(rows["group"] == ODD, needed_by_odd, 40)
    return np.where(rows["savings"] >= needed, "yes", "no")


def even(rows):
    return _decided(rows, 40)


def twice(rows):
    """One group needs 40 more savings on average, and the other 20."""
    return _decided(rows, 60)


def barred(rows):
    return _decided(rows, 1000)


def cohort_of(model, frame=None, **options):
    frame = people() if frame is None else frame
    options = {"data": people(), "sensitive": ["group"], "workers": 1, **ASKED, **options}
    return fx.explain_all(model, frame, **options)
