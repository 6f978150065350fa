"""What a report leaves out of a case's tables, since its readers may not see the rows."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from fairexplain.api.studies.study import Study
from fairexplain.case.case import Case
from fairexplain.case.evidence import result_columns
from fairexplain.datasets.disclosure import FEWEST_PEOPLE, ColumnValues, index_by_person
from fairexplain.datasets.groups import group_labels
from fairexplain.datasets.policy import Groups
from fairexplain.datasets.pooling import PooledGroups
from fairexplain.datasets.schema import as_tuple
from fairexplain.errors import FairexplainError
from fairexplain.fairness.evidence import Evidence
from fairexplain.fairness.periods import persons
from fairexplain.models.base import spelled
from fairexplain.models.knockouts import knockouts_in_words
from fairexplain.present.redaction import Redactor
from fairexplain.recourse.sentences import joined

LEFT_OUT = (
    f"Groups of under {FEWEST_PEOPLE} people are pooled, with the next smallest if need be, and "
    "identifiers, rare values and extreme numbers are left out."
)


def make_redactor(
    case: Case, groups: Sequence[Groups] = (), studies: Sequence[Study] = ()
) -> Redactor:
    """For a report that shows these groups of the case's people, and these studies."""
    settings, labels = case.settings, [each.labels for each in groups]
    names = [settings.challenger, *as_tuple(settings.favorable), *case.dataset.frame]
    names += as_tuple(case.favorable_decision)
    if case.model is not None:
        names += case.model.input_names or ()
    names += [name for each in groups for by in each.groupings.values() for name in by.names]
    names += [name for each in settings.estimated.values() for name in each]
    # A knock-out may list people by name, so its levels are treated as any others.
    of_knockouts = knockouts_in_words(settings.knockouts, case.whole.codebook)
    approval = case.rule_in_words.removesuffix(of_knockouts).strip()
    own_words = [case.title, case.dataset.name, case.dataset.description, approval]
    own_words += [each.reason for each in settings.knockouts]
    own_words += [settings.purpose, settings.owner, *settings.comments.values()]
    for study in studies:
        labels.append(label_study_groups(study))
        own_words += [study.name, *study.looks.get("reason", ())]
    return Redactor(
        count_values(case), case.data.codebook, labels, names, [*filter(None, own_words)]
    )


def label_study_groups(study: Study) -> pd.DataFrame:
    """The groups of all of a study's people, as its search made them."""
    data, spec = study._evaluator.data, study.spec
    known = data.codebook.known(spec.sensitive)
    return group_labels(data.frame, known, spec.bands, spec.grouping_codebook(data))


def columns_in_use(case: Case) -> list[Any]:
    """The sensitive attributes, the columns of outcomes and the like, and the model's inputs."""
    read = None if case.model is None else case.model.feature_names_in_
    inputs = [] if read is None else spelled(read.tolist(), case.dataset.frame.columns)
    return [*case.settings.sensitive, *result_columns(case), *case.whole.sets.variables(inputs)]


def by_person(case: Case, table: pd.DataFrame) -> pd.DataFrame:
    """One of the case's tables, under an index that repeats where its rows are of one person."""
    lasting = [*case.settings.sensitive, *case.settings.probability_columns]
    return index_by_person(table, lasting, columns_in_use(case))


def count_values(case: Case) -> dict[Any, ColumnValues]:
    """The values of each column and of the identifier, over the data, holdout and baseline."""

    def counted() -> dict[Any, ColumnValues]:
        tables = [case.whole.frame, *([] if case.holdout is None else [case.people])]
        if case.earlier is not None and case.baseline is not None:
            tables.append(case.identified(case.baseline))
        parts: dict[Any, list[pd.Series]] = {}
        for table in tables:
            if table.index.name is not None:
                parts.setdefault(table.index.name, []).append(table.index.to_series())
            for name, values in by_person(case, table).items():
                parts.setdefault(name, []).append(values)
        return {name: ColumnValues(each) for name, each in parts.items()}

    settings = case.settings
    key = "values", settings.identifier, settings.baseline, repr(settings.one_hot)
    return case.remembered((*key, *columns_in_use(case)), counted)


def pooling_in_words(evidence: Evidence | None) -> str:
    """What the report pools and leaves out, and where that has changed its groups."""
    if evidence is None:
        return LEFT_OUT
    said, index = f"{LEFT_OUT} Each row is counted as one person.", persons(evidence)
    if index.name is not None and not index.is_unique:
        said = (
            f"{LEFT_OUT} For that, rows with the same {evidence.label(index.name)} are one person, "
            f"which makes {index.nunique():,}. Figures and their tests count each row."
        )
    if not isinstance(evidence.groups, PooledGroups):
        return said
    names = evidence.groups.pooled
    pooled = [evidence.label(n) if n in evidence.attributes else "the intersections" for n in names]
    said += f" Here, there are pools in {joined(pooled)}."
    groupings = {**evidence.groupings, **evidence.groups.each}
    if alone := [evidence.label(n) for n in names if len(groupings[n].names) == 1]:
        said += f" No two groups of {joined(alone)} are left to compare."
    return said


def error_in_words(case: Case, error: FairexplainError) -> str:
    """Our own message, less the cells that it quotes. Another library's may quote anything."""
    if re.search(r"\b[Ii]n row ", str(error)):
        return "It failed on one person's row, so the error's text is left out."
    cause = error.__cause__
    while isinstance(cause, FairexplainError):
        cause = cause.__cause__
    if cause is None:
        return make_redactor(case).redact_note(str(error))
    return f"It failed with {type(cause).__name__}, whose text is left out: it may quote the rows."
