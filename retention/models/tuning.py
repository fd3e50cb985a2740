"""A random search that drops hopeless settings early."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil

import numpy as np

from retention.models.learners import find_learner
from retention.models.recipe import Recipe

INNER_FOLDS = 5
_SURVIVING = 0.4


def draw_recipes(recipe: Recipe) -> list[Recipe]:
    """From the largest setting to the smallest, so that a penalised learner can follow its path."""
    learner, rng = find_learner(recipe.learner), np.random.default_rng(recipe.seed)
    drawn = []
    for _ in range(recipe.search):
        settings = {name: values[int(rng.integers(len(values)))] for name, values in learner.space.items()}
        each = replace(recipe, search=0, settings=settings | learner.searched | recipe.settings)
        if recipe.imbalance == "smote":
            each = replace(each, smote_multiple=int(rng.integers(2, 16)), smote_neighbours=int(rng.integers(1, 11)))
        if each not in drawn:
            drawn.append(each)
    return sorted(drawn, key=lambda each: list(each.settings.values()), reverse=True)


def race(recipes: list[Recipe], auc: Callable[[int, Recipe], float]) -> Recipe:
    """After each inner fold, only those with the best total so far go on to the next."""
    totals, running = np.zeros(len(recipes)), np.arange(len(recipes))
    for fold in range(INNER_FOLDS if len(recipes) > 1 else 0):
        totals[running] += [auc(fold, recipes[place]) for place in running]
        running = np.sort(running[np.argsort(-totals[running], kind="stable")[: _survivors(len(running))]])
    return recipes[running[totals[running].argmax()]]


def fits_in_race(recipes: int) -> int:
    """
    >>> fits_in_race(50), fits_in_race(1)
    (84, 0)
    """
    fits = 0
    for _ in range(INNER_FOLDS if recipes > 1 else 0):
        fits, recipes = fits + recipes, _survivors(recipes)
    return fits


def _survivors(running: int) -> int:
    return max(2, ceil(running * _SURVIVING))
