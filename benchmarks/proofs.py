"""Random cases against brute force, until enough proofs have been checked.

Each is checked twice: alone in `fx.explain`, and as a row of a table in `fx.explain_all`.

python -m benchmarks.proofs [--proofs 100000] [--first-seed 1000] [--workers 2] [--policies 0.15]
                            [--or-better 0.3] [--margins 0.05]

Ctrl-C ends it early, with the tables so far.
"""

from __future__ import annotations

import argparse
import os
import warnings
from contextlib import suppress
from functools import partial
from multiprocessing import get_context

import pandas as pd
import sklearn

from benchmarks.common import show
from fairexplain.recourse.compiler import load_kernel
from tests.proofs.cases import OR_BETTER, WITH_POLICY, cases
from tests.proofs.margins import WITH_MARGIN, add_margins

PROOFS = ("complete", "impossible")
QUESTIONS = 6
#: Tables of people for each model. A booster outside a pipeline is what lenders run, and is quick.
TABLES, TABLES_FOR_A_BOOSTER = 3, 12
PEOPLE_A_TABLE = 8
#: A black box is slow, and tests little: enumeration is itself brute force.
MOST_ENUMERATED_A_MODEL = 6
COLUMNS = ["seed", "case", "corner", "status", "route", "or_better", "fault"]
MODELS_A_LINE = 50


def checked(
    seed: int, policies: float, or_better: float, margins: float
) -> list[tuple[object, ...]]:
    rows = []
    quick = sklearn.config_context(skip_parameter_validation=True)
    with quick, warnings.catch_warnings(action="ignore"):
        drawn = cases(
            seed, TABLES, QUESTIONS, TABLES_FOR_A_BOOSTER, PEOPLE_A_TABLE, policies, or_better
        )
        try:
            for number, case in enumerate(add_margins(drawn, seed, margins)):
                status, route, fault = case.check()
                rows.append((seed, number, case.corner, status, route, case.brute.or_better, fault))
                if sum(row[4] == "enumeration" for row in rows) == MOST_ENUMERATED_A_MODEL:
                    break
        except Exception as error:  # it counts as a fault, and does not end a long run
            rows.append((seed, len(rows), "none", "error", "none", False, repr(error)))
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--proofs", type=int, default=100_000)
    parser.add_argument("--first-seed", type=int, default=1000, help="The tests use those below.")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument(
        "--policies", type=float, default=WITH_POLICY, help="The share with knock-outs or a band."
    )
    parser.add_argument(
        "--or-better", type=float, default=OR_BETTER, help="The share that asks for `or_better`."
    )
    parser.add_argument(
        "--margins", type=float, default=WITH_MARGIN, help="The share that is asked again with one."
    )
    options = parser.parse_args()
    load_kernel()
    rows: list[tuple[object, ...]] = []
    seeds, proved = range(options.first_seed, options.first_seed + options.proofs), 0
    with get_context("spawn").Pool(options.workers) as pool, suppress(KeyboardInterrupt):
        check = partial(
            checked, policies=options.policies, or_better=options.or_better, margins=options.margins
        )
        for done, batch in enumerate(pool.imap(check, seeds), start=1):
            rows += batch
            proved += sum(row[3] in PROOFS for row in batch)
            for fault in (row for row in batch if row[-1]):
                print(*fault, flush=True)
            if done % MODELS_A_LINE == 0:
                print(f"{proved:,} proofs", flush=True)
            if proved >= options.proofs:
                break
    table = pd.DataFrame(rows, columns=COLUMNS)
    proofs, faults = table[table.status.isin(PROOFS)], table.dropna(subset="fault")
    print(f"\n{len(table):,} cases on {table.seed.nunique():,} data sets, {len(faults):,} faults\n")
    show(pd.crosstab(table.corner, table.status, margins=True))
    show(pd.crosstab(proofs.corner, proofs.route))
    show(pd.crosstab([proofs.or_better, proofs.route], proofs.status))
    if len(faults):
        show(pd.crosstab(faults.corner, faults.fault.str[:30]))
        raise SystemExit(1)


if __name__ == "__main__":
    main()
