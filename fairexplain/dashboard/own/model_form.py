"""Uploading a model: its file, its cut-off and the rows that go with it."""

from __future__ import annotations

from functools import partial
from pathlib import PurePath
from typing import Any

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.fields import action_button, bound
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.own import upload
from fairexplain.dashboard.own.decision_rule import model_entries, show_preview
from fairexplain.dashboard.own.file_view import kept_file, read_or_ask, table_uploader
from fairexplain.dashboard.own.fitting import fitting_form
from fairexplain.dashboard.own.knockouts_form import policy_form, stored_rows
from fairexplain.dashboard.own.new_rows import read_later_rows
from fairexplain.dashboard.own.review_view import has_favorable, roles_form
from fairexplain.dashboard.own.second_table import second_table_form
from fairexplain.dashboard.text import ask, errors_as_messages, escape
from fairexplain.dashboard.widgets import next_steps, side_by_side, warnings
from fairexplain.errors import Unstated, listing

_MODEL_FILE = (
    "Save a booster with its `save_model`, or any other model as ONNX or with "
    "`skops.io.dump(model, 'model.skops')`, or download a study's candidate. A pickle or joblib "
    "file can run code, so only the command line takes one. A scorecard is a table in CSV or "
    "Excel, with the columns variable, bin and points."
)


def is_begun() -> bool:
    return st.session_state.get("model file") is not None or upload.KEY in upload.choices()


@errors_as_messages()
def model_form() -> None:
    left, right = side_by_side(least=420)
    with left:
        label = "Model file: LightGBM, XGBoost, CatBoost, ONNX, skops, or a table of points"
        file = kept_file(label, "model file", lambda file: file, _MODEL_FILE)
    with right:
        table_uploader("Its table, with one row a person: CSV, Excel or Parquet", upload.KEY)
    settings_id, settings = _settings_file()
    key = _data_picker(has_model=file is not None, settings=settings)
    data = None if key is None else _reviewed(key, settings if settings_id else None)
    if key is None or data is None or file is None:
        return
    checked, memory = _opened(file.file_id, file), Memory(file.file_id + settings_id)
    if _lacks_columns(key, checked.model, data):
        return
    # Filled in last: an error there must not take the holdout's box, and its file, off the page.
    fields = st.container()
    is_open = bool(st.session_state.get("holdout"))
    with st.expander("Examine it on a separate holdout file", is_open):
        draft = table_uploader("Holdout file", "holdout", "The outcome column may be left out.")
        holdout = None if draft is None else read_later_rows("holdout", draft, data)
    if draft is None:
        warnings(api.dropped_row_warnings(data))
    if holdout is not None:
        st.caption(
            escape(f"It will be examined on {len(holdout.frame):,} rows of {holdout.name!r}.")
        )
    case = None
    with fields, errors_as_messages():
        name = st.text_input("Name", PurePath(file.name).stem, width=420, **memory.widget("name"))
        model = _with_columns(settings.with_columns(checked.model), data)
        if model is not None:
            stated = api.new_case(model, data, name=name, holdout=holdout, **settings.values)
            unstored = _checked(stated, memory)
            case = None if unstored is None else _with_rule(unstored, memory.key("rule"))
    is_ready = case is not None and (draft is None or holdout is not None)
    if action_button("Add the model", type="primary", disabled=not is_ready) and case is not None:
        with st.spinner("Trying the model on its rows"):
            stored = api.store_model(case, file=checked)
        if key == upload.KEY:
            upload.store()
        state.select_model(stored)
        for box in ("model file", "holdout", "settings file"):
            upload.discard(box)
        st.rerun()


def _settings_file() -> tuple[str, api.SettingsFile]:
    """The id of an uploaded settings file and what it says, or else no id and no settings."""
    is_open = bool(st.session_state.get("settings file"))
    with st.expander("Start from the settings of an earlier review", is_open):
        about = "Download one from a saved model. It fills in the roles, the rule and the rest."
        file = kept_file("Settings file", "settings file", lambda file: file, about)
    if file is None:
        return "", api.SettingsFile()
    return file.file_id, api.settings_from_bytes(file.getvalue())


def _data_picker(*, has_model: bool, settings: api.SettingsFile) -> str | None:
    """A table that has just been uploaded or opened takes the place of an earlier pick."""
    choices, opened = upload.choices(), state.selected("dataset")
    usual = upload.KEY if upload.KEY in choices else opened if opened in choices else None
    picks: dict[object, str | None] = Memory("models").value("data", {})
    situation = usual, id(upload.draft())
    key = picks[situation] if picks.get(situation) in choices else usual
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.selectbox(
            "Its data",
            list(choices),
            None,
            choices.__getitem__,
            placeholder="Upload a table above, or choose one",
            help="Rows like those that the model decides on. Their outcomes may be unknown.",
            **bound("its-data", key, partial(picks.__setitem__, situation)),
        )
        if key == upload.KEY:
            st.page_link("pages/upload.py", label="Review it in full", icon=":material/upload:")
        about = "For a file of scores, or of past decisions."
        if st.button("Audit it with no model", disabled=key is None or has_model, help=about):
            state.select(
                dataset=upload.store() if key == upload.KEY else key, study=None, model=None
            )
            if settings.values:
                api.update_case(state.case(), **settings.values)
            st.switch_page("pages/audit.py")
    return key


def _reviewed(key: str, settings: api.SettingsFile | None) -> fx.Dataset | None:
    """For the upload, this asks what a model needs to be known of it."""
    draft = upload.draft()
    if key != upload.KEY or draft is None:
        data = state.dataset(key)
        return data if settings is None else fx.load(data, review=settings.table)
    applied = upload.derived(upload.KEY)
    if settings is not None and applied.get("settings") != settings.table:
        applied["settings"] = settings.table  # only once, so that it can then be corrected
        draft.start_over(settings.table)
    if read_or_ask(draft, partial(upload.whole, draft)) is None:
        return None
    roles = st.container()
    whole = second_table_form(draft, upload.KEY)
    with roles:
        roles_form(draft, whole)
    reviewed = read_or_ask(draft, upload.data)
    return reviewed if reviewed is not None and has_favorable(reviewed) else None


def _lacks_columns(key: str, model: Any, data: fx.Dataset) -> bool:
    """Whether the review took away a column that the model reads. If so, offer to restore it.

    A dropped column is never stored, so it can be had only while the upload is in memory.
    """
    read = [] if model.feature_names_in_ is None else model.feature_names_in_.tolist()
    dropped = api.dropped_but_read(model, data)
    reads_identifier = data.identifier in read and data.identifier not in data.frame
    if dropped:
        warnings([f"The model reads {listing(dropped)}, which the data's review dropped."])
    if reads_identifier:
        warnings([f"The model reads {data.identifier!r}, which the review made the identifier."])
    if not (dropped or reads_identifier):
        return False
    them = "the columns" if len(dropped) + int(reads_identifier) > 1 else "the column"
    source = upload.review_of(key)
    if source is None:
        next_steps({"pages/upload.py": f"Upload the table again, and keep {them}"})
    elif st.button(f"Restore {them}", type="primary"):
        draft, review = source
        drop = [name for name in review.drop if name not in dropped]
        identifier = None if reads_identifier else review.identifier
        draft.start_over(review.changed(drop=drop, identifier=identifier))
        if key != upload.KEY:
            state.select(dataset=upload.store(), study=None, model=None)
        st.rerun()
    return True


def _with_columns(model: Any, data: fx.Dataset) -> Any:
    """Ask for the columns of a model that does not name its own. ``None`` until they are given."""
    if model.feature_names_in_ is not None:
        return model
    width = model.adapter.array_width if model.adapter.needs_features else None
    features = st.multiselect(
        "Its columns, in order",
        data.features,
        data.features if width is None else None,
        help="The model was fitted on an array, so it does not name them.",
    )
    if width not in (None, len(features)):
        st.caption(f"Choose its {width:,} columns, in the order in which it was fitted on them.")
        return None
    return fx.wrap(model, features=features)


def _checked(case: api.Case, memory: Memory) -> api.Case | None:
    """The case with what its owner says of its fitting, once no question about it is open."""
    # What was said of a table with other columns does not hold for this one.
    memory = memory.within([*case.dataset.frame, *case.people])
    stated = memory.value("fitting", dict[str, Any]())
    if "recorded_score" not in stated and case.settings.recorded_score is None:
        likely = api.likely_recorded_score(case.changed(**stated))
        stated |= {} if likely is None else {"recorded_score": likely}

    def write(changes: dict[str, Any]) -> None:
        _ = case.changed(**stated | changes).model  # a mistake stays in its field
        stated.update(changes)

    fitted = case.changed(**stated)
    try:
        fitting_form(fitted, memory.prefix, write)
    except Unstated as question:
        ask(question, lambda answer: write(api.with_answer(stated, answer)))
        return None
    return fitted


def _with_rule(case: api.Case, key: str) -> api.Case | None:
    """The case under the rule that the user states, once that is whole and may be stored."""
    changes = policy_form(case, model_entries(key, case, knockouts=stored_rows(case)))
    if changes is None:
        return None
    case = case.changed(**changes)
    with st.spinner("Trying the rule", show_time=True):
        preview = api.preview_rule(case)
    if not show_preview(preview, key):
        return None
    return case.changed(allow_reversed=True) if preview.reversal else case


@st.cache_resource(max_entries=2, ttl="1h", show_spinner="Checking the model file")
def _opened(file_id: str, _upload: Any) -> api.ModelFile:
    return api.checked_file(_upload.getvalue())
