"""Finds the header in a grid, and tells students from titles, units and totals."""

import re

import numpy as np
import pandas as pd

from retention.errors import InputError
from retention.tables.values.numbers import looks_numeric, read_numbers
from retention.tables.values.text import is_missing, tidy
from retention.wording import listed

_TOTAL = (
    r"(?:.* )?(?:sub-?)?totals?(?: general| geral)?:?(?: ?\(.*\))?|total:? (?:\d.*|students|rows)|summe?|gesamt"
    r"|average|mean"
)


def split_header(grid: pd.DataFrame) -> tuple[list[str], pd.DataFrame, list[str]]:
    """The header, the rows below it, and a note on what stood above."""
    top = grid.iloc[:200]
    text = top.to_numpy()
    filled = text != ""
    numeric = looks_numeric(pd.Series(text.ravel(), dtype="str")).to_numpy().reshape(text.shape)
    lower = slice(len(top) // 2, None)
    number_columns = numeric[lower].sum(axis=0) > filled[lower].sum(axis=0) / 2
    counts = [pd.Series(column).value_counts().to_dict() for column in text.T]

    def names_in(row: int) -> set[str]:
        # Up to a few repeats are allowed, since a paged export repeats its header.
        places = np.flatnonzero(filled[row] & ~numeric[row])
        return {text[row, p] for p in places if number_columns[p] or counts[p][text[row, p]] <= 1 + len(top) // 40}

    def merit(row: int) -> tuple[int, int, int]:
        worded = int((filled[row] & ~numeric[row] & number_columns & ~is_missing(top.iloc[row]).to_numpy()).sum())
        # Of rows that are equally good, the header is the last that has words over numbers, or else the first.
        return len(names_in(row)) + worded, worded, row if worded else -row

    row = max(range(min(30, max(1, len(top) - 1))), key=merit)
    row = int((text == text[row]).all(axis=1).argmax())
    repeats = [p for p in np.flatnonzero(filled[row]) if counts[p][text[row, p]] > 1]
    if number_columns.any() and numeric[row, number_columns].all() and repeats:
        raise InputError("It has no header: its first row already holds values. Add a row of column names.")
    notes = [f"The header is on row {grid.index[row]}; what stands above it was skipped."] if row else []
    return list(text[row]), grid.iloc[row + 1 :], notes


def name_columns(header: list[str], cells: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Give every column a name of its own, and drop those with neither a name nor a value."""
    names: dict[int, str] = {}
    taken: set[str] = set()
    renamed = []
    for place, written in enumerate(header):
        stem = tidy(written).lstrip("@")  # "@" begins the names of the product's own columns.
        if not stem and cells.iloc[:, place].eq("").all():
            continue
        name, copy = stem or f"Column {place + 1}", 1
        while name.casefold() in taken:
            copy += 1
            name = f"{stem or 'Column'} ({copy})"
        if name != stem:
            renamed.append(f'"{name}"')
        names[place] = name
        taken.add(name.casefold())
    notes = [f"Columns with a blank or repeated header were named {listed(renamed)}."] if renamed else []
    return cells.iloc[:, list(names)].set_axis(list(names.values()), axis=1), notes


def other_rows(cells: pd.DataFrame, header: list[str], decimal: str) -> dict[str, pd.Index]:
    """Rows below the header that are not students, by reason."""
    lead = cells.iloc[:, :2]
    repeated = cells[lead.eq(header[:2]).all(axis=1)]
    found = {"repeats the header": repeated.index[repeated.eq(header).mean(axis=1) > 0.5]}
    cells = cells.drop(found["repeats the header"]) if len(repeated) else cells
    if len(cells) < 3:
        return found
    first, second = cells.iloc[:, 0], cells.iloc[:, min(1, cells.shape[1] - 1)]
    labelled = cells[first.where(first != "", second).str.fullmatch(_TOTAL, case=False)]
    # A category can be called "Average", but then it is common, and its rows are as full as the others.
    rare = len(labelled) <= max(3, len(cells) // 20)
    at_end = labelled.index >= cells.index[-3:][0]
    totals = labelled.index[rare & (labelled.eq("").any(axis=1) | (at_end & (len(labelled) <= 3)))]
    found["is a note below the table"] = _footer(cells).difference(totals)
    taken = totals.union(found["is a note below the table"])
    body = cells.drop(taken) if len(taken) else cells
    found["holds totals"] = totals.union(body.index[-1:]) if _sums_the_rest(body, decimal) else totals
    found["holds units"] = cells.index[:1] if _is_units(cells.iloc[:200]) else cells.index[:0]
    return found


def _footer(cells: pd.DataFrame) -> pd.Index:
    """Closing rows with a single cell of prose."""
    rows = []
    for number, row in cells.iloc[:-20:-1].iterrows() if cells.shape[1] > 1 else ():
        if row.iloc[1:].ne("").any() or not re.search(r"\s|^```", row.iloc[0]):
            break
        rows.append(number)
    return pd.Index(rows, dtype="int64")


def _sums_the_rest(cells: pd.DataFrame, decimal: str) -> bool:
    """Whether the last row is a row of totals with no label."""
    if len(cells) < 5 or cells.iloc[-1, 0] != "":
        return False
    last = cells.iloc[-1][lambda row: row != ""]
    if not looks_numeric(last).all():
        return False
    columns = (read_numbers(cells[name], decimal or ".")[0] for name in last.index)
    return all(np.isclose(column.iloc[:-1].sum(), column.iloc[-1], rtol=1e-3) for column in columns)


def _is_units(top: pd.DataFrame) -> bool:
    first, rest = top.iloc[0], top.iloc[1:]
    written = ~is_missing(first)
    if (written & (looks_numeric(first) | rest.eq(first).any())).any():
        return False
    return bool(((rest.apply(looks_numeric).sum() > rest.ne("").sum() / 2) & written).any())
