"""What every command begins with: a project that is ready, and any files to be added to it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from retention.signals.sources import SourceFile
from retention.tables.columns.schema import Choices, overlay
from retention.tables.files.table import Table
from retention.workflows.access import Actor
from retention.workflows.data.datasets import Dataset, open_dataset
from retention.workflows.data.sources import add_sources, remove_source
from retention.workflows.data.staging import stage_replacement, stage_schema_change
from retention.workflows.demo import ensure_demo
from retention.workflows.projects import DEMO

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


def ready(actor: Actor, project: str) -> None:
    if project == DEMO:
        ensure_demo(actor)
