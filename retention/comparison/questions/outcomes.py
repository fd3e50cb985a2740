"""Which outcome? The same learners on each way to leave."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from retention.comparison import plans
from retention.comparison.designs import make_task
from retention.comparison.measures import Tested
from retention.comparison.request import QUESTIONS, Request
from retention.comparison.significance import LEVEL, p_value
from retention.comparison.subjects import Subject, other_outcomes, outcome_subjects
from retention.comparison.trials import Trial, TrialScores
from retention.errors import InputError
from retention.findings import Finding
from retention.wording import quoted


def plan(subject: Subject, request: Request, others: Sequence[Subject] = ()) -> plans.Plan:
    subjects, notes = outcome_subjects(subject, request.outcomes or other_outcomes(subject))
    if len(subjects) + len(others) < 2:
        raise InputError(
            " ".join([*notes, "There is no second outcome to compare. Name a column and its value for leaving "])
            + "(--also COL=VALUE), or another project (--against)."
        )
    tasks = [make_task(each, request) for each in (*subjects, *others)]
    if request.design == "usual" and len({task.method for task in tasks}) > 1:
        notes.append("The outcomes have no test cohort in common, so all are cross-validated.")
        tasks = [make_task(each, replace(request, design="k-fold")) for each in (*subjects, *others)]
    elif len({task.method for task in tasks}) > 1:
        notes.append("The outcomes are tested on different cohorts, which the table of every measure names.")
    trials = [
        Trial(task, request.recipe(name), labels={"outcome": task.name}) for task in tasks for name in request.chosen
    ]

    def conclude(scores: TrialScores) -> Finding:
        tested = plans.ranked(trials, scores, request)
        table = plans.results(tested).assign(
            students=[len(each.once) for each in tested],
            rate=[each.once["left"].mean() for each in tested],
            tested=[each.trial.task.method for each in tested],
        )
        method = (
            "Each outcome has its own students and rate of leaving, so compare them by AUC alone. Measures that need "
            f"a line {request.line_in_words}."
        )
        own = [each for each in tested if each.trial.recipe.learner == tested[0].trial.recipe.learner]
        return Finding("outcome", QUESTIONS["outcome"], _verdict(own), method, {"results": table})

    return plans.Plan(trials, conclude, notes)


def _verdict(tested: list[Tested]) -> str:
    """The students differ, so the tests are unpaired. Bonferroni's correction allows for every pair."""
    best, *others = tested
    if not best.beats_chance:
        return plans.NO_SIGNAL

    def close(other: Tested) -> bool:
        error = np.hypot(best.auc - best.interval[0], other.auc - other.interval[0]) / 1.96
        p = p_value(best.auc - other.auc, error, 10**6)
        return p * len(tested) * len(others) / 2 >= LEVEL

    near = [each.trial.task.name for each in others if close(each)]
    ending = f"but its lead over {quoted(near, 3)} is within noise" if near else "and its lead is more than noise"
    return f'"{best.trial.task.name}" is the easiest to foresee (AUC {best.auc:.3f}), {ending}.'
