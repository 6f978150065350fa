"""An answer as the verbs return it: it can show itself, and say whether it holds."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Self

import pandas as pd

from fairexplain.errors import FairexplainError, require_known
from fairexplain.plots.option_lines import lines_chart
from fairexplain.plots.options import empty_chart, plane_chart
from fairexplain.present import answer as present
from fairexplain.present import html
from fairexplain.present.blocks import Block, Notes, Section
from fairexplain.recourse import answer
from fairexplain.recourse.holding import Adviser
from fairexplain.recourse.ranking import Ranking
from fairexplain.recourse.request import Request

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Answer(answer.Answer):
    """A person's options, from the least effort to the most. All tables share one index."""

    _request: Request = field(kw_only=True)
    #: Called only if the options are to be tried in other cases.
    _advise: Callable[[], Adviser] | None = field(default=None, kw_only=True)

    @classmethod
    def of(
        cls, found: answer.Answer, request: Request, advise: Callable[[], Adviser] | None = None
    ) -> Self:
        return cls(**vars(found), _request=request, _advise=advise)

    def __repr__(self) -> str:
        return f"Answer(status={self.status!r}, options={len(self.rows):,}, route={self.route!r})"

    def _repr_html_(self) -> str:
        return html.notebook("Options", [Section("", self._blocks)])

    def holds(self) -> pd.DataFrame:
        """For each option: whether it works under every variant, and under all of ``others``."""
        if self._adviser is None:
            raise FairexplainError("A panel's options are tried under its models in its `sieve`.")
        return self._adviser.holds(self.rows)

    def plot(self, variables: Sequence[str] | None = None) -> Figure:
        """The options and the person, by default on the variables that most options change.

        Three or more are drawn as parallel coordinates.
        """
        if self.rows.empty:
            return empty_chart(self.reason)
        ranking = self.ranking()
        names = [variables] if isinstance(variables, str) else variables or ranking.axes[:2]
        require_known(names, self.kinds, "actionable variable")
        return (plane_chart if len(names) < 3 else lines_chart)(ranking, names)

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

    def holding(self) -> list[Block]:
        adviser = self._adviser if len(self.rows) else None
        return [] if adviser is None else list(present.holding(adviser, self))

    def diagnosis(self, most: int = 3) -> list[Block]:
        is_regression = (
            isinstance(self._request.desired, tuple) or self._request.tolerance is not None
        )
        return list(present.diagnosis(self.diagnose(), is_regression=is_regression, most=most))

    @cached_property
    def _adviser(self) -> Adviser | None:
        return None if self._advise is None else self._advise()

    def _blocks(self) -> Iterator[Block]:
        yield from present.status(self)
        ranking = self.ranking()
        if len(self.rows):
            yield from (*present.featured(ranking), present.options_table(ranking))
        else:
            yield Notes(present.least_effort(ranking))
