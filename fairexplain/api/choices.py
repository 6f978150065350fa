"""What a form can offer for a case's settings, and what it shows of a dataset."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from fairexplain.api.catalog import model_labels, study_labels
from fairexplain.api.studies.opening import list_studies
from fairexplain.case.case import Case
from fairexplain.case.evidence import result_columns
from fairexplain.datasets import groups
from fairexplain.datasets.calendar import holds_dates
from fairexplain.datasets.codes import looks_like_codes
from fairexplain.datasets.dataset import MOST_CLASSES, Dataset, Outcome
from fairexplain.datasets.identifiers import possible_identifiers
from fairexplain.datasets.policy import Policy
from fairexplain.datasets.schema import kind_of
from fairexplain.errors import FairexplainError


def groups_of(case: Case, attribute: str) -> tuple[list[str], str | None]:
    """Its groups, and the reference group if one is stated and has anyone in it."""
    own = case.policy.of_only([attribute])
    asked = case.people, [attribute], case.data.codebook
    try:
        groups = Policy(own.bands, own.reference).groups(*asked)
    except FairexplainError:  # the audit says why, and the form must let the user put it right
        groups = Policy(own.bands).groups(*asked)
    return groups.each[attribute].names.tolist(), groups.stated_references.get(attribute)


def numeric_columns(case: Case) -> list[str]:
    """The columns that could hold scores or weights."""
    roles = (case.settings.target, *case.settings.sensitive, *case.settings.probability_columns)
    return [
        n for n, values in case.people.items() if n not in roles and kind_of(values) == "numeric"
    ]


def challengers_of(case: Case) -> dict[str, str]:
    """Other models, each study's chosen candidate and, for a file, its other columns."""
    found, names = model_labels(), study_labels()
    chosen = ((study, study.choice) for study in list_studies())
    found |= {f"{s.id}-{n}": f"Candidate {n} of {names[s.id]}" for s, n in chosen if n is not None}
    settings = case.settings
    if case.model is None:
        columns = numeric_columns(case) if settings.score else decision_columns(case.data)
        own = (*result_columns(case), *settings.sensitive)
        found |= {name: f"The column {name}" for name in columns if name not in own}
    return {key: name for key, name in found.items() if key != case.id}


def identifier_choices(case: Case) -> list[str]:
    """The columns that could identify its people, beginning with the one that does."""
    model, rows = case.model, (case.holdout or case.dataset).frame
    taken = [*result_columns(case), *case.settings.sensitive]
    if (
        model is not None
        and getattr(model, "names_columns", True)
        and model.feature_names_in_ is not None
    ):
        taken += model.feature_names_in_.tolist()
    own = [name for name in (case.settings.identifier, rows.index.name) if name]
    return list(dict.fromkeys([*own, *possible_identifiers(rows, besides=taken)]))


def date_choices(case: Case) -> list[str]:
    """The columns that could date its people, beginning with the one that does."""
    taken = (*result_columns(case), *case.settings.sensitive)
    others = [n for n, values in case.people.items() if n not in taken and holds_dates(values)]
    return [case.settings.date, *others] if case.settings.date else others


def outcome_rates(data: Dataset, sensitive: Sequence[str]) -> pd.DataFrame:
    """The favorable outcome's rate in each group. Numbers that look like codes are not banded."""
    outcome, frame = Outcome.of(data), data.collapsed.frame
    coded = [name for name in sensitive if looks_like_codes(frame[name], data.codebook)]
    labels = Policy(dict.fromkeys(coded, "each")).groups(frame, sensitive, data.codebook).labels
    return groups.outcome_rates(labels, outcome.truth(frame), outcome.known(frame))


def decision_columns(data: Dataset) -> list[str]:
    """The columns that could hold past decisions."""
    distinct = data.frame.nunique()
    return [name for name in data.frame if 1 < distinct[name] <= MOST_CLASSES]
