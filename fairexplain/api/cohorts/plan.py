"""What a cohort asks and of whom: checked once, and rebuilt from the workspace to resume."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.api.options.checks import question_of
from fairexplain.api.pickles import from_pickle, to_pickle
from fairexplain.api.records.record import Record
from fairexplain.api.records.settings import SHAPING, asked_by
from fairexplain.api.records.storage import candidate_record, open_record
from fairexplain.api.studies.opening import study_in
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.policy import Groups, Policy
from fairexplain.datasets.variants import Variants, stored_form, with_derived
from fairexplain.errors import require_known
from fairexplain.recourse.cohorts.findings import Question, require_columns
from fairexplain.recourse.holding import Checks
from fairexplain.recourse.request import Request
from fairexplain.workspace import cohorts
from fairexplain.workspace.cohorts import StoredCohort
from fairexplain.workspace.store import Workspace


@dataclass(frozen=True, eq=False)
class Plan:
    question: Question
    people: pd.DataFrame
    sensitive: tuple[str, ...]
    policy: Policy = field(default_factory=Policy)

    def checked_groups(self) -> Groups:
        """The people's groups. A mistake in the plan comes out here, and not once a person."""
        require_columns(self.question.adviser(), self.people)
        require_known(self.sensitive, self.people.columns, "sensitive column of the people")
        return self.policy.groups(self.people, self.sensitive, self.question.data.codebook)


def record_plan(record: Record, about: Mapping[str, Any]) -> Plan:
    """``about`` alone decides it, whatever the record's settings have become since."""
    asked = asked_by(Request.from_json(about["request"])) | about.get("deciding", {})
    asked |= {name: {} for name in SHAPING} | about.get("codebook", {})
    then = record.as_added(**asked, rows=about["part"], must_hold=about["hold"])
    question = question_of(then, sensitive=about["sensitive"], peers=about["peers"])
    question = replace(question, letters_by=about.get("letters_by"))
    return Plan(question, then.people, tuple(about["sensitive"]), Policy(**about.get("policy", {})))


def sample_of(plan: Plan, most: int) -> tuple[Plan, Groups]:
    """At most this many of its people, drawn with the request's seed, and in the whole's groups."""
    whole, random = plan.checked_groups(), np.random.default_rng(plan.question.request.seed)
    drawn = np.sort(random.permutation(len(plan.people))[:most])
    weights = whole.weights[drawn] if len(whole.weights) else whole.weights
    groups = Groups(whole.labels.iloc[drawn], whole.reference, weights)
    return replace(plan, people=plan.people.iloc[drawn]), groups


def stored_plan(workspace: Workspace, stored: StoredCohort) -> Plan:
    if stored.study is not None:
        record = candidate_record(study_in(workspace, stored.study), stored.candidate)
    elif stored.model is not None:
        record = open_record(stored.model)
    else:
        with workspace.read() as db:
            return _plan_from_bytes(cohorts.content(db, stored.id), stored.about)
    return record_plan(record, stored.about)


def plan_to_bytes(plan: Plan) -> bytes:
    """For a plan with no study or brought model to be rebuilt from: what its settings lack."""
    question, checks = plan.question, plan.question.checks
    return to_pickle(
        {
            "model": question.model,
            "others": dict(checks.others),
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
    checks = Checks(variants, kept["others"], about["hold"])
    request = Request.from_json(about["request"])
    question = Question(kept["model"], data, request, checks)
    return Plan(question, kept["people"], kept["sensitive"])
