"""The searchable list of students, which remembers who is open by ID and never by position."""

import pandas as pd
import streamlit as st

from retention.models.model import RISK
from retention.models.reasons import in_words
from retention.tables.students import identities, row_hashes
from retention.ui import session
from retention.ui.display import notice
from retention.workflows.advising import student_list
from retention.workflows.drivers import students_matching
from retention.workflows.scoring import Scores

_MOST_SHOWN = 1000


def filter_students(scores: Scores) -> pd.Index:
    """The students that the user asks for, highest risk first."""
    schema, rows = scores.schema, scores.rows
    roles = {"Advisor": schema.advisor, "Campus": schema.campus, "Cohort": schema.cohort}
    filters = {label: name for label, name in roles.items() if name and rows[name].nunique() > 1}
    if rule := st.session_state.get(key := f"student rule {session.project()}"):
        with st.container(horizontal=True, vertical_alignment="center"):
            notice(f"Showing everyone who matches a rule, flagged or not. Among past students, {rule['sentence']}")
            st.button("Clear the rule", on_click=lambda: st.session_state.pop(key, None))
    slots = st.columns([3, 2, *[2] * len(filters)], vertical_alignment="bottom")
    search = slots[0].text_input("Search", placeholder="An ID or a name" if schema.id else "A row number").strip()
    everyone = slots[1].selectbox("Show", ["Flagged", "Everyone"], disabled=bool(search or rule)) == "Everyone"
    wanted = scores.flagged | everyone
    if rule:
        wanted = pd.Series(rows.index.isin(students_matching(scores, rule["conditions"])), index=rows.index)
    if search:  # A search looks among all students, so that "not found" never means "not flagged".
        texts = [name for name, column in schema.columns.items() if column.kind == "text"]
        columns = pd.concat([identities(rows, schema).astype("str"), rows[texts]], axis=1)
        wanted = columns.apply(lambda cells: cells.str.contains(search, case=False, regex=False)).any(axis=1)
    for slot, (label, name) in zip(slots[2:], filters.items(), strict=True):
        values = in_words(rows[name], schema)
        if choice := slot.selectbox(label, sorted(values.unique()), None, placeholder="All"):
            wanted &= values == choice
    return scores.assessed.loc[wanted, RISK].sort_values(ascending=False, kind="stable").index


def choose_student(scores: Scores, students: pd.Index) -> int:
    """Shows the list, and gives the student who is open: the one chosen, or else the first."""
    shown = students[:_MOST_SHOWN]
    rows = scores.rows.loc[shown]
    keys = row_hashes(rows, scores.schema.key or list(rows)).tolist()
    widget = f"students {hash(tuple(keys))}"

    def remember() -> None:
        for place, _ in st.session_state[widget].selection.cells:
            st.session_state["open student"] = keys[place]

    table = student_list(scores, shown)
    ids = table.iloc[:, :-5].astype("str")
    display = pd.DataFrame(
        {
            "Student": ids.iloc[:, 0].str.cat(ids.iloc[:, 1:], sep=" · ") if ids.shape[1] > 1 else ids.iloc[:, 0],
            "Risk": (table.iloc[:, -5] * 100).clip(upper=99.9),
            "Flagged": table.iloc[:, -4],
            **{f"Reason {rank + 1}": table.iloc[:, rank - 3] for rank in range(3)},
        }
    )
    config = {
        "Student": st.column_config.TextColumn("Student" if scores.schema.id else "Row", pinned=True),
        "Risk": st.column_config.ProgressColumn(format="%.1f%%", min_value=0, max_value=100, width=120),
        "Flagged": None if display["Flagged"].all() else st.column_config.CheckboxColumn(),
    }
    height = 38 + 35 * min(len(display), 7)
    st.dataframe(
        display,
        hide_index=True,
        column_config=config,
        height=height,
        key=widget,
        on_select=remember,
        selection_mode="single-cell",
    )
    limit = (
        f" The {_MOST_SHOWN:,} highest risks of {len(students):,} are shown; the download has them all."
        if len(students) > len(shown)
        else ""
    )
    st.caption(f"Click a student to see why.{limit}")
    chosen = st.session_state.get("open student")
    return shown[keys.index(chosen) if chosen in keys else 0]
