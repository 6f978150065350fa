"""What the workspace holds, by id and the newest first, in words that tell like things apart."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import Any

from fairexplain.datasets.codebook import spelling
from fairexplain.datasets.examples import EXAMPLES
from fairexplain.datasets.schema import as_tuple
from fairexplain.errors import listing
from fairexplain.present.names import disambiguate
from fairexplain.present.study import traits_of
from fairexplain.workspace import datasets, models, scrubbing, settings, studies
from fairexplain.workspace.faults import decoding
from fairexplain.workspace.store import Workspace


def study_labels() -> dict[str, str]:
    with Workspace.open().read() as db:
        stored = studies.listed(db)
    traits = {
        each.id: [*traits_of(each.spec), f"begun {time_in_words(each.created)}"] for each in stored
    }
    return disambiguate({each.id: each.name for each in stored}, traits)


def list_models() -> dict[str, str]:
    """The name of each model that was added to the workspace, by its id, the newest first."""
    with Workspace.open().read() as db, decoding():
        stated = settings.every(db)
        return {m.id: stated.get(m.id, {}).get("name", m.name) for m in models.listed(db)}


def list_stored_models() -> list[models.StoredModel]:
    with Workspace.open().read() as db:
        return models.listed(db)


def model_labels() -> dict[str, str]:
    tables = _dataset_labels(with_size=False)
    with Workspace.open().read() as db, decoding():
        stored = models.listed(db)
        stated = settings.every(db)
    traits = {
        m.id: _model_traits(m, stated.get(m.id, {}), tables.get(m.dataset, "")) for m in stored
    }
    return disambiguate(list_models(), traits)


def list_datasets() -> dict[str, str]:
    """Each stored dataset's name and size by its id, the newest first."""
    return _dataset_labels(with_size=True)


def dataset_choices() -> dict[str, str]:
    return {name: f"{name} (example)" for name in EXAMPLES} | list_datasets()


def workspace_warnings() -> list[str]:
    """A warning if a deletion has not left the disk yet. A damaged workspace raises."""
    return [scrubbing.PENDING] if Workspace.open().is_scrub_pending else []


def decisions_labels() -> dict[str, str]:
    """The stored tables that are kept as scores or past decisions.

    They have no size, since rows that are added later are not in the stored table.
    """
    labels = _dataset_labels(with_size=False)
    with Workspace.open().read() as db:
        return {key: label for key, label in labels.items() if settings.get(db, key) is not None}


def users_of(dataset: str, besides: Collection[str] = ()) -> list[str]:
    """The studies and models that need a stored table."""

    def named(kind: str, stored: Iterable[Any], labels: dict[str, str]) -> list[str]:
        users = [each.id for each in stored if each.dataset == dataset and each.id not in besides]
        return [f'the {kind} "{labels[user]}"' for user in users]

    with Workspace.open().read() as db:
        searches, brought = studies.listed(db), models.listed(db)
    return named("study", searches, study_labels()) + named("model", brought, model_labels())


def _dataset_labels(*, with_size: bool) -> dict[str, str]:
    with Workspace.open().read() as db, decoding():
        rows = {row["id"]: row for row in datasets.listed(db)}
        traits = {key: _dataset_traits(row) for key, row in rows.items()}
        stated = settings.every(db)
    names = {key: stated.get(key, {}).get("name", row["name"]) for key, row in rows.items()}
    if with_size:
        names = {key: f"{name} ({rows[key]['rows']:,} rows)" for key, name in names.items()}
    return disambiguate(names, traits)


def _model_traits(stored: models.StoredModel, stated: Mapping[str, Any], table: str) -> list[str]:
    rule = (stored.about["wrap"] or {}).get("rule") or {}
    threshold, holdout = stated.get("threshold", rule.get("threshold")), stored.about["holdout"]
    if "holdout" in stated:
        holdout = stated["holdout"] and {"name": "that replaced its first"}
    return [
        "its own cut-off" if threshold in (None, "own") else f"cut-off {threshold:.6g}",
        f"on {table}",
        f"with the holdout {holdout['name']}" if holdout else "with no holdout",
        f"added {time_in_words(stored.created)}",
    ]


def _dataset_traits(row: Any) -> list[str]:
    about = json.loads(row["about"])
    favorable = as_tuple(about["favorable"])
    return [
        f"target {about['target']}" if about["target"] else "no target",
        f"favorable {' or '.join(map(spelling, favorable))}",
        f"sensitive {listing(about['sensitive']) or 'none'}",
        f"added {time_in_words(row['created'])}",
    ]


def time_in_words(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds):%Y-%m-%d %H:%M}"
