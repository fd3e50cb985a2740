"""Scoring runs. There is one for each import, model and policy, and it is made once."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from retention.decisions.policy import DEFAULT_POLICY, Policy
from retention.decisions.queue import POOL, advisors_of
from retention.models.model import FINAL, FOLD, RISK
from retention.store import database, files, records
from retention.store.database import Record
from retention.store.home import lock
from retention.tables.columns.schema import Schema
from retention.tables.guards.changes import Change, ScoringStoppedError, find_changes
from retention.tables.guards.predictors import predictor_values
from retention.tables.rows.standing import Roll
from retention.tables.rows.students import row_hashes
from retention.workflows.access import ADVISOR, Actor
from retention.workflows.data.datasets import Dataset, load_dataset
from retention.workflows.data.notes import progress_on
from retention.workflows.projects import open_project
from retention.workflows.train.training import load_model
from retention.workflows.train.versions import Version


def published(actor: Actor, project: str) -> tuple[Policy, Record | None]:
    """The policy in force, and the record of its publication if it has one."""
    record = database.latest(records.policies, project_id=open_project(actor, project).id)
    return (Policy(record.kind, record.value, record.contacts_use_places) if record else DEFAULT_POLICY), record


def scoring_run(actor: Actor, project: str, dataset: Dataset, version: Version, force: bool) -> tuple[Version, Record]:
    """The scoring run for this import, model and policy, which is made once."""
    policy, publication = published(actor, project)
    owner = {"project_id": version.record.project_id, "import_id": dataset.id}
    policy_id = publication.id if publication else None
    if run := database.latest(records.runs, **owner, model_id=version.record.id, policy_id=policy_id):
        return version, run
    with lock(f"scoring-{version.record.project_id}"), dataset.writing():
        scored = database.latest(records.runs, **owner, model_id=version.record.id)
        if scored and scored.policy_id == policy_id:
            return version, scored
        if scored:
            scores_file, changes = scored.scores_file, scored.changes
        else:
            changes = _accepted_changes(dataset, version, force)
            version, assessed = assess(actor, project, version, dataset.roll.current, dataset.schema)
            scores_file = files.save_frame(assessed)
        contacted = progress_on(dataset, dataset.roll.current.index)["contacted"].to_numpy()
        threshold = policy.threshold_among(files.load_frame(scores_file)[RISK].to_numpy(), version.tested[1], contacted)
        values = {"policy_id": policy_id, "threshold": threshold, "scores_file": scores_file, "changes": changes}
        with database.transaction() as connection:
            return version, database.insert(
                connection, records.runs, actor.name, **owner, model_id=version.record.id, **values
            )


def _accepted_changes(dataset: Dataset, version: Version, force: bool) -> list[dict[str, object]]:
    changes = find_changes(
        version.dataset.roll.past, dataset.roll.current, dataset.schema, version.importance, dataset.report
    )
    changes += lost_advisors(dataset, version)
    previous = database.latest(records.runs, project_id=version.record.project_id)
    overruled = [Change(**change) for change in previous.changes] if previous else []
    if not force and any(change.stops and change not in overruled for change in changes):
        raise ScoringStoppedError(changes)
    return [asdict(change) for change in changes]


def lost_advisors(dataset: Dataset, version: Version) -> list[Change]:
    """Unassigned students are open to every advisor, so a file that drops the assignments must not pass unseen."""

    def unassigned(roll: Roll) -> float:
        return float((advisors_of(roll.current if len(roll.current) else roll.past, roll.schema) == POOL).mean())

    if (
        not database.latest(records.members, role=ADVISOR)
        or dataset.roll.current.empty
        or unassigned(dataset.roll) <= 0.5
    ):
        return []
    run = database.latest(records.runs, project_id=version.record.project_id)
    if unassigned(load_dataset(run.import_id if run else version.record.import_id).roll) > 0.5:
        return []
    share = f"{unassigned(dataset.roll):.0%}"
    return [
        Change(f"{share} of the current students now have no advisor, so every advisor would see them.", stops=True)
    ]


def assess(
    actor: Actor, project: str, version: Version, rows: pd.DataFrame, schema: Schema
) -> tuple[Version, pd.DataFrame]:
    version, model = load_model(actor, project, version)
    return version, model.assess(predictor_values(rows, schema, version.predictors), _folds(version, rows, schema))


def _folds(version: Version, rows: pd.DataFrame, schema: Schema) -> np.ndarray:
    """A student whom the model learned from is scored by the fit that held them out.

    They are known by their ID or, where there is none, by having the very same predictors.
    """
    names = list(schema.id) if schema.id and schema.id == version.schema.id else version.predictors
    held_out = pd.Series(version.held_out[FOLD].to_numpy(), index=row_hashes(version.dataset.roll.past, names))
    return held_out[~held_out.index.duplicated()].reindex(row_hashes(rows, names), fill_value=FINAL).to_numpy()
