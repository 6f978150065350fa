"""Datasets by their keys, which are never paths, and what a front end shows of them."""

from __future__ import annotations

from collections.abc import Sequence

import pandas as pd

from fairexplain.api.labels import dataset_labels, users_of
from fairexplain.datasets import groups
from fairexplain.datasets.dataset import MOST_CLASSES, Dataset, Outcome
from fairexplain.datasets.examples import EXAMPLES
from fairexplain.errors import FairexplainError
from fairexplain.recourse.sentences import joined
from fairexplain.workspace import datasets, scrubbing, settings
from fairexplain.workspace.store import Workspace


def list_datasets() -> dict[str, str]:
    """Each stored dataset's name and size by its id, the newest first."""
    return dataset_labels()


def dataset_choices() -> dict[str, str]:
    return {name: f"{name} (example)" for name in EXAMPLES} | list_datasets()


def open_dataset(key: str) -> Dataset:
    if key in EXAMPLES:
        return EXAMPLES[key]()
    with Workspace.open().read() as db:
        return datasets.get(db, key)


def store_dataset(data: Dataset, *, as_decisions: bool = False) -> str:
    """``as_decisions`` keeps it even when the last study or model that needs it goes."""
    with Workspace.open().write() as db:
        key = datasets.put(db, data)
        if as_decisions:
            settings.put(db, key, settings.get(db, key) or "{}")
    return key


def delete_dataset(key: str) -> None:
    workspace, users = Workspace.open(), users_of(key)
    with workspace.write() as db:
        settings.delete(db, key)
        if not datasets.delete_if_unused(db, key):
            raise FairexplainError(
                f"These rows are needed by {joined(users or ['a new study or model'])}. Delete "
                f"{'those' if len(users) > 1 else 'that'} first."
            )
    workspace.scrub()


def workspace_warnings() -> list[str]:
    """Of a deletion that has not left the disk. A damaged workspace raises."""
    return [scrubbing.PENDING] if Workspace.open().is_scrub_pending else []


def band_notes(data: Dataset, sensitive: Sequence[str]) -> list[str]:
    return groups.band_notes(groups.group_labels(data.collapsed.frame, sensitive))


def outcome_rates(data: Dataset, sensitive: Sequence[str]) -> pd.DataFrame:
    return groups.outcome_rates(data.collapsed.frame, sensitive, Outcome.of(data).truth(data.frame))


def decision_columns(data: Dataset) -> list[str]:
    """Those that could hold past decisions."""
    distinct = data.frame.nunique()
    return [name for name in data.frame if 1 < distinct[name] <= MOST_CLASSES]
