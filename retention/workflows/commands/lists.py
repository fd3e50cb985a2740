"""The commands that score students and set the line."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from retention.decisions.fairness import concerns
from retention.decisions.policy import Policy, policy_for_costs, policy_for_reach
from retention.errors import InputError
from retention.findings import plain_rows
from retention.signals.sources import SourceFile
from retention.store.home import lock
from retention.tables.files.table import Table
from retention.wording import count
from retention.workflows.access import Actor, record_export
from retention.workflows.advise.explanations import with_reasons
from retention.workflows.advise.listing import student_list
from retention.workflows.commands.inputs import Result, ready
from retention.workflows.flag import thresholds
from retention.workflows.flag.new_term import review_upload, score_upload
from retention.workflows.flag.scoring import project_scores
from retention.workflows.projects import open_project


def score(
    actor: Actor,
    project: str,
    tables: Sequence[Table],
    sources: Sequence[SourceFile],
    starts: dict[str, str],
    force: bool,
) -> tuple[pd.DataFrame, Result]:
    ready(actor, project)
    notes, accounts = [], {}
    if tables or sources or starts:
        with lock(f"upload-{open_project(actor, project).id}"):  # Scheduled runs that overlap take turns.
            upload = review_upload(actor, project, tables, sources, starts)
            scores = score_upload(actor, project, upload, force=force)
        notes = list(upload.health.notes)
        unscored = len(upload.own.rows) - len(scores.rows)
        set_aside = upload.dataset.report.set_aside | (
            {"Not applicable, or already gone": unscored} if unscored else {}
        )
        accounts = {"rows_read": upload.health.rows_read, "rows_set_aside": set_aside}
        if scores.current and (others := len(scores.rows) - upload.health.current):
            notes.append(f"Scored but never flagged, since they are not current: {count(others, 'student')}.")
    else:
        scores = project_scores(actor, project, force=force)
        if not scores.current:
            notes.append("The project has no current students, so these are past ones with their held-out risks.")
    students = student_list(with_reasons(actor, project, scores)).reset_index(drop=True)
    record_export(actor, project, f"the scores of {count(len(students), 'student')}")
    notes += [thresholds.REVIEW] * thresholds.needs_review(actor, project, scores)
    return students, {
        "scored": len(students),
        "flagged": int(scores.flagged.sum()),
        "threshold": scores.threshold,
        "policy": str(scores.policy),
        "version": scores.version.number,
        "checkpoint": scores.version.checkpoint,
        **accounts,
        "notes": notes + [change.text for change in scores.changes],
    }


def threshold(
    actor: Actor, project: str, ways: dict[str, Any], publish: bool, why: str = "", fresh_places: bool = False
) -> Result:
    """`ways` holds at most one of risk, top, capacity, reach and costs. With none, the line in force is shown."""
    given = {way: value for way, value in ways.items() if value is not None}
    if len(given) > 1:
        raise InputError(f"Set the line in one way only, not by {' and '.join(given)}.")
    if fresh_places and "capacity" not in given:
        raise InputError("Only a capacity has places. Give one (--capacity).")
    ready(actor, project)
    scores = project_scores(actor, project)
    evidence = thresholds.gather_evidence(scores)
    policies = {
        "risk": lambda risk: Policy("risk", risk),
        "top": lambda percent: Policy("share", percent / 100),
        "capacity": lambda places: Policy("capacity", places, not fresh_places),
        "reach": lambda share: policy_for_reach(share, evidence.left, evidence.risk),
        "costs": lambda costs: policy_for_costs(*costs),
    }
    policy = next((policies[way](value) for way, value in given.items()), scores.policy)
    if publish:
        scores = thresholds.publish(actor, project, policy, why)
        evidence, policy = thresholds.gather_evidence(scores), scores.policy
    tables = thresholds.fairness_at(actor, project, scores, evidence, policy)
    return evidence.line(policy).as_dict() | {
        "policy": str(policy),
        "published": publish,
        "current": len(evidence.current),
        "method": scores.version.figures.method,
        "fairness": {name: plain_rows(table) for name, table in tables.items()},
        "gaps": [f"{name}: {gap}" for name, table in tables.items() for gap in concerns(table)],
        "load": plain_rows(thresholds.load_at(scores, evidence, policy)) if scores.current else [],
        "notes": [thresholds.REVIEW] * thresholds.needs_review(actor, project, scores),
    }
