"""Categories, codes and IDs, which stay text."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from retention.errors import InputError
from retention.tables.values.text import MISSING, fold, is_missing, tidy


def read_categories(cells: pd.Series, known: Iterable[str] = ()) -> pd.Series:
    """One level for each value, in its known spelling or else its commonest.

    >>> read_categories(pd.Series(["None", "grant ", "Grant", "Grant", "n/a", "007"])).tolist()
    ['None', 'Grant', 'Grant', 'Grant', nan, '007']
    """
    codes, distinct = pd.factorize(cells)
    written = [re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", tidy(text)) for text in distinct]
    keys = [fold(text) for text in written]
    spelling = {fold(level): level for level in known}
    for place in np.argsort(-np.bincount(codes), kind="stable"):
        if written[place].lower() not in MISSING:
            spelling.setdefault(keys[place], written[place])
    levels = pd.Categorical(pd.array([spelling.get(key) for key in keys], dtype="str"))
    return pd.Series(levels.take(codes), index=cells.index, name=cells.name)


def read_ids(cells: pd.Series) -> pd.Series:
    """IDs exactly as written, less what a spreadsheet adds: 123.0 for 123, or ="007" to guard the zeros."""
    if not cells.str.contains(r"[.,=\x00]").any():
        return cells.mask(is_missing(cells))
    cells = cells.str.strip("\x00 ")
    rounded = cells.str.fullmatch(r"\d[.,]\d+[eE]\+\d+")
    if rounded.any():
        raise InputError(
            f'In "{cells.name}", the ID "{cells[rounded].iloc[0]}" on row {rounded.idxmax()} has been rounded by '
            "a spreadsheet. Export the file again with that column formatted as text."
        )
    if cells.str.fullmatch(r"(?:\d+(?:\.0+)?)?").all():
        cells = cells.str.replace(r"\.0+$", "", regex=True)
    cells = cells.str.replace(r'^="(.*)"$', r"\1", regex=True)
    return cells.mask(is_missing(cells))
