"""The whole jobs that the command line and the library both offer, with plain values for results."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import pandas as pd

from retention.decisions.policy import Policy, policy_for_costs, policy_for_reach
from retention.errors import InputError
from retention.models.learners import find_learner
from retention.models.recipe import Recipe
from retention.models.validation import Progress
from retention.tables.schema import Choices
from retention.tables.table import Table
from retention.wording import count
from retention.workflows import thresholds
from retention.workflows.advising import student_list, with_reasons
from retention.workflows.clustering import cluster_students, members
from retention.workflows.datasets import open_dataset
from retention.workflows.demo import ensure_demo
from retention.workflows.importing import stage_replacement
from retention.workflows.projects import DEMO, Actor
from retention.workflows.scoring import project_scores, review_upload, score_upload
from retention.workflows.training import train_version
from retention.workflows.versions import list_versions, put_into_use, versions_in_use

Result = dict[str, Any]


def train(
    actor: Actor,
    project: str,
    tables: Sequence[Table],
    choices: Choices,
    recipe: Recipe,
    use: bool,
    progress: Progress,
) -> Result:
    find_learner(recipe.learner)
    dataset = stage_replacement(actor, project, tables, choices)
    selection = dataset.select(recipe.as_of) if recipe.as_of else dataset.selection
    version = train_version(actor, project, dataset, recipe, progress, use=use, selection=selection)
    schema, figures = dataset.schema, version.figures
    health = replace(dataset.health, notes=[*dataset.health.notes, *map(str, selection.questions)])
    return {
        "version": version.number,
        "in_use": version in versions_in_use(actor, project).values(),
        "learner": recipe.learner,
        "checkpoint": version.checkpoint,
        "outcome": {"column": schema.outcome, "left": schema.left, "stayed": schema.stayed},
        **asdict(health),
        "validation": figures.validation,
        **asdict(figures),
        "beats_chance": figures.beats_chance,
        "verdict": figures.verdict,
        "method": figures.method,
        "predictors": selection.predictors,
        "set_aside": selection.set_aside,
        "importance": version.importance,
    }


def score(actor: Actor, project: str, tables: Sequence[Table], force: bool) -> tuple[pd.DataFrame, Result]:
    _ready(actor, project)
    notes, accounts = [], {}
    if tables:
        upload = review_upload(actor, project, tables)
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
    return students, {
        "scored": len(students),
        "flagged": int(scores.flagged.sum()),
        "threshold": scores.threshold,
        "policy": str(scores.policy),
        "version": scores.version.number,
        **accounts,
        "notes": notes + [change.text for change in scores.changes],
    }


def threshold(actor: Actor, project: str, ways: dict[str, Any], publish: bool) -> Result:
    """`ways` holds at most one of risk, top, capacity, reach and costs. With none, the line in force is shown."""
    given = {way: value for way, value in ways.items() if value is not None}
    if len(given) > 1:
        raise InputError(f"Set the line in one way only, not by {' and '.join(given)}.")
    _ready(actor, project)
    scores = project_scores(actor, project)
    evidence = thresholds.gather_evidence(scores)
    policies = {
        "risk": lambda risk: Policy("risk", risk),
        "top": lambda percent: Policy("share", percent / 100),
        "capacity": lambda places: Policy("capacity", places),
        "reach": lambda share: policy_for_reach(share, evidence.left, evidence.risk),
        "costs": lambda costs: policy_for_costs(*costs),
    }
    policy = next((policies[way](value) for way, value in given.items()), scores.policy)
    if publish:
        thresholds.publish(actor, project, policy)
    about = {"policy": str(policy), "published": publish, "current": len(evidence.current)}
    return evidence.line(policy).as_dict() | about | {"method": scores.version.figures.method}


def clusters(actor: Actor, project: str, k: int, predictors: Sequence[str], method: str) -> tuple[pd.DataFrame, Result]:
    _ready(actor, project)
    dataset = open_dataset(actor, project)
    found = cluster_students(dataset, k, tuple(predictors), method)
    summary = found.summary.rename_axis("cluster").reset_index().astype(object)
    return members(dataset, found), {
        "clusters": summary.where(summary.notna(), None).to_dict("records"),
        "dropout_rate": found.overall_rate,
        "silhouette": found.silhouette,
        "stability": found.stability,
        "verdict": found.verdict,
    }


def models(actor: Actor, project: str, use: int | None) -> Result:
    _ready(actor, project)
    if use is not None:
        put_into_use(actor, project, use)
    used = versions_in_use(actor, project).values()
    rows = [
        {
            "version": version.number,
            "in_use": version in used,
            "learner": version.recipe.learner,
            "imbalance": version.recipe.imbalance,
            "checkpoint": version.checkpoint,
            "predictors": len(version.importance),
            "auc": version.figures.auc,
            "trained": version.created_at.isoformat(timespec="seconds") + "Z",
        }
        for version in list_versions(actor, project)
    ]
    return {"models": rows}


def _ready(actor: Actor, project: str) -> None:
    if project == DEMO:
        ensure_demo(actor)
