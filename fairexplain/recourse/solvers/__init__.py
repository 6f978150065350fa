"""The counterfactual solvers. A new one is a module here, and a line in ``ROUTES``.

A solver is a task that takes a problem and the archive, and adds tight options to it. It returns
``True`` only if it has *proved* that the archive now holds the whole Pareto set, ``False`` if it
ran without a proof, and ``None`` if the problem is not of its kind. Solvers run in order until
one gives a proof, and each builds on what the earlier ones found. What one has proved of the least
effort, it notes in the archive.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from fairexplain.recourse.problem import Archive, Problem
from fairexplain.recourse.solvers import (
    branch_and_bound,
    enumeration,
    far_corners,
    linear,
    nsga3,
    sampling,
    search,
)
from fairexplain.recourse.tasks import Task

Solver = Callable[[Problem, Archive], Task[bool | None]]

#: For each method, its solvers with the names that users see.
ROUTES: dict[str, list[tuple[str, Solver]]] = {
    "auto": [
        ("linear closed form", linear.solve),
        ("branch and bound", branch_and_bound.solve),
        ("enumeration", enumeration.solve_small),
        ("search", search.solve),
        ("enumeration", enumeration.solve),
    ],
    "nsga3": [("NSGA-III", nsga3.solve)],
}
#: The same for a problem in which only dependable points count.
DEPENDABLE_ROUTES: dict[str, list[tuple[str, Solver]]] = {
    "auto": [
        ("linear closed form", linear.solve),
        ("branch and bound", branch_and_bound.solve),
        ("far corners", far_corners.rule_out),
        ("enumeration", enumeration.solve_dependable),
        ("search", partial(sampling.solve, far_corners.search_inward)),
    ],
    "nsga3": [("NSGA-III", partial(sampling.solve, nsga3.solve))],
}
