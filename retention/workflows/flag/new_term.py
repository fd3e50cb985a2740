"""A later file: what it would change, and the scores of its students."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from retention.errors import InputError
from retention.models.model import RISK
from retention.signals.sources import SourceFile
from retention.store import files
from retention.tables.files.table import Table
from retention.tables.guards.changes import Change, ScoringStoppedError, find_changes
from retention.tables.rows.health import Health, check_health
from retention.tables.rows.standing import CURRENT, DOES_NOT_APPLY, GONE, Roll
from retention.workflows.access import Actor
from retention.workflows.data.datasets import Dataset, open_dataset
from retention.workflows.data.importing import store_dataset
from retention.workflows.data.sources import update_sources, with_timing
from retention.workflows.data.staging import stage_refresh
from retention.workflows.flag.runs import assess, lost_advisors, published, scoring_run
from retention.workflows.flag.scoring import Scores
from retention.workflows.projects import check_takes_data
from retention.workflows.train.versions import Version, in_use


@dataclass(frozen=True)
class Upload:
    """A later file, read and compared with the training data, but not yet stored."""

    dataset: Dataset
    own: Roll  # Its students; for a log alone, the current ones.
    version: Version
    health: Health
    changes: list[Change]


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
    changes += lost_advisors(view, version)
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
        version, run = scoring_run(actor, project, dataset.at(version.checkpoint), version, force=True)
        parts.append(files.load_frame(run.scores_file).set_axis(own.current.index))
    if not is_current.all():
        version, assessed = assess(actor, project, version, rows[~is_current], own.schema)
        parts.append(assessed)
    assessed = pd.concat(parts).loc[rows.index]
    eligible = is_current | (not is_current.any())
    threshold = run.threshold if run else policy.threshold_among(assessed[RISK].to_numpy(), version.tested[1])
    flagged = eligible & (assessed[RISK] >= threshold)
    view = dataset.at(version.checkpoint)
    return Scores(version, view, rows, assessed, policy, threshold, flagged, bool(is_current.any()), upload.changes)


def _applicable(roll: Roll) -> pd.DataFrame:
    return roll.rows[~roll.standing.isin([DOES_NOT_APPLY, GONE])]
