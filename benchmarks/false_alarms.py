"""How often each finding is flagged where there is nothing to find.

python -m benchmarks.false_alarms [--datasets 200]

Every threshold is set to what is true of the population, so only the test stands between a
finding and its flag. The datasets differ in size, in weights, and in whether a reference is stated.
"""

from __future__ import annotations

import argparse

import numpy as np
import pandas as pd

import fairexplain as fx
from benchmarks.common import show
from tests.fairness.applicants import ASKED, MODEL, POLICY, applicants

#: The AUC is the population's, from 20 million people.
STRICTEST = {
    **dict.fromkeys(
        ["impact_ratio", "adverse_ratio", "odds_ratio", "slice_lift", "consistency"], 1
    ),
    **dict.fromkeys(["refusal_gap", "score_smd", "proxy_strength", "psi", "calibration_error"], 0),
    **dict.fromkeys(["decided_otherwise", "hurt"], 0),
    "auc": 0.8293,
}


def flags(seed: int) -> dict[str, bool]:
    size = (300, 1000, 3000)[seed % 3]
    rows, earlier = applicants(size, seed), applicants(size, 10**6 + seed)
    asked = ASKED | POLICY | {"weights": "weight" if seed % 2 else None, "criteria": STRICTEST}
    asked |= {"reference": None} if seed % 4 < 2 else {}
    more = {"baseline": earlier, "monotone": {"income": "up"}, "legitimate": ["income"]}
    audit = fx.audit(MODEL, rows, **asked, **more)
    found = audit.findings.set_index("finding")
    # A sound model errs more near its cut-off, so slices get outcomes whose errors fall at random.
    wrong = np.random.default_rng(seed).random(size) < 0.2
    evenly = rows.assign(default=((rows["pd"] > 0.3) ^ wrong) * 1)
    sliced = fx.audit(MODEL, evenly, **asked).slices
    return (found["status"] == "flagged").to_dict() | {"slices": not sliced.empty}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--datasets", type=int, default=200)
    table = pd.DataFrame(map(flags, range(parser.parse_args().datasets)))
    show(table.agg(["sum", "mean"]).T.set_axis(["flagged", "share"], axis=1), 3)
