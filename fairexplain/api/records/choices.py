"""What a form can offer for a record's settings."""

from __future__ import annotations

from fairexplain.api.data import decision_columns
from fairexplain.api.labels import model_labels, study_labels
from fairexplain.api.records.record import Record
from fairexplain.api.studies.opening import list_studies
from fairexplain.datasets.policy import Policy
from fairexplain.datasets.schema import kind_of
from fairexplain.errors import FairexplainError


def groups_of(record: Record, attribute: str) -> tuple[list[str], str | None]:
    """Its groups, and the reference group if one is stated and has anyone in it."""
    own, asked = (
        record.policy.of_only([attribute]),
        (record.people, [attribute], record.data.codebook),
    )
    try:
        groups = Policy(own.bands, own.reference).groups(*asked)
    except FairexplainError:  # the audit says why, and the form must let the user put it right
        groups = Policy(own.bands).groups(*asked)
    return groups.labels[attribute].cat.categories.tolist(), groups.reference.get(attribute)


def numeric_columns(record: Record) -> list[str]:
    """Those that could hold scores or weights."""
    roles = (record.settings.target, *record.settings.sensitive)
    return [
        n for n, values in record.people.items() if n not in roles and kind_of(values) == "numeric"
    ]


def challengers_of(record: Record) -> dict[str, str]:
    """Other models, each study's chosen candidate and, for a file, its other columns."""
    found, names = model_labels(), study_labels()
    chosen = ((study, study.choice) for study in list_studies())
    found |= {f"{s.id}-{n}": f"Candidate {n} of {names[s.id]}" for s, n in chosen if n is not None}
    settings = record.settings
    if record.model is None:
        columns = numeric_columns(record) if settings.score else decision_columns(record.data)
        own = (settings.score, settings.decision, settings.target, *settings.sensitive)
        found |= {name: f"The column {name}" for name in columns if name not in own}
    return {key: name for key, name in found.items() if key != record.id}
