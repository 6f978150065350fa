import numpy as np
import pytest

from fairexplain.plots.front import front_chart
from fairexplain.search.ranking import candidate_table, rank
from fairexplain.search.scoring import SCORES
from fairexplain.search.spec import Spec

SPEC = Spec(sensitive=("sex",), models=("logistic", "mlp"))


def crowd(count):
    random = np.random.default_rng(0)
    rows = [
        dict.fromkeys([*SCORES, "threshold", "blend"], 0.0)
        | {"candidate": k, "trial": k, "model": SPEC.models[k % 2], "trivial": False}
        | {"balanced_accuracy": random.normal(0.8, 0.02), "consistency": random.uniform(0.6, 1)}
        for k in range(count)
    ]
    return rank(candidate_table(rows, SPEC), SPEC)


def drawn(ranked, **options):
    figure = front_chart(ranked, SPEC, **options)
    return {point[0] for trace in figure.data for point in trace.customdata}


def test_every_one_of_a_few_hundred_candidates_is_drawn():
    assert drawn(crowd(300)) == set(range(300))


@pytest.mark.parametrize("zoom", [False, True])
def test_a_crowd_is_thinned_but_never_a_front_or_the_selected(zoom):
    ranked = crowd(3000)
    hidden = min(set(ranked.index) - drawn(ranked, zoom=zoom))
    shown = drawn(ranked, zoom=zoom, selected=hidden)
    assert {hidden, *ranked.index[ranked["on_model_front"] & ~ranked["excluded"]]} <= shown
    assert 100 < len(shown) < 500
