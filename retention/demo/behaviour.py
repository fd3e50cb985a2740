"""What the simulated college's students do in their first weeks."""

import numpy as np
import pandas as pd
from scipy.special import expit

from retention.demo.college import COHORTS

STARTS = {cohort: f"{cohort[-4:]}-09-01" for cohort in COHORTS}
SCALES = {"Belonging": "belonging", "Confidence": "prepared", "Money": "money"}


def simulate_activity(
    people: pd.DataFrame, per_student: float = 30, days: int = 28, kinds: int = 3, seed: int = 0
) -> pd.DataFrame:
    """Clicks on the learning platform. Those who are drifting away start like the others, and fade."""
    rng = np.random.default_rng([seed, 1])
    keenness = np.exp(0.3 * people["belonging"].to_numpy() + rng.normal(0, 0.3, len(people)))
    who = np.repeat(np.arange(len(people)), rng.poisson(per_student * keenness / keenness.mean()))
    fading = (people["leaves"].to_numpy() & (rng.random(len(people)) < 0.15)) | (rng.random(len(people)) < 0.04)
    day = (rng.random(len(who)) ** np.where(fading, 3, 1)[who] * days).astype(int)
    day = np.where(rng.random(len(who)) < 0.03, -2, day)
    names = ["reading", "quiz", "forum", *(f"tool {number}" for number in range(4, kinds + 1))][:kinds]
    weights = 1 / np.arange(2, kinds + 2)
    kind = pd.Categorical.from_codes(rng.choice(kinds, len(who), p=weights / weights.sum()), names)
    return _log(people, who, day, rng).assign(Type=kind)


def simulate_ties(people: pd.DataFrame, per_student: float, seed: int = 0) -> pd.DataFrame:
    """Ties within each cohort, mostly between near neighbours in its list, and more for those who belong."""
    rng = np.random.default_rng([seed, 2])
    who = np.repeat(
        np.arange(len(people)), rng.poisson(per_student * np.exp(0.5 * people["belonging"].to_numpy() - 0.15))
    )
    first, size = (np.unique(people["Cohort"], return_index=True, return_counts=True)[part] for part in (1, 2))
    cohort = np.searchsorted(first, who, side="right") - 1
    step = np.where(rng.random(len(who)) < 0.8, rng.integers(1, 8, len(who)), rng.integers(1, size[cohort] + 1))
    other = first[cohort] + (who - first[cohort] + step) % size[cohort]
    return _log(people, who, rng.integers(28, size=len(who)), rng).assign(To=people["Student ID"].to_numpy()[other])


def simulate_ratings(people: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Stars given to campus events."""
    rng = np.random.default_rng([seed, 3])
    belonging = people["belonging"].to_numpy()
    who = np.repeat(np.arange(len(people)), rng.poisson(np.exp(0.3 + 0.3 * belonging)))
    stars = 1 + rng.binomial(4, expit(0.6 + 0.6 * belonging[who]))
    return _log(people, who, rng.integers(28, size=len(who)), rng).assign(Rating=stars)


def simulate_survey(people: pd.DataFrame, seed: int = 0) -> pd.DataFrame:
    """Three items on each hidden trait and one on none, answered by seven in ten, with some skipped."""
    rng = np.random.default_rng([seed, 4])
    traits = {f"{scale} {item}": people[trait].to_numpy() for scale, trait in SCALES.items() for item in (1, 2, 3)}
    answers = pd.DataFrame(traits | {"Likes mornings": 0.0})
    answers = (
        (3 + 0.8 * answers + rng.normal(0, 0.75, answers.shape))
        .round()
        .clip(1, 5)
        .mask(rng.random(answers.shape) < 0.03)
    )
    return pd.concat([people[["Student ID"]], answers], axis=1)[rng.random(len(people)) < 0.7]


def _log(people: pd.DataFrame, who: np.ndarray, day: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    start = pd.to_datetime(people["Cohort"].map(STARTS)).to_numpy().astype("datetime64[s]")
    seconds = day * 86_400 + rng.integers(8 * 3600, 23 * 3600, len(who))
    return pd.DataFrame(
        {"Student ID": pd.Categorical.from_codes(who, people["Student ID"]), "Time": start[who] + seconds}
    )
