from fractions import Fraction

import pandas as pd
import pytest

from fairexplain import FairexplainError
from fairexplain.search.ranking import candidate_table, rank, recommended
from fairexplain.search.spec import Spec

PAPER = Spec(sensitive=("sex",), models=("random_forest", "mlp"), space="paper")
TABLE = pd.DataFrame(
    [
        ("mlp", 0.50, 1.000, True),
        ("random_forest", 0.72, 0.999, False),
        ("random_forest", 0.79, 0.990, False),
        ("random_forest", 0.80, 0.900, False),
        ("mlp", 0.785, 0.995, False),
        ("mlp", 0.70, 0.800, False),
        ("mlp", 0.85, 0.600, False),
    ],
    columns=["model", "balanced_accuracy", "consistency", "trivial"],
).assign(candidate=range(7), fairness=lambda t: t["consistency"], blend=0, standard_error=0.08)


def marked(table, column):
    return table.loc[table[column], "candidate"].tolist()


def test_floors_fronts_and_knees_worked_out_on_paper():
    table = rank(TABLE, PAPER)
    assert marked(table, "excluded") == [0, 6]
    assert marked(table, "on_front") == [0, 1, 2, 3, 4, 6]
    assert marked(table, "on_model_front") == [0, 1, 2, 3, 4, 6]
    # Scaled, candidate 2 is (0.875, 0.909) and candidate 4 is (0.813, 0.960).
    assert marked(table, "knee") == [2]
    assert marked(table, "model_knee") == [2, 4]


def test_the_wide_knee_is_the_most_consistent_within_a_standard_error():
    wide = PAPER.changed(space="wide")
    assert recommended(rank(TABLE, wide), wide) == 1
    assert recommended(rank(TABLE.assign(standard_error=0.01), wide), wide) == 4


def test_a_trivially_fair_model_is_never_recommended():
    no_floors = PAPER.changed(floors=(0, 0), space="wide")
    table = rank(TABLE.assign(standard_error=0.5), no_floors)
    assert recommended(table, no_floors) == 1
    assert recommended(table, no_floors, 0.992) == 4
    with pytest.raises(FairexplainError, match=r"highest is 99\.90%"):
        recommended(table, no_floors, 1.0)


@pytest.mark.parametrize("objective", ["consistency", "equalized_odds"])
def test_fronts_and_floors_are_those_of_exact_fractions(objective):
    spec = PAPER.changed(objective=objective, floors=(0.65, 0.7))
    second, rows, exact = spec.metrics[1], [], []
    for hits in range(30, 61):
        for alarms in range(hits - 21, hits - 15):
            steps = alarms % 7 + (hits - alarms) % 3
            gap = (steps + hits) / 20 - hits / 20
            scores = {"balanced_accuracy": (hits / 60 + 1 - alarms / 60) / 2, "trivial": False}
            rows.append({"candidate": len(rows), "trial": 0, "model": "mlp", "blend": 0, **scores})
            rows[-1][second.name] = second.gain(1 - gap)
            exact.append((Fraction(hits + 60 - alarms, 120), 1 - Fraction(steps, 20)))
    table, kinds = rank(candidate_table(rows, spec), spec), set(exact)
    front = {p for p in kinds if not any(q != p and q[0] >= p[0] and q[1] >= p[1] for q in kinds)}
    assert table["on_front"].tolist() == [point in front for point in exact]
    below = [a < Fraction(65, 100) or b < Fraction(7, 10) for a, b in exact]
    assert table["excluded"].tolist() == below


def test_nothing_meeting_the_floors_has_its_own_message():
    strict = PAPER.changed(floors=(0.9, 0.9))
    with pytest.raises(FairexplainError, match=r"Nothing meets the floors of 90\.0%"):
        recommended(rank(TABLE, strict), strict)
