"""The queue of students, which remembers who is open by ID and never by position."""

import pandas as pd
import streamlit as st

from retention.decisions.queue import POOL, STATUSES, statuses
from retention.memo import remember
from retention.models.explaining.reasons import in_words
from retention.tables.rows.students import identities, row_hashes
from retention.ui import session
from retention.ui.display import notice
from retention.workflows.access import ANALYSING, may
from retention.workflows.advise.casework import Caseload
from retention.workflows.advise.explanations import stored_list
from retention.workflows.explore.drivers import students_matching
from retention.workflows.flag.scoring import Scores

_MOST_SHOWN = 1000
_MINE = "My students"


def filter_students(caseload: Caseload) -> pd.Index:
    """The students that the user asks for, the most urgent first."""
    schema, rows, queue = caseload.scores.schema, caseload.scores.rows, caseload.queue
    if rule := st.session_state.get(key := f"student rule {session.project()}"):
        with st.container(horizontal=True, vertical_alignment="center"):
            notice(f"Showing everyone who matches a rule, flagged or not. Among past students, {rule['sentence']}")
            st.button("Clear the rule", on_click=lambda: st.session_state.pop(key, None))
    roles = {"Campus": schema.campus, "Cohort": schema.cohort}
    filters = {
        label: in_words(rows[name], schema) for label, name in roles.items() if name and rows[name].nunique() > 1
    }
    slots = iter(st.columns([3, 3, *[2.5] * (len(filters) + bool(schema.advisor))], vertical_alignment="bottom"))
    hint = "An ID or a name" if schema.id else "A row number"
    search = next(slots).text_input("Search", placeholder=hint, on_change=_close).strip()
    views = {"queued": "The queue", **STATUSES} if caseload.takes_notes else {"flagged": "Flagged"}
    views |= {"everyone": "Everyone"}
    view = next(slots).selectbox(
        "Show", views, format_func=views.__getitem__, disabled=bool(search or rule), on_change=_close
    )
    wanted = queue.get(view, pd.Series(True, queue.index))
    if rule:
        wanted = pd.Series(rows.index.isin(students_matching(caseload.scores, rule["conditions"])), rows.index)
    if schema.advisor:
        wanted = wanted & _of_advisor(caseload, next(slots))
    for label, values in filters.items():
        if choice := next(slots).selectbox(label, sorted(values.unique()), None, placeholder="All", on_change=_close):
            wanted = wanted & (values == choice)
    if search:  # A search looks past the filters, so that "not found" never means "not flagged".
        texts = [name for name, column in schema.columns.items() if column.kind == "text"]
        columns = pd.concat([identities(rows, schema).astype("str"), rows[texts]], axis=1)
        wanted = columns.apply(lambda cells: cells.str.contains(search, case=False, regex=False)).any(axis=1)
    return queue.index[wanted.reindex(queue.index).to_numpy(bool)]


def choose_student(caseload: Caseload, students: pd.Index) -> int | None:
    """Shows the list, and gives the student who is open. They stay open even if the list moves on without them."""
    scores, state, slot = caseload.scores, st.session_state, f"open student {session.project()}"
    keys = _keys(scores)
    shown = students[:_MOST_SHOWN]
    if len(shown):
        _table(caseload, shown, keys[shown].tolist(), slot)
        limit = f" The first {_MOST_SHOWN:,} of {len(students):,} are shown; the download has them all."
        st.caption("Click a student to open them." + limit * (len(students) > len(shown)))
        state.setdefault(slot, keys[shown[0]])
    else:
        notice("No student matches. Clear the search, or show everyone.")
    found = keys.index[keys == state[slot]] if slot in state else keys.index[:0]
    if slot in state and not len(found):
        notice("The student who was open is no longer on your list. Choose another.", "warning")
    return found[0] if len(found) else None


@remember(lambda scores: (scores.stored_as, scores.rows.index.to_numpy().tobytes()), 100)
def _keys(scores: Scores) -> pd.Series:
    return pd.Series(row_hashes(scores.rows, scores.schema.key or list(scores.rows)), scores.rows.index)


def _close() -> None:
    st.session_state.pop(f"open student {session.project()}", None)


def _of_advisor(caseload: Caseload, slot: st.delta_generator.DeltaGenerator) -> pd.Series:
    others = sorted(set(caseload.advisors.unique()) - {POOL}) if may(session.actor(), ANALYSING) else []
    names = [*[_MINE] * bool(caseload.mine.any()), *[POOL] * bool((caseload.advisors == POOL).any()), *others]
    choice = slot.selectbox("Advisor", names, 0 if _MINE in names else None, placeholder="All", on_change=_close)
    return caseload.mine if choice == _MINE else (caseload.advisors == choice) | (choice is None)


def _table(caseload: Caseload, shown: pd.Index, keys: list[int], slot: str) -> None:
    widget, table, queue = (
        f"students {hash(tuple(keys))}",
        stored_list(caseload.scores, shown),
        caseload.queue.loc[shown],
    )

    def choose() -> None:
        for place, _ in st.session_state[widget].selection.cells:
            st.session_state[slot] = keys[place]

    ids = table.iloc[:, :-5].astype("str")
    display = pd.DataFrame(
        {
            "Student": ids.iloc[:, 0].str.cat(ids.iloc[:, 1:], sep=" · ") if ids.shape[1] > 1 else ids.iloc[:, 0],
            "Risk": (queue["risk"] * 100).clip(upper=99.9),
            "Change": (queue["change"] * 100).round() + 0,
            "Status": statuses(queue),
            **{f"Reason {rank + 1}": table.iloc[:, rank - 3] for rank in range(2)},
        }
    )
    about = "In points of risk, since the previous data."
    config = {
        "Student": st.column_config.TextColumn("Student" if caseload.scores.schema.id else "Row", pinned=True),
        "Risk": st.column_config.ProgressColumn(format="%.1f%%", min_value=0, max_value=100, width=120),
        "Status": st.column_config.TextColumn(width=30 + 7 * int(display["Status"].str.len().max())),
        "Change": st.column_config.NumberColumn(format="%+.0f", help=about) if queue["change"].notna().any() else None,
    }
    st.dataframe(
        display,
        hide_index=True,
        column_config=config,
        height=38 + 35 * min(len(display), 7),
        placeholder="",
        key=widget,
        on_select=choose,
        selection_mode="single-cell",
    )
