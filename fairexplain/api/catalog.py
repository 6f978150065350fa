"""The datasets that the dashboard may open: the examples and the workspace's own, never a path."""

from __future__ import annotations

from fairexplain.api.study import Study
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.examples import EXAMPLES
from fairexplain.workspace import datasets, studies
from fairexplain.workspace.store import Workspace


def dataset_choices() -> dict[str, str]:
    """Each dataset's key, with a label."""
    with Workspace.open().read() as db:
        stored = datasets.listed(db)
    examples = {name: f"{name} (example)" for name in EXAMPLES}
    return examples | {
        row["id"]: f"{row['name']} ({row['rows']:,} rows, stored as {row['id']})" for row in stored
    }


def open_dataset(key: str) -> Dataset:
    if key in EXAMPLES:
        return EXAMPLES[key]()
    with Workspace.open().read() as db:
        return datasets.get(db, key)


def store_dataset(data: Dataset) -> str:
    with Workspace.open().write() as db:
        return datasets.put(db, data)


def delete_dataset(key: str) -> bool:
    """Delete a stored dataset unless a study or a model needs it, and say whether it is gone."""
    workspace = Workspace.open()
    with workspace.write() as db:
        deleted = datasets.delete_if_unused(db, key)
    workspace.scrub()
    return deleted


def dataset_key_of(study: Study) -> str:
    with Workspace.open().read() as db:
        return studies.get(db, study.id).dataset
