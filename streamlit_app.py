"""Leafapp's entry file: `streamlit run streamlit_app.py`."""

import streamlit as st

from leafapp.ui import server

app = st.App(
    server.SCRIPT,
    routes=server.ROUTES,
    middleware=server.MIDDLEWARE,
    lifespan=server.lifespan,
    on_script_error=server.apologise,
)
