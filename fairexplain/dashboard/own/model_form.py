"""Uploading a model: its file, its cut-off and the rows that go with it."""

from __future__ import annotations

from functools import partial
from pathlib import PurePath
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.fields import action_button, bound
from fairexplain.dashboard.memory import Memory
from fairexplain.dashboard.own import upload
from fairexplain.dashboard.own.decision_rule import model_entries, show_preview
from fairexplain.dashboard.own.file_view import (
    kept_file,
    read_or_ask,
    reading_settings,
    table_uploader,
)
from fairexplain.dashboard.own.fitting import fitting_form
from fairexplain.dashboard.own.knockouts_form import policy_form, stored_rows
from fairexplain.dashboard.own.new_rows import read_later_rows
from fairexplain.dashboard.own.review_view import has_favorable, roles_form
from fairexplain.dashboard.own.second_table import second_table_field
from fairexplain.dashboard.text import ask, errors_as_messages, escape
from fairexplain.dashboard.widgets import next_steps, side_by_side, warnings
from fairexplain.errors import Unstated, listing

_MODEL_FILE = (
    "A booster in its library's own format, or any other model as ONNX or skops. A scorecard is a "
    "table in CSV or Excel, with the columns variable, bin and points. A pickle or joblib file can "
    "run code, so it cannot be uploaded."
)
_HOLDOUT = "People whom it was not fitted on, to examine in place of its table."
_SETTINGS = "Downloaded from a model that was added earlier. It answers the questions below."
#: The uploads that few models need.
_MORE_FILES = ("settings file", f"{upload.KEY}/second", "holdout")


def is_begun() -> bool:
    return st.session_state.get("model file") is not None or upload.KEY in upload.choices()


@errors_as_messages()
def model_form() -> None:
    """Numbered steps, each of which appears once those above it are answered."""
    _step("1. The files")
    left, right = side_by_side(least=420)
    with left:
        label = "Model file: LightGBM, XGBoost, CatBoost, ONNX, skops or a scorecard"
        file = kept_file(label, "model file", lambda file: file, _MODEL_FILE)
    with right:
        table_uploader("Its table, with one row a person: CSV, Excel or Parquet", upload.KEY)
        key = _data_picker()
    is_open = any(st.session_state.get(box) for box in _MORE_FILES)
    more = st.expander("More files: earlier settings, a second table or a holdout", is_open)
    with more:
        settings_box, second_box = st.container(), st.container()
        draft = table_uploader("Holdout file", "holdout", _HOLDOUT)
    with settings_box:
        given = kept_file("Settings file", "settings file", lambda file: file, _SETTINGS)
    settings = api.settings_from_bytes(given.getvalue()) if given else api.SettingsFile()
    checked = None
    with left, errors_as_messages():
        checked = None if file is None else _opened(file.file_id, file)
    data = None if key is None else _reviewed(key, settings if given else None, second_box)
    if key is None or data is None:
        return
    if checked is None:
        if file is None:
            _offer_audit(key, settings.as_corrected(data))
        return
    if _lacks_columns(key, checked.model, data):
        return
    with more:
        holdout = None if draft is None else read_later_rows("holdout", draft, data)
    if draft is None:
        warnings(api.dropped_row_warnings(data))
    memory, case = Memory(file.file_id + (given.file_id if given else "")), None
    steps = st.container()
    row = st.container(horizontal=True, vertical_alignment="bottom")
    name = row.text_input("Name", PurePath(file.name).stem, width=320, **memory.widget("name"))
    with steps, errors_as_messages():
        _step("3. Check that it is the model in use")
        model = _with_columns(settings.with_columns(checked.model), data)
        if model is not None:
            values = settings.as_corrected(data)
            stated = api.new_case(model, data, name=name, holdout=holdout, **values)
            unstored = _checked(stated, memory)
            case = None if unstored is None else _with_rule(unstored, memory.key("rule"))
    if holdout is not None:
        rows = f"{len(holdout.frame):,} rows of {holdout.name!r}"
        st.caption(escape(f"It will be examined on {rows}."))
    is_ready = case is not None and (draft is None or holdout is not None)
    with row:
        is_pressed = action_button("Add the model", type="primary", disabled=not is_ready)
    if is_pressed and case is not None:
        with st.spinner("Trying the model on its rows"):
            stored = api.store_model(case, file=checked)
        if key == upload.KEY:
            upload.store()
        state.select_model(stored)
        for box in ("model file", "holdout", "settings file"):
            upload.discard(box)
        st.rerun()


def _step(title: str) -> None:
    st.markdown(f"**{escape(title)}**")


def _data_picker() -> str | None:
    """The upload or else a stored table. One just opened replaces an earlier pick."""
    choices, opened = upload.choices(), state.selected("dataset")
    if upload.KEY in choices:
        return upload.KEY
    usual = opened if opened in choices else None
    picks: dict[object, str | None] = Memory("models").value("data", {})
    situation = usual, id(upload.draft())
    key = picks[situation] if picks.get(situation) in choices else usual
    st.selectbox(
        "Or a table that is already here",
        list(choices),
        None,
        choices.__getitem__,
        placeholder="Choose one",
        **bound("its-data", key, partial(picks.__setitem__, situation)),
    )
    return key


def _offer_audit(key: str, settings: dict[str, Any]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown("Upload the model's file above to go on. If you have none:", width="content")
        is_pressed = st.button("Audit its scores or decisions")
    if is_pressed:
        state.select(dataset=upload.store() if key == upload.KEY else key, study=None, model=None)
        if settings:
            api.update_case(state.case(), **settings)
        st.switch_page("pages/audit.py")


def _reviewed(
    key: str, settings: api.SettingsFile | None, second_box: DeltaGenerator
) -> fx.Dataset | None:
    """For the upload, this asks for the roles, and in ``second_box`` for a table to join."""
    with st.container(horizontal=True, vertical_alignment="center"):
        _step("2. The columns")
        if key == upload.KEY:
            st.page_link("pages/upload.py", label="Review it in full", icon=":material/table:")
    draft = upload.draft()
    if key != upload.KEY or draft is None:
        data = state.dataset(key)
        st.caption("They have the roles that this table was stored with.")
        return data if settings is None else fx.load(data, review=settings.table_to_correct)
    applied = upload.derived(upload.KEY)
    if settings is not None and applied.get("settings") != settings.table_to_correct:
        applied["settings"] = settings.table_to_correct  # only once, or no correction would stay
        draft.start_over(settings.table_to_correct)
    if read_or_ask(draft, draft.whole) is None:
        reading_settings(draft, expanded=False)
        return None
    with second_box:
        whole = second_table_field(draft, upload.KEY)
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
    lost = [f"The model reads {listing(dropped)}, which the review dropped."] if dropped else []
    if reads_identifier:
        lost.append(f"The model reads {data.identifier!r}, which the review made the identifier.")
    warnings(lost)
    if not lost:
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
    _step("4. Who is approved")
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
