"""``fairexplain.explain``: what a person can change to turn a decision."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import pandas as pd

from fairexplain.api.options.answer import Answer
from fairexplain.api.options.arguments import dataset_of, person_of, request_of
from fairexplain.api.options.checks import checks_of
from fairexplain.api.records.arguments import takes_record
from fairexplain.api.records.record import Record
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.schema import Level
from fairexplain.models.base import bare
from fairexplain.recourse.actions import Action
from fairexplain.recourse.explainer import Explainer
from fairexplain.recourse.holding import Adviser
from fairexplain.recourse.person import Person
from fairexplain.recourse.request import Distance, Extra, Interval, Method, Request
from fairexplain.recourse.rules import Rule


@takes_record
def explain(
    model: Any,
    person: Person,
    *,
    data: Dataset | pd.DataFrame | None = None,
    desired: Level | Interval | None = None,
    actionable: Iterable[str | Action] | None = None,
    target: str | None = None,
    tolerance: float | None = None,
    sensitive: Sequence[str] = (),
    free_sensitive: bool = False,
    rules: Sequence[Rule] = (),
    max_changes: int | None = None,
    distance: Distance = "each",
    costs: Mapping[str, float] | None = None,
    objectives: Sequence[Extra] = (),
    method: Method = "auto",
    population: int = Request.population,
    generations: int = Request.generations,
    partitions: int | None = None,
    seconds: float = Request.seconds,
    seed: int = Request.seed,
    max_options: int = Request.max_options,
    others: Sequence[Any] | Mapping[str, Any] = (),
    must_hold: bool = False,
) -> Answer:
    """Every smallest allowed change that gives ``person`` the ``desired`` outcome.

    Args:
        model: Anything with ``predict``, or a function. A list asks all of them to agree. A
            saved model gives the data and its settings, which arguments override for this call.
        person: A Series, a dict or a one-row DataFrame.
        data: Gives each column's kind, range, step and levels.
        desired: A label, by default the favorable one. For a regression ``(low, high)``, of which
            one may be ``None``, or a value with a ``tolerance``.
        actionable: Names and actions; by default the Dataset's usual ones, but no sensitive one.
        target: The column of a bare DataFrame that the model must not be given.
        sensitive: Sensitive attributes, beside those that the Dataset or the model names.
        free_sensitive: Make every sensitive attribute actionable too, to probe for bias. Naming
            one in ``actionable`` frees that one.
        rules: ``AtMost`` and ``IfThen`` rules between variables.
        max_changes: The most variables that one option may change.
        distance: "each" keeps one objective a variable. "weighted" and "euclidean" minimize one
            total of the distances, each as a share of its range and times its entry in ``costs``.
        objectives: Further objectives: "changes", their number, and "gower", closeness to the data.
        method: "auto" takes the strongest route. "nsga3" is the published method, with
            ``population``, ``generations`` and ``partitions``.
        seconds: The backstop. Budgets count evaluations, so a ``seed`` gives the same answer on
            any machine that finishes in time.
        max_options: A larger set is thinned evenly, and is then ``partial``.
        others: Further models, or a dict of them by name, for ``holds`` and ``must_hold``. For a
            study's candidate with no ``data``, by default a few others from its front.
        must_hold: Look only for options that also work with the sensitive values changed, and
            under all of ``others``.
    """
    known = dataset_of(data, model, target=target, sensitive=sensitive)
    request = request_of(
        known,
        actionable=actionable,
        free_sensitive=free_sensitive,
        desired=desired,
        tolerance=tolerance,
        rules=rules,
        max_changes=max_changes,
        distance=distance,
        costs=costs,
        objectives=objectives,
        method=method,
        population=population,
        generations=generations,
        partitions=partitions,
        seconds=seconds,
        seed=seed,
        max_options=max_options,
    )
    advise = partial(_adviser, model, known, request, others, must_hold)
    solver = advise() if must_hold else Explainer(bare(model), known, request)
    return Answer.of(solver.explain(person_of(person, known)), request, advise)


def _adviser(model: Any, data: Dataset, request: Request, others: Any, must_hold: bool) -> Adviser:
    sensitive = model.settings.sensitive if isinstance(model, Record) else data.sensitive
    return Adviser(bare(model), data, request, checks_of(model, data, sensitive, others, must_hold))
