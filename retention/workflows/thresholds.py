"""Trying a line, and publishing it."""

import numpy as np

from retention.decisions.policy import Policy
from retention.decisions.threshold import Evidence
from retention.models.model import RISK
from retention.models.validation import LEFT, TEST_RISK
from retention.store import database, records
from retention.workflows.projects import Actor, open_project
from retention.workflows.scoring import Scores, project_scores, published
from retention.workflows.versions import Version


def held_out_results(version: Version) -> tuple[np.ndarray, np.ndarray]:
    """The outcomes and risks behind a model's headline figures."""
    tested = version.held_out[[LEFT, TEST_RISK]].dropna()
    return tested[LEFT].to_numpy(), tested[TEST_RISK].to_numpy()


def gather_evidence(scores: Scores) -> Evidence:
    return Evidence(
        *held_out_results(scores.version), scores.assessed[RISK].to_numpy() if scores.current else np.zeros(0)
    )


def publish(actor: Actor, project: str, policy: Policy) -> Scores:
    """From now on, this is the line that advisors see."""
    in_force, publication = published(actor, project)
    if publication is None or policy != in_force:
        owner = open_project(actor, project).id
        with database.transaction() as connection:
            database.insert(
                connection,
                records.policies,
                actor.name,
                project_id=owner,
                kind=policy.kind,
                value=policy.value,
            )
    return project_scores(actor, project)
