"""Estimated groups against the truth, where their assumption holds and where it fails.

python -m benchmarks.estimated [--draws 200]
"""

from __future__ import annotations

import argparse
import time

import pandas as pd

import fairexplain as fx
from fairexplain.fairness.changes import flagged_changes
from tests.fairness.surnames import REVIEW, Applicants

CASES = {
    "Holds": Applicants(),
    "Holds, no disparity": Applicants(ratio=1),
    "Holds, at the threshold": Applicants(ratio=0.8),
    "Holds, vague probabilities": Applicants(separation=0.7),
    "Holds, 1,000 rows": Applicants(rows=1000),
    "Neighborhood hurts": Applicants(neighborhood=-0.3),
    "Neighborhood hurts, ratio 0.9": Applicants(ratio=0.9, neighborhood=-0.15),
    "Neighborhood helps": Applicants(neighborhood=0.15),
    "Neighborhood helps much": Applicants(neighborhood=0.3),
    "Probabilities too sure": Applicants(confidence=2),
    "Probabilities too timid": Applicants(confidence=0.5),
}


def measure(applicants: Applicants, draws: int) -> dict[str, object]:
    rows = []
    for seed in range(draws):
        audit = audit_of(applicants.draw(seed))
        row = audit.groups.set_index("group").loc["black"]
        status = audit.findings.set_index("finding").loc["impact_ratio", "status"]
        covers = row["impact_ratio_low"] <= applicants.ratio <= row["impact_ratio_high"]
        rows.append((row["impact_ratio"], row["weighted_ratio"], covers, status))
    table = pd.DataFrame(rows, columns=["regression", "weighted", "covers", "status"])
    shares = {
        s: f"{(table['status'] == s).mean():.1%}" for s in ("flagged", "inconclusive", "passed")
    }
    means = table[["regression", "weighted"]].mean().round(2).to_dict()
    return {"truth": applicants.ratio, **means, "covers": f"{table['covers'].mean():.1%}", **shares}


def share_flagged_for_change(ratios: list[float], rows: int, draws: int) -> float:
    """``ratios`` are the true ones of consecutive months."""
    flagged = 0
    for seed in range(draws):
        months = [
            Applicants(rows, ratio).draw(100 * seed + month).assign(applied=f"2025-{month:02}-15")
            for month, ratio in enumerate(ratios, 1)
        ]
        audit = audit_of(pd.concat(months, ignore_index=True), date="applied")
        flagged += "impact_ratio" in flagged_changes(audit._evidence)["measure"].tolist()
    return flagged / draws


def audit_of(table: pd.DataFrame, date: str | None = None) -> fx.Audit:
    data = fx.load(table, target="approved", favorable=1, date=date, review=REVIEW)
    return fx.audit(
        None, data, sensitive=["race"], reference={"race": "white"}, period=date and "month"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=200)
    draws = parser.parse_args().draws
    print(pd.DataFrame({name: measure(each, draws) for name, each in CASES.items()}).T.to_string())
    for name, ratios in (("No change", [0.9] * 6), ("A fall", [0.9] * 4 + [0.75] * 2)):
        share = share_flagged_for_change(ratios, 5000, draws // 2)
        print(f"{name} in six months of 5,000 rows: flagged in {share:.0%}")
    table, began = Applicants().draw(0), time.process_time()
    audit_of(table).tables()
    print(
        f"Loading 9,000 rows, and every table of their audit: {time.process_time() - began:.2f} s"
    )


if __name__ == "__main__":
    main()
