"""The frame around every page: menu, project and notices."""

import streamlit as st

from retention.errors import InputError
from retention.resources import ASSETS
from retention.ui import session
from retention.ui.display import notice
from retention.ui.frame.sign_in import identify, show_account
from retention.workflows.access import ANALYSING, ANYONE, MANAGING, role_of
from retention.workflows.demo import complete_demo, ensure_demo
from retention.workflows.projects import DEMO, project_names

# The menu only follows the roles. It is the workflows that enforce them.
_PAGES = {
    "overview": ("home", ANALYSING),
    "data": ("table", ANALYSING),
    "train": ("model_training", ANALYSING),
    "threshold": ("tune", ANALYSING),
    "students": ("group", ANYONE),
    "outcomes": ("fact_check", ANALYSING),
    "compare": ("compare_arrows", ANALYSING),
    "drivers": ("insights", ANALYSING),
    "clusters": ("scatter_plot", ANALYSING),
    "settings": ("settings", MANAGING),
}


def show_page() -> None:
    # A Material icon here would be fetched from Google.
    st.set_page_config(page_icon=str(ASSETS / "icon.svg"), layout="wide", initial_sidebar_state=230)
    st.logo(str(ASSETS / "logo.svg"), size="large")
    st.html(ASSETS / "styles.css")
    actor = st.session_state["actor"] = identify()
    role = role_of(actor)
    page = st.navigation(
        [
            st.Page(f"pages/{name}.py", title=name.title(), icon=f":material/{icon}:")
            for name, (icon, roles) in _PAGES.items()
            if role in roles
        ],
        expanded=True,
    )
    st.set_page_config(page_title=f"{page.title} · Retention")
    try:
        try:
            _choose_project(role in ANALYSING)
        finally:
            show_account(actor)
        with st.container():  # One slot, whatever it holds, so that the page below keeps its place and state.
            if session.project() == DEMO:
                notice("You are in the demo project. The college and all its students are simulated.", "warning")
                with st.spinner("Simulating the college and training its model. This happens once."):
                    ensure_demo(session.actor())
                    complete_demo(session.actor())
            st.title(page.title, anchor=False)
            if message := st.session_state.pop("announcement", None):
                notice(message, "success")
        page.run()
    except InputError as error:
        notice(str(error), "error")


def _choose_project(analyses: bool) -> None:
    """The project is kept in the address too, so that a reload or a bookmark returns to it."""
    names = [*project_names(session.actor()), *[DEMO] * analyses]
    if not names:
        raise InputError("There are no students yet. They appear here once an analyst has uploaded them.")
    state = st.session_state
    wanted = state.pop("next project", None) or state.get("project") or st.query_params.get("project")
    state["project"] = wanted if wanted in names else names[0]
    st.query_params["project"] = st.sidebar.selectbox("Project", names, key="project")
    if analyses and st.sidebar.button("New project", icon=":material/add:", width="stretch"):
        st.switch_page("pages/data.py", query_params={"task": "New project"})
