"""What the user is looking at. It follows them from page to page, and the address names it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import streamlit as st

from fairexplain.dashboard.widgets import empty_page
from fairexplain.errors import FairexplainError
from fairexplain.workspace.faults import StorageError

if TYPE_CHECKING:
    from fairexplain.api.studies.study import Study
    from fairexplain.api.subject import Subject
    from fairexplain.datasets.dataset import Dataset

#: Each part of the selection, and the parts that lose their meaning when it changes.
_DEPENDENTS = {
    "dataset": ("study", "candidate", "model", "person", "change"),
    "study": ("candidate", "model", "person", "change"),
    "model": ("study", "candidate", "person", "change"),
    "candidate": (),
    "person": (),
    "change": (),
}


def restore() -> None:
    """Take the selection from the address or, as a page switch clears that, put it back."""
    if named := {key: st.query_params[key] for key in _DEPENDENTS if key in st.query_params}:
        st.session_state["selection"] = named
    _publish()


def selected(key: str) -> str | None:
    """``dataset`` is an example's name or a stored dataset's id, and never a path."""
    return _selection().get(key)


def has_model() -> bool:
    """Whether a study or a brought model is open."""
    return bool(selected("study") or selected("model"))


def select(**changes: object) -> None:
    """Set parts of the selection, or clear them with ``None``."""
    selection = _selection()
    for key, value in changes.items():
        if selection.get(key) != (None if value is None else str(value)):
            for stale in {key, *_DEPENDENTS[key]} - (changes.keys() - {key}):
                selection.pop(stale, None)
            if value is not None:
                selection[key] = str(value)
    _publish()


def select_study(study: Study) -> None:
    from fairexplain.api.catalog import dataset_key_of

    select(dataset=dataset_key_of(study), study=study.id)


@st.cache_resource(max_entries=8, show_spinner="Reading the data")
def dataset(key: str) -> Dataset:
    from fairexplain.api.catalog import open_dataset

    return open_dataset(key)


def study() -> Study:
    """The selected study. Without one, the page says so and ends."""
    key = selected("study")
    if key is None:
        empty_page(
            "No study is open.",
            {"pages/search.py": "Search for models", "pages/studies.py": "Open an earlier study"},
        )
    try:
        return _study(key)
    except StorageError:
        raise
    except FairexplainError:
        empty_page(
            f"The workspace has no study {key!r}. It may have been deleted.",
            {"pages/studies.py": "Open another study"},
        )


def candidate(study: Study) -> int | None:
    """The selected candidate or else the chosen one, if there is either."""
    key = selected("candidate")
    if key is not None and not key.isdecimal():
        raise FairexplainError(f"The address names the candidate {key!r}, which is not a number.")
    return study.choice if key is None else int(key)


def subject() -> Subject:
    """The model to examine: a study's candidate, a brought model, or a dataset with no model.

    Without any of them, the page says so and ends.
    """
    if selected("study"):
        opened = study()
        number = candidate(opened)
        try:
            number = opened.recommend() if number is None else number
        except FairexplainError as nothing:
            empty_page(str(nothing), {"pages/tradeoffs.py": "See how the study is going"})
        select(candidate=number)  # pinned, since a running search moves the knee
        found = _candidate_subject(opened.id, number)
    elif model := selected("model"):
        found = _model_subject(model)
    elif key := selected("dataset"):
        from fairexplain.api.subject import Subject

        found = Subject.of_data(key, dataset(key))
    else:
        empty_page(
            "There is no model to examine yet.",
            {"pages/start.py": "Try an example", "pages/studies.py": "Open an earlier study"},
        )
    return found


def forget() -> None:
    """Drop every copy in memory, after something is deleted."""
    st.cache_resource.clear()
    st.cache_data.clear()
    select(dataset=None, study=None, model=None)


@st.cache_resource(max_entries=8, show_spinner=False)
def _study(key: str) -> Study:
    from fairexplain.api.studies.study import open_study

    return open_study(key)


@st.cache_resource(max_entries=8, show_spinner="Preparing the model")
def _candidate_subject(study: str, candidate: int) -> Subject:
    from fairexplain.api.subject import Subject

    return Subject.of_candidate(_study(study), candidate)


@st.cache_resource(max_entries=4, show_spinner="Opening the model")
def _model_subject(key: str) -> Subject:
    from fairexplain.api.models import model_subject

    return model_subject(key)


def _selection() -> dict[str, str]:
    return st.session_state.setdefault("selection", {})


def _publish() -> None:
    if st.query_params.to_dict() != _selection():
        st.query_params.from_dict(_selection())
