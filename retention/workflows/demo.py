"""The demo project, which is built on first use."""

from retention.demo import behaviour
from retention.demo.college import CHOICES, HIDDEN, simulate_people
from retention.models.recipe import Recipe
from retention.signals.log_files import frame_log, table_log
from retention.signals.sources import SourceFile
from retention.store.home import lock
from retention.tables.reading import frame_table
from retention.workflows.datasets import Dataset
from retention.workflows.importing import stage_history
from retention.workflows.projects import DEMO, Actor, find_project
from retention.workflows.sources import add_sources
from retention.workflows.training import train_versions

_END_OF_TERM = ("Credits earned", "First-term GPA", "Attendance (%)", "Weekly logins")


def ensure_demo(actor: Actor) -> None:
    with lock("demo"):
        if find_project(actor, DEMO) is None:
            train_versions(actor, DEMO, _simulated_dataset(), Recipe())


def _simulated_dataset() -> Dataset:
    people = simulate_people(4800)
    timing = {
        "cohort_starts": behaviour.STARTS,
        "checkpoints": ["entry", "end of term"],
        "columns": {name: {"known": "end of term"} for name in _END_OF_TERM},
    }
    dataset = stage_history([frame_table(people.drop(columns=HIDDEN), "simulated records")], CHOICES | timing)
    logs = {
        "activity": behaviour.simulate_activity(people),
        "messages": behaviour.simulate_ties(people, 5),
        "friendships": behaviour.simulate_ties(people, 2, seed=1).drop(columns="Time"),
        "event ratings": behaviour.simulate_ratings(people),
    }
    files = [SourceFile(frame_log(log), given={"name": name}) for name, log in logs.items()]
    survey = SourceFile(
        table_log(frame_table(behaviour.simulate_survey(people))), is_survey=True, given={"known_by_day": 14}
    )
    return add_sources(dataset, [*files, survey])
