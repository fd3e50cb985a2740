"""Decides for each row whether it is trained on, scored or set aside."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import bdtr

from retention.errors import InputError
from retention.tables.columns.cohorts import cohort_starts, cohorts_of, order_cohorts
from retention.tables.columns.outcomes import LEFT, NOT_APPLICABLE, STAYED, STAYED_IF_CLOSED, UNKNOWN
from retention.tables.columns.schema import Schema
from retention.tables.rows.students import ON_ROSTER, OUTCOME, REOPENED
from retention.tables.values.text import fold
from retention.wording import quoted

CURRENT = "current"
DOES_NOT_APPLY = "The outcome does not apply"
GONE = "Already gone at the prediction date"
UNRECORDED = "Outcome unknown, in a closed cohort"
EARLY = "Outcome already known, in a cohort that is still open"
OFF_ROSTER = "No longer on the roster"
STANDINGS = (LEFT, STAYED, CURRENT, DOES_NOT_APPLY, GONE, UNRECORDED, EARLY, OFF_ROSTER)


@dataclass(frozen=True)
class Roll:
    """A project's students, and where each stands."""

    schema: Schema
    rows: pd.DataFrame
    standing: pd.Series
    cohorts: list[str]  # Earliest first.
    notes: list[str]

    @cached_property
    def past(self) -> pd.DataFrame:
        return self.rows[self.standing.isin([LEFT, STAYED])]

    @cached_property
    def current(self) -> pd.DataFrame:
        return self.rows[self.standing == CURRENT]

    @cached_property
    def left(self) -> np.ndarray:
        """For each past student, whether they left."""
        return (self.standing[self.standing.isin([LEFT, STAYED])] == LEFT).to_numpy()

    def only(self, students: pd.Index) -> "Roll":
        return replace(self, rows=self.rows.loc[students], standing=self.standing[students])

    def counts(self) -> dict[str, int]:
        return {name: int(number) for name, number in self.standing.value_counts(sort=False).items()}


def call_roll(rows: pd.DataFrame, schema: Schema) -> Roll:
    outcome = rows[OUTCOME]
    gone = _already_gone(rows, schema)
    counted = ~gone & (outcome != NOT_APPLICABLE) & ~rows[REOPENED]
    cohorts = order_cohorts(rows[schema.cohort].dropna().unique(), schema) if schema.cohort else []
    still_open, placeholder, notes = _open_rows(rows, counted, cohorts, schema)
    undated = rows[schema.cohort].isna() if len(cohorts) > 1 else pd.Series(True, index=rows.index)
    waiting = placeholder | ((outcome == STAYED_IF_CLOSED) & still_open)
    waiting |= (outcome == UNKNOWN) & (still_open | undated | rows[REOPENED])
    rules = {
        DOES_NOT_APPLY: outcome == NOT_APPLICABLE,
        GONE: gone,
        OFF_ROSTER: waiting & ~rows[ON_ROSTER],
        CURRENT: waiting,
        UNRECORDED: outcome == UNKNOWN,
        EARLY: still_open,
        LEFT: outcome == LEFT,
    }
    codes = np.select(list(rules.values()), [STANDINGS.index(name) for name in rules], STANDINGS.index(STAYED))
    standing = pd.Series(pd.Categorical.from_codes(codes, STANDINGS), index=rows.index)
    return Roll(schema, rows, standing, cohorts, notes)


def unobserved(outcomes: pd.Series, earlier: pd.Series) -> tuple[str, list[str]] | None:
    """Why these outcomes look unobserved beside earlier ones, and which meanings then only hold a place."""

    def tally(values: pd.Series) -> tuple[int, int, int]:
        counts = values.value_counts()
        return counts[LEFT], counts[STAYED] + counts[STAYED_IF_CLOSED], counts[UNKNOWN]

    (left, stayed, unknown), (left_before, stayed_before, unknown_before) = tally(outcomes), tally(earlier)
    known, known_before = left + stayed, left_before + stayed_before
    if not known + unknown or not known_before:
        return None
    share, share_before = unknown / (known + unknown), unknown_before / (known_before + unknown_before)
    if share > min(0.9, share_before + 0.15):
        return f"the outcome is unknown for {share:.0%} of its students", []
    for found, found_before, verb, others in (
        (left, left_before, "left", [STAYED, STAYED_IF_CLOSED]),
        (stayed, stayed_before, "stayed", [LEFT]),
    ):
        rate = found_before / known_before
        # Rates do move between years, but not to under a third of what they were.
        if found < rate * known / 3 and bdtr(found, known, rate) < (1e-3 if found == 0 else 1e-6):
            return f"{found:,} of its {known:,} students {verb}, against {rate:.0%} before", others
    return None


def _open_rows(
    rows: pd.DataFrame, counted: pd.Series, cohorts: list[str], schema: Schema
) -> tuple[pd.Series, pd.Series, list[str]]:
    """Rows of cohorts that have not been observed yet, and those among them whose outcome only holds a place."""
    still_open, placeholder = pd.Series(False, index=rows.index), pd.Series(False, index=rows.index)
    notes: list[str] = []
    if not cohorts:
        return still_open, placeholder, notes
    outcome = rows[OUTCOME]
    place = rows[schema.cohort].map({name: place for place, name in enumerate(cohorts)}).astype(float)
    opened, closed = ({fold(name) for name in names} for names in (schema.open_cohorts, schema.closed_cohorts))
    if (outcome[place == len(cohorts) - 1] == STAYED_IF_CLOSED).any() and len(cohorts) > 1 and not opened:
        opened = {fold(cohorts[-1])} - closed

    def mark(here: pd.Series, where: str, reason: str, meanings: list[str]) -> None:
        still_open[here] = True
        placeholder[here & outcome.isin(meanings)] = True
        notes.append(f"{where} has not been observed yet: {reason}. It is kept out of training.")

    for index, name in enumerate(cohorts):
        if fold(name) in opened:
            mark(place == index, f'Cohort "{name}"', "the schema marks it as open", [STAYED])
    campuses = rows[schema.campus].value_counts().index[:200] if schema.campus else []
    scopes = {"": counted} | {f' at "{name}"': counted & (rows[schema.campus] == name) for name in campuses}
    for where, scope in scopes.items():
        unproven = pd.Series(False, index=rows.index)
        for index in range(len(cohorts) - 1, 0, -1):
            here = scope & (place == index)
            if still_open[here].all():
                continue
            before = scope & (place < index)
            found = unobserved(outcome[here], outcome[before if before.any() else counted & (place < index)])
            observed = (outcome[here] == LEFT).any() and outcome[here].isin([STAYED, STAYED_IF_CLOSED]).any()
            if fold(cohorts[index]) in closed or (observed and not found):
                break
            # A cohort too small to judge is as open as the one before it.
            unproven |= here
            if found:
                mark(unproven, f'Cohort "{cohorts[index]}"{where}', *found)
                unproven[:] = False
    return still_open, placeholder, notes


def _already_gone(rows: pd.DataFrame, schema: Schema) -> pd.Series:
    gone = pd.Series(False, index=rows.index)
    for name, column in schema.columns.items():
        if column.gone:
            meant = {fold(value) for value in column.gone}
            gone |= rows[name].isin([value for value in rows[name].dropna().unique() if fold(str(value)) in meant])
    if not schema.leaving_date:
        return gone
    day = rows[schema.leaving_date]
    if schema.columns[schema.leaving_date].kind == "date":
        cohort = cohorts_of(rows, schema)
        needed = cohort[day.notna()].dropna().unique()
        starts = cohort_starts(needed, schema, exact=True)
        if lacking := [name for name in needed if name not in starts]:
            raise InputError(
                f'To tell from "{schema.leaving_date}" who had already left, give the first day of the cohort '
                f"{quoted(lacking)} (--cohort-start COHORT=DATE)."
            )
        day = (day - pd.to_datetime(cohort.map(starts))).dt.days
    elif schema.columns[schema.leaving_date].kind != "number":
        raise InputError(f'"{schema.leaving_date}" must hold dates or day numbers to serve as the leaving date.')
    return gone | (day <= schema.prediction_day)
