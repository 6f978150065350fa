"""What can be opened by its key: the examples and the workspace's own records, never a path."""

from __future__ import annotations

from datetime import datetime

from fairexplain.api.models import model_subject
from fairexplain.api.studies.study import Study, open_study
from fairexplain.api.subject import Subject
from fairexplain.datasets.dataset import Dataset
from fairexplain.datasets.examples import EXAMPLES
from fairexplain.errors import FairexplainError
from fairexplain.workspace import datasets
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
    if deleted:
        workspace.scrub()
    return deleted


def dataset_key_of(study: Study) -> str:
    return study._record.dataset


def created_at(study: Study) -> datetime:
    """In local time."""
    return datetime.fromtimestamp(study._record.created)


def is_model(key: str) -> bool:
    return str(key).startswith("m-")


def open_subject(key: str, candidate: int | None = None) -> Subject:
    """A brought model, or a study's candidate: by default the chosen one, or else the knee."""
    if not is_model(key):
        return Subject.of_candidate(open_study(key), candidate)
    if candidate is not None:
        raise FairexplainError("A brought model has no candidates. Leave the candidate out.")
    return model_subject(key)
