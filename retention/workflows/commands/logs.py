"""The commands that turn a log into predictors."""

import pandas as pd

from retention.signals.events import read_events
from retention.signals.mapping import describe, map_log
from retention.signals.sources import SourceFile
from retention.signals.standalone import standalone_features
from retention.tables.rows.students import identities
from retention.wording import count
from retention.workflows.access import Actor, record_export
from retention.workflows.commands.inputs import Result
from retention.workflows.data.datasets import open_dataset
from retention.workflows.data.importing import store_dataset
from retention.workflows.data.sources import add_sources, with_timing
from retention.workflows.projects import check_takes_data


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
