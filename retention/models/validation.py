"""Trains a model, and gives every past student a risk from a fit that never saw them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from retention.models.calibration import calibrate
from retention.models.figures import Figures, auc_interval, measure
from retention.models.fitting import Fit, Sample
from retention.models.learners import Setup, find_learner
from retention.models.model import EXPLAINED_AHEAD, RISK, Model
from retention.models.parallel import side_by_side
from retention.models.reasons import by_theme
from retention.models.recipe import Recipe
from retention.models.splits import CALIBRATION_FOLDS, FOLDS, cohort_places, later_cohorts
from retention.tables.standing import Roll

Progress = Callable[[float, str], None]
# Beside an assessment of past students: the outcome, and the risk behind the headline figures, where there is one.
LEFT, TEST_RISK = "@left", "@test risk"


@dataclass(frozen=True)
class Trained:
    model: Model
    held_out: pd.DataFrame
    figures: Figures
    importance: dict[str, float]  # Shares of the mean absolute SHAP value, largest first.
    influence: dict[str, float]  # The same, with each theme counted as one.
    auc_by_family: dict[str, float]  # Where there are logs or surveys: of those alone, and of the rest alone.


def train(roll: Roll, predictors: list[str], recipe: Recipe, progress: Progress = lambda *_: None) -> Trained:
    schema, left, learner = roll.schema, roll.left, find_learner(recipe.learner)
    learner.build(Setup())  # Loads its libraries once, before the threads that need them start.
    sample, cohort = Sample.of(roll, predictors), cohort_places(roll)
    frame, folds, tested = sample.frame, sample.folds(recipe.seed, FOLDS), later_cohorts(cohort, left)
    derived = [name for name in predictors if schema.columns[name].derived]

    def fit_and_score(learn: np.ndarray, test: np.ndarray, names: list[str] = predictors) -> tuple[Fit, np.ndarray]:
        fitted = sample.part(learn, names).fit(recipe)
        return fitted, fitted.score(frame[test])

    def later_risks(learn: np.ndarray, test: np.ndarray) -> np.ndarray:
        # Even its calibration is learned before the test cohort, so that a change in the rate shows as a gap.
        inner = np.full(len(left), -1)
        inner[learn] = sample.part(learn).folds(recipe.seed, CALIBRATION_FOLDS)
        scores = [fit_and_score(learn & (inner != part), inner == part)[1] for part in range(CALIBRATION_FOLDS)]
        outcomes = np.concatenate([left[inner == part] for part in range(CALIBRATION_FOLDS)])
        calibration = calibrate(np.vstack(scores), outcomes, learner.log_odds)
        return calibration.risk(calibration.raw(fit_and_score(learn, test)[1])).round(9)

    by_fold = [(folds != fold, folds == fold) for fold in range(FOLDS)]
    by_cohort = [(cohort < place, cohort == place) for place in tested]
    tasks: list[Callable] = [partial(later_risks, *split) for split in by_cohort]
    everyone = np.ones(len(left), dtype=bool), np.arange(len(left)) == 0
    tasks += [partial(fit_and_score, *split) for split in (everyone, *by_fold)]
    results = []
    progress(0.1, "Fitting and testing on held-out students")
    for result in side_by_side(tasks):
        results.append(result)
        progress(0.1 + 0.6 * len(results) / len(tasks), "Fitting and testing on held-out students")
    later, final, fold_results = results[: len(tested)], results[len(tested)][0], results[len(tested) + 1 :]

    parts = np.empty((len(left), fold_results[0][1].shape[1]))
    for (_, test), (_, scores) in zip(by_fold, fold_results, strict=True):
        parts[test] = scores
    calibrations = [calibrate(parts[learn], left[learn], learner.log_odds) for learn, _ in by_fold]
    model = Model(
        [*(fitted for fitted, _ in fold_results), final], [*calibrations, calibrate(parts, left, learner.log_odds)]
    )

    progress(0.75, "Working out each student's reasons")
    held_out = model.assess(frame, folds)
    test_risk = np.full(len(left), np.nan) if tested else held_out[RISK].to_numpy()
    for (_, test), risks in zip(by_cohort, later, strict=True):
        test_risk[test] = risks
    names = [roll.cohorts[place] for place in tested]
    figures = measure(frame, left, test_risk, held_out[RISK].to_numpy(), by_cohort or by_fold, cohort, names)
    shap = held_out[predictors]
    if learner.slow:  # Those explained so far are the highest risks, which are no fair sample.
        rows = np.random.default_rng(recipe.seed).permutation(len(frame))[:EXPLAINED_AHEAD]
        shap = model.explain(frame.iloc[rows], folds[rows])[predictors]
    auc_by_family = {}
    families = {"institutional": [name for name in predictors if name not in derived], "engagement": derived}
    if all(families.values()):
        progress(0.85, "Testing each family of predictors alone")
        splits = by_cohort or by_fold
        alone = list(
            side_by_side(
                [partial(fit_and_score, learn, test, names) for names in families.values() for learn, test in splits]
            )
        )
        outcomes = np.concatenate([left[test] for _, test in splits])
        for place, family in enumerate(families):
            scores = np.vstack([scores for _, scores in alone[place * len(splits) :][: len(splits)]])
            auc_by_family[family] = auc_interval(outcomes, model.calibrations[-1].raw(scores))[0]
    else:
        auc_by_family["engagement" if derived else "institutional"] = figures.auc
    held_out = held_out.assign(**{LEFT: left, TEST_RISK: test_risk})
    return Trained(model, held_out, figures, _shares(shap), _shares(by_theme(shap, schema)), auc_by_family)


def _shares(shap: pd.DataFrame) -> dict[str, float]:
    size = shap.abs().mean().sort_values(ascending=False, kind="stable")
    return (size / (size.sum() or 1)).to_dict()
