"""What the user is looking at. It follows them from page to page, and the address names it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import address
from fairexplain.dashboard.fields import bound, bound_choice, number_field
from fairexplain.dashboard.form import Form
from fairexplain.dashboard.once import kept, kept_once_done
from fairexplain.dashboard.widgets import empty_page
from fairexplain.errors import FairexplainError
from fairexplain.present.blocks import Section, remembered


def selected(key: str) -> str | None:
    """``dataset`` is an example's name or a stored dataset's id, and never a path."""
    return address.selection().get(key)


def has_model() -> bool:
    """Whether a study or a brought model is open."""
    return bool(selected("study") or selected("model"))


def select(**changes: object) -> None:
    """Set parts of the selection, or clear them with ``None``.

    Another study, model or table opens on its page's first tab.
    """
    selection, before = address.selection(), _subject()
    for key, value in changes.items():
        if selection.get(key) != (None if value is None else str(value)):
            for stale in {key, *address.DEPENDENTS[key]} - (changes.keys() - {key}):
                selection.pop(stale, None)
            if value is not None:
                selection[key] = str(value)
    if _subject() != before:
        address.forget_tab()
    address.publish()


def _subject() -> str | None:
    return selected("study") or selected("model") or selected("dataset")


def select_study(study: fx.Study, candidate: int | None = None) -> None:
    select(dataset=api.dataset_key_of(study), study=study.id)
    if candidate is not None:
        select(candidate=candidate)


def select_model(key: str) -> None:
    select(
        dataset=next((m.dataset for m in api.list_stored_models() if m.id == key), None), model=key
    )


def look_at(dataset: str) -> None:
    """Show it on the Search page. An open model stays open."""
    Form("search").set("dataset", dataset if has_model() else None)
    if not has_model():
        select(dataset=dataset)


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
        return opened_study(key)
    except api.StorageError:
        raise
    except FairexplainError:
        empty_page(
            f"The workspace has no study {key!r}. It may have been deleted.",
            {"pages/studies.py": "Open another study"},
        )


def open_spec() -> api.Spec | None:
    """Of the selected study, if it exists."""
    key = selected("study")
    return opened_study(key).spec if key is not None and key in api.study_labels() else None


def alternatives() -> api.AlternativesStudy | None:
    """The selected study, if it is a search for alternatives."""
    opened = study() if open_spec() else None
    return opened if isinstance(opened, api.AlternativesStudy) else None


def candidate(study: fx.Study) -> int | None:
    """The selected candidate or else the chosen one, if there is either."""
    number = picked(study)
    return study.choice if number is None else number


def picked(study: fx.Study) -> int | None:
    if selected("study") != study.id:
        return Form(study.id).get("candidate", fits=lambda given: type(given) is int)
    key = selected("candidate")
    if key is not None and not key.isdecimal():
        raise FairexplainError(f"The address names the candidate {key!r}, which is not a number.")
    return None if key is None else int(key)


def pick(study: fx.Study, number: int | None) -> None:
    """Only in the open study does that change the open model."""
    if selected("study") == study.id:
        select(candidate=number)
    else:
        Form(study.id).set("candidate", None if number is None else int(number))


def examined_candidate(study: fx.Study) -> int:
    """Failing those, the recommended one."""
    number = candidate(study)
    return api.advised_candidate(study) if number is None else number


def case() -> api.Case:
    """The model to examine: a study's candidate, a brought model, or a dataset with no model.

    Without any of them, the page says so and ends.
    """
    if selected("study"):
        opened = study()
        try:
            select(candidate=examined_candidate(opened))  # pinned: a running search moves the knee
        except FairexplainError as nothing:
            empty_page(str(nothing), {"pages/tradeoffs.py": "See how the study is going"})
    found = case_if_any()
    if found is None:
        empty_page(
            "There is no model to examine yet.",
            {"pages/models.py": "Bring your model", "pages/start.py": "Try an example"},
        )
    return found


def case_if_any() -> api.Case | None:
    """As ``case``, but it never ends the page: ``None`` if nothing is open."""
    study_id, model_id, dataset_id = map(selected, ("study", "model", "dataset"))
    if not (study_id or model_id or dataset_id):
        return None
    if study_id:
        latest = _candidate(study_id, examined_candidate(opened_study(study_id)))
    else:
        latest = _opened(model_id or api.decisions_id(str(dataset_id)))
    latest.case = found = api.current(latest.case)
    return found


def setting(
    case: api.Case, name: str, shown: Any = ..., read: Callable[[Any], Any] = lambda v: v
) -> dict[str, Any]:
    """Arguments that tie a widget to one of the case's settings.

    ``shown`` is the setting as the widget needs it, and ``read`` turns that back.
    """
    value = getattr(case.settings, name) if shown is ... else shown
    return bound(f"{case.owner}/{name}", value, lambda v: api.update_case(case, **{name: read(v)}))


def column_setting(
    case: api.Case, name: str, columns: Iterable[str], if_empty: Any = None
) -> dict[str, Any]:
    """The same for a choice of one or more of these columns, which are shown by their labels.

    ``if_empty`` is stored when a single choice is cleared.
    """
    value = getattr(case.settings, name)
    return bound_choice(
        f"{case.owner}/{name}",
        {column: case.data.codebook.label(column) for column in columns},
        list(value) if isinstance(value, tuple) else value,
        lambda chosen: api.update_case(case, **{name: if_empty if chosen is None else chosen}),
    )


def number_setting(case: api.Case, name: str, label: str, **field: Any) -> None:
    """A ``number_field`` for one of them."""

    def write(number: float | None) -> None:
        api.update_case(case, **{name: number})

    number_field(label, f"{case.owner}/{name}", getattr(case.settings, name), write, **field)


def entry(
    case: api.Case, name: str, key: str, shown: Any, read: Callable[[Any], Any] = lambda v: v
) -> dict[str, Any]:
    """The same for one entry of a setting that is a dict. An empty value removes the entry."""

    def write(value: Any) -> None:
        entries = {**getattr(api.current(case).settings, name), key: read(value)}
        update(case, **{name: {k: v for k, v in entries.items() if v not in (None, "", [], {})}})

    return bound(f"{case.id}/{name}/{key}", shown, write)


def update(case: api.Case, **changes: Any) -> None:
    api.updated(case, **changes)


def audit(case: api.Case) -> api.Audit:
    """One audit for every page, so that each table is computed once."""
    found = kept(lambda: fx.audit(case), case.key(api.Affects.AUDIT), doing="Auditing")
    return api.judged_by(found, case.settings.criteria)


def audit_sections(case: api.Case) -> list[Section]:
    """The audit's sections, each worked out once for all the clicks on its page."""
    inputs = case.key(api.Affects.AUDIT), case.settings.criteria
    return kept(lambda: [*map(remembered, audit(case).sections())], inputs, doing="Laying out")


def survey(case: api.Case, show: Callable[[float, str], object] | None = None) -> api.Survey:
    """One survey of recourse, for the Population page and the report alike."""
    work, inputs = partial(api.survey, case), case.key(api.Affects.COHORT)
    return kept_once_done(work, inputs, show, doing="Looking for ways out")


def report_parts(case: api.Case) -> tuple[api.Audit | str, api.Recourse]:
    """The two that are slow, which no comment or threshold changes."""
    found = api.audit_of(case, audit)
    cohort = api.finished_cohort(case)
    inputs = case.key(api.Affects.COHORT), cohort
    return found, kept(
        lambda: api.recourse_of(case, survey), inputs, doing="Explaining the refused"
    )


def report(case: api.Case, previous: api.PreviousReport | None = None) -> str:
    parts = report_parts(case)
    inputs = api.report_inputs(case), previous and (previous.subject, previous.findings.to_csv())
    return kept(lambda: api.written(case, *parts, previous), inputs, doing="Writing")


def forget() -> None:
    """After a deletion: drop every copy in memory, and close what was open if that has gone."""
    st.cache_resource.clear()
    st.cache_data.clear()
    left = {None, *api.dataset_choices(), *api.study_labels(), *api.model_labels()}
    if not left >= {selected("dataset"), selected("study"), selected("model")}:
        select(dataset=None, study=None, model=None)


@st.cache_resource(max_entries=8, show_spinner=False)
def opened_study(key: str) -> fx.Study:
    return fx.open_study(key)


@dataclass
class _Latest:
    """A case as it was last read, which is used again until its settings change."""

    case: api.Case


@st.cache_resource(max_entries=8, show_spinner="Preparing the model")
def _candidate(study: str, candidate: int) -> _Latest:
    return _Latest(api.open_candidate(opened_study(study), candidate))


@st.cache_resource(max_entries=8, show_spinner="Opening the model")
def _opened(key: str) -> _Latest:
    return _Latest(api.open_case(key))
