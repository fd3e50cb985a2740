"""Scoring students with the model in use."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime

import numpy as np
import pandas as pd

from retention.decisions.policy import DEFAULT_POLICY, Policy
from retention.decisions.queue import POOL, advisors_of
from retention.errors import InputError
from retention.models.model import FINAL, FOLD, RISK
from retention.signals.sources import SourceFile
from retention.store import database, files, records
from retention.store.database import Record
from retention.store.home import lock
from retention.tables.changes import Change, ScoringStoppedError, find_changes
from retention.tables.health import Health, check_health
from retention.tables.predictors import predictor_values
from retention.tables.schema import Schema
from retention.tables.standing import CURRENT, DOES_NOT_APPLY, GONE, Roll
from retention.tables.students import row_hashes
from retention.tables.table import Table
from retention.workflows.access import ADVISOR, Actor
from retention.workflows.datasets import Dataset, load_dataset, open_dataset
from retention.workflows.importing import stage_refresh, store_dataset
from retention.workflows.notes import progress_on
from retention.workflows.projects import check_takes_data, open_project
from retention.workflows.sources import update_sources, with_timing
from retention.workflows.training import load_model
from retention.workflows.versions import Version, in_use


@dataclass(frozen=True)
class Scores:
    """Students with their risks and SHAP values, under one model and one policy."""

    version: Version
    schema: Schema
    rows: pd.DataFrame
    assessed: pd.DataFrame
    policy: Policy
    threshold: float
    flagged: pd.Series
    current: bool  # Otherwise these are past students.
    data_date: datetime | None
    changes: list[Change]
    run: Record | None = None

    @property
    def stored_as(self) -> tuple[str, str]:
        """The files that these students' scores, and the model's own, were read from."""
        return self.run.scores_file if self.run else "", self.version.record.held_out_file

    @property
    def risk(self) -> pd.Series:
        return self.assessed[RISK]


@dataclass(frozen=True)
class Upload:
    """A later file, read and compared with the training data, but not yet stored."""

    dataset: Dataset
    own: Roll  # Its students; for a log alone, the current ones.
    version: Version
    health: Health
    changes: list[Change]


def published(actor: Actor, project: str) -> tuple[Policy, Record | None]:
    """The policy in force, and the record of its publication if it has one."""
    record = database.latest(records.policies, project_id=open_project(actor, project).id)
    return (Policy(record.kind, record.value, record.contacts_use_places) if record else DEFAULT_POLICY), record


def project_scores(actor: Actor, project: str, *, force: bool = False) -> Scores:
    """The current students or, if there are none, the past ones with their held-out risks."""
    dataset = open_dataset(actor, project)
    version = in_use(actor, project, dataset, dataset.reached)
    policy, _ = published(actor, project)
    if dataset.roll.current.empty:
        trained_on, held_out = version.dataset, version.held_out
        threshold = policy.threshold(held_out[RISK].to_numpy())
        flagged = held_out[RISK] >= threshold
        return Scores(
            version,
            trained_on.schema,
            trained_on.roll.past,
            held_out,
            policy,
            threshold,
            flagged,
            False,
            trained_on.created_at,
            [],
        )
    dataset = dataset.at(version.checkpoint)
    version, run = _run(actor, project, dataset, version, force)
    assessed, changes = files.load_frame(run.scores_file), [Change(**change) for change in run.changes]
    flagged = assessed[RISK] >= run.threshold
    return Scores(
        version,
        dataset.schema,
        dataset.roll.current,
        assessed,
        policy,
        run.threshold,
        flagged,
        True,
        dataset.created_at,
        changes,
        run,
    )


def review_upload(
    actor: Actor,
    project: str,
    tables: Sequence[Table],
    sources: Sequence[SourceFile] = (),
    starts: dict[str, str] | None = None,
) -> Upload:
    """Students, later files of the project's sources, or both. `starts` gives the first days of new cohorts."""
    check_takes_data(project)
    dataset = open_dataset(actor, project)
    staged = with_timing(dataset, starts or {})
    if tables:
        staged, own = stage_refresh(staged, tables)
    else:
        own = staged.roll.only(staged.roll.current.index)
        if own.rows.empty:
            raise InputError("The project has no current students for this to be about. Upload them with it.")
        staged = staged.changed(report=replace(staged.report, set_aside={}, notes=[]))
    staged = update_sources(staged, sources)
    rows = own.current if len(own.current) else _applicable(own)
    if rows.empty:
        raise InputError(
            f'No student in "{staged.source}" can be scored: the outcome does not apply, or they have gone.'
        )
    version = in_use(actor, project, staged, staged.reached_by(rows))
    view = staged.at(version.checkpoint)
    if staged.sources:
        own = view.roll.only(own.rows.index)
    changes = find_changes(
        version.dataset.roll.past, own.rows.loc[rows.index], view.schema, version.importance, staged.report
    )
    changes += _lost_advisors(view, version)
    health = check_health(replace(own, notes=[]), staged.report, replace(dataset.selection, predictors=[]))
    notes = [note for source in staged.sources if source not in dataset.sources for note in source.notes]
    return Upload(staged, own, version, replace(health, notes=health.notes + notes), changes)


def score_upload(actor: Actor, project: str, upload: Upload, *, force: bool = False) -> Scores:
    """Stores the file and scores its students. Where some are current, only those can be flagged."""
    if not force and any(change.stops for change in upload.changes):
        raise ScoringStoppedError(upload.changes)
    dataset, own = store_dataset(actor, project, upload.dataset), upload.own
    rows, (policy, _) = _applicable(own), published(actor, project)
    is_current = own.standing[rows.index] == CURRENT
    version, parts, run = upload.version, [], None
    if is_current.any():
        version, run = _run(actor, project, dataset.at(version.checkpoint), version, force=True)
        parts.append(files.load_frame(run.scores_file).set_axis(own.current.index))
    if not is_current.all():
        version, assessed = _assess(actor, project, version, rows[~is_current], own.schema)
        parts.append(assessed)
    assessed = pd.concat(parts).loc[rows.index]
    eligible = is_current | (not is_current.any())
    threshold = run.threshold if run else policy.threshold_among(assessed[RISK].to_numpy(), version.tested[1])
    flagged = eligible & (assessed[RISK] >= threshold)
    return Scores(
        version,
        own.schema,
        rows,
        assessed,
        policy,
        threshold,
        flagged,
        bool(is_current.any()),
        dataset.created_at,
        upload.changes,
    )


def _applicable(roll: Roll) -> pd.DataFrame:
    return roll.rows[~roll.standing.isin([DOES_NOT_APPLY, GONE])]


def _run(actor: Actor, project: str, dataset: Dataset, version: Version, force: bool) -> tuple[Version, Record]:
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
            version, assessed = _assess(actor, project, version, dataset.roll.current, dataset.schema)
            scores_file = files.save_frame(assessed)
        contacted = progress_on(version.record.project_id, dataset.roll.current, dataset.schema)["contacted"].to_numpy()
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
    changes += _lost_advisors(dataset, version)
    previous = database.latest(records.runs, project_id=version.record.project_id)
    overruled = [Change(**change) for change in previous.changes] if previous else []
    if not force and any(change.stops and change not in overruled for change in changes):
        raise ScoringStoppedError(changes)
    return [asdict(change) for change in changes]


def _lost_advisors(dataset: Dataset, version: Version) -> list[Change]:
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


def _assess(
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
