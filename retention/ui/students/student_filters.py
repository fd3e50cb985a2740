"""The search and filters above the list of students."""

import pandas as pd
import streamlit as st

from retention.decisions.queue import POOL, STATUSES
from retention.models.explaining.reasons import in_words
from retention.tables.columns.schema import Schema
from retention.tables.rows.students import identities, student_names
from retention.ui import session
from retention.ui.display import notice
from retention.ui.students.student_list import close_student
from retention.workflows.access import ANALYSING, may
from retention.workflows.advise.casework import Caseload
from retention.workflows.explore.drivers import students_matching

_MINE = "My students"


def filter_students(caseload: Caseload) -> pd.Index:
    """The students that the user asks for, the most urgent first."""
    schema, rows, queue = caseload.scores.schema, caseload.scores.rows, caseload.queue
    if rule := st.session_state.get(key := f"student rule {session.project()}"):
        with st.container(horizontal=True, vertical_alignment="center"):
            notice(f"Showing everyone who matches a rule, flagged or not. Among past students, {rule['sentence']}")
            st.button("Clear the rule", on_click=lambda: st.session_state.pop(key, None))
    roles = {"Campus": schema.campus, "Cohort": schema.cohort}
    filters = {label: name for label, name in roles.items() if name and rows[name].nunique() > 1}
    slots = iter(st.columns([3, 3, *[2.5] * (len(filters) + bool(schema.advisor))], vertical_alignment="bottom"))
    hint = "An ID or a name" if schema.id else "A row number"
    search = next(slots).text_input("Search", placeholder=hint, on_change=close_student).strip()
    views = {"queued": "The queue", **STATUSES} if caseload.takes_notes else {"flagged": "Flagged"}
    views |= {"everyone": "Everyone"}
    view = next(slots).selectbox(
        "Show", views, format_func=views.__getitem__, disabled=bool(search or rule), on_change=close_student
    )
    wanted = queue.get(view, pd.Series(True, queue.index))
    if rule:
        wanted = pd.Series(rows.index.isin(students_matching(caseload.scores, rule["conditions"])), rows.index)
    if schema.advisor:
        wanted = wanted & _of_advisor(caseload, next(slots))
    for label, name in filters.items():
        levels = sorted(set(in_words(rows[name].drop_duplicates(), schema)))
        if choice := next(slots).selectbox(label, levels, None, placeholder="All", on_change=close_student):
            wanted = wanted & (in_words(rows[name], schema) == choice)
    if search:  # A search looks past the filters, so that "not found" never means "not flagged".
        wanted = _found(rows, schema, search)
    return queue.index[wanted.reindex(queue.index).to_numpy(bool)]


def order_students(caseload: Caseload, students: pd.Index) -> pd.Index:
    queue, scores = caseload.queue.loc[students], caseload.scores
    orders = {
        "Most urgent first": lambda: students,
        "Highest risk first": lambda: queue.sort_values("risk", ascending=False).index,
        "Largest rise first": lambda: queue.sort_values("change", ascending=False, kind="stable").index,
        "By ID": lambda: (
            identities(scores.rows.loc[students], scores.schema).sort_values(list(scores.schema.id or ["row"])).index
        ),
    }
    hidden = ["Most urgent first"] * (not caseload.takes_notes) + ["Largest rise first"] * int(
        caseload.queue["change"].isna().all()
    )
    names = [name for name in orders if name not in hidden]
    return orders[st.selectbox("Order", names, label_visibility="collapsed", on_change=close_student)]()


def _found(rows: pd.DataFrame, schema: Schema, search: str) -> pd.Series:
    """Those who have every word somewhere in their ID, name or other text."""
    known_by = student_names(rows, schema)
    for name, column in schema.columns.items():
        if column.kind == "text":
            known_by += " " + rows[name].fillna("")
    found = [known_by.str.contains(word, case=False, regex=False) for word in search.split()]
    return pd.concat(found, axis=1).all(axis=1)


def _of_advisor(caseload: Caseload, slot: st.delta_generator.DeltaGenerator) -> pd.Series | bool:
    others = sorted(set(caseload.advisors.unique()) - {POOL}) if may(session.actor(), ANALYSING) else []
    names = [*[_MINE] * bool(caseload.mine.any()), *[POOL] * bool((caseload.advisors == POOL).any()), *others]
    choice = slot.selectbox("Advisor", names, 0 if _MINE in names else None, placeholder="All", on_change=close_student)
    return choice is None or (caseload.mine if choice == _MINE else caseload.advisors == choice)
