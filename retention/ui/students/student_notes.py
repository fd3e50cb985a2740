"""The form that logs what was done for a student, and the entries so far."""

from datetime import date

import streamlit as st

from retention.decisions import queue
from retention.errors import InputError
from retention.ui import session
from retention.ui.display import notice, say
from retention.wording import capitalised, long_date
from retention.workflows.advise.casework import MOST_CHARACTERS, Case, add_note, check_entry

_KINDS = {
    queue.CONTACT: "Contact",
    queue.NOTE: "Note",
    queue.REFERRAL: "Referral",
    queue.DONE: "Follow-up done",
    queue.DISMISSAL: "Dismiss the flag",
    queue.ADDED: "Add to the queue",
}


def note_form(case: Case, name: str, queued: bool, due: date | None) -> None:
    """The form is keyed by the student's ID, and saves to it whoever is open by then. A draft waits for them."""
    key, project, state = f"entry {session.project()} {case.person}", session.project(), st.session_state
    hidden = [queue.ADDED if queued else queue.DISMISSAL, *[queue.DONE] * (due is None)]

    def save() -> None:
        kind, text, day = (state[f"{key} {part}"] for part in ("kind", "text", "due"))
        try:
            check_entry(kind, text, day)
        except InputError as error:
            state[f"{key} result"] = f"Nothing was saved. {error}", "error"
            return
        try:
            add_note(session.actor(), project, case.person, kind, text, day, case.cohort, float(case.explanation.risk))
        except InputError as error:
            state["unsaved"] = f"Nothing was saved for {case.person}. {error}" + f" You wrote: {text}" * bool(text)
        else:
            state.update({f"{key} text": "", f"{key} due": None, f"{key} result": (f"Saved for {name}.", "success")})

    say(f"For {name}", "aside")
    first, second = st.columns(2)
    kinds = [kind for kind in _KINDS if kind not in hidden]
    first.selectbox("What to log", kinds, format_func=_KINDS.__getitem__, key=f"{key} kind", persist_state="session")
    second.date_input("Follow up on (optional)", None, key=f"{key} due", format="YYYY-MM-DD", persist_state="session")
    about = "What was said, where they were referred, or why the flag is dismissed"
    st.text_area("Details", placeholder=about, max_chars=MOST_CHARACTERS, key=f"{key} text", persist_state="session")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Save", f"{key} save", type="primary", on_click=save)
        if result := state.pop(f"{key} result", None):
            notice(*result)


def show_unsaved() -> None:
    """At the top of the page, since the student may have left the list."""
    if message := st.session_state.pop("unsaved", None):
        notice(message, "error")


def show_notes(case: Case) -> None:
    if case.notes.empty:
        say("Nothing has been logged yet.", "aside")
    for note in case.notes.iloc[::-1].itertuples():
        extras = [f"follow up on {long_date(note.due)}"] if note.due else []
        extras += ["from an earlier cohort"] * (not note.this_cohort)
        with st.container(gap=None):
            say(" · ".join([capitalised(note.kind), long_date(note.day), note.created_by, *extras]), "aside")
            if note.text:
                say(note.text, "written")
