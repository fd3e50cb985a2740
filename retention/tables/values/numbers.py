"""Numbers as people write them."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from retention.errors import InputError
from retention.tables.values.text import MISSING

NO_NUMBER = (*MISSING, "none", "unknown", "not available", "not applicable")
_GAPS = {case(word) for word in NO_NUMBER for case in (str, str.upper, str.title)}
_SIGNS = r"(?i)[%$€£¥₹₩₽₺₪]|\b(?:usd|eur|gbp|cad|aud|chf|brl|mxn|inr|kr|zł)\b|^(?:r|us|c|a|nz)\$"
_POINT = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?|[+-]?[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}(?:\.\d*)?"
_COMMA = r"[+-]?(?:\d+,?\d*|,\d+)(?:[eE][+-]?\d{1,2})?|[+-]?[1-9]\d{0,2}(?:\.\d{3})+(?:,\d*)?"


def _bare(cells: pd.Series) -> pd.Series:
    """Without currency and percent signs, spaces between thousands, or an accountant's brackets."""
    if not cells.str.contains(r"[^0-9.,]").any():
        return cells
    text = pc.utf8_normalize(pa.array(cells), "NFKC")
    for pattern, replacement in (
        ("[−–]", "-"),
        (_SIGNS, ""),
        (r"^\s+|\s+$", ""),
        (r"^\(\s*(.*)\)$", r"-\1"),
        (r"^([\d., ]+)-$", r"-\1"),
        (r"^([+-])\s+", r"\1"),
        (r"[ '’](\d{3})\b", r"\1"),
    ):
        text = pc.replace_substring_regex(text, pattern, replacement)
    return text.to_pandas().set_axis(cells.index)


def looks_numeric(cells: pd.Series) -> pd.Series:
    return _bare(cells).str.fullmatch(f"{_POINT}|{_COMMA}")


def decimal_mark(cells: pd.Series) -> str:
    """The mark shown by values that can be read only one way, or "" if there are none."""
    text = _bare(cells)
    point, comma = text.str.fullmatch(_POINT), text.str.fullmatch(_COMMA)
    points, commas = (point & ~comma).sum(), (comma & ~point).sum()
    return "" if points == commas else "." if points > commas else ","


def read_numbers(cells: pd.Series, decimal: str) -> tuple[pd.Series, pd.Series]:
    """The numbers, and the cells that held something else.

    A value like 1,234 follows the other values of its column, and failing that the file's `decimal`.

    >>> read_numbers(pd.Series(["1.234", "2,5 %", "n/a", "€ 1 000"]), "")[0].tolist()
    [1234.0, 2.5, nan, 1000.0]
    """
    if decimal == ".":
        with suppress(pa.ArrowInvalid):
            text = pa.array(cells)
            # The regular expressions below cost many times what a cast does, and most columns do not need them.
            spelled = set(cells.iloc[:: len(cells) // 300 + 1]) & (_GAPS - {""})
            gaps = pc.is_in(text, pa.array(_GAPS)) if spelled else pc.equal(pc.binary_length(text), 0)
            text = pc.if_else(gaps, None, text) if pc.any(gaps).as_py() else text
            plain = text.cast(pa.float64()).to_numpy(zero_copy_only=False)
            if not (np.abs(plain) > 1e30).any():
                return pd.Series(plain, index=cells.index, name=cells.name), cells.iloc[:0]
    codes, distinct = pd.factorize(cells)
    written = pd.Series(distinct, name=cells.name)
    values = _read_distinct(written, decimal)
    stray = np.isnan(values) & ~written.str.lower().isin(NO_NUMBER).to_numpy()
    return pd.Series(values[codes], index=cells.index, name=cells.name), cells[stray[codes]]


def _read_distinct(written: pd.Series, decimal: str) -> np.ndarray:
    text = _bare(written)

    def reading(pattern: str, thousands: str) -> np.ndarray:
        digits = text.where(text.str.fullmatch(pattern)).str.replace(thousands, "").str.replace(",", ".")
        return pa.array(digits.str.lstrip("+")).cast(pa.float64()).to_numpy(zero_copy_only=False)

    point, comma = reading(_POINT, ","), reading(_COMMA, ".")
    differ = np.abs(point - comma) > 0
    mark = (decimal_mark(written) or decimal) if differ.any() else "."
    if not mark:
        raise InputError(
            f'In "{written.name}", the value "{written[differ].iloc[0]}" could be a decimal or a number of '
            "thousands, and nothing else in the file tells which. Say which mark is the decimal one (--decimal)."
        )
    first, second = (point, comma) if mark == "." else (comma, point)
    values = np.where(np.isnan(first), second, first)
    return np.where(np.abs(values) > 1e30, np.nan, values)
