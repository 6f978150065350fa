"""Every study in the workspace: its progress, and what can be done to it."""

import streamlit as st

import fairexplain as fx
from fairexplain import api
from fairexplain.dashboard.header import heading
from fairexplain.dashboard.studies.study_card import import_form, study_card
from fairexplain.dashboard.text import escape
from fairexplain.dashboard.widgets import empty_page

heading("Studies", "Searches go on without this tab or the server, and queue for the cores.")
imported = import_form()
labels = api.study_labels()
if not labels:
    empty_page("There are no studies yet.", {"pages/search.py": "Search for models"})
if imported in labels:
    st.success(
        escape(f'Imported "{labels[imported]}". It is first below.'), icon=":material/check:"
    )
for key in sorted(labels, key=lambda each: each != imported):
    study_card(fx.open_study(key), labels[key])
