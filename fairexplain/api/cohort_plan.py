"""What a cohort asks and of whom: checked once, and rebuilt from its record to resume."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairexplain.api.audit import variants_to_try
from fairexplain.api.explain import actions_for, dataset_of, desired_of, several
from fairexplain.api.models import model_subject
from fairexplain.api.pickles import unpickled
from fairexplain.api.study import Study
from fairexplain.api.subject import Subject
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.groups import group_labels
from fairexplain.datasets.schema import plain
from fairexplain.datasets.variants import Variants
from fairexplain.errors import FairexplainError, require_known
from fairexplain.models.families import FAMILIES
from fairexplain.models.searched import SearchedModel
from fairexplain.recourse.cohorts.findings import Question
from fairexplain.recourse.holding import Checks
from fairexplain.recourse.request import Request
from fairexplain.workspace import cohorts
from fairexplain.workspace.cohorts import CohortRecord
from fairexplain.workspace.store import Workspace

MOST_PEERS = 3


@dataclass(frozen=True, eq=False)
class Plan:
    question: Question
    people: pd.DataFrame
    sensitive: tuple[str, ...]

    @property
    def labels(self) -> pd.DataFrame:
        require_known(self.sensitive, self.people.columns, "sensitive column of the people")
        return group_labels(self.people, self.sensitive)


def request_of(data: Dataset, options: Mapping[str, Any]) -> Request:
    """The request that these arguments of ``explain`` make."""
    fields = {name: plain(value) for name, value in options.items()}
    freed = fields.pop("free_sensitive", False)
    actions = actions_for(data, fields.pop("actionable", None), free_sensitive=freed)
    fields["desired"] = desired_of(fields.get("desired"))
    fields["costs"] = dict(fields.get("costs") or {})
    fields |= {name: several(fields.get(name, ())) for name in ("rules", "objectives")}
    return Request(actions, **fields)


def variants_for(model: Any, data: Dataset, sensitive: Sequence[str]) -> Variants | None:
    """Those that an audit tries, or ``None`` if the data has no other values to try."""
    if isinstance(model, SearchedModel) and model.variants.swap:
        return model.variants
    varied = [
        name for name in sensitive if name in data.features and data.frame[name].nunique() > 1
    ]
    try:
        return variants_to_try(model, data.frame, varied, None, None)
    except FairexplainError:  # there are none, or too many: groups can be compared all the same
        return None


def peers_of(subject: Subject) -> list[int]:
    """A few other candidates: spread along the front, and then the other families' knees."""
    if subject.study is None:
        return []
    table = subject.study.candidates
    scores = ["balanced_accuracy", "fairness"]
    rest = table[~table["excluded"]].drop(index=subject.candidate, errors="ignore")
    front = rest[rest["on_front"]].sort_values(scores).drop_duplicates(scores).index
    spread = np.linspace(0, len(front) - 1, min(len(front), MOST_PEERS)).round().astype(int)
    knees = rest[rest["model_knee"]].sort_values(scores, ascending=False).index
    return list(dict.fromkeys([*front[spread].tolist(), *knees.tolist()]))[:MOST_PEERS]


def candidate_labels(study: Study) -> dict[int, str]:
    families = study.candidates["model"].items()
    return {number: f"{FAMILIES[name].label}, candidate {number}" for number, name in families}


def subject_question(
    subject: Subject, request: Request, sensitive: Sequence[str], peers: Sequence[int], hold: bool
) -> Question:
    if subject.model is None:
        raise FairexplainError("There is no model to ask. Open a study or bring a model.")
    data, others = dataset_of(subject.data, subject.model), {}
    if subject.study is not None:
        labels = candidate_labels(subject.study)
        others = {labels[number]: subject.study.model(number) for number in peers}
    checks = Checks(variants_for(subject.model, data, sensitive), others, hold)
    return Question(subject.model, data, request, checks)


def subject_plan(subject: Subject, about: Mapping[str, Any]) -> Plan:
    request, sensitive = Request.from_json(about["request"]), tuple(about["sensitive"])
    people = subject.people if subject.study is None else subject.study.rows(about["part"])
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
            return unpickled(cohorts.content(db, record.id))
    return subject_plan(subject, record.about)
