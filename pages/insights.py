"""An address of version 0.1. Its views are tabs of the Trade-offs page."""

import streamlit as st

from fairexplain.dashboard.render import VIEW

VIEW.set("tab", "Trials")
st.switch_page("pages/tradeoffs.py")
