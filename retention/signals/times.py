"""A log's times, as milliseconds since 1970 or since the start of term."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from retention.errors import InputError
from retention.signals.features import DAY
from retention.tables.values.dates import TIME_OF_DAY, looks_like_date, read_dates
from retention.tables.values.numbers import looks_numeric, read_numbers
from retention.tables.values.text import is_missing, mentions

_UNITS = {"day": DAY, "seconds": 1000, "epoch": 1000, "epoch-ms": 1, "epoch-us": 1e-3, "epoch-ns": 1e-6, "serial": DAY}
_CLOCK_FACE = (
    r"(?:[t ,:]+| at )(\d{1,2})[:.](\d{2})(?:[:.](\d{2}(?:\.\d+)?))?\s*([ap])?(?:m"
    r"|\.m\.)?\s*(?:[a-z]*\s*(?:[+-][\d:]+)?)$"
)
_COMPACT = r"^((?:19|20)\d\d[01]\d[0-3]\d)t?([0-2]\d)([0-5]\d)([0-5]\d)z?$"


def holds_dates(cells: pd.Series) -> bool:
    sample = cells.iloc[:: len(cells) // 500 + 1]
    sample = _spelled_out(sample[~is_missing(sample)]).rename("")
    return bool(len(sample) and looks_like_date(sample).mean() >= 0.8)


def _spelled_out(cells: pd.Series) -> pd.Series:
    """20240902101500 as a day and a time of day."""
    return cells.str.strip().str.lower().str.replace(_COMPACT, r"\1 \2:\3:\4", regex=True)


def guess_clock(cells: pd.Series, decimal: str) -> str:
    cells = cells[~is_missing(cells)]
    sample = cells.iloc[:: len(cells) // 2000 + 1]
    if holds_dates(cells):
        return "date"
    if not looks_numeric(sample).mean() >= 0.8:
        example = f', such as "{sample.iloc[0]}"' if len(sample) else ""
        raise InputError(
            f'"{cells.name}" holds neither dates nor numbers{example}. Choose the column of times (--time).'
        )
    low, high = read_numbers(sample, decimal)[0].quantile([0.01, 0.99])
    if low > 1e8:
        return "epoch" if low < 1e11 else "epoch-ms" if low < 1e14 else "epoch-us" if low < 1e17 else "epoch-ns"
    if low > 25_000 and high < 60_000:
        return "serial"
    if mentions(str(cells.name), "weeks?|hours?|minutes?"):
        raise InputError(
            f'"{cells.name}" does not seem to count days or seconds. Convert it, or name its unit (--clock).'
        )
    return "seconds" if high > 4000 or mentions(str(cells.name), "sec|secs|seconds") else "day"


def read_times(cells: pd.Series, clock: str, order: str, decimal: str) -> np.ndarray:
    """NaN where there is no time. A time zone is ignored, so that days are the ones written."""
    if cells.dtype.kind == "M":
        return _milliseconds(cells.dt.tz_localize(None))
    if clock != "date":
        numbers = cells if cells.dtype.kind in "iuf" else read_numbers(cells.astype("str").fillna(""), decimal)[0]
        return np.round(numbers.to_numpy(float) * _UNITS[clock]) - (25_569 * DAY if clock == "serial" else 0)
    cells = cells.astype("str").fillna("")
    with suppress(pa.ArrowInvalid):  # Most large logs are in ISO form, for which a cast is all that it takes.
        zoned = cells.iloc[:100].str.contains(r":\d\d(?:\.\d+)? ?(?:Z|UTC|[+-][\d:]+)$").any()
        plain = cells.str.replace(r"(:\d\d(?:\.\d+)?) ?(?:Z|UTC|[+-][\d:]+)$", r"\1", regex=True) if zoned else cells
        return _milliseconds(pa.array(plain).cast(pa.timestamp("us")).to_pandas())
    codes, distinct = pd.factorize(cells)
    text = _spelled_out(pd.Series(distinct, name=cells.name))
    clock_time = text.str[6:].str.extract(_CLOCK_FACE)
    hour, minute, second = (clock_time[place].astype(float).fillna(0) for place in range(3))
    hour = hour.where(clock_time[3].isna(), hour % 12 + 12 * (clock_time[3] == "p"))
    # Without their times, only as many dates need reading as there are days.
    days = read_dates(text.str.replace(rf"^(.{{6,}}?){TIME_OF_DAY}", r"\1", regex=True), order)[0]
    return (_milliseconds(days) + np.round(1000 * (3600 * hour + 60 * minute + second)).to_numpy())[codes]


def _milliseconds(moments: pd.Series) -> np.ndarray:
    stamps = moments.to_numpy()
    per_millisecond = pd.Timedelta(1, "ms") / pd.Timedelta(1, moments.dt.unit)
    found = stamps.view(np.int64) / per_millisecond
    found[np.isnat(stamps)] = np.nan
    return found.round(out=found)
