"""The dashboard's entry point: ``streamlit run app.py``."""

import streamlit as st
from starlette.middleware import Middleware

from fairexplain.dashboard import sent_files
from fairexplain.dashboard.hosts import AllowedHosts
from fairexplain.dashboard.preload import EarlyScripts
from fairexplain.dashboard.shell import lifespan, on_script_error, run_page


def main() -> None:
    run_page()


# A callable and not a script: beside a pages/ folder, a deep link would skip a script.
app = st.App(
    main,
    lifespan=lifespan,
    routes=[sent_files.ROUTE],
    middleware=[Middleware(AllowedHosts), Middleware(EarlyScripts)],
    on_script_error=on_script_error,
)
