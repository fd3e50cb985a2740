"""Which outcome? The same learners on each way to leave."""

from collections.abc import Sequence

import numpy as np

from retention.comparison import plans
from retention.comparison.designs import make_task
from retention.comparison.measures import Tested
from retention.comparison.request import QUESTIONS, Request
from retention.comparison.significance import LEVEL, p_value
from retention.comparison.subjects import Subject, other_outcomes, outcome_subjects
from retention.comparison.trials import Scores, Trial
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
    trials = [
        Trial(task, request.recipe(learner), labels={"outcome": task.name})
        for task in (make_task(each, request) for each in (*subjects, *others))
        for learner in request.chosen
    ]

    def conclude(scores: Scores) -> Finding:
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
        errors, freedoms = zip(*(each.error(each.samples["auc"]) for each in (best, other)), strict=True)
        p = p_value(best.auc - other.auc, np.hypot(*errors), min(freedoms))
        return p * len(tested) * len(others) / 2 >= LEVEL

    near = [each.trial.task.name for each in others if close(each)]
    ending = f"but its lead over {quoted(near, 3)} is within noise" if near else "and its lead is more than noise"
    return f'"{best.trial.task.name}" is the easiest to foresee (AUC {best.auc:.3f}), {ending}.'
