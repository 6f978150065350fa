import pandas as pd
import pytest

from fairexplain import FairexplainError
from fairexplain.search.ranking import rank, recommended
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


def test_nothing_meeting_the_floors_has_its_own_message():
    strict = PAPER.changed(floors=(0.9, 0.9))
    with pytest.raises(FairexplainError, match=r"Nothing meets the floors of 90\.0%"):
        recommended(rank(TABLE, strict), strict)
