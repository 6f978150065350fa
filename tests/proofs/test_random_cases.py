"""A few random cases from each corner. ``python -m benchmarks.proofs`` runs many more.

So does ``python -m benchmarks.verify random``, for proofs about a model.
"""

from dataclasses import replace

import numpy as np
import pytest

import fairexplain as fx
from tests.proofs.cases import cases
from tests.proofs.maps import check_map
from tests.proofs.margins import CaseWithMargin, add_margins
from tests.proofs.tables import CORNERS, SCORECARDS
from tests.proofs.verifying import check_model

pytestmark = pytest.mark.filterwarnings("ignore")  # the models are fitted to awkward tables

TABLES_A_CORNER = 3


@pytest.mark.parametrize("first", range(len(CORNERS)), ids=CORNERS)
def test_every_claim_agrees_with_brute_force(first):
    tables = TABLES_A_CORNER
    questions = 4 if CORNERS[first] in SCORECARDS else 1  # their fits are dear, and questions cheap
    seeds = range(first, tables * len(CORNERS), len(CORNERS))
    results = [(seed, *case.check()) for seed in seeds for case in cases(seed, 2, questions)]
    assert [result for result in results if result[-1]] == []
    assert sum(status in ("complete", "impossible") for _, status, *_ in results) >= 2 * tables


def test_maps_agree_with_the_models_own_decisions():
    results = [
        (seed, *check_map(case, np.random.default_rng(seed)))
        for seed in range(0, len(CORNERS), 2)
        for case in cases(seed, 1, 1, people_a_table=2)
    ]
    assert [result for result in results if result[-1]] == []
    assert sum(is_exact for _, is_exact, _ in results) > len(results) / 2


def test_claims_under_knock_outs_and_bands_agree_with_brute_force():
    corners = ("anything", "missing numbers", "undefined functions", "linked columns")
    seeds = [CORNERS.index(each) + turn * len(CORNERS) for turn in range(20) for each in corners]
    checked, unseen = 0, {"knock-out", "branch and bound", "referred"}
    for seed in seeds:
        for case in cases(seed, 2, 2, with_a_policy=1):
            _, route, fault = case.check()
            assert fault is None, seed
            checked += 1
            unseen -= {"referred" if case.is_referred else route}
        if checked >= 30 and not unseen:
            break
    assert not unseen


def test_dependable_options_agree_with_brute_force_where_they_are_not_the_plain_ones():
    corners = ("anything", "missing numbers", "linked columns", "listed values")
    seeds = [CORNERS.index(each) + turn * len(CORNERS) for turn in range(20) for each in corners]
    checked, unseen = 0, {"branch and bound", "enumeration", "far corners"}
    for seed in seeds:
        for case in cases(seed, 2, 2, or_better=1):
            plain = replace(case.brute, or_better=False)
            if plain.pareto_set != case.brute.pareto_set:
                status, route, fault = case.check()
                assert fault is None, seed
                checked += status in ("complete", "impossible")
                unseen -= {route}
        if checked >= 10 and not unseen:
            break
    assert not unseen


def test_claims_under_a_margin_agree_with_brute_force():
    drawn = (each for seed in range(8) for each in add_margins(cases(seed, 1, 2, None, 1), seed, 1))
    results = [case.check() for case in drawn if isinstance(case, CaseWithMargin)]
    assert [fault for *_, fault in results if fault] == []
    assert sum(status == "complete" for status, *_ in results) >= 3


@pytest.mark.parametrize("seed", range(0, len(CORNERS), 2), ids=CORNERS[::2])
def test_what_is_verified_about_a_model_agrees_with_brute_force(seed):
    """Some seeds give a model that the oracle cannot score, so the corner's next one is taken."""
    claims = next(filter(None, map(check_model, range(seed, 1000, len(CORNERS)))))
    assert [claim for claim in claims if claim[-1]] == []


def _has_a_dearer_second(case, answer):
    second = case.brute.grid.places(answer.rows[1:2])
    return bool(second) and case.brute.least_effort_of(second) > 1.001 * case.brute.least_effort


def test_the_oracle_notices_each_kind_of_wrong_answer():
    answers = ((case, fx.explain(**case.arguments)) for s in range(50) for case in cases(s, 2, 1))
    case, right = next(pair for pair in answers if _has_a_dearer_second(*pair))
    all_but_the_first = {"rows": right.rows[1:], "distances": right.distances[1:]}
    wrong = {
        None: right,
        "false complete": replace(right, rows=right.rows[1:]),
        "false impossible": replace(right, status="impossible", rows=right.rows[:0]),
        "invalid row": replace(right, rows=right.person),
        "wrong distance": replace(right, distances=right.distances * 1.001),
        "false bound": replace(right, least_bound=case.brute.least_effort * 1.001),
        "false least": replace(right, status="partial", least_proved=True, **all_but_the_first),
        "wrong about the person": replace(right, status="already_met"),
    }
    assert [case.brute.fault(answer) for answer in wrong.values()] == [*wrong]
