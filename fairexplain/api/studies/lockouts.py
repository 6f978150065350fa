"""Who is locked out under one of a study's candidates."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.case.case import Case
from fairexplain.case.question import request_of
from fairexplain.errors import FairexplainError, require_type
from fairexplain.present import html
from fairexplain.present.blocks import Section
from fairexplain.present.lockouts import group_table, people_table
from fairexplain.recourse.request import Request
from fairexplain.search.spec import Spec

_LIMITING = ("actions", "rules", "max_changes", "or_better")


@dataclass(frozen=True, eq=False)
class Lockouts:
    """Those whom a candidate refuses, and who have no way out. Get them from ``Study.lockouts``."""

    #: One row for each of them, by identifier and with the highest score first: their ``score``,
    #: and whether it is ``proved`` that they have no way out.
    people: pd.DataFrame = field(repr=False)
    #: Their own values, in the same order. :func:`fairexplain.explain` takes any of these rows.
    rows: pd.DataFrame = field(repr=False)
    #: One row a group: the ``people`` examined, the shares ``refused`` and ``locked_out``, and how
    #: many are ``unsettled``.
    groups: pd.DataFrame = field(repr=False)
    #: Who was examined, in words.
    note: str
    _row_numbers: pd.Index = field(repr=False)

    def _repr_html_(self) -> str:
        return html.notebook("Who is locked out", self.sections())

    def sections(self) -> list[Section]:
        return [
            Section("Groups", lambda: [group_table(self.groups, self.note)]),
            Section("People", lambda: [people_table(self.people)]),
        ]


def find_lockouts(case: Case) -> Lockouts:
    """For a candidate as its study listed it, and under the study's own limits."""
    assert case.search is not None and case.added is not None
    evaluator, spec = case.search.evaluator, case.search.spec
    if spec.recourse is None:
        raise FairexplainError(
            "This study did not look at recourse. Search again with `recourse=True`, or run "
            "`explain_all` on the candidate."
        )
    survey = evaluator.lockout
    standings = survey.settle(case.added)
    scores = case.added.scores(case.search.data.frame.iloc[survey.rows])
    chosen = np.flatnonzero(standings.locked_out)
    chosen = chosen[np.argsort(-scores[chosen], kind="stable")]
    rows = case.everyone.iloc[survey.rows[chosen]]
    people = pd.DataFrame({"score": scores[chosen], "proved": standings.proved[chosen]}, rows.index)
    groups = survey.tabulate(standings)
    groups["attribute"] = groups["attribute"].map(case.data.codebook.label)
    everyone = len(evaluator.split.scored())
    note = f"All {len(survey.rows):,} validation people were examined."
    if len(survey.rows) < everyone:
        note = (
            f"A fixed sample of {len(survey.rows):,} of the {everyone:,} validation people was "
            "examined. It is drawn by group, and the shares are weighted to stand for all."
        )
    if spec.folds:
        note += (
            " This is the final model, which was fitted on them, so its shares differ from the "
            "cross-validated one that the study lists."
        )
    return Lockouts(people, rows, groups, note, case.row_numbers[survey.rows[chosen]])


def row_numbers(lockouts: Lockouts) -> pd.Index:
    """The row of each of its people, as a page's address names it."""
    return lockouts._row_numbers


def has_limits_of_search(case: Case, spec: Spec) -> bool:
    """Whether a model's settings still allow the changes that a search for recourse counted."""
    if not case.settings.actionable:
        return False
    now = request_of(case)
    return all(getattr(now, name) == getattr(spec.recourse, name) for name in _LIMITING)


def require_recourse(recourse: Any, *, needs_it: bool) -> None:
    """Check a search's switch. ``needs_it`` says that an argument is given which serves only it."""
    require_type(recourse, bool, "`recourse` must be True or False")
    if needs_it and not recourse:
        raise FairexplainError(
            "What people can change counts only in a search for recourse. Ask for `recourse` too."
        )


def request_for_search(case: Case) -> Request:
    """What a search counts as a way out: the case's limits, toward its favorable decision."""
    if not case.settings.actionable:
        raise FairexplainError(
            "A search for recourse needs to know what people can change. Name those variables as "
            "`actionable`."
        )
    return replace(request_of(case), desired=None, tolerance=None)
