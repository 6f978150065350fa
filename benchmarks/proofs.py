"""Random cases against brute force, until enough proofs have been checked.

python -m benchmarks.proofs [--proofs 100000] [--first-seed 1000] [--workers 2]

Ctrl-C ends it early, with the tables so far.
"""

from __future__ import annotations

import argparse
import itertools
import os
from contextlib import suppress

import pandas as pd
import sklearn
from joblib import Parallel, delayed

from benchmarks.common import show
from tests.proofs.cases import cases

PROOFS = ("complete", "impossible")
PEOPLE, QUESTIONS = 12, 6
#: A black box is slow, and tests little: enumeration is itself brute force.
MOST_ENUMERATED_A_TABLE = 6
COLUMNS = ["seed", "case", "corner", "status", "route", "fault"]
SEEDS_AT_ONCE = 56


def checked(seed: int) -> list[tuple[object, ...]]:
    rows = []
    with sklearn.config_context(skip_parameter_validation=True):
        for number, case in enumerate(cases(seed, PEOPLE, QUESTIONS)):
            rows.append((seed, number, case.corner, *case.check()))
            if sum(row[4] == "enumeration" for row in rows) == MOST_ENUMERATED_A_TABLE:
                break
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--proofs", type=int, default=100_000)
    parser.add_argument("--first-seed", type=int, default=1000, help="The tests use those below.")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    options = parser.parse_args()
    rows: list[tuple[object, ...]] = []
    with Parallel(options.workers) as parallel, suppress(KeyboardInterrupt):
        for first in itertools.count(options.first_seed, SEEDS_AT_ONCE):
            batch = parallel(delayed(checked)(seed) for seed in range(first, first + SEEDS_AT_ONCE))
            rows += itertools.chain(*batch)
            for row in (row for row in itertools.chain(*batch) if row[-1]):
                print(*row)
            table = pd.DataFrame(rows, columns=COLUMNS)
            proofs, faults = table[table.status.isin(PROOFS)], table.dropna(subset="fault")
            print(f"{len(proofs):,} proofs, {len(faults):,} faults", flush=True)
            if len(proofs) >= options.proofs:
                break
    print(f"\n{len(table):,} cases on {table.seed.nunique():,} tables\n")
    show(pd.crosstab(table.corner, table.status, margins=True))
    show(pd.crosstab(proofs.corner, proofs.route))
    show(pd.crosstab(proofs.route, proofs.status))
    if len(faults):
        show(pd.crosstab(faults.corner, faults.fault.str[:30]))
        raise SystemExit(1)


if __name__ == "__main__":
    main()
