"""The queue of students, which remembers who is open by ID and never by position."""

import pandas as pd
import streamlit as st

from retention.decisions.queue import statuses
from retention.memo import remember
from retention.tables.rows.students import row_hashes, student_names
from retention.ui import session
from retention.ui.display import component, notice
from retention.wording import count
from retention.workflows.advise.casework import Caseload
from retention.workflows.advise.listing import stored_reasons
from retention.workflows.flag.scoring import Scores

_MOST_SHOWN = 1000


def choose_student(caseload: Caseload, students: pd.Index) -> int | None:
    """Shows the list, and gives the student who is open. They stay open even if the list moves on without them."""
    state, slot, keys = st.session_state, f"open student {session.project()}", _keys(caseload.scores)

    def opened() -> None:
        state[slot] = int(state["student_list"]["open"])

    if len(shown := students[:_MOST_SHOWN]):
        data = {"students": _entries(caseload, shown), "open": str(state.setdefault(slot, keys[shown[0]]))}
        component("student_list")(key="student_list", data=data, on_open_change=opened)
        if len(students) > len(shown):
            st.caption(f"The first {_MOST_SHOWN:,} of {len(students):,} are shown; the download has them all.")
    else:
        notice("No student matches. Clear the search, or show everyone.")
    found = keys.index[keys == state[slot]] if slot in state else keys.index[:0]
    if slot in state and not len(found):
        notice("The student who was open is no longer on your list. Choose another.", "warning")
    return found[0] if len(found) else None


@remember(lambda scores: (scores.stored_as, scores.rows.index.to_numpy().tobytes()), 100)
def _keys(scores: Scores) -> pd.Series:
    return pd.Series(row_hashes(scores.rows, scores.schema.key or list(scores.rows)), scores.rows.index)


def close_student() -> None:
    st.session_state.pop(f"open student {session.project()}", None)


@remember(lambda caseload, shown: (caseload, shown.to_numpy().tobytes()), 64, seconds=600)
def _entries(caseload: Caseload, shown: pd.Index) -> str:
    scores, queue = caseload.scores, caseload.queue.loc[shown]
    points = (queue["change"] * 100).fillna(0).astype(int)  # Rounding up would show 5 points on someone not rising.
    moves = [f" · {'up' if step > 0 else 'down'} {count(abs(step), 'point')}" if step else "" for step in points]
    entries = {
        "key": _keys(scores)[shown].astype("str"),
        "name": student_names(scores.rows.loc[shown], scores.schema),
        "risk": queue["risk"].map(risk_in_words),
        "share": queue["risk"],
        "status": [status + move for status, move in zip(statuses(queue), moves, strict=True)],
        "reason": stored_reasons(scores, shown),
    }
    return pd.DataFrame(entries).to_json(orient="records")


def risk_in_words(risk: float) -> str:
    """No one is certain to leave."""
    return f"{min(risk, 0.999):.1%}"
