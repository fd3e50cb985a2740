"""Where the project stands, and what to do next."""

import streamlit as st

from retention.ui import session
from retention.ui.display import day, figure_card, points, say
from retention.wording import count
from retention.workflows.flag.runs import published
from retention.workflows.flag.thresholds import gather_evidence, needs_review
from retention.workflows.projects import DEMO

scores = session.scores()
figures, students, flagged = scores.version.figures, len(scores.rows), int(scores.flagged.sum())
as_of = f", as of {scores.version.checkpoint}" if scores.version.checkpoint else ""
_, publication = published(session.actor(), session.project())

if scores.current:
    say(f"{flagged:,} of {count(students, 'current student')} may need support.", "lead")
else:
    say(
        f"There are no current students, so these figures are for the {students:,} past ones that the model "
        "learned from.",
        "lead",
    )
say(
    f"From data imported on {day(scores.dataset.created_at)}, scored by version {scores.version.number} of "
    f"the model{as_of}.",
    "aside",
)

first, second, third = st.columns(3)
learned = f"The model learned from {count(len(scores.version.held_out), 'past student')}."
figure_card(first, "Current students" if scores.current else "Past students", f"{students:,}", learned)
line = f"The line flags {scores.policy}" + ("." if publication else ", until one is published.")
figure_card(second, "Flagged" if scores.current else "Would have been flagged", f"{flagged:,}", line)
if scores.current:
    expected = "{:,} to {:,}".format(*figures.expected_leavers(scores.risk.to_numpy()))
    figure_card(third, "Expected leavers", expected, "A range, since one cohort can differ from the last.")
else:
    left = f"{scores.version.dataset.roll.left.sum():,}"
    figure_card(third, "Left", left, "Expected leavers appear once there are current students.")

st.header("How good is the model?", anchor=False)
points(
    [
        figures.verdict,
        figures.method,
        f"In that test, with this line: {gather_evidence(scores).line(scores.policy).sentence}",
    ]
)

st.header("Next step", anchor=False)
if needs_review(session.actor(), session.project(), scores):
    session.link("threshold", "Review the line, since the model has changed")
if (fresh := len(session.dataset().at(scores.version.checkpoint).roll.left) - len(scores.version.held_out)) > 0:
    session.link("outcomes", "See how the scores held up")
    session.link("train", f"Train again, to learn from {count(fresh, 'more outcome')}")
if not publication:
    session.link("threshold", "Choose how many students to flag, and publish that line")
if scores.current:
    session.link("students", "See who is flagged, and why")
else:
    session.link("data", "Upload this term's students to be scored", "New term")
if session.project() == DEMO:
    session.link("data", "Start a project with your own data", "New project")
