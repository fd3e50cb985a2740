"""A seeded, simulated college of any size. No student in it is real."""

import numpy as np
import pandas as pd
from scipy.special import expit

from retention.tables.columns.schema import Choices

COHORTS = [f"Fall {year}" for year in range(2021, 2027)]
FIELDS = ["Business", "Health", "Engineering", "Computing", "Humanities", "Education", "Sciences", "Undeclared"]
CHOICES: Choices = {
    "id": ["Student ID"],
    "outcome": "Second-year status",
    "left": ["Left"],
    "stayed": ["Returned"],
    "cohort": "Cohort",
    "campus": "Campus",
    "advisor": "Advisor",
}
HIDDEN = ["prepared", "money", "belonging", "leaves"]


def simulate_college(students: int = 7200, seed: int = 0, noise_columns: int = 0) -> pd.DataFrame:
    """Five closed cohorts and a current one, at the end of their first term. About 12% leave."""
    return simulate_people(students, seed, noise_columns).drop(columns=HIDDEN)


def simulate_people(students: int = 7200, seed: int = 0, noise_columns: int = 0) -> pd.DataFrame:
    """The records, the three hidden traits that drive them, and whether each student leaves."""
    rng = np.random.default_rng(seed)

    def normal(mean: float | np.ndarray = 0, spread: float = 1) -> np.ndarray:
        return rng.normal(mean, spread, students)

    def chance(log_odds: float | np.ndarray) -> np.ndarray:
        return rng.random(students) < expit(log_odds)

    def pick(levels: list[str], weights: list[float]) -> np.ndarray:
        return rng.choice(levels, students, p=weights)

    def with_gaps(values: np.ndarray, share: float | np.ndarray) -> np.ndarray:
        return np.where(rng.random(students) < share, np.nan, values)

    cohort = np.sort(rng.integers(len(COHORTS), size=students))
    campus = pick(["Main", "City", "Riverside"], [0.55, 0.3, 0.15])
    field = pick(FIELDS, [0.2, 0.16, 0.12, 0.12, 0.11, 0.09, 0.1, 0.1])
    mature = chance(-2.3 + 1.2 * (campus == "City"))
    first_generation = chance(-0.7)
    prepared, money = normal(-0.25 * first_generation), normal(-0.4 * first_generation)
    resident = chance(0.6 - 3 * mature - 1.3 * (campus == "City") + 0.3 * money)
    belonging = normal(0.35 * resident - 0.15)
    work = np.where(chance(-0.2 + 2 * mature - 0.6 * money), normal(15 + 12 * mature, 6).clip(2, 45), 0).round()
    attempted = np.where(
        chance(-3 + 2.5 * mature), rng.choice([6, 9], students), rng.choice([12, 13, 14, 15, 16], students)
    )
    gpa = normal(2.95 + 0.45 * prepared + 0.15 * belonging - 0.005 * work, 0.4).clip(0, 4).round(2)
    earned = attempted - 3 * rng.binomial(attempted // 3, expit(1.6 - 1.7 * gpa))
    balance = np.where(chance(-1.7 - 1.1 * money), np.exp(normal(6.7, 0.7)), 0).round(-1)
    attendance = (100 * expit(normal(1.9 + 0.6 * belonging + 0.25 * prepared, 0.5))).round()
    log_odds = (
        -3.75
        + 1.6 * np.maximum(2.9 - gpa, 0)
        + 1.6 * (1 - earned / attempted)
        + 1.2 * (balance > 500)
        - 0.3 * money
        + 0.03 * np.maximum(85 - attendance, 0)
        - 0.7 * belonging
        + 0.05 * np.maximum(work - 15, 0)
        + 0.6 * (field == "Undeclared")
        + 0.3 * (campus == "Riverside")
        + rng.normal(0, 0.05, len(COHORTS))[cohort]
    )
    aid = np.select(
        [chance(-1.2 - 1.2 * money), chance(-2 + prepared), chance(-0.3)], ["Grant", "Scholarship", "Loan"], "None"
    )
    leaves = chance(log_odds)
    college = {
        "Student ID": pd.Series(np.arange(1, students + 1)).astype("str").str.zfill(7).radd("SIM"),
        "Cohort": np.array(COHORTS)[cohort],
        "Campus": campus,
        "Field": field,
        "Advisor": np.char.add("Advisor ", rng.choice(list("ABCDEFGH"), students)),
        "Gender": pick(["Female", "Male", "Another"], [0.53, 0.45, 0.02]),
        "Ethnicity": pick(["Group A", "Group B", "Group C", "Group D"], [0.52, 0.22, 0.16, 0.1]),
        "Age at entry": np.where(mature, 23 + rng.geometric(0.15, students), 17 + rng.geometric(0.7, students)),
        "First generation": np.where(first_generation, "Yes", "No"),
        "High school GPA": with_gaps(normal(3.2 + 0.35 * prepared, 0.25).clip(1.5, 4).round(2), 0.03 + 0.3 * mature),
        "Entrance score": with_gaps(normal(1100 + 120 * prepared, 90).clip(400, 1600).round(-1), 0.18),
        "Financial aid": aid,
        "Unpaid balance": balance,
        "Weekly work hours": with_gaps(work, 0.08),
        "Housing": np.where(resident, "On campus", "Off campus"),
        "Attended orientation": np.where(chance(1.3 + 0.8 * belonging), "Yes", "No"),
        "Credits attempted": attempted,
        "Credits earned": earned,
        "First-term GPA": with_gaps(gpa, 0.01),
        "Attendance (%)": with_gaps(attendance, 0.03),
        "Weekly logins": rng.poisson(np.exp(2.2 + 0.3 * belonging)),
        "Second-year status": np.where(cohort == len(COHORTS) - 1, "", np.where(leaves, "Left", "Returned")),
    }
    college |= dict(zip(HIDDEN, (prepared, money, belonging, leaves), strict=True))
    return pd.DataFrame(college | {f"Noise {number + 1}": normal().round(3) for number in range(noise_columns)})
