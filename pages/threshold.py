"""Choosing where to draw the line."""

import pandas as pd
import streamlit as st

from retention.decisions.policy import Policy, policy_for_costs, policy_for_reach
from retention.decisions.threshold import MEASURES
from retention.ui import session
from retention.ui.display import day, notice, say
from retention.ui.downloads import download
from retention.ui.threshold.line_effects import show_fairness, show_load
from retention.ui.threshold.slider import threshold_explorer
from retention.workflows.access import MANAGING, may
from retention.workflows.flag.runs import published
from retention.workflows.flag.thresholds import (
    REVIEW,
    fairness_at,
    gather_evidence,
    load_at,
    needs_review,
    publications,
    publish,
)

actor, project, scores = session.actor(), session.project(), session.scores()
evidence = gather_evidence(scores)
_, publication = published(actor, project)
draft_key = f"draft line {project}"


def set_draft(policy: Policy, release_id: str | None = None) -> None:
    st.session_state[draft_key] = policy, release_id


draft, release_id = st.session_state.get(draft_key, (scores.policy, None))
threshold_explorer(evidence, " ".join(scores.stored_as), draft, release_id, set_draft)
say(scores.version.figures.method, "aside")

ways, decision = st.columns(2, gap="medium")
by_capacity, by_share, by_reach, by_cost = ways.tabs(["Capacity", "Share of students", "Leavers to reach", "Costs"])
with by_capacity.form("capacity", border=False):
    usual = int(scores.policy.value) if scores.policy.kind == "capacity" else 100
    places = st.number_input("How many students can your team contact?", 0, value=usual, step=10, width=340)
    about = "If not, each new list has this many students who have not been contacted yet."
    used_up = st.checkbox("Students already contacted use up places", scores.policy.contacts_use_places, help=about)
    if st.form_submit_button("Try this capacity"):
        set_draft(Policy("capacity", places, used_up))
        st.rerun()
with by_share.form("share", border=False):
    top = st.number_input("Percentage of students to flag", 0.0, 100.0, 15.0, 1.0, "%.1f", width=340)
    if st.form_submit_button("Try this share"):
        set_draft(Policy("share", top / 100))
        st.rerun()
with by_reach.form("reach", border=False):
    reach = st.number_input("Percentage of leavers to reach (dropout precision)", 1, 100, 60, 5, width=340)
    if st.form_submit_button("Try this reach"):
        set_draft(policy_for_reach(reach / 100, evidence.left, evidence.risk))
        st.rerun()
with by_cost.form("costs", border=False):
    contact = st.number_input("Cost of one contact", 0, value=100, step=10, width=340)
    about = (
        "What a contact would have saved: the loss when a student leaves, times the chance that contact prevents it."
    )
    missed = st.number_input("Cost of missing one leaver", 1, value=500, step=100, width=340, help=about)
    if st.form_submit_button("Try these costs"):
        set_draft(policy_for_costs(contact, missed))
        st.rerun()

trying = draft is not scores.policy
with decision.container(border=True):
    since = "the default until a line is published"
    if publication:
        since = f"published by {publication.created_by} on {day(publication.created_at)}"
    say(f"The line that advisors see flags {scores.policy}, {since}.")
    if trying:
        line = evidence.line(draft)
        now = f", which flags {line.current_flagged:,} current students" * scores.current
        say(f"You are trying {draft}{now}. In the test on past students: {line.sentence}")
    if stale := needs_review(actor, project, scores):
        notice(REVIEW, "warning")
    if may(actor, MANAGING):
        reason = st.text_input("Why this line?", placeholder="For the record and the model card", max_chars=500)
        if st.button("Publish this line", type="primary", disabled=bool(publication) and not (trying or stale)):
            publish(actor, project, draft, reason)
            st.session_state.pop(draft_key, None)
            session.announce(f"Published. The line that advisors see now flags {draft}.")
    else:
        say("Only an administrator can publish a line.", "aside")

st.header("Is this line fair?", anchor=False)
show_fairness(fairness_at(actor, project, scores, evidence, draft), scores.schema)
if scores.current and scores.schema.advisor:
    st.header("Each advisor's load", anchor=False)
    show_load(load_at(scores, evidence, draft))

if publication:
    with st.expander("Every line published"):
        st.dataframe(publications(actor, project).rename(columns=str.capitalize), hide_index=True)
with st.expander("The four measures at every threshold"):
    st.caption("The equilibrium is where the three precisions cross. It is a landmark, not a recommendation.")
    table = pd.DataFrame([line.as_dict() for line in evidence.sweep(10)]).drop(columns=["sentence", "base_rate"])
    titles = {"threshold": "Threshold"} | {key: name for key, (name, _) in MEASURES.items()}
    config = {key: st.column_config.NumberColumn(name, format="percent") for key, name in titles.items()}
    st.dataframe(table[list(titles)].round(3), hide_index=True, column_config=config, placeholder="undefined")
    download("Download the table", lambda: table, "thresholds.csv")
