"""``fairexplain.verify``, and its result."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any, Literal

import pandas as pd

from fairexplain.case.case import Case
from fairexplain.case.evidence import decide, gather, result_columns
from fairexplain.case.resolve import resolve_on
from fairexplain.datasets.loading import Source
from fairexplain.datasets.schema import Level
from fairexplain.errors import FairexplainError, require_known
from fairexplain.fairness.estimated import why_not_applicable
from fairexplain.fairness.verified import influences, monotonicities
from fairexplain.models.decision import Side
from fairexplain.models.knockouts import Knockout
from fairexplain.present import html
from fairexplain.present.blocks import Block, Section
from fairexplain.present.verification import proof_blocks
from fairexplain.verification.domain import Direction, has_order, require_directions
from fairexplain.verification.results import (
    Influence,
    Monotonicity,
    monotone_table,
    sensitive_table,
)
from fairexplain.verification.verifier import WORK, Verifier

_MOST_BUDGET = 1e6


class Verification:
    """What holds for everyone who could apply. Make one with :func:`fairexplain.verify`."""

    def __init__(
        self, case: Case, influences: Sequence[Influence], monotonicities: Sequence[Monotonicity]
    ) -> None:
        self._case, self.influences, self.monotonicities = case, influences, monotonicities

    def __repr__(self) -> str:
        parts = [f"{each.attribute}: {each.people:,} affected" for each in self.influences]
        parts += [f"{each.column} {each.direction}: {each.status}" for each in self.monotonicities]
        return f"Verification({'; '.join(parts)})"

    def _repr_html_(self) -> str:
        return html.notebook("Verification", self.sections())

    @property
    def sensitive(self) -> pd.DataFrame:
        """One row an attribute: the most that it can move the score, and whom it affects."""
        return sensitive_table(self.influences)

    @property
    def monotone(self) -> pd.DataFrame:
        """One row for each column with a direction: whether doing better can hurt, and whom."""
        return monotone_table(self.monotonicities)

    def affected(self, column: str) -> pd.DataFrame:
        """The people who would get another decision with another value of this column."""
        found = {each.column: each.affected for each in self.monotonicities}
        found |= {each.attribute: each.affected for each in self.influences}
        require_known([column], found, "verified column")
        return self._case.whole.sets.expanded(self._case.people[found[column]])

    def sections(self) -> list[Section]:
        settings = self._case.settings
        estimated = [name for name in settings.sensitive if name in settings.estimated]

        def blocks() -> Iterator[Block]:
            if estimated:
                yield why_not_applicable("influence", estimated, settings)
            yield from proof_blocks(self.influences, self.monotonicities, self._case.data.codebook)

        return [Section("Proofs", blocks)]


def verify(
    model: Any,
    data: Source | None = None,
    *,
    monotone: Mapping[str, Direction] | None = None,
    sensitive: Sequence[str] | None = None,
    target: str | None = None,
    favorable: Level | Sequence[Level] | None = None,
    favorable_decision: Level | Sequence[Level] | None = None,
    threshold: float | None = None,
    favorable_side: Side | None = None,
    score_of: Level | None = None,
    refer: float | Literal[False] | None = None,
    knockouts: Sequence[Knockout] | None = None,
    allow_reversed: bool | None = None,
    identifier: str | None = None,
    budget: float = 1.0,
) -> Verification:
    """Prove how far sensitive attributes can move a score, and whether doing better can hurt.

    The proofs hold for any values within the data's ranges and levels. A black box gets figures for
    the data's people alone. The other arguments are as for :func:`fairexplain.audit`.

    Args:
        model: Anything with ``predict``, or a function. A saved model needs no other argument.
        data: One row a person. It gives the ranges and levels, and the people who are counted.
        monotone: Each column's better direction: "up" if more must never hurt, and "down" if less
            must never hurt. By default it is the directions in which people can change them.
        sensitive: The columns that decisions should not depend on.
        budget: The work allowed for each attribute or column, as a multiple of the usual few
            seconds' worth. It is counted and not timed, so a result is the same on any machine.
    """
    arguments = {name: given for name, given in locals().items() if name != "budget"}
    if isinstance(budget, bool) or not isinstance(budget, Real) or not 0 < budget <= _MOST_BUDGET:
        raise FairexplainError(
            f"`budget` is a number above 0 and up to a million, such as 10, not {budget!r}."
        )
    case = resolve_on(model, data, arguments)
    settings = case.settings
    verifier = _make_verifier(case, round(WORK * budget))
    known = settings.known(settings.sensitive)
    estimated = [name for name in settings.sensitive if name not in known]
    if estimated and (sensitive is not None or not (known or settings.monotone)):
        raise FairexplainError(why_not_applicable("influence", estimated, settings))
    if not known and not settings.monotone:
        raise FairexplainError(
            "There is nothing to verify. Name sensitive attributes, as in sensitive=['sex'], or "
            "directions, as in monotone={'income': 'up'}."
        )
    describing = [name for name in case.people if name not in result_columns(case)]
    require_known([*known, *settings.monotone], describing, "column to verify")
    require_directions(case.data, settings.monotone, case.orders)
    return Verification(
        case,
        [verifier.check_sensitive(name) for name in known],
        [verifier.check_monotone(*each) for each in settings.monotone.items()],
    )


def proofs_as_audited(case: Case) -> list[Block]:
    """The proofs that an audit of the case has, whose work does not grow with its size."""
    evidence = gather(case)
    found = influences(evidence) or (), monotonicities(evidence) or ()
    return [*evidence.leaves_out("influence"), *proof_blocks(*found, evidence.codebook)]


def directable_columns(case: Case) -> list[str]:
    """The columns that have a direction, or could be given one."""
    settings, data, orders = case.settings, case.data, case.stated_orders
    fixed = (*settings.sensitive, *result_columns(case))
    return [
        name
        for name in data.features
        if name in settings.monotone
        or (name not in fixed and (name in orders or has_order(data.frame[name])))
    ]


def _make_verifier(case: Case, work: int) -> Verifier:
    if case.model is None:
        raise FairexplainError("Past decisions cannot be asked again. Give the model.")
    if not len(case.people):
        raise FairexplainError("The data has no rows, so it gives no ranges to verify.")
    answers = decide(case, case.people).answers
    assert answers is not None
    if answers.is_random:
        raise FairexplainError(
            "The model is random: asked twice about the same people, it answered differently. "
            "To verify it, decide by a fixed cut-off on its score."
        )
    data = replace(case.data, frame=case.people)
    return Verifier(answers.model, data, answers.favorable, case.data.frame, work, case.orders)
