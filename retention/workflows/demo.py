"""The demo project, which is built on first use."""

from retention.demo.college import CHOICES, simulate_college
from retention.models.recipe import Recipe
from retention.store.home import lock
from retention.tables.reading import frame_table
from retention.workflows.importing import stage_history
from retention.workflows.projects import DEMO, Actor, find_project
from retention.workflows.training import train_version


def ensure_demo(actor: Actor) -> None:
    with lock("demo"):
        if find_project(actor, DEMO) is None:
            dataset = stage_history([frame_table(simulate_college(), "simulated records")], CHOICES)
            train_version(actor, DEMO, dataset, Recipe())
