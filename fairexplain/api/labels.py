"""What the workspace holds, by id and the newest first, in words that tell like things apart."""

from __future__ import annotations

import json
from collections.abc import Iterable
from datetime import datetime
from typing import TYPE_CHECKING, Any

from fairexplain.errors import listing
from fairexplain.present.names import told_apart
from fairexplain.present.study import traits_of
from fairexplain.workspace import datasets, models, settings, studies
from fairexplain.workspace.faults import decoding
from fairexplain.workspace.store import Connection, Workspace

if TYPE_CHECKING:
    from fairexplain.api.cohorts.cohort import KeptCohort


def study_labels() -> dict[str, str]:
    with Workspace.open().read() as db:
        stored = studies.listed(db)
    traits = {each.id: [*traits_of(each.spec), f"begun {_time(each.created)}"] for each in stored}
    return told_apart({each.id: each.name for each in stored}, traits)


def model_labels() -> dict[str, str]:
    tables = dataset_labels()
    with Workspace.open().read() as db, decoding():
        stored = models.listed(db)
        traits = {each.id: _model_traits(db, each, tables.get(each.dataset, "")) for each in stored}
    return told_apart({each.id: each.name for each in stored}, traits)


def dataset_labels() -> dict[str, str]:
    with Workspace.open().read() as db, decoding():
        rows = {row["id"]: row for row in datasets.listed(db)}
        traits = {key: _dataset_traits(row) for key, row in rows.items()}
    return told_apart({key: f"{r['name']} ({r['rows']:,} rows)" for key, r in rows.items()}, traits)


def decisions_labels() -> dict[str, str]:
    """The stored tables that are kept as scores or past decisions."""
    labels = dataset_labels()
    with Workspace.open().read() as db:
        return {key: label for key, label in labels.items() if settings.get(db, key) is not None}


def run_labels(cohorts: Iterable[KeptCohort]) -> dict[str, str]:
    names, traits = {}, {}
    for cohort in cohorts:
        about = (stored := cohort.stored).about
        parts = [_time(stored.created), about.get("part") and f"{about['part']} rows"]
        parts += [
            "with letters" * ("letters_by" in about),
            "only advice that holds" * about["hold"],
        ]
        names[cohort.id] = ", ".join(filter(None, parts))
        traits[cohort.id] = [cohort.name, cohort.in_words]
    return told_apart(names, traits)


def users_of(dataset: str) -> list[str]:
    """The studies and models that need a stored table."""

    def named(kind: str, stored: Iterable[Any], labels: dict[str, str]) -> list[str]:
        return [f'the {kind} "{labels[each.id]}"' for each in stored if each.dataset == dataset]

    with Workspace.open().read() as db:
        searches, brought = studies.listed(db), models.listed(db)
    return named("study", searches, study_labels()) + named("model", brought, model_labels())


def _model_traits(db: Connection, stored: models.StoredModel, table: str) -> list[str]:
    rule = (stored.about["wrap"] or {}) | json.loads(settings.get(db, stored.id) or "{}")
    threshold, holdout = rule.get("threshold"), stored.about["holdout"]
    return [
        "its own cut-off" if threshold is None else f"cut-off {threshold:.6g}",
        f"on {table}",
        f"with the holdout {holdout['name']}" if holdout else "with no holdout",
        f"added {_time(stored.created)}",
    ]


def _dataset_traits(row: Any) -> list[str]:
    about = json.loads(row["about"])
    return [
        f"target {about['target'] or 'none'}",
        f"favorable {about['favorable']}",
        f"sensitive {listing(about['sensitive']) or 'none'}",
        f"added {_time(row['created'])}",
    ]


def _time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}"
