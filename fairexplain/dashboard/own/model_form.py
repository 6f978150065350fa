"""Uploading a model: its file, its cut-off and the rows that go with it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import PurePath
from typing import Any

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard import state
from fairexplain.dashboard.own.decision_rule import (
    chance_rule,
    cut_off_in,
    cut_off_input,
    favorable_input,
)
from fairexplain.dashboard.own.dropped import keep_rows_button, restore_columns_button
from fairexplain.dashboard.own.file_view import read_or_ask, reading_settings, table_uploader
from fairexplain.dashboard.text import errors_as_messages, escape
from fairexplain.dashboard.widgets import warnings


@errors_as_messages()
def model_form() -> None:
    choices, current = api.dataset_choices(), state.selected("dataset")
    added = st.session_state.get(
        "models-added", 0
    )  # a new key is the only way to empty an uploader
    left, right = st.columns(2, gap="large")
    with left:
        upload = st.file_uploader(
            "Model file",
            key=f"model-file-{added}",
            help="Save a booster with its `save_model`, or any other model with "
            "`skops.io.dump(model, 'model.skops')`, or download a study's candidate. A pickle or "
            "joblib file can run code, so only the command line takes one.",
        )
        st.caption("LightGBM text, XGBoost .json or .ubj, CatBoost .cbm, or skops")
    with right:
        key = st.selectbox(
            "Its data",
            list(choices),
            list(choices).index(current) if current in choices else None,
            choices.__getitem__,
            placeholder="Choose a dataset",
            help="Rows like those that the model decides on. Their outcomes may be unknown.",
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            st.page_link("pages/upload.py", label="Upload data", icon=":material/upload:")
            if st.button(
                "Audit it with no model",
                disabled=key is None or upload is not None,
                help="For a file of past decisions, whose target is the decision.",
            ):
                state.select(dataset=key, study=None, model=None)
                st.switch_page("pages/audit.py")
    if upload is None or key is None:
        return
    data, file = state.dataset(key), _opened(upload.file_id, upload)
    model = file.model
    warnings(model.cautions)
    if dropped := api.dropped_but_read(model, data):
        restore_columns_button(key, dropped)
        return
    # Filled in last: an error there must not take the holdout's box, and its file, off the page.
    fields, in_words = st.container(horizontal=True), st.empty()
    with st.expander("Examine it on a separate holdout file"):
        draft = table_uploader("Holdout file", "holdout", "The outcome column may be left out.")
        if not st.session_state["holdout-file"]:  # only what the box shows is attached
            draft = st.session_state["holdout"] = None
        holdout = None if draft is None else _holdout(draft, key, data)
    if draft is None:
        warnings(api.dropped_outcome_notes(data.notes))
        keep_rows_button(key, data)
    if holdout is not None:
        st.caption(
            escape(f"It will be examined on {len(holdout.frame):,} rows of {holdout.name!r}.")
        )
    is_ready, rule = draft is None or holdout is not None, {}
    with fields:
        name = st.text_input("Name", PurePath(upload.name).stem)
        if isinstance(model, api.WrappedModel):  # a study's candidate carries its own rule
            rule = _decision_rule(model, data)
            is_ready &= not model.gives_chance or None not in rule.values()
            model = fx.wrap(model, **rule) if is_ready else model
    if "threshold" in rule and isinstance(model, api.WrappedModel) and model.gives_chance:
        in_words.caption(chance_rule(rule["favorable"], rule["threshold"]))
    if st.button("Add the model", type="primary", disabled=not is_ready):
        with st.spinner("Trying the model on its rows"):
            stored = api.store_model(model, data, name=name, holdout=holdout, file=file)
        state.select(dataset=key, model=stored)
        st.session_state["models-added"] = added + 1
        st.rerun()


def _holdout(draft: api.Draft, key: str, data: fx.Dataset) -> fx.Dataset | None:
    """Read with the review of the chosen data, which the user may then adjust for this file."""
    if st.session_state.get("holdout-of") != (draft, key):
        st.session_state["holdout-of"] = draft, key
        draft.start_over(api.inherited_review(data))

    def read() -> fx.Dataset:
        whole = replace(draft.whole(), favorable=draft.review.favorable)
        notes = api.holdout_people(whole, data).notes
        st.caption(escape(" ".join(notes)))
        return whole

    holdout = read_or_ask(draft, read)
    reading_settings(draft, expanded=False)
    return holdout


def _decision_rule(model: api.WrappedModel, data: fx.Dataset) -> dict[str, Any]:
    rule: dict[str, Any] = {}
    gives_chance = model.gives_chance and not data.is_regression
    if model.classes_ is not None or gives_chance:
        classes = [0, 1] if model.classes_ is None else model.classes_.tolist()
        place = classes.index(data.favorable) if data.favorable in classes else None
        rule["favorable"] = favorable_input(classes, index=place)
    if model.has_proba or gives_chance:
        usual = "Required" if gives_chance else "The model's own"
        rule["threshold"] = cut_off_in(cut_off_input(placeholder=usual))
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
