"""What a cohort asks and of whom: checked once, and rebuilt from its record to resume."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.api.models import model_subject
from fairexplain.api.options.checks import subject_question
from fairexplain.api.pickles import from_record, to_record
from fairexplain.api.studies.study import Study
from fairexplain.api.subject import Subject
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.groups import group_labels
from fairexplain.datasets.variants import Variants
from fairexplain.errors import require_known
from fairexplain.recourse.cohorts.findings import Question, require_columns
from fairexplain.recourse.holding import Checks
from fairexplain.recourse.request import Request
from fairexplain.workspace import cohorts
from fairexplain.workspace.cohorts import CohortRecord
from fairexplain.workspace.store import Workspace


@dataclass(frozen=True, eq=False)
class Plan:
    question: Question
    people: pd.DataFrame
    sensitive: tuple[str, ...]

    def checked_labels(self) -> pd.DataFrame:
        """The people's groups. A mistake in the plan comes out here, and not once a person."""
        require_columns(self.question.adviser(), self.people)
        require_known(self.sensitive, self.people.columns, "sensitive column of the people")
        return group_labels(self.people, self.sensitive)


def subject_plan(subject: Subject, about: Mapping[str, Any]) -> Plan:
    request, sensitive = Request.from_json(about["request"]), tuple(about["sensitive"])
    people = subject.rows(about["part"])
    question = subject_question(subject, request, sensitive, about["peers"], about["hold"])
    return Plan(question, people, sensitive)


def sampled(plan: Plan, most: int) -> Plan:
    """The plan for at most this many of its people, drawn with the request's seed."""
    drawn = np.random.default_rng(plan.question.request.seed).permutation(len(plan.people))
    return replace(plan, people=plan.people.iloc[np.sort(drawn[:most])])


def stored_plan(workspace: Workspace, record: CohortRecord) -> Plan:
    if record.study is not None and record.candidate is not None:
        subject = Subject.of_candidate(Study(workspace, record.study), record.candidate)
    elif record.model is not None:
        subject = model_subject(record.model)
    else:
        with workspace.read() as db:
            return _plan_from_bytes(cohorts.content(db, record.id), record.about)
    return subject_plan(subject, record.about)


def plan_to_bytes(plan: Plan) -> bytes:
    """For a plan with no study or brought model to be rebuilt from: what its settings lack."""
    question, checks = plan.question, plan.question.checks
    return to_record(
        {
            "model": question.model,
            "others": dict(checks.others),
            "variants": None if checks.variants is None else asdict(checks.variants),
            "data": vars(question.data),
            "people": plan.people,
            "sensitive": plan.sensitive,
        }
    )


def _plan_from_bytes(content: bytes, about: Mapping[str, Any]) -> Plan:
    kept = from_record(content)
    variants = None if kept["variants"] is None else Variants(**kept["variants"])
    checks = Checks(variants, kept["others"], about["hold"])
    request = Request.from_json(about["request"])
    question = Question(kept["model"], Dataset(**kept["data"]), request, checks)
    return Plan(question, kept["people"], kept["sensitive"])
