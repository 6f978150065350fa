"""The result of an audit. Each part is computed when it is first read, and then kept."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any

import pandas as pd

from fairexplain.errors import FairexplainError, require_known
from fairexplain.fairness import individuals, summary
from fairexplain.fairness.consistency import CELLS
from fairexplain.fairness.criteria import criteria_of
from fairexplain.fairness.decisions import RANDOM
from fairexplain.fairness.evidence import Evidence
from fairexplain.metrics import METRICS
from fairexplain.present import html
from fairexplain.present.audit import SECTIONS, TABLES, headline
from fairexplain.present.audit.groups import chart_of, measures_in
from fairexplain.present.blocks import Block, Section
from fairexplain.present.terms import Heading

if TYPE_CHECKING:
    from plotly.graph_objects import Figure

_FIGURES = [name for name, metric in METRICS.items() if metric.interval]
_IN_A_NOTEBOOK = ("Headline", "Groups")


class Audit:
    """How decisions treat people and groups. Make one with :func:`fairexplain.audit`.

    Each table of the manual is an attribute, such as ``summary`` and ``groups``, and so is each
    headline figure, such as ``consistency``. One that needs true outcomes, or a model to ask, is
    ``None`` where there are none. So is the consistency of a model that decides by chance.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.frame, self.sensitive, self.seed = evidence.frame, evidence.sensitive, evidence.seed

    def __getattr__(self, name: str) -> Any:
        if name in TABLES:
            return TABLES[name](self._evidence)
        if name in _FIGURES:
            return summary.measured(self._evidence, name)
        raise AttributeError(f"An audit has no {name!r}.")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *TABLES, *_FIGURES]

    def __repr__(self) -> str:
        return f"Audit({len(self.frame):,} people, sensitive={self.sensitive!r})"

    def _repr_html_(self) -> str:
        return html.notebook("Audit", [s for s in self.sections() if s.title in _IN_A_NOTEBOOK])

    @property
    def notes(self) -> tuple[str, ...]:
        """What a reader must know to take the figures rightly, the gravest first."""
        return (*summary.warnings(self._evidence), *summary.lesser_notes(self._evidence))

    @property
    def by_construction(self) -> bool:
        """Whether consistency is 100% whatever the data, which says nothing of proxies."""
        return self._evidence.by_construction

    @property
    def matrix(self) -> dict[str, float] | None:
        """Shares of the people with a known outcome, by correctness and strict consistency."""
        return individuals.matrix(self._evidence)

    def people_in(self, cell: str) -> pd.DataFrame:
        """The rows of the data behind one cell of ``matrix``."""
        require_known([cell], CELLS, "cell")
        if self._evidence.is_random:
            raise FairexplainError(RANDOM)
        if "cell" not in self.people:
            raise FairexplainError("The matrix needs a model and true outcomes. Give both.")
        return self.frame[(self.people["cell"] == cell).to_numpy()]

    def variants_of(self, position: int) -> pd.DataFrame:
        """The decision for the person at ``position``: as they are, then under each variant."""
        if self._evidence.asked is None:
            raise FairexplainError("Past decisions cannot be asked again. Give the model.")
        if self._evidence.is_random:
            raise FairexplainError(RANDOM)
        if not (isinstance(position, Integral) and 0 <= position < len(self.frame)):
            raise FairexplainError(
                f"There is no person at {position!r}. Give a position from 0 to "
                f"{len(self.frame) - 1:,}."
            )
        decisions, variants = self._evidence.asked
        return decisions.variants_of(position, variants)

    def plot(self, measure: str = "selection_rate", attribute: str | None = None) -> Figure:
        """A column of ``groups`` as bars, for the groups of one attribute: by default the first."""
        attribute = self.sensitive[0] if attribute is None else attribute
        require_known([measure], measures_in(self.groups), "measure")
        require_known([attribute], self._evidence.groupings, "attribute")
        return chart_of(self._evidence, attribute, measure)[0].draw()

    def sections(self) -> list[Section]:
        return [Section(each.title, partial(each.blocks, self._evidence)) for each in SECTIONS]

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: table for name in TABLES if (table := getattr(self, name)) is not None}


def judged_by(audit: Audit, criteria: Mapping[str, float]) -> Audit:
    """With other thresholds for its findings, and nothing measured again."""
    return Audit(audit._evidence.judged_by(criteria_of(criteria)))


def lowest_ratio(audit: Audit) -> Iterator[Block]:
    return headline.lowest_ratio(audit._evidence)


def pair_of(audit: Audit, pair: pd.Series) -> pd.DataFrame:
    """A row of ``pairs`` as two columns of text. Of rows that share a label, it takes the first."""
    evidence, people = audit._evidence, {}
    for side in ("refused", "approved"):
        row = audit.frame.loc[[pair[side]]].head(1).astype(object).iloc[0]
        values = (evidence.codebook.level(name, value) for name, value in row.items())
        people[f"{side.capitalize()}, row {pair[side]}"] = [
            "" if pd.isna(v) else Heading("").text(v) for v in values
        ]
    return pd.DataFrame(people, pd.Index(map(evidence.label, audit.frame), name="Column"))
