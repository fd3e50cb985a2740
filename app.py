"""The dashboard's entry point: streamlit run app.py"""

import streamlit as st

from retention.ui.frame.navigation import show_page
from retention.ui.frame.server import MIDDLEWARE, lifespan, own_secrets


def main() -> None:
    show_page()


# With a function for its entry point, Streamlit never runs a file in pages/ by itself.
app = st.App(main, secrets=own_secrets() or None, lifespan=lifespan, middleware=MIDDLEWARE)
