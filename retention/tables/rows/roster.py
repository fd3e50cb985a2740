"""Brings a later file into a project's students."""

from dataclasses import replace

import pandas as pd
from pandas.api.types import union_categoricals

from retention.tables.columns.outcomes import LEFT, STAYED, STAYED_IF_CLOSED, UNKNOWN
from retention.tables.columns.schema import Column
from retention.tables.files.table import Table
from retention.tables.rows.standing import CURRENT, OFF_ROSTER, Roll, call_roll, unobserved
from retention.tables.rows.students import ON_ROSTER, OUTCOME, REOPENED, row_hashes
from retention.tables.values import vocabulary
from retention.tables.values.text import match_names, mentions
from retention.wording import count


def refresh(roll: Roll, new: pd.DataFrame, absent: list[str]) -> tuple[Roll, Roll, list[str]]:
    """The project after the file, the file's own rows as they stand in it, and what changed.

    Rows are updated by key. A row whose outcome is known is never changed by one that gives none.
    """
    schema, old = roll.schema, roll.rows
    closed = roll.standing.isin([LEFT, STAYED])
    new, notes = _without_placeholders(new, roll)
    if schema.id and schema.cohort:
        new = _with_cohorts(new, old.assign(closed=closed).sort_values("closed"), roll)
        old = _with_cohorts(old, new[new[OUTCOME] != UNKNOWN], roll)
    unknown = new[OUTCOME] == UNKNOWN
    if schema.cohort and unknown.mean() > 0.5:
        new = new.assign(
            **{REOPENED: unknown & new[schema.cohort].isin(old.loc[closed, schema.cohort].dropna().unique())}
        )
    if schema.id:
        old_keys, new_keys = row_hashes(old, schema.key), row_hashes(new, schema.key)
        replaced = old_keys.isin(new_keys[~unknown]) | (old_keys.isin(new_keys) & ~closed)
        # A file of results need not repeat what is already known of its students.
        if not unknown.all():
            empty = [name for name in absent if new[name].isna().all()]
            held = _held(old.loc[replaced, empty], old_keys[replaced], new_keys, "first").set_axis(new.index)
            new = new.assign(**{name: values.mask(unknown) for name, values in held.items()})
        # A file that lacks the advisor column must not open every student to every advisor.
        lasting = [name for name in absent if name == schema.advisor or schema.is_protected(name)]
        new = new.assign(**dict(_held(old[lasting], old_keys, new_keys, "last").set_axis(new.index).items()))
        old = old[~replaced]
    merged = call_roll(stack(old, new), schema)
    from_file = merged.rows.index >= len(old)
    own = merged.only(merged.rows.index[from_file])
    rows = merged.rows
    if len(own.current):
        rows = rows.assign(**{ON_ROSTER: rows[ON_ROSTER] & (from_file | (merged.standing != CURRENT))})
    if not schema.id:
        # Nothing tells these from the past students already held, so adding them could count each twice.
        rows = rows[rows[ON_ROSTER] & (~from_file | (merged.standing == CURRENT))]
        if len(own.past):
            notes.append(f"With no ID to match on, {count(len(own.past), 'past student')} did not join the history.")
    after = call_roll(rows.reset_index(drop=True), schema)
    dropped = (after.standing.iloc[: len(old)] == OFF_ROSTER).sum() - (merged.standing == OFF_ROSTER).sum()
    if dropped and schema.id:
        notes.append(f"No longer on the roster: {count(dropped, 'student')}. Their history is kept.")
    return after, own, notes


def with_advisors(table: Table, roll: Roll, named: str = "") -> tuple[Table, Roll]:
    """A roster may bring an advisor column that the history lacked, or call it by another name."""
    schema = roll.schema
    known = match_names(schema.columns, table.cells)
    unused = [header for header in table.cells if header not in known.values()]
    found = [*match_names([named], unused).values(), *(name for name in unused if mentions(name, vocabulary.ADVISOR))]
    if schema.advisor in known or not found:
        return table, roll
    if schema.advisor:
        return replace(table, cells=table.cells.rename(columns={found[0]: schema.advisor})), roll
    schema = replace(schema, advisor=found[0], columns=schema.columns | {found[0]: Column("category", label=found[0])})
    nobody = pd.Categorical.from_codes([-1] * len(roll.rows), pd.Index([], dtype="str"))
    return table, replace(roll, schema=schema, rows=roll.rows.assign(**{found[0]: nobody}))


def stack(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """One table below the other, with categories still categories."""
    columns = {
        name: union_categoricals([values, second[name]])
        if isinstance(values.dtype, pd.CategoricalDtype)
        else pd.concat([values, second[name]], ignore_index=True)
        for name, values in first.items()
    }
    return pd.DataFrame(columns)


def _without_placeholders(new: pd.DataFrame, roll: Roll) -> tuple[pd.DataFrame, list[str]]:
    """With no cohorts to go by, the file as a whole is the cohort that may not have been observed."""
    if len(roll.cohorts) > 1 and new[roll.schema.cohort].notna().any():
        return new, []
    reason, meanings = unobserved(new[OUTCOME], roll.past[OUTCOME]) or ("", [])
    outcome = new[OUTCOME].mask(new[OUTCOME].isin([*meanings, STAYED_IF_CLOSED]), UNKNOWN)
    notes = [f"The file's outcomes were taken as not yet observed: {reason}."] if meanings else []
    return new.assign(**{OUTCOME: outcome}), notes


def _with_cohorts(rows: pd.DataFrame, others: pd.DataFrame, roll: Roll) -> pd.DataFrame:
    """A row with no cohort takes the one that its ID has among the others."""
    name, ids = roll.schema.cohort, list(roll.schema.id)
    if rows[name].notna().all():
        return rows
    known = others[name].astype("str").set_axis(row_hashes(others, ids)).dropna()
    found = known[~known.index.duplicated()].reindex(row_hashes(rows, ids)).set_axis(rows.index)
    dtype = pd.CategoricalDtype(rows[name].cat.categories.union(found.dropna().unique()))
    return rows.assign(**{name: rows[name].astype("str").fillna(found).astype(dtype)})


def _held(old: pd.DataFrame, old_keys: pd.Index, new_keys: pd.Index, keep: str) -> pd.DataFrame:
    """The old row for each new key, or gaps."""
    return old.set_axis(old_keys)[~old_keys.duplicated(keep)].reindex(new_keys)
