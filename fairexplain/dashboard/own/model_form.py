"""Uploading a model: its file, its cut-off and the rows that go with it."""

from __future__ import annotations

from dataclasses import replace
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
from fairexplain.dashboard.own.decision_rule import (
    cut_off_in,
    cut_off_input,
    favorable_input,
    rule_in_words,
)
from fairexplain.dashboard.own.dropped import keep_rows_button, restore_columns_button
from fairexplain.dashboard.own.file_view import (
    kept_file,
    read_or_ask,
    reading_settings,
    table_uploader,
)
from fairexplain.dashboard.own.review_view import has_favorable, roles_form
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import side_by_side, warnings

_MODEL_FILE = (
    "Save a booster with its `save_model`, or any other model with "
    "`skops.io.dump(model, 'model.skops')`, or download a study's candidate. A pickle or joblib "
    "file can run code, so only the command line takes one."
)


def is_begun() -> bool:
    return st.session_state.get("model file") is not None or upload.KEY in upload.choices()


@errors_as_messages()
def model_form() -> None:
    left, right = side_by_side(least=420)
    with left:
        label = "Model file: LightGBM text, XGBoost .json or .ubj, CatBoost .cbm, or skops"
        file = kept_file(label, "model file", lambda file: file, _MODEL_FILE)
    with right:
        table_uploader("Its table, with one row a person: CSV, Excel or Parquet", upload.KEY)
    key = _data_picker(has_model=file is not None)
    if key is None or (data := _reviewed(key)) is None or file is None:
        return
    checked, memory = _opened(file.file_id, file), Memory(file.file_id)
    model = checked.model
    warnings(model.cautions)
    if dropped := api.dropped_but_read(model, data):
        restore_columns_button(key, dropped)
        return
    # Filled in last: an error there must not take the holdout's box, and its file, off the page.
    fields, in_words = st.container(horizontal=True), st.empty()
    with st.expander(
        "Examine it on a separate holdout file", bool(st.session_state.get("holdout"))
    ):
        draft = table_uploader("Holdout file", "holdout", "The outcome column may be left out.")
        holdout = None if draft is None else _holdout(draft, data)
    if draft is None:
        warnings(api.dropped_outcome_notes(data.notes))
        keep_rows_button(key, data)
    if holdout is not None:
        st.caption(
            escape(f"It will be examined on {len(holdout.frame):,} rows of {holdout.name!r}.")
        )
    is_ready, rule = draft is None or holdout is not None, {}
    with fields:
        name = st.text_input("Name", PurePath(file.name).stem, **memory.widget("name"))
        if isinstance(model, api.WrappedModel):  # a study's candidate carries its own rule
            rule = _decision_rule(model, data, memory.within(repr(data.favorable)))
            is_ready &= not model.gives_chance or None not in rule.values()
            model = fx.wrap(model, **rule) if is_ready else model
    if "threshold" in rule and isinstance(model, api.WrappedModel):
        in_words.caption(escape(rule_in_words(model, rule.get("favorable"), rule["threshold"])))
    if action_button("Add the model", type="primary", disabled=not is_ready):
        with st.spinner("Trying the model on its rows"):
            stored = api.store_model(model, data, name=name, holdout=holdout, file=checked)
        if key == upload.KEY:
            upload.store()
        state.select_model(stored)
        upload.discard("model file")
        upload.discard("holdout")
        st.rerun()


def _data_picker(*, has_model: bool) -> str | None:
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
            st.switch_page("pages/audit.py")
    return key


def _reviewed(key: str) -> fx.Dataset | None:
    """For the upload, this asks what a model needs to be known of it."""
    if key != upload.KEY or (draft := upload.draft()) is None:
        return state.dataset(key)
    if (whole := read_or_ask(draft, draft.whole)) is None:
        return None
    roles_form(draft, whole)
    return upload.data() if has_favorable(upload.data()) else None


def _holdout(draft: api.Draft, data: fx.Dataset) -> fx.Dataset | None:
    """Read with the review of the chosen data, which the user may then adjust for this file."""
    source = draft, api.inherited_review(data), data.favorable
    if st.session_state.get("holdout-of") != source:
        st.session_state["holdout-of"] = source
        draft.start_over(source[1])

    def read() -> fx.Dataset:
        whole = replace(draft.whole(), favorable=draft.review.favorable)
        notes = api.holdout_people(whole, data).notes
        st.caption(escape(" ".join(notes)))
        return whole

    holdout = read_or_ask(draft, read)
    reading_settings(draft, expanded=False)
    return holdout


def _decision_rule(model: api.WrappedModel, data: fx.Dataset, memory: Memory) -> dict[str, Any]:
    rule: dict[str, Any] = {}
    gives_chance = model.gives_chance and not data.is_regression
    if model.classes_ is not None or gives_chance:
        classes = [0, 1] if model.classes_ is None else model.classes_.tolist()
        place = classes.index(data.favorable) if data.favorable in classes else None
        rule["favorable"] = favorable_input(classes, index=place, **memory.widget("favorable"))
    if model.has_proba or gives_chance:
        usual = "Required" if gives_chance else "The model's own"
        rule["threshold"] = cut_off_in(cut_off_input(placeholder=usual, **memory.widget("cut-off")))
    if model.feature_names_in_ is None:
        rule["features"] = st.multiselect(
            "Its columns, in order",
            data.features,
            data.features,
            help="The model was fitted on an array, so it does not name them.",
        )
    return rule


@st.cache_resource(max_entries=2, ttl="1h", show_spinner="Checking the model file")
def _opened(file_id: str, _upload: Any) -> api.ModelFile:
    return api.checked_file(_upload.getvalue())
