"""Dates as people write them."""

from datetime import date

import numpy as np
import pandas as pd

from retention.errors import InputError
from retention.tables.values import vocabulary
from retention.tables.values.numbers import NO_NUMBER
from retention.tables.values.text import mentions

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
TIME_OF_DAY = r"(?:[t ,:]+| at )\d{1,2}[:.]\d{2}(?:\D.*)?$"
_TIME = f"(?:{TIME_OF_DAY}|$)"
_MONTH = rf"(?P<month>{'|'.join(MONTHS)})[a-z]*\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<year>\d{4}|\d{2})"
_PLAIN = (
    r"^(?P<year>\d{4})[-/.年] ?(?P<month>\d{1,2})[-/.月] ?(?P<day>\d{1,2})日?" + _TIME,
    r"^(?P<year>(?:19|20)\d\d)(?P<month>[01]\d)(?P<day>[0-3]\d)" + _TIME,
    rf"^(?:[a-z]+,? )?{_DAY}[-/ ]?{_MONTH}[-/, ]*{_YEAR}{_TIME}",
    rf"^(?:[a-z]+,? )?{_MONTH}[-/ ]{_DAY}[-/, ]+{_YEAR}{_TIME}",
)
_EITHER = rf"^(?P<day>\d{{1,2}})[-/.] ?(?P<month>\d{{1,2}})[-/.] ?{_YEAR}{_TIME}"


def looks_like_date(cells: pd.Series) -> pd.Series:
    found = _serials(cells).notna()
    # Compiling the patterns takes far longer than most columns take to rule out.
    if cells.str.contains(r"\d\D+\d|\d{8}").any():
        text = cells.str.lower()
        for pattern in (*_PLAIN, _EITHER):
            found |= text.str.match(pattern)
    return found


def date_order(cells: pd.Series) -> str:
    """ "day-first" or "month-first" if some value can be read only one way, else ""."""
    parts = cells[cells.str.match(_EITHER, case=False)].str.lower().str.extract(_EITHER).astype(float)
    day_first, month_first = (parts["day"] > 12).any(), (parts["month"] > 12).any()
    return "" if day_first == month_first else "day-first" if day_first else "month-first"


def read_dates(cells: pd.Series, order: str) -> tuple[pd.Series, pd.Series]:
    """The dates, and the cells that held something else.

    A value like 01/02/2024 follows the other values of its column, and failing that `order`.

    >>> read_dates(pd.Series(["01/02/2024", "25/12/23", "Mar 3, 2024"]), "")[0].astype(str).tolist()
    ['2024-02-01', '2023-12-25', '2024-03-03']
    """
    codes, distinct = pd.factorize(cells)
    text = pd.Series(distinct, name=cells.name).str.lower()
    found = [text[text.str.match(pattern)].str.extract(pattern) for pattern in _PLAIN]
    parts = pd.concat([*found, _ordered(text, order)])
    parts = parts[~parts.index.duplicated()].reindex(text.index)
    parts["month"] = parts["month"].replace({name: str(place + 1) for place, name in enumerate(MONTHS)})
    parts = parts.astype(float)
    short = parts["year"] < 100
    parts.loc[short, "year"] += np.where(parts["year"][short] <= date.today().year % 100 + 10, 2000, 1900)
    values = pd.to_datetime(parts, errors="coerce").astype("datetime64[us]").fillna(_serials(text))
    stray = (values.isna() & ~text.isin(NO_NUMBER)).to_numpy()
    return pd.Series(values.to_numpy()[codes], index=cells.index, name=cells.name), cells[stray[codes]]


def _ordered(text: pd.Series, order: str) -> pd.DataFrame:
    parts = text[text.str.match(_EITHER)].str.extract(_EITHER)
    order = date_order(text) or order
    unclear = parts.index[parts["day"].astype(float) != parts["month"].astype(float)]
    if not order and len(unclear):
        raise InputError(
            f'In "{text.name}", the date "{text[unclear[0]]}" could have the day or the month first. '
            "Say which (--date-order), or write dates as 2024-09-01."
        )
    return parts.rename(columns={"day": "month", "month": "day"}) if order == "month-first" else parts


def _serials(cells: pd.Series) -> pd.Series:
    """A spreadsheet's day numbers, which only the header can tell from other five-digit numbers."""
    if not mentions(str(cells.name), vocabulary.DATE):
        return pd.Series(pd.NaT, cells.index, dtype="datetime64[us]")
    is_serial = cells.str.fullmatch(r"[2-4]\d{4}(?:\.\d+)?")
    days = cells.where(is_serial).astype(float) // 1
    return (pd.Timestamp("1899-12-30") + pd.to_timedelta(days, unit="D")).astype("datetime64[us]")
