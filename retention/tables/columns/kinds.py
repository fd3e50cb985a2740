"""Tells from its cells what a column holds."""

import pandas as pd

from retention.tables.values import vocabulary
from retention.tables.values.dates import looks_like_date
from retention.tables.values.numbers import NO_NUMBER, looks_numeric
from retention.tables.values.text import mentions

_MOSTLY = 0.8


def guess_kind(name: str, sample: pd.Series) -> str:
    """ "text" is for what describes one person, and so can never be a predictor.

    >>> guess_kind("school", pd.Series(["060515", "470075"] * 5))
    'category'
    """
    counts = sample.value_counts(sort=False)
    counts = counts[~counts.index.str.lower().isin(NO_NUMBER)]
    if counts.empty:
        return "category" if sample.ne("").any() and sample.str.lower().eq("none").any() else "number"
    values, filled = pd.Series(counts.index, name=name), counts.sum()
    named = mentions(name, f"{vocabulary.CODE}|{vocabulary.ID}")
    if not named and values.str.fullmatch(r"-?(?:0|[1-9]\d{0,3})(?:\.\d+)?").all():
        return "number"  # The commonest case, and one that needs none of the slower checks.

    def share(found: pd.Series) -> float:
        return counts.to_numpy()[found.to_numpy()].sum() / filled

    varied = len(values) > 20
    personal = len(values) > _MOSTLY * filled and filled >= 20
    if share(looks_like_date(values)) >= _MOSTLY:
        return "date"
    if share(values.str.fullmatch(r"\S+@\S+\.\S+")) > 0.5:
        return "text"
    numeric = looks_numeric(values)
    if len(values) > 5 and mentions(name, vocabulary.CONTACT) and (personal or share(numeric) < _MOSTLY):
        return "text"
    coded = share(values.str.fullmatch(r"0\d+")) > 0 or (
        mentions(name, f"(?:{vocabulary.CODE})$|{vocabulary.ID}") and len(values) > 2
    )
    # Even a word as common as "absent" leaves a column of many different numbers numeric.
    if not coded and (share(numeric) >= _MOSTLY or (numeric.sum() >= 10 and numeric.mean() >= _MOSTLY)):
        return "text" if personal and _are_serial_numbers(values) else "number"
    prose = varied and len(values) > filled / 5 and share(values.str.count(" ") >= 5) > 0.5
    return "text" if personal or prose or (len(values) > 2 and mentions(name, vocabulary.FREE_TEXT)) else "category"


def _are_serial_numbers(values: pd.Series) -> bool:
    """Long whole numbers that all have one length, as student and phone numbers do."""
    return bool(values.str.fullmatch(r"\d{7,}").all() and values.str.len().nunique() == 1)


def looks_like_codes(name: str, values: pd.Series) -> bool:
    """Whether whole numbers are more likely to name things than to measure them."""
    distinct = values.dropna().unique()
    if not 2 < len(distinct) <= 60 or (distinct % 1 != 0).any() or distinct.min() < 0:
        return False
    steps = pd.Series(distinct).sort_values().diff().dropna()
    scattered = steps.max() >= 20 * steps.median() and len(distinct) * 20 < len(values)
    return bool(scattered or mentions(name, f"(?:{vocabulary.CATEGORY})$"))
