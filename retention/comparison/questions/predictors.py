"""How few predictors? Each selector's top 5, 10, ... against all."""

from dataclasses import replace

import pandas as pd

from retention.comparison import plans
from retention.comparison.designs import make_task
from retention.comparison.measures import Tested
from retention.comparison.request import QUESTIONS, Request
from retention.comparison.significance import difference
from retention.comparison.subjects import Subject
from retention.comparison.trials import Trial, TrialScores
from retention.errors import InputError
from retention.findings import Finding
from retention.models.selection import SELECTORS

# A set is no worse if it loses under a standard error of AUC. That allowance is held between these two.
_NEGLIGIBLE, _TOO_MUCH = 0.002, 0.01


def sizes(predictors: int) -> list[int]:
    """Every fifth up to 50, and then doubling. Of very few, every size.

    >>> sizes(4), sizes(20), sizes(300)[-3:]
    ([1, 2, 3], [5, 10, 15], [50, 100, 200])
    """
    steps = range(1, 5) if predictors <= 5 else [*range(5, 51, 5), *(50 * 2**power for power in range(1, 7))]
    return [size for size in steps if size < predictors]


def plan(subject: Subject, request: Request) -> plans.Plan:
    total, selectors = len(subject.predictors), list(dict.fromkeys(request.selectors or SELECTORS))
    if total < 2:
        raise InputError("There is only one predictor, so there is no smaller set to try.")
    task, trials = make_task(subject, request), []
    for recipe in map(request.recipe, request.chosen):
        trials.append(Trial(task, recipe, labels={"selector": "All", "predictors": total}))
        trials += [
            Trial(
                task, replace(recipe, selector=name, keep=size), (), {"selector": SELECTORS[name], "predictors": size}
            )
            for name in selectors
            for size in sizes(total)
        ]

    def conclude(scores: TrialScores) -> Finding:
        tested = plans.ranked(trials, scores, request)
        full = next((each for each in tested if not each.trial.recipe.selector), tested[0])
        best = min(filter(lambda each: _no_worse(each, full), tested), key=lambda each: each.trial.recipe.keep or total)
        screen, facts = plans.screened(tested)
        rankings = [
            {
                "selector": SELECTORS[name],
                "rank": rank,
                "predictor": predictor,
                "merit": None if name == "cfs" else merit,
            }
            for name in selectors
            for rank, (predictor, merit) in enumerate(subject.sample.ranking(name).items(), 1)
        ]
        first = screen["screen"].query("target == 'left' and rank == 1")["name"].tolist() if screen else []
        leader = next((each for each in tested if each.trial.name in first), best)
        facts |= {"kept": _kept(subject, best), "kept_by_wins": _kept(subject, leader), **plans.winner(best)}
        method = plans.method(task, best, request) + " Each training part ranks the predictors for itself."
        tables = {"results": plans.results(tested), "rankings": pd.DataFrame(rankings), **screen}
        return Finding("predictors", QUESTIONS["predictors"], _verdict(best, full, total), method, tables, [], facts)

    return plans.Plan(trials, conclude)


def _no_worse(smaller: Tested, full: Tested) -> bool:
    loss, error, _ = difference(full, smaller)
    return loss <= min(_TOO_MUCH, max(_NEGLIGIBLE, error))


def _kept(subject: Subject, tested: Tested) -> list[str]:
    recipe = tested.trial.recipe
    return subject.sample.ranking(recipe.selector).index[: recipe.keep].tolist() if recipe.keep else subject.predictors


def _verdict(best: Tested, full: Tested, total: int) -> str:
    recipe = best.trial.recipe
    if not (best.beats_chance or full.beats_chance):
        return plans.NO_SIGNAL
    if not recipe.selector:
        return f"Keep all {total} predictors (AUC {full.auc:.3f} with {recipe.learner}): every smaller set did worse."
    gap, _, p = difference(best, full)
    ending = ", a difference within noise" if p >= 0.05 else "" if gap > 0 else ", a loss too small to matter"
    return (
        f"The top {recipe.keep} by {SELECTORS[recipe.selector]} are enough: {recipe.learner} gets an AUC of "
        f"{best.auc:.3f}, against {full.auc:.3f} at best with all {total}{ending}."
    )
