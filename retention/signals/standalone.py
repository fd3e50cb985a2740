"""Features from a log alone, for whoever appears in it before the cut-off."""

from dataclasses import replace

import numpy as np
import pandas as pd

from retention.errors import InputError
from retention.signals.events import key_columns
from retention.signals.features import DAY
from retention.signals.logs import MOST_DAYS, learn_log, log_features
from retention.signals.placing import term_starts
from retention.signals.recipes import LogRecipe
from retention.tables.columns.schema import Schema


def standalone_features(
    events: pd.DataFrame, recipe: LogRecipe, start: str, days: int | None
) -> tuple[pd.DataFrame, dict]:
    """The table, and what it covers. The term runs by default from the log's first day to its last."""
    if events.empty:
        raise InputError(f'No row of the log has both a student in "{recipe.student}" and a time.')
    recipe, schema, origin = replace(recipe, match=recipe.student), Schema(date_order=recipe.date_order), 0.0
    if recipe.dated:
        start = start or f"{pd.Timestamp(events['time'].min(), unit='ms'):%Y-%m-%d}"
        schema = replace(schema, cohort_starts={"all": start})
        origin = term_starts(pd.DataFrame(index=[0]), schema)[0]
    if days is None:
        days = max(1, int((events["time"].max() - origin) // DAY) + 1) if recipe.time else 1
    if not 1 <= days <= MOST_DAYS:
        raise InputError(
            f"The term would run for {days:,} days. Give its start and from 1 to {MOST_DAYS:,} days (--start, --days)."
        )
    total = len(events)
    if recipe.time and not (early := events["time"].to_numpy() < origin + days * DAY).all():
        events = events[early]
    keys = key_columns(recipe)
    ends = [
        events[[end, *list(keys)[1:]]].set_axis(list(keys.values()), axis=1)
        for end in ("student", "to")
        if end in events
    ]
    rows = pd.concat([_distinct(end).dropna().astype("str") for end in ends]).drop_duplicates()
    rows = rows.sort_values(list(rows), ignore_index=True)
    recipe = learn_log(events, recipe)
    features = log_features(events, rows, schema, recipe, days, np.ones(len(rows), dtype=bool))
    table = pd.concat([rows, pd.DataFrame(features.values, copy=False)], axis=1)
    about = {
        "start": start if recipe.dated else None,
        "days": days,
        "events": len(events),
        "after_cut_off": total - len(events),
    }
    return table, about | {"students": len(rows), "features": len(features.values), "names": list(features.values)}


def _distinct(keys: pd.DataFrame) -> pd.DataFrame:
    return keys.drop_duplicates() if keys.shape[1] > 1 else pd.DataFrame({keys.columns[0]: keys.iloc[:, 0].unique()})
