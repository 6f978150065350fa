"""``fairexplain.audit``, and its result. Each part is computed when it is first read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from fairexplain.case.evidence import gather
from fairexplain.case.resolve import resolve_on
from fairexplain.datasets.calendar import DateOrder, Period
from fairexplain.datasets.groups import SMALL_GROUP, Bands
from fairexplain.datasets.loading import Source
from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError, require_known
from fairexplain.fairness import individuals, summary
from fairexplain.fairness.consistency import CELLS
from fairexplain.fairness.criteria import criteria_of
from fairexplain.fairness.decisions import RANDOM
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.pairs import matches
from fairexplain.fairness.verified import influences, monotonicities
from fairexplain.metrics import METRICS
from fairexplain.models.decision import Side
from fairexplain.models.knockouts import Knockout
from fairexplain.present import html
from fairexplain.present.audit import TABLES, headline, list_sections
from fairexplain.present.audit.groups import chart_of, measures_in
from fairexplain.present.audit.periods import period_chart
from fairexplain.present.blocks import Block, Section
from fairexplain.present.terms import Heading
from fairexplain.present.verification import turns_in_words

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


_FIGURES = [name for name, metric in METRICS.items() if metric.interval]
_IN_A_NOTEBOOK = ("Headline", "Groups")


class Audit:
    """How decisions treat people and groups. Make one with :func:`fairexplain.audit`.

    Start with the tables ``findings``, ``summary`` and ``groups``. The manual's page on audits
    describes the others. Each figure of ``summary`` is an attribute too, such as ``impact_ratio``.
    A table or figure is ``None`` if it needs outcomes, scores or a model that were not given.
    """

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self.frame, self.sensitive, self.seed = evidence.frame, evidence.attributes, evidence.seed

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
        """Cautions about the figures, a sentence each, the most serious first."""
        return (*summary.warnings(self._evidence), *summary.lesser_notes(self._evidence))

    @property
    def by_construction(self) -> bool:
        """Whether no sensitive value can change a decision. Proxies for it still can."""
        return self._evidence.by_construction

    @property
    def matrix(self) -> dict[str, float] | None:
        """Shares of people by whether their decision is correct, and whether it is consistent.

        The cells are "ideal" (both), "unfair" (only correct), "fair_error" (only consistent) and
        "worst" (neither). People with no known outcome are left out.
        """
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
        """One person's decision with their own sensitive values, and then with each other set."""
        if self._evidence.asked is None:
            raise FairexplainError("Past decisions cannot be asked again. Give the model.")
        if self._evidence.is_random:
            raise FairexplainError(RANDOM)
        if self._evidence.varied is None:
            raise FairexplainError(*self._evidence.leaves_out("consistency"))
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
        require_known([attribute], self.groups["attribute"].unique(), "attribute")
        return chart_of(self._evidence, attribute, measure)[0].draw()

    def plot_periods(self, attribute: str | None = None) -> Figure:
        """Rates, ratios, AUC and stability over time, for one attribute: by default the first."""
        attribute = self.sensitive[0] if attribute is None else attribute
        require_known([attribute], self.sensitive, "attribute")
        if self.trend is None or self.trend["people"].max() < SMALL_GROUP:
            raise FairexplainError(f"This needs a date, and {SMALL_GROUP} people in a period.")
        return period_chart(self._evidence, attribute).draw()

    def sections(self) -> list[Section]:
        return list_sections(self._evidence)

    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: table for name in TABLES if (table := getattr(self, name)) is not None}


def audit(
    model: Any,
    data: Source | None = None,
    *,
    target: str | None = None,
    favorable: Level | Sequence[Level] | None = None,
    sensitive: Sequence[str] | None = None,
    proxy: Mapping[str, Sequence[Level]] | None = None,
    values: Mapping[str, Sequence[Level]] | None = None,
    decision: str | None = None,
    favorable_decision: Level | Sequence[Level] | None = None,
    seed: int | None = None,
    threshold: float | None = None,
    score: str | None = None,
    favorable_side: Side | None = None,
    score_of: Level | None = None,
    refer: float | Literal[False] | None = None,
    knockouts: Sequence[Knockout] | None = None,
    allow_reversed: bool | None = None,
    identifier: str | None = None,
    recorded_score: str | None = None,
    training_rows: bool | None = None,
    weights: str | None = None,
    bands: Bands | None = None,
    reference: Mapping[str, Level] | None = None,
    baseline: Source | None = None,
    date: str | None = None,
    date_order: DateOrder | None = None,
    period: Period | None = None,
    legitimate: Sequence[str] | None = None,
    monotone: Mapping[str, str] | None = None,
    criteria: Mapping[str, float] | None = None,
) -> Audit:
    """Measure how a model, or a file of scores or past decisions, treats people and groups.

    Args:
        model: Anything with ``predict``, a function, or ``None`` for a file. A saved
            model needs no other argument, and any that is given holds for this call only.
        data: One row a person. A ``Dataset`` supplies the next three arguments. A saved model is
            audited on these people with all its settings.
        target: The column of true outcomes, some of which may be missing.
        favorable: The outcome that people want, or several. Every other one counts as its opposite.
        sensitive: The columns that decisions should not depend on, and any attributes that the
            data's review declares as ``estimated``.
        proxy: One column and two of its levels, to swap in place of the sensitive values.
        values: For a sensitive column, the values to try in place of its levels or quintiles.
        decision: With no model, the column of past decisions. By default it is the target,
            which leaves no true outcome.
        favorable_decision: The decision that people want, such as "approved" where the outcome
            is "repaid". By default it is the model's own, or else the same as ``favorable``.
        seed: For the intervals, and for every part that draws people.
        threshold: The cut-off on the model's score, or on ``score``. Alone, it keeps the scale
            and the side of the rule that it changes.
        score: With no model, a column of scores on any scale.
        favorable_side: Whether a score at or "below" the threshold is approved, or at or "above".
        score_of: The class whose probability is cut, as for :func:`fairexplain.wrap`.
        refer: The far end of a referral band, on the threshold's scale. Those who are referred
            count as not approved. ``False`` removes the band.
        knockouts: Rules that refuse a person whatever the score, in place of the model's own.
        allow_reversed: Go on though the decisions clearly run against the outcomes.
        identifier: The column that tells people apart. By default it is the one column that
            looks like that, and that the model does not read.
        recorded_score: The column of the owner's own scores, which the model must reproduce.
        training_rows: Whether the model was fitted on these people. If so, the findings on its
            accuracy and errors are inconclusive.
        weights: A column of sample weights, for every rate. Counts stay counts of rows.
        bands: Where a numeric attribute's bands begin: {"age": [25, 62]} gives under 25, 25 to
            under 62, and 62 and over. "each" makes each value a group, and "fifths" cuts at fifths
            of the people. That is the default, unless the numbers look like codes, which raises a
            question.
        reference: Each attribute's reference group, as a level or any value in its band. By
            default it is the group with the highest selection rate.
        baseline: Earlier rows, against which to measure a shift in the inputs and the score. A
            saved model with a holdout uses its data.
        date: The column that says when each row was decided on, if the data does not name it.
        date_order: "day first", "month first" or "year first", for dates that leave that open.
        period: "month", "quarter" or "year", for ``periods`` and ``trend``. By default, it is the
            month for up to a year of dates, the quarter for up to ten, and then the year.
        legitimate: The columns that may rightly decide. They are the controls of ``adjusted``, and
            two people are comparable by them. Without them, pairs are matched on every input,
            under a distance that ignores the directions which reveal the attribute.
        monotone: The way in which each column gets better, such as {"income": "up"}, which must
            never hurt. By default it is the directions in which people can change them.
        criteria: The findings' thresholds by name, such as {"impact_ratio": 0.9}.
    """
    return Audit(gather(resolve_on(model, data, locals())))


def judged_by(audit: Audit, criteria: Mapping[str, float]) -> Audit:
    """With other thresholds for its findings, and nothing measured again."""
    return Audit(audit._evidence.judged_by(criteria_of(criteria)))


def lowest_ratio(audit: Audit) -> Iterator[Block]:
    return headline.lowest_ratio(audit._evidence)


def what_turns(audit: Audit, position: int) -> str:
    """The attributes and directions that can turn one person's decision, in a sentence if any."""
    evidence = audit._evidence
    found = influences(evidence) or (), monotonicities(evidence) or ()
    return turns_in_words(*found, position, evidence.codebook)


def pair_of(audit: Audit, pair: pd.Series) -> pd.DataFrame:
    """A row of ``pairs`` as two columns of text."""
    evidence, people, labels = audit._evidence, {}, audit.frame.index
    found = matches(evidence)[pair["attribute"], pair["group"]]
    # Identifiers may repeat, so the two are found by their positions in this very match.
    is_pair = (found.distance == pair["distance"]) & (labels[found.refused] == pair["refused"])
    place = (is_pair & (labels[found.approved] == pair["approved"])).argmax()
    for side in ("refused", "approved"):
        row = audit.frame.iloc[[getattr(found, side)[place]]].astype(object).iloc[0]
        values = (evidence.codebook.level(name, value) for name, value in row.items())
        who = pair[side] if audit.frame.index.name else f"row {pair[side]}"
        people[f"{side.capitalize()}, {who}"] = [
            "" if pd.isna(v) else Heading("").text(v) for v in values
        ]
    return pd.DataFrame(people, pd.Index(map(evidence.label, audit.frame), name="Column"))
