"""Runs each recipe on each split. Work is kept piece by piece, so that an interrupted run goes on where it stopped."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

import numpy as np
import pandas as pd

from retention.comparison.designs import Split, Task
from retention.models.fitting import Sample
from retention.models.learners import Setup, find_learner
from retention.models.parallel import side_by_side, workers
from retention.models.recipe import Recipe
from retention.models.tuning import fits_in_race
from retention.progress import Progress

_SMOTE_SECONDS = 0.3  # For 4,000 students and 25 predictors.


@dataclass(frozen=True, eq=False)
class Trial:
    task: Task
    recipe: Recipe
    predictors: Sequence[str] = ()  # All, unless given.
    labels: dict[str, object] = field(default_factory=dict)  # What tells it from the others, beside its learner.

    @property
    def name(self) -> str:
        return " · ".join(map(str, [self.recipe.learner, *self.labels.values()]))


TrialScores = dict[Trial, list[np.ndarray] | str]  # For each split, or else why it failed.


class Shelf(Protocol):
    def get(self, name: str) -> pd.DataFrame | None: ...
    def put(self, name: str, frame: pd.DataFrame) -> None: ...


def run_trials(trials: Sequence[Trial], shelf: Shelf, progress: Progress, scheduler: str = "") -> TrialScores:
    for learner in {trial.recipe.learner for trial in trials}:
        find_learner(learner).build(Setup())  # Loads its libraries once, before the threads that need them start.
    # Trials with one selector go together, since they share each fold's ranking and preparation.
    batches: dict[object, list[Trial]] = {}
    for trial in trials:
        shared = trial.task, tuple(trial.predictors), trial.recipe.selector
        batches.setdefault(shared if trial.recipe.selector else trial, []).append(trial)
    pieces = [(batch, split) for batch in batches.values() for split in batch[0].task.splits]
    costs = np.array([sum(_seconds(trial, split) for trial in batch) for batch, split in pieces])
    done = [shelf.get(str(place)) for place in range(len(pieces))]
    waiting = [place for place, frame in enumerate(done) if frame is None]
    tasks = [
        partial(_fit_all, batch[0].task.sample, batch[0].predictors, split, [trial.recipe for trial in batch])
        for batch, split in (pieces[place] for place in waiting)
    ]
    finished = costs.sum() - costs[waiting].sum()
    for number, (frame, place) in enumerate(zip(side_by_side(tasks, scheduler), waiting, strict=True), 1):
        shelf.put(str(place), frame)
        done[place], finished = frame, finished + costs[place]
        progress(finished / costs.sum(), f"Fitted {len(pieces) - len(waiting) + number:,} of {len(pieces):,}")
    scores: TrialScores = {trial: [] for trial in trials}
    for (batch, _), piece in zip(pieces, done, strict=True):
        assert piece is not None
        for number, trial in enumerate(batch):
            if failure := piece.attrs.get(str(number)):
                scores[trial] = failure
            elif isinstance(own := scores[trial], list):
                own.append(piece.filter(regex=f"^{number} ").to_numpy())
    return scores


def estimate_seconds(trials: Sequence[Trial]) -> float:
    return sum(_seconds(trial, split) for trial in trials for split in trial.task.splits) / workers()


def _fit_all(sample: Sample, predictors: Sequence[str], split: Split, recipes: list[Recipe]) -> pd.DataFrame:
    learn, test = sample.part(split.learn, predictors), sample.frame[split.test]
    columns, failures = {"row": np.flatnonzero(split.test)}, {}
    for number, recipe in enumerate(recipes):
        try:
            parts = np.asarray_chkfinite(learn.fit(recipe).score(test), dtype=float)
            columns |= {f"{number} {place}": part for place, part in enumerate(parts.T)}
        except Exception as error:  # Whatever one learner's library raises, the others' results stand.
            failures[str(number)] = f"{type(error).__name__}: {str(error)[:200]}"
    frame = pd.DataFrame(columns)
    frame.attrs = failures
    return frame


def _seconds(trial: Trial, split: Split) -> float:
    recipe, sample = trial.recipe, trial.task.sample
    learner, rows = find_learner(recipe.learner), int(split.learn.sum())
    width, resampling = (recipe.keep or len(trial.predictors) or sample.frame.shape[1]) / 25, 0.0
    if recipe.imbalance == "smote":
        resampling = _SMOTE_SECONDS * rows / 4000 * width
        rows = int(rows * (1 + sample.left.mean() * (7.5 if recipe.search else recipe.smote_multiple - 1)))
    fit = learner.seconds * (0.2 + 0.8 * min(rows, learner.most_rows or rows) / 4000) * (0.3 + 0.7 * width)
    return fit + resampling + fits_in_race(recipe.search) * (0.8 * fit * learner.hurried_share + resampling)
