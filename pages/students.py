"""Whom to contact, and why."""

from itertools import cycle

import pandas as pd
import streamlit as st

from retention.charts.student import over_time, waterfall, weekly
from retention.decisions.queue import POOL, has_real_id, statuses
from retention.tables.rows.students import identities
from retention.ui import session
from retention.ui.display import chart, day, notice, points, say
from retention.ui.downloads import download
from retention.ui.students.student_notes import note_form, show_notes, show_unsaved
from retention.ui.students.student_table import choose_student, filter_students
from retention.wording import capitalised, count
from retention.workflows.access import ANALYSING, ANYONE, may
from retention.workflows.advise.casework import Case, export_list, open_case, open_caseload

actor, project = session.actor(), session.project()
with st.container():
    show_unsaved()
    caseload = session.ready(open_caseload) if may(actor, ANALYSING) else open_caseload(actor, project)
    if may(actor, ANALYSING):
        session.warn_if_overruled(caseload.scores)
scores, queue = caseload.scores, caseload.queue


def show_summary() -> None:
    own = queue[caseload.mine[queue.index]] if caseload.mine.any() else queue
    flagged, whose = int(own["flagged"].sum()), "your " * bool(caseload.mine.any())
    if not scores.current:
        say(f"{flagged:,} of {count(len(own), 'past student')} would have been flagged.", "lead")
        notice(
            "This project has no current students, so these are past ones. Each risk comes from a fit that never "
            "saw that student's outcome."
        )
        return
    say(f"{flagged:,} of {whose}{count(len(own), 'current student')} may need support.", "lead")
    if caseload.takes_notes:
        sizes = own[["new", "rising", "follow_up", "contacted"]].sum()
        pool = int((queue["queued"] & (caseload.advisors == POOL)).sum()) * bool(whose)
        say(
            "{:,} newly flagged, {:,} rising, {:,} due for follow-up and {:,} contacted.".format(*sizes)
            + f" {pool:,} more in the queue have no advisor." * bool(pool)
        )
    elif not has_real_id(scores.schema):
        notice("Notes need a real student ID, and this data has none.")


def show_reasons(case: Case) -> None:
    predictors = case.explanation.predictors
    raising, lowering = (predictors[side * predictors["shap"] > 1e-9].head(3) for side in (1, -1))
    st.header("What raises the risk", anchor=False)
    points(
        [f"{row.reason}." + f" Suggested: {row.support}." * bool(row.support) for row in raising.itertuples()]
        or ["Nothing in the data."]
    )
    st.header("What lowers it", anchor=False)
    points(lowering["reason"].tolist() or ["Nothing in the data."])
    st.caption("These go with leaving among past students. They need not be the cause for this one, so ask.")


def show_charts(case: Case) -> None:
    if len(steps := case.over_time) > 1:
        st.header("Risk over time", anchor=False)
        before, now = steps.iloc[-2:].itertuples()
        say(f"It went from {before.risk:.1%} to {now.risk:.1%} on {day(now.scored)}, with {now.cause}.")
        chart(over_time(steps), "over time")
    if case.weekly:
        st.header("Week by week", anchor=False)
        for slot, (source, weeks) in zip(cycle(st.columns(min(3, len(case.weekly)))), case.weekly.items()):
            with slot:
                say(capitalised(source))
                chart(weekly(weeks), f"weekly {source}")
    st.header("How the score adds up", anchor=False)
    chart(waterfall(case.explanation.predictors, case.explanation.base, case.explanation.log_odds), "waterfall")


with st.container():
    show_summary()
    say(f"Data imported on {day(scores.data_date)}. The line is {scores.policy}.", "aside")
with st.container():
    students = filter_students(caseload)
    student = choose_student(caseload, students)
    if len(students):
        download("Download this list", lambda: export_list(actor, project, caseload, students), "students.csv", ANYONE)
if student is None:
    st.stop()

with st.container(border=True, key="student"):
    with st.spinner("Working out the reasons"):
        case, standing = open_case(actor, project, caseload, student), queue.loc[student]
    name = " · ".join(identities(scores.rows.loc[[student]], scores.schema).astype("str").iloc[0])
    status = "flagged" if standing["flagged"] else "not flagged"
    say(
        f"{'Student' if scores.schema.id else 'Row'} {name}: {min(standing['risk'], 0.999):.1%} risk of "
        f"leaving, {status}.",
        "lead",
    )
    due = None if pd.isna(standing["due"]) else standing["due"].date()
    facts = [statuses(queue.loc[[student]])[0]] * caseload.takes_notes + [f"Follow up on {due:%d %B %Y}" if due else ""]
    facts += [
        f"Advisor: {caseload.advisors[student]}" * bool(scores.schema.advisor),
        f"Among past students, {scores.version.dataset.roll.left.mean():.0%} left",
    ]
    say(" · ".join(filter(None, facts)), "aside")
    reasons, *notes = st.columns(1 + caseload.takes_notes, gap="large")
    with reasons:
        show_reasons(case)
    for slot in notes:
        with slot:
            note_form(case, standing["queued"], due)
            show_notes(case)
    show_charts(case)
