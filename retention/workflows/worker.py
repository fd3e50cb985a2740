"""The process that runs one job."""

import os
import time
from contextlib import suppress
from threading import Thread

from retention.errors import InputError
from retention.models.recipe import Recipe
from retention.store import database, records
from retention.store.database import Connection
from retention.store.home import lock
from retention.workflows.datasets import load_dataset
from retention.workflows.jobs import CANCELLED, DONE, FAILED, QUEUED, RUNNING, end_job
from retention.workflows.projects import Actor
from retention.workflows.scoring import project_scores
from retention.workflows.training import train_versions


def work(job_id: int) -> None:
    if hasattr(os, "nice"):
        os.nice(10)  # People at their pages come first.
    job = database.get(records.jobs, job_id)
    actor, project = Actor(job.created_by), database.get(records.projects, job.project_id).name

    def update(connection: Connection, was: str = RUNNING, **values: object) -> None:
        if not database.update(connection, records.jobs, {"id": job_id, "state": was}, **values):
            raise SystemExit  # It was cancelled, and the transaction rolls back.

    def progress(share: float, message: str) -> None:
        with database.transaction() as connection:
            update(connection, progress=share, message=message)

    with lock(f"job-{job_id}"):
        with database.transaction() as connection:
            update(connection, QUEUED, state=RUNNING)
        Thread(target=_exit_when_cancelled, args=(job_id,), daemon=True).start()
        try:
            train_versions(
                actor,
                project,
                load_dataset(job.settings["import_id"]),
                Recipe(**job.settings["recipe"]),
                job.settings["checkpoints"],
                progress,
                on_commit=lambda connection: update(connection, state=DONE, progress=1, message="Done"),
            )
        except InputError as error:
            end_job(job_id, FAILED, str(error))
        except Exception as error:
            end_job(
                job_id,
                FAILED,
                f"Training failed ({type(error).__name__}), and nothing was changed. The server's log has more.",
            )
            raise
    with suppress(InputError):  # Scoring now saves the first visitor the wait. The pages say why if it stops.
        project_scores(actor, project)


def _exit_when_cancelled(job_id: int) -> None:
    """A fit cannot be interrupted from outside, but nothing is recorded until the end, so exiting is safe."""
    while database.get(records.jobs, job_id).state != CANCELLED:
        time.sleep(0.5)
    os._exit(0)
