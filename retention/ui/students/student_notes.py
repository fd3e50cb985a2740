"""The form that logs what was done for a student, and the entries so far."""

from datetime import date

import streamlit as st

from retention.decisions import queue
from retention.errors import InputError
from retention.ui import session
from retention.ui.display import notice, say
from retention.wording import capitalised
from retention.workflows.advise.casework import MOST_CHARACTERS, Case, add_note

_KINDS = {
    queue.CONTACT: "Contact",
    queue.NOTE: "Note",
    queue.REFERRAL: "Referral",
    queue.DONE: "Follow-up done",
    queue.DISMISSAL: "Dismiss the flag",
    queue.ADDED: "Add to the queue",
}


def note_form(case: Case, queued: bool, due: date | None) -> None:
    """The form is keyed by the student's ID and saves to it, whoever is open by the time that it is sent."""
    key, project = f"entry {session.project()} {case.person}", session.project()
    hidden = [queue.ADDED if queued else queue.DISMISSAL, *[queue.DONE] * (due is None)]

    def save() -> None:
        state = st.session_state
        kind, text, day = (state[f"{key} {name}"] for name in ("kind", "text", "due"))
        try:
            add_note(session.actor(), project, case.person, kind, text, day, case.cohort, float(case.explanation.risk))
        except InputError as error:
            state["unsaved"] = f"Nothing was saved for {case.person}. {error}" + f" You wrote: {text}" * bool(text)
        else:
            state.update({f"{key} text": "", f"{key} due": None, "saved for": case.person})

    with st.form(key, border=False):
        first, second = st.columns(2)
        kinds = [kind for kind in _KINDS if kind not in hidden]
        first.selectbox("What to log", kinds, format_func=_KINDS.__getitem__, key=f"{key} kind")
        second.date_input("Follow up on (optional)", None, key=f"{key} due", format="YYYY-MM-DD")
        about = "What was said, where they were referred, or why the flag is dismissed"
        st.text_area("Details", placeholder=about, max_chars=MOST_CHARACTERS, key=f"{key} text")
        st.form_submit_button("Save", type="primary", on_click=save)
    if st.session_state.pop("saved for", None) == case.person:
        notice("Saved.", "success")


def show_unsaved() -> None:
    """At the top of the page, since the student may have left the list."""
    if message := st.session_state.pop("unsaved", None):
        notice(message, "error")


def show_notes(case: Case) -> None:
    if case.notes.empty:
        say("Nothing has been logged yet.", "aside")
    for note in case.notes.iloc[::-1].itertuples():
        extras = [f"follow up on {note.due:%d %B %Y}"] if note.due else []
        extras += ["from an earlier cohort"] * (not note.this_cohort)
        with st.container(gap=None):
            say(" · ".join([capitalised(note.kind), f"{note.day:%d %B %Y}", note.created_by, *extras]), "aside")
            if note.text:
                say(note.text, "written")
