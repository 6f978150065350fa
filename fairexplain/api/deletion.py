"""Deleting stored work, and saying beforehand what goes with it, what changes and what stays."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass

from fairexplain.api.catalog import list_datasets, model_labels, study_labels, users_of
from fairexplain.api.jobs import running
from fairexplain.errors import FairexplainError
from fairexplain.recourse.sentences import joined
from fairexplain.workspace import cache, cohorts, datasets, jobs, models, settings, studies
from fairexplain.workspace.store import Connection, Workspace


@dataclass(frozen=True)
class Dependents:
    """What depends on a model, a study or a file of decisions. Each is a label by its id."""

    #: Those whose challenger it is. They stay, with no challenger.
    champions: dict[str, str]
    #: Its searches for alternatives. They stay, each with its own copy of the data and the holdout.
    searches: dict[str, str]
    #: How many kept cohorts go with it.
    cohorts: int
    #: The other studies and models that keep its data in the workspace.
    data_users: list[str]

    def in_words(self) -> list[str]:
        """A sentence for each kind that there is."""
        said = []
        if self.champions:
            said.append(
                f"It is the challenger of {_named(self.champions)}, which will then have none."
            )
        if self.searches:
            said.append(
                f"The search for alternatives {_named(self.searches)} stays, with its own copy of "
                "the data and of any holdout. Delete it too if those rows must go."
            )
        if self.data_users:
            said.append(f"Its data stays, since it is needed by {joined(self.data_users)}.")
        return said


def dependents_of(key: str) -> Dependents:
    labels = list_datasets() | study_labels() | model_labels()
    with Workspace.open().read() as db:
        everything: list[models.StoredModel | studies.StoredStudy] = [
            *models.listed(db),
            *studies.listed(db),
        ]
        champions, runs = _champions_of(db, key), len(cohorts.listed(db, key))
    searches = [each.id for each in everything if _is_part_of(_champion_id(each), key)]
    dataset = next((each.dataset for each in everything if each.id == key), key)
    return Dependents(
        {owner: labels.get(owner, owner) for owner in champions},
        {search: labels[search] for search in searches},
        runs,
        users_of(dataset, besides=[key, *searches]),
    )


def delete_model(key: str) -> None:
    """Delete a brought model or past decisions, and the data once nothing else needs that."""
    if not key.startswith("m-"):
        delete_dataset(key)
        return
    workspace = Workspace.open()
    _delete_cohorts_of(workspace, key)
    with workspace.write() as db:
        stored = models.get(db, key)
        models.delete(db, key)
        _release_champions(db, key)
        datasets.delete_if_unused(db, stored.dataset)
    workspace.scrub()


def delete_study(workspace: Workspace, key: str) -> None:
    """Stop and delete a study, and its data once nothing else needs that."""
    running.stop(workspace, key)
    _delete_cohorts_of(workspace, key)
    with workspace.write() as db:
        stored = studies.get(db, key)
        studies.delete(db, key)
        jobs.delete(db, key)
        _release_champions(db, key)
        datasets.delete_if_unused(db, stored.dataset)
    cache.clear(workspace, key)
    workspace.scrub()


def delete_dataset(key: str) -> None:
    workspace, users = Workspace.open(), users_of(key)
    with workspace.write() as db:
        settings.delete(db, key)
        _release_champions(db, key)
        if not datasets.delete_if_unused(db, key):
            raise FairexplainError(
                f"These rows are needed by {joined(users or ['a new study or model'])}. Delete "
                f"{'those' if len(users) > 1 else 'that'} first."
            )
    workspace.scrub()


def delete_cohort(workspace: Workspace, key: str) -> None:
    running.stop(workspace, key)
    with workspace.write() as db:
        cohorts.delete(db, key)
        jobs.delete(db, key)


def _delete_cohorts_of(workspace: Workspace, owner: str) -> None:
    with workspace.read() as db:
        found = cohorts.listed(db, owner)
    for stored in found:
        delete_cohort(workspace, stored.id)


def _champions_of(db: Connection, key: str) -> dict[str, dict[str, object]]:
    """The stated settings of all whose challenger this is, by their owner."""
    stated = settings.every(db)
    return {
        owner: each
        for owner, each in stated.items()
        if owner != key and _is_part_of(each.get("challenger"), key)
    }


def _release_champions(db: Connection, key: str) -> None:
    for owner, stated in _champions_of(db, key).items():
        kept = {name: value for name, value in stated.items() if not name.startswith("challenger")}
        settings.put(db, owner, json.dumps(kept))


def _champion_id(stored: models.StoredModel | studies.StoredStudy) -> str | None:
    champion = getattr(getattr(stored, "spec", None), "champion", None)
    return None if champion is None else champion.id


def _is_part_of(named: str | None, key: str) -> bool:
    """Whether an id names this model or study, or one of the study's candidates."""
    if named is None:
        return False
    return key in (named, f"m-{named}") or bool(re.fullmatch(rf"{re.escape(key)}-\d+", named))


def _named(labels: dict[str, str]) -> str:
    return joined([f'"{label}"' for label in labels.values()])
