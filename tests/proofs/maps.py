"""A random question's map, set against the models' own decisions at its points."""

import warnings

import numpy as np

import fairexplain as fx
from tests.proofs.cases import Scored

MOST_POINTS = 2000


def check_map(case, random):
    """Whether a random slice is exact, and what is wrong with it, if anything."""
    with warnings.catch_warnings(action="ignore"):
        answer = fx.explain(**case.arguments)
        neighborhood = answer.neighborhood
        grid, scales = neighborhood._grid, list(neighborhood.scales.values())
        places = random.permutation(len(scales))[:2]
        through = random.integers(grid.shape)
        found = neighborhood.map([scales[place].name for place in places], through)
        points = np.tile(through, (MOST_POINTS, 1))
        points[:, places] = random.integers(grid.shape[places], size=(MOST_POINTS, len(places)))
        points = np.unique(points[grid.can_exist(points)], axis=0)
        if not (found.is_exact and len(points)) or grid.shape[places].max() > 400:
            return False, None
        rows = answer._explainer.data.sets.expanded(grid.rows(points))
        wanted = case.accepts(Scored(case.fitted, rows[list(answer.person)]))
        cells = tuple(
            np.searchsorted(edges, scales[place].places(points[:, place])) - 1
            for edges, place in zip(found.accepted.edges, places, strict=True)
        )
        if (found.accepted.inside[cells] != wanted).any():
            return True, f"{(found.accepted.inside[cells] != wanted).sum()} of {len(points)} points"
        for option in range(min(len(answer.rows), 3)):
            point = neighborhood.point(neighborhood.option(option))
            if not (
                neighborhood.allows(point)
                and grid.rows(point[None]).iloc[0].equals(answer.new_values.iloc[option])
            ):
                return True, f"option {option} is not where it is drawn"
    return True, None
