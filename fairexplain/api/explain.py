"""``fairexplain.explain``: what a person can change to turn a decision, and the answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import pandas as pd

from fairexplain.case.budget import allow_for_deadline
from fairexplain.case.question import adviser_of, choose_solver
from fairexplain.case.resolve import resolve_for_one, with_sensitive
from fairexplain.concurrency import cached_property
from fairexplain.datasets.arrays import listed
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.frames import column_named, frame_of, is_frame
from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError, require_known
from fairexplain.plots.maps import map_chart, space_chart
from fairexplain.plots.option_lines import lines_chart
from fairexplain.present import answer as present
from fairexplain.present import html
from fairexplain.present.blocks import Block, Notes, Section
from fairexplain.recourse import answer
from fairexplain.recourse.actions import Action
from fairexplain.recourse.consensus import Consensus
from fairexplain.recourse.explainer import Explainer
from fairexplain.recourse.neighborhood import Neighborhood
from fairexplain.recourse.person import Person, values_of
from fairexplain.recourse.ranking import Ranking
from fairexplain.recourse.request import Distance, Extra, Interval, Method
from fairexplain.recourse.robustness import Adviser
from fairexplain.recourse.rules import Rule

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Answer(answer.Answer):
    """A person's options, from the least effort to the most. All tables share one index."""

    #: Called only if the options are to be tried in other cases.
    _advise: Callable[[], Adviser] | None = field(default=None, kw_only=True)
    #: For one of a panel's sets: all of its models by name, and those that accept these options.
    _panel: Mapping[str, Explainer] | None = field(default=None, kw_only=True)
    _members: Sequence[str] = field(default=(), kw_only=True)

    @classmethod
    def of(cls, found: answer.Answer, advise: Callable[[], Adviser] | None = None) -> Self:
        return cls(**vars(found), _advise=advise)

    @classmethod
    def of_panel(cls, found: answer.Answer, consensus: Consensus, members: Sequence[str]) -> Self:
        return cls(**vars(found), _panel=consensus._explainers, _members=members)

    def __repr__(self) -> str:
        return f"Answer(status={self.status!r}, options={len(self.rows):,}, route={self.route!r})"

    def _repr_html_(self) -> str:
        return html.notebook("Options", [Section("", self._blocks)])

    def holds(self) -> pd.DataFrame:
        """Whether each option works with other sensitive values, and under all of ``others``."""
        if self._adviser is None:
            raise FairexplainError("A panel's options are tried under its models in its `sieve`.")
        return self._adviser.holds(self.rows)

    def plot(self, variables: Sequence[str] | None = None) -> Figure:
        """The map: the region where the person would be accepted, with their options and limits.

        By default it has the two variables that show most, and the others stay as the person has
        them. Three variables are drawn in space, and more as parallel coordinates of the options.
        """
        names = [variables] if isinstance(variables, str) else list(variables or ())
        require_known(names, self.kinds, "actionable variable")
        if len(names) > 3 and self.rows.empty:
            raise FairexplainError("There is no option to draw. A map takes up to three variables.")
        if len(names) > 3:
            return lines_chart(self.ranking(), names)
        found = self.neighborhood.map(names or self.neighborhood.choose_axes())
        return (space_chart if len(names) == 3 else map_chart)(found, self.ranking())

    @cached_property
    def neighborhood(self) -> Neighborhood:
        return Neighborhood(self, self._panel, self._members)

    def ranking(
        self,
        costs: Mapping[str, float] | None = None,
        total: str = "weighted",
        remarks: pd.DataFrame | None = None,
    ) -> Ranking:
        """By default under the costs that were asked for. A single distance is its own total."""
        request = self._request
        total = total if request.distance == "each" else request.distance
        costs = request.costs if costs is None else costs
        is_as_asked = total == request.total and all(
            costs.get(name, 1) == request.costs.get(name, 1) for name in request.names
        )
        return Ranking.of(self, costs, total, remarks, is_as_asked=is_as_asked)

    def has_cut_ranges(self, options: Iterable[int]) -> bool:
        """Whether the deadline ended the search for a range of one of these options."""
        found = (self._ranges.of(self._position(option)) for option in options)
        return any(each.cut_short for ranges in found for each in ranges.values())

    def holding(self) -> list[Block]:
        adviser = self._adviser if len(self.rows) else None
        return [] if adviser is None else list(present.holding(adviser, self))

    def diagnosis(self, found: answer.Diagnosis, most: int = 3) -> list[Block]:
        is_regression = (
            isinstance(self._request.desired, tuple) or self._request.tolerance is not None
        )
        return list(present.diagnosis(found, is_regression=is_regression, most=most))

    @cached_property
    def _adviser(self) -> Adviser | None:
        return None if self._advise is None else self._advise()

    def _blocks(self) -> Iterator[Block]:
        ranking = self.ranking()
        yield from (present.status(self), Notes(self.notes))
        if len(self.rows):
            yield present.featured(ranking)
        yield Notes(present.small_print(ranking))
        if len(self.rows):
            yield present.options_table(ranking)


def explain(
    model: Any,
    person: Person,
    *,
    data: Dataset | pd.DataFrame | None = None,
    desired: Level | Interval | None = None,
    actionable: Iterable[str | Action] | None = None,
    target: str | None = None,
    tolerance: float | None = None,
    sensitive: Sequence[str] | None = None,
    free_sensitive: bool | None = None,
    rules: Sequence[Rule] | None = None,
    max_changes: int | None = None,
    or_better: bool | None = None,
    distance: Distance | None = None,
    costs: Mapping[str, float] | None = None,
    objectives: Sequence[Extra] | None = None,
    method: Method | None = None,
    population: int | None = None,
    generations: int | None = None,
    partitions: int | None = None,
    work: int | None = None,
    seconds: float | None = None,
    seed: int | None = None,
    max_options: int | None = None,
    others: Sequence[Any] | Mapping[str, Any] | None = None,
    must_hold: bool | None = None,
    survival: float | None = None,
    training_rows: bool | None = None,
    allow_reversed: bool | None = None,
) -> Answer:
    """Every smallest allowed change that gives ``person`` the ``desired`` outcome.

    An argument that is ``None`` is not given: it is then the saved model's setting, or else the
    default named here.

    Args:
        model: Anything with ``predict``, or a function. A list asks all of them to agree. A
            saved model gives the data and its settings, which arguments override for this call.
        person: A Series, a dict or a one-row DataFrame.
        data: Gives each column's kind, range, step and levels. A saved model keeps its settings.
        desired: A label, by default the favorable one. For a regression ``(low, high)``, of which
            one may be ``None``, or a value with a ``tolerance``.
        actionable: The variables that the person can change, each as a name or an ``Action``. By
            default, the Dataset's usual ones that are not sensitive.
        target: The column of a bare DataFrame that the model must not be given.
        sensitive: Sensitive attributes, beside those that the Dataset or the model names.
        free_sensitive: Make every sensitive attribute actionable too, to probe for bias. Naming
            one in ``actionable`` frees that one.
        rules: ``AtMost`` and ``IfThen`` rules between variables.
        max_changes: The most variables that one option may change.
        or_better: Look only for dependable options, which still work if the person goes further
            in any changed variable, up to its limit. ``impossible`` then means that there is none.
        distance: "each", the default, finds the whole Pareto set, with one distance for each
            variable. "weighted" and "euclidean" minimize one total of the distances, each as a
            share of its span and times its entry in ``costs``.
        objectives: Further objectives: "changes", their number, and "gower", closeness to the data.
        method: "auto", the default, picks the solvers that can give a proof. "nsga3" is the
            published method, with ``population`` (150), ``generations`` (200) and ``partitions``.
        work: The budget, counted in rows that a model scores: by default 500,000. It is not
            timed, so a ``seed`` gives the same answer on a slow or busy machine.
        seconds: A deadline, by default none. An answer that it ends is ``cut_short``, and says so.
            Unless ``work`` is given, it also raises the work to 100,000 for each second.
        max_options: By default 10,000. A larger set is thinned evenly, and is then ``partial``.
        others: Further models, or a dict of them by name, for ``holds`` and ``must_hold``. For a
            study's candidate with no ``data``, by default a few others from its front.
        must_hold: Look only for options that also work with the sensitive values changed, and
            under all of ``others``.
        survival: Look only for options that last: about this share of them, such as 0.85, is still
            accepted once the model is refitted. The first call fits it 20 times, by its own recipe.
            For a model that cannot be refitted, ``others`` stand for its refits.
        training_rows: Whether the model was fitted on ``data``, which ``survival`` needs to know.
        allow_reversed: Go on though the decisions clearly run against the data's outcomes.
    """
    case = resolve_for_one(model, locals() | {"sensitive": None}, data)
    case = with_sensitive(case, sensitive, free=free_sensitive)
    case = allow_for_deadline(case, seconds, work)
    advise = partial(adviser_of, case, others, seconds=seconds)
    solver = choose_solver(case, others, seconds=seconds)
    return Answer.of(solver.explain(person_values(person, case.data)), advise)


def person_values(person: Person, data: Dataset) -> dict[str, Any]:
    """A person's values, under the data's own column names."""
    values = values_of(frame_of(person) if is_frame(person) else person)
    known = set(listed(data.frame.columns))
    return {n if n in known else column_named(n, data.frame): v for n, v in values.items()}
