"""The whole jobs that the command line and the library both offer, with plain values for results."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import pandas as pd
import pyarrow

from retention.decisions.fairness import concerns
from retention.decisions.policy import Policy, policy_for_costs, policy_for_reach
from retention.errors import InputError
from retention.findings import plain_rows
from retention.models.learners import find_learner
from retention.models.recipe import Recipe
from retention.models.validation import Progress
from retention.signals.events import read_events
from retention.signals.mapping import describe, map_log
from retention.signals.sources import SourceFile
from retention.signals.standalone import standalone_features
from retention.store.home import lock
from retention.store.upkeep import writing
from retention.tables.schema import Choices, overlay
from retention.tables.students import identities
from retention.tables.table import Table
from retention.wording import count
from retention.workflows import thresholds
from retention.workflows.access import Actor, record_export
from retention.workflows.advising import student_list, with_reasons
from retention.workflows.clustering import cluster_students, members
from retention.workflows.datasets import Dataset, open_dataset
from retention.workflows.demo import ensure_demo
from retention.workflows.importing import lightened, stage_replacement, stage_schema_change, store_dataset
from retention.workflows.projects import DEMO, check_takes_data, open_project
from retention.workflows.scoring import project_scores, review_upload, score_upload
from retention.workflows.sources import add_sources, remove_source, with_timing
from retention.workflows.training import train_versions
from retention.workflows.versions import list_versions, put_into_use, versions_in_use

Result = dict[str, Any]


@dataclass(frozen=True)
class Inputs:
    """With none of these, a command works on the project's data as it stands."""

    read: Callable[[], Sequence[Table]] = tuple  # Called once, so that nothing else holds a large file's cells.
    choices: Choices = field(default_factory=dict)
    sources: Sequence[SourceFile] = ()
    dropped: Sequence[str] = ()  # Sources to take out.

    def staged(self, actor: Actor, project: str) -> Dataset:
        if tables := self.read():
            dataset = stage_replacement(actor, project, tables, self.choices)
        else:
            ready(actor, project)
            dataset = open_dataset(actor, project)
            if self.choices:
                dataset = stage_schema_change(dataset, overlay(dataset.schema.to_choices(), self.choices))
        for name in self.dropped:
            dataset = remove_source(dataset, name)
        return add_sources(dataset, self.sources)


def train(
    actor: Actor,
    project: str,
    inputs: Inputs,
    recipe: Recipe,
    *,
    as_of: str = "",
    use: bool = False,
    progress: Progress = lambda *_: None,
) -> Result:
    """With several checkpoints, the figures are those of the last."""
    find_learner(recipe.learner)
    check_takes_data(project)
    with writing():
        dataset = lightened(inputs.staged(actor, project))
        pyarrow.default_memory_pool().release_unused()
        versions = train_versions(actor, project, dataset, recipe, [as_of] if as_of else (), progress, use=use)
    version = versions[-1]
    view, schema, figures = dataset.at(version.checkpoint), dataset.schema, version.figures
    selection, source_notes = view.selection, [note for source in dataset.sources for note in source.notes]
    health = replace(view.health, notes=[*view.health.notes, *source_notes, *map(str, selection.questions)])
    by_checkpoint = [
        {"checkpoint": each.checkpoint, "version": each.number, "auc": each.figures.auc, **each.auc_by_family}
        for each in versions
    ]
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
        "importance": version.influence,
        "checkpoints": by_checkpoint,
    }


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


def clusters(actor: Actor, project: str, k: int, predictors: Sequence[str], method: str) -> tuple[pd.DataFrame, Result]:
    ready(actor, project)
    dataset = open_dataset(actor, project)
    found = cluster_students(dataset, k, tuple(predictors), method)
    record_export(actor, project, "the students' clusters")
    return members(dataset, found), {
        "clusters": plain_rows(found.summary.rename_axis("cluster").reset_index()),
        "dropout_rate": found.overall_rate,
        "silhouette": found.silhouette,
        "stability": found.stability,
        "verdict": found.verdict,
    }


def features(file: SourceFile, start: str, days: int | None) -> tuple[pd.DataFrame, Result]:
    """From the log alone, with no project. Beside the student and the time, it uses only the columns named."""
    recipe = map_log(file.log.head, file.given, None, guess=["time"])
    events, set_aside = read_events(file.log, recipe)
    table, result = standalone_features(events, recipe, start, days)
    notes = [
        describe(recipe)
        + (" Its times count from the start of term, so --start is not used." if start and not recipe.dated else ""),
        *file.log.head.notes,
        *(f"{count(number, 'row')} set aside. {reason}." for reason, number in set_aside.items()),
    ]
    return table, result | {"rows_set_aside": set_aside, "notes": notes}


def add_features(
    actor: Actor, project: str, file: SourceFile, starts: dict[str, str], days: int | None
) -> tuple[pd.DataFrame, Result]:
    """Adds the log to the project, and gives what all its sources say of its students by the cut-off."""
    check_takes_data(project)
    dataset = store_dataset(
        actor, project, add_sources(with_timing(open_dataset(actor, project), starts, days), [file])
    )
    view = dataset.at(list(dataset.checkpoints)[-1])
    names = [name for name, column in view.schema.columns.items() if column.derived]
    table = pd.concat([identities(view.roll.rows, view.schema), view.roll.rows[names]], axis=1)
    notes = [note for source in dataset.sources for note in source.notes]
    record_export(actor, project, "the students' features")
    return table, {
        "students": len(table),
        "features": len(names),
        "names": names,
        "days": view.schema.prediction_day,
        "notes": notes,
    }


def models(actor: Actor, project: str, use: int | None) -> Result:
    ready(actor, project)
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


def ready(actor: Actor, project: str) -> None:
    if project == DEMO:
        ensure_demo(actor)
