"""What the user is looking at. It follows them from page to page, and the address names it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard.once import once
from fairexplain.dashboard.widgets import bound, empty_page
from fairexplain.errors import FairexplainError

#: Each part of the selection, and the parts that lose their meaning when it changes.
_DEPENDENTS = {
    "dataset": ("study", "candidate", "model", "person", "change"),
    "study": ("candidate", "model", "person", "change"),
    "model": ("study", "candidate", "person", "change"),
    "candidate": (),
    "person": (),
    "change": (),  # only in addresses from version 0.1: the variables, by position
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


def select_study(study: fx.Study) -> None:
    select(dataset=api.dataset_key_of(study), study=study.id)


@st.cache_resource(max_entries=8, show_spinner="Reading the data")
def dataset(key: str) -> fx.Dataset:
    return api.open_dataset(key).collapsed


def study() -> fx.Study:
    """The selected study. Without one, the page says so and ends."""
    key = selected("study")
    if key is None:
        empty_page(
            "No study is open.",
            {"pages/search.py": "Search for models", "pages/studies.py": "Open an earlier study"},
        )
    try:
        return _study(key)
    except api.StorageError:
        raise
    except FairexplainError:
        empty_page(
            f"The workspace has no study {key!r}. It may have been deleted.",
            {"pages/studies.py": "Open another study"},
        )


def alternatives() -> api.AlternativesStudy | None:
    """The selected study, if it is a search for alternatives."""
    opened = study() if selected("study") else None
    return opened if isinstance(opened, api.AlternativesStudy) else None


def trade_off_studies() -> list[fx.Study]:
    return [each for each in fx.list_studies() if not isinstance(each, api.AlternativesStudy)]


def candidate(study: fx.Study) -> int | None:
    """The selected candidate or else the chosen one, if there is either."""
    key = selected("candidate")
    if key is not None and not key.isdecimal():
        raise FairexplainError(f"The address names the candidate {key!r}, which is not a number.")
    return study.choice if key is None else int(key)


def record() -> api.Record:
    """The model to examine: a study's candidate, a brought model, or a dataset with no model.

    Without any of them, the page says so and ends.
    """
    if selected("study"):
        opened = study()
        number = candidate(opened)
        try:
            number = api.advised_candidate(opened) if number is None else number
        except FairexplainError as nothing:
            empty_page(str(nothing), {"pages/tradeoffs.py": "See how the study is going"})
        select(candidate=number)  # pinned, since a running search moves the knee
        found = _candidate(opened.id, number)
    elif key := selected("model") or selected("dataset"):
        found = _opened(key if selected("model") else api.decisions_id(key))
    else:
        empty_page(
            "There is no model to examine yet.",
            {"pages/start.py": "Try an example", "pages/studies.py": "Open an earlier study"},
        )
    return api.current(found)


def setting(
    record: api.Record, name: str, shown: Any = ..., read: Callable[[Any], Any] = lambda v: v
) -> dict[str, Any]:
    """Arguments that tie a widget to one of the record's settings.

    ``shown`` is the setting as the widget needs it, and ``read`` turns that back.
    """
    value = getattr(record.settings, name) if shown is ... else shown
    return bound(
        f"{record.owner}/{name}", value, lambda v: api.update_record(record, **{name: read(v)})
    )


def checked_setting(
    record: api.Record, name: str, shown: Any = ..., read: Callable[[Any], Any] = lambda v: v
) -> dict[str, Any]:
    """The same for a setting that is tried on the rows before it is kept."""
    value = getattr(record.settings, name) if shown is ... else shown
    return bound(f"{record.owner}/{name}", value, lambda v: update(record, **{name: read(v)}))


def entry(
    record: api.Record, name: str, key: str, shown: Any, read: Callable[[Any], Any] = lambda v: v
) -> dict[str, Any]:
    """The same for one entry of a setting that is a dict. An empty value removes the entry."""

    def write(value: Any) -> None:
        entries = {**getattr(api.current(record).settings, name), key: read(value)}
        update(record, **{name: {k: v for k, v in entries.items() if v not in (None, "", [], {})}})

    return bound(f"{record.id}/{name}/{key}", shown, write)


def update(record: api.Record, **changes: Any) -> None:
    api.SavedModel(record).update(**changes)


def audit(record: api.Record) -> api.Audit:
    """One audit for every page, so that each table is computed once."""
    kept = once(lambda: fx.audit(record), record.key(*api.AUDITING), doing="Auditing")
    return api.judged_by(kept, record.settings.criteria)


def report_parts(record: api.Record) -> tuple[api.Audit | str, api.Recourse]:
    """The two that are slow, which no comment or threshold changes."""
    found = api.audit_of(record, audit)
    cohort = api.finished_cohort(record)
    inputs = record.key(*api.AUDITING, *api.REQUESTING, "must_hold"), cohort
    return found, once(lambda: api.recourse_of(record), inputs, doing="Explaining the refused")


def forget() -> None:
    """Drop every copy in memory, after something is deleted."""
    st.cache_resource.clear()
    st.cache_data.clear()
    select(dataset=None, study=None, model=None)


@st.cache_resource(max_entries=8, show_spinner=False)
def _study(key: str) -> fx.Study:
    return fx.open_study(key)


@st.cache_resource(max_entries=8, show_spinner="Preparing the model")
def _candidate(study: str, candidate: int) -> api.Record:
    return api.candidate_record(_study(study), candidate)


@st.cache_resource(max_entries=8, show_spinner="Opening the model")
def _opened(key: str) -> api.Record:
    return api.open_record(key)


def _selection() -> dict[str, str]:
    return st.session_state.setdefault("selection", {})


def _publish() -> None:
    if st.query_params.to_dict() != _selection():
        st.query_params.from_dict(_selection())
