"""Who is at the browser."""

from typing import NoReturn

import streamlit as st

from retention.ui.display import say
from retention.ui.frame.server import Gate, sign_in_settings
from retention.workflows.access import LOCAL_USER, Actor, role_of


def identify() -> Actor:
    """Ends the page for anyone who has not signed in, or who has no role."""
    if not (Gate.signs_in or sign_in_settings()):
        return LOCAL_USER
    if not st.user.get("is_logged_in"):
        _door("Sign in with your college account to go on.", signed_in=False)
    # Some providers leave the claim out. One that says "false" lets people type in any address.
    email = str(st.user.get("email") or "").strip().lower()
    if not email or str(st.user.get("email_verified", True)).lower() != "true":
        _door("Your account has no verified email address, which Retention needs in order to know you.")
    if not role_of(Actor(email)):
        _door(f"You are signed in as {email}, which has no access. An administrator can give you a role.")
    return Actor(email)


def show_account(actor: Actor) -> None:
    if not actor.trusted:
        with st.sidebar:
            say(f"{actor.name} ({role_of(actor)})", "aside")
            st.button("Sign out", on_click=st.logout, width="stretch")


def _door(message: str, signed_in: bool = True) -> NoReturn:
    st.title("Retention", anchor=False)
    say(message, "lead")
    if st.button("Sign out" if signed_in else "Sign in", type="primary"):
        (st.logout if signed_in else st.login)()
    st.stop()
