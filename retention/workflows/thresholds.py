"""Trying a line, and publishing it."""

import numpy as np

from retention.decisions.policy import Policy
from retention.decisions.threshold import Evidence
from retention.models.model import RISK
from retention.store import database, records
from retention.workflows.projects import Actor, open_project
from retention.workflows.scoring import Scores, project_scores, published


def gather_evidence(scores: Scores) -> Evidence:
    return Evidence(*scores.version.tested, scores.assessed[RISK].to_numpy() if scores.current else np.zeros(0))


def publish(actor: Actor, project: str, policy: Policy) -> Scores:
    """From now on, this is the line that advisors see."""
    in_force, publication = published(actor, project)
    if publication is None or policy != in_force:
        owner = open_project(actor, project).id
        with database.transaction() as connection:
            database.insert(
                connection, records.policies, actor.name, project_id=owner, kind=policy.kind, value=policy.value
            )
    return project_scores(actor, project)
