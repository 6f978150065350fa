import numpy as np
import pytest

from fairexplain.pareto import hypervolume, knee, merge_ties, non_dominated


@pytest.mark.parametrize("objectives", [1, 2, 3, 5])
def test_the_front_is_what_pairwise_comparison_gives_with_ties_kept(objectives):
    points = np.random.default_rng(objectives).integers(0, 5, (80, objectives))
    beaten = [any((q <= p).all() and (q < p).any() for q in points) for p in points]
    assert non_dominated(points).tolist() == [not b for b in beaten]
    assert non_dominated(-points, maximize=True).tolist() == [not b for b in beaten]


@pytest.mark.parametrize(
    ("points", "expected"),
    [
        # Scaled, the inner points are (0.5, 0.9) and (0.8, 0.5): 0.4 and 0.3 above the chord.
        ([(0.70, 1.00), (0.75, 0.99), (0.78, 0.95), (0.80, 0.90)], 1),
        # A dominated outlier must not stretch the scale.
        ([(0.70, 1.00), (0.75, 0.99), (0.78, 0.95), (0.80, 0.90), (0.70, 0.10)], 1),
        # (0.4, 0.4) is under the chord, but 0.85 from the ideal, where the ends are 1.
        ([(0.0, 1.0), (0.4, 0.4), (1.0, 0.0)], 1),
        # (0.1, 0.1) is farthest from the chord, on the wrong side. The ends tie: accuracy wins.
        ([(0.0, 1.0), (0.1, 0.1), (1.0, 0.0)], 2),
        # Both inner points are 0.5 above the chord.
        ([(0.0, 1.0), (0.6, 0.9), (0.9, 0.6), (1.0, 0.0)], 2),
        ([(0.8, 0.9)], 0),
    ],
)
def test_knees_worked_out_on_paper(points, expected):
    assert knee(points) == expected


def test_ties_are_merged_even_where_rounding_would_part_them():
    half = 0.5 + 2**-13  # its 13th decimal is a 5
    above, below = np.nextafter(half, [1, 0])
    merged = merge_ties([[above, np.nan], [half + 1e-10, 0.1 + 0.2], [below, 0.3]])
    expected = [[above, np.nan], [half + 1e-10, 0.1 + 0.2], [above, 0.1 + 0.2]]
    np.testing.assert_array_equal(merged, expected)


def test_hypervolume_is_the_area_of_the_staircase():
    points = [(0.8, 1.0), (0.9, 0.8), (0.6, 1.0)]
    assert hypervolume(points, (0.7, 0.7)) == pytest.approx(0.1 * 0.3 + 0.1 * 0.1)
    assert hypervolume(np.empty((0, 2)), (0, 0)) == 0
