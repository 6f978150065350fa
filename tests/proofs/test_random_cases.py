"""A few random cases from each corner. ``python -m benchmarks.proofs`` runs many more."""

from dataclasses import replace

import pytest

import fairexplain as fx
from tests.proofs.cases import cases
from tests.proofs.tables import CORNERS

TABLES_A_CORNER = 8


@pytest.mark.parametrize("first", range(len(CORNERS)), ids=CORNERS)
def test_every_claim_agrees_with_brute_force(first):
    seeds = range(first, TABLES_A_CORNER * len(CORNERS), len(CORNERS))
    results = [(seed, *case.check()) for seed in seeds for case in cases(seed, 3, 2)]
    assert [result for result in results if result[-1]] == []
    assert sum(status in ("complete", "impossible") for _, status, *_ in results) >= 20


def test_the_oracle_notices_each_kind_of_wrong_answer():
    answers = ((case, fx.explain(**case.arguments)) for s in range(50) for case in cases(s, 2, 1))
    case, right = next(pair for pair in answers if len(pair[1].rows) > 1)
    wrong = {
        None: right,
        "false complete": replace(right, rows=right.rows[1:]),
        "false impossible": replace(right, status="impossible", rows=right.rows[:0]),
        "invalid row": replace(right, rows=right.person),
        "wrong distance": replace(right, distances=right.distances * 1.001),
        "wrong about the person": replace(right, status="already_met"),
    }
    assert [case.brute.fault(answer) for answer in wrong.values()] == [*wrong]
