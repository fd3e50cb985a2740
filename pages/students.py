"""Whom to contact, and why."""

from itertools import cycle

import streamlit as st

from retention.charts.student import waterfall, weekly
from retention.tables.students import identities
from retention.ui import session
from retention.ui.display import chart, day, download, notice, points, say
from retention.ui.student_table import choose_student, filter_students
from retention.wording import capitalised, count
from retention.workflows.advising import explain_student, student_list, weekly_activity, with_reasons
from retention.workflows.projects import DEMO

actor, project, scores = session.actor(), session.project(), session.scores()
flagged, total = int(scores.flagged.sum()), len(scores.rows)
if scores.current:
    say(f"{flagged:,} of {count(total, 'current student')} may need support.", "lead")
else:
    say(f"{flagged:,} of {count(total, 'past student')} would have been flagged.", "lead")
    notice(
        "This project has no current students, so these are past ones. Each risk comes from a fit that never "
        "saw that student's outcome."
    )
say(f"Data imported on {day(scores.data_date)}. The line is {scores.policy}.", "aside")

students = filter_students(scores)
if students.empty:
    notice("No student matches. Clear the search, or show everyone.")
    st.stop()
student = choose_student(scores, students)
file_name = "simulated-students.csv" if project == DEMO else "students.csv"
download("Download this list", lambda: student_list(with_reasons(actor, project, scores), students), file_name)

with st.container(border=True, key="student"):
    with st.spinner("Working out the reasons"):
        explanation = explain_student(actor, project, scores, student)
    name = " · ".join(identities(scores.rows.loc[[student]], scores.schema).astype("str").iloc[0])
    status = "flagged" if explanation.flagged else "not flagged"
    say(
        f"{'Student' if scores.schema.id else 'Row'} {name}: {min(explanation.risk, 0.999):.1%} risk of "
        f"leaving, {status}.",
        "lead",
    )
    say(f"Among past students, {scores.version.dataset.roll.left.mean():.0%} left.", "aside")
    predictors = explanation.predictors
    sides = (("What raises the risk", predictors["shap"] > 1e-9), ("What lowers it", predictors["shap"] < -1e-9))
    for slot, (heading, chosen) in zip(st.columns(2), sides, strict=True):
        with slot:
            st.subheader(heading, anchor=False)
            points(predictors.loc[chosen, "reason"].head(3).tolist() or ["Nothing in the data."])
    st.caption("These go with leaving among past students. They need not be the cause for this one, so ask.")
    if activity := weekly_activity(scores, student):
        st.subheader("Week by week", anchor=False)
        for slot, (source, weeks) in zip(cycle(st.columns(min(3, len(activity)))), activity.items()):
            with slot:
                say(capitalised(source))
                chart(weekly(weeks), f"weekly {source}")
    st.subheader("How the score adds up", anchor=False)
    chart(waterfall(predictors, explanation.base, explanation.log_odds), "waterfall")
