"""What a cohort asks and of whom: checked once, and rebuilt from the workspace to resume."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.case.case import Case
from fairexplain.case.opening import candidate_case, open_case
from fairexplain.case.question import peer_models, question_of
from fairexplain.case.refits import AVERAGED, make_refits
from fairexplain.case.searches import Search
from fairexplain.case.settings import Settings
from fairexplain.concurrency import cached_property
from fairexplain.datasets.codes import require_stated_bands
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.policy import Groups, Policy
from fairexplain.datasets.variants import Variants, stored_form, with_derived
from fairexplain.errors import FairexplainError, require_known
from fairexplain.recourse.cohorts.batch import Question, require_columns
from fairexplain.recourse.margins import Margin
from fairexplain.recourse.robustness import Adviser, RobustnessChecks
from fairexplain.workspace import cohorts
from fairexplain.workspace.cohorts import StoredCohort
from fairexplain.workspace.pickles import from_pickle, to_pickle
from fairexplain.workspace.store import Workspace


@dataclass(frozen=True, eq=False)
class Plan:
    question: Question
    people: pd.DataFrame
    sensitive: tuple[str, ...]
    policy: Policy = field(default_factory=Policy)

    @cached_property
    def adviser(self) -> Adviser:
        return self.question.adviser()

    def batch(self, positions: np.ndarray) -> pd.DataFrame:
        """The people at these positions, and indexed by them."""
        return self.people.iloc[positions].set_axis(positions)

    def checked_groups(self) -> Groups:
        """The people's groups. A mistake in the plan comes out here, and not once a person."""
        require_columns(self.adviser, self.people)
        data, bands = self.question.data, self.policy.bands
        known = data.codebook.attributes_in(self.people)
        require_known(self.sensitive, known, "sensitive column of the people")
        require_stated_bands(self.people, self.sensitive, bands, data.codebook, data.frame)
        return self.policy.groups(self.people, self.sensitive, data.codebook)


def plan_of(case: Case, others: Any = None, *, seconds: float | None = None) -> Plan:
    """Its people are grouped by those of its sensitive attributes that they have."""
    known = case.settings.attributes_in(case.people)
    grouped = tuple(name for name in case.settings.sensitive if name in known)
    question = question_of(case, others, seconds=seconds)
    return Plan(question, case.people, grouped, case.policy.of_only(grouped))


def stored_plan(workspace: Workspace, stored: StoredCohort) -> Plan:
    """The plan as it was made, whatever the model's settings have become since."""
    about = stored.about
    if stored.study is not None:
        case = candidate_case(Search(workspace, stored.study), stored.candidate)
    elif stored.model is not None:
        case = open_case(stored.model)
    else:
        with workspace.read() as db:
            return _plan_from_bytes(cohorts.content(db, stored.id), about)
    if not case.has_rows_of(about["settings"]):
        raise FairexplainError(
            f"The people of the run {stored.id} have been replaced by another holdout, so only its "
            "tables are left. Explain the new people."
        )
    then = case.as_recorded(about["settings"])
    plan = plan_of(then.changed(survival=None), peer_models(then, about["peers"]))
    question = plan.question
    if "margin" in about:
        margin = _stored_margin(then, **about["margin"])
        question = replace(question, checks=replace(question.checks, margin=margin))
    if about["has_letters"]:
        question = replace(question, letters_by=then.settings.total)
    return replace(plan, question=question)


def _stored_margin(case: Case, refits: int, level: float | None, note: str) -> Margin:
    """The margin that a run began with. Its refits are seeded, so they are fitted again."""
    if case.search is None:
        case = case.changed(training_rows=True)  # as it was, or the run could not have been made
    return Margin(tuple(make_refits(case, AVERAGED[:refits])), level, note)


def plan_to_bytes(plan: Plan) -> bytes:
    """For a plan with no study or brought model to be rebuilt from: what its settings lack."""
    question, checks = plan.question, plan.question.checks
    return to_pickle(
        {
            "model": question.model,
            "others": dict(checks.others),
            "margin": None if checks.margin is None else vars(checks.margin),
            "variants": None if checks.variants is None else stored_form(checks.variants),
            "data": {f.name: getattr(question.data, f.name) for f in fields(Dataset)},
            "people": plan.people,
            "sensitive": plan.sensitive,
        }
    )


def _plan_from_bytes(content: bytes, about: Mapping[str, Any]) -> Plan:
    kept = from_pickle(content)
    data = Dataset(**kept["data"])
    variants = kept["variants"] and with_derived(Variants(**kept["variants"]), data)
    settings = Settings.model_validate(about["settings"])
    margin = Margin(**kept["margin"]) if kept.get("margin") else None
    checks = RobustnessChecks(variants, kept["others"], settings.must_hold, margin, data.codebook)
    question = Question(kept["model"], data, settings.request, checks)
    return Plan(question, kept["people"], kept["sensitive"])
