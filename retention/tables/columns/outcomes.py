"""What each value of the outcome column means."""

import re

import pandas as pd

from retention.errors import InputError
from retention.tables.columns.schema import Choices, Schema
from retention.tables.values import vocabulary
from retention.tables.values.categories import read_categories
from retention.tables.values.text import fold, mentions, words
from retention.wording import quoted

LEFT, STAYED, UNKNOWN, NOT_APPLICABLE = "left", "stayed", "unknown", "not applicable"
STAYED_IF_CLOSED = "stayed, or unknown while the cohort is open"
MEANINGS = (LEFT, STAYED, UNKNOWN, NOT_APPLICABLE, STAYED_IF_CLOSED)
SETTINGS = {"left": LEFT, "stayed": STAYED, "unknown": UNKNOWN, "not_applicable": NOT_APPLICABLE}
_ANSWERS = {"yes": True, "1": True, "si": True, "sí": True, "sim": True, "ja": True, "oui": True}
_ANSWERS |= {"no": False, "0": False, "não": False, "nein": False, "non": False}


def meanings(schema: Schema) -> dict[str, str]:
    """The meaning of each value that has one, by its folded spelling."""
    found: dict[str, str] = {}
    for setting, meaning in SETTINGS.items():
        for value in getattr(schema, setting):
            earlier = found.setdefault(fold(value), meaning)
            if (earlier, meaning) == (STAYED, UNKNOWN):
                found[fold(value)] = STAYED_IF_CLOSED
            elif earlier != meaning:
                raise InputError(f'"{value}" cannot mean both {earlier} and {meaning}. Give it one meaning.')
    return found


def read_outcomes(cells: pd.Series, schema: Schema) -> tuple[pd.Series, list[str]]:
    """Each row's meaning, and the values that have none. Those, and blanks, are unknown."""
    known = meanings(schema)
    # "N/A" is a gap unless the user has given it a meaning.
    codes, distinct = pd.factorize(cells)
    levels = read_categories(pd.Series(distinct, dtype="str"))
    meant = [known.get(fold(text)) for text in distinct]
    unseen = [level for level, meaning in zip(levels, meant, strict=True) if meaning is None and pd.notna(level)]
    outcomes = pd.Categorical([meaning or UNKNOWN for meaning in meant], categories=MEANINGS).take(codes)
    return pd.Series(outcomes, index=cells.index), list(dict.fromkeys(unseen))


def suggest_meaning(column: str, value: str) -> str | None:
    """The meaning that the words leave no doubt about, if any.

    >>> suggest_meaning("Retained", "0"), suggest_meaning("Status", "Not returned"), suggest_meaning("y", "1")
    ('left', 'left', None)
    """
    legend = dict(re.findall(r"(\w+) ?= ?([^\W\d][\w ]*)", column.casefold()))
    if legend and fold(value) not in map(fold, legend):
        return None
    value = next((text for code, text in legend.items() if fold(code) == fold(value)), value)
    answer = _ANSWERS.get(fold(value))
    text = value
    if answer is not None:
        text = words(re.sub(r"(?i)\w+ ?= ?[\w ]+|\b(yes|y|no|n) ?(/|or) ?(yes|y|no|n)\b", " ", column))
        # "Retention risk" and "Exempt from withdrawal" hold a known word too, so every word must be known.
        known = f"{vocabulary.LEFT}|{vocabulary.STAYED}|{vocabulary.NEGATION}|{vocabulary.FILLER}"
        if re.sub(rf"\b(?:{known})\b", "", text).strip():
            return None
    left, stayed = mentions(text, vocabulary.LEFT), mentions(text, vocabulary.STAYED)
    if left == stayed:
        return None
    return LEFT if left ^ mentions(text, vocabulary.NEGATION) ^ (answer is False) else STAYED


def is_answer(value: str) -> bool:
    return fold(value) in _ANSWERS


def complete_meanings(column: str, values: list[str], choices: Choices) -> Choices:
    """With just two values, one meaning implies the other. With more, nothing is assumed."""
    given = {setting: list(choices.get(setting, ())) for setting in SETTINGS}
    named = {fold(value) for listed in given.values() for value in listed}
    rest = [value for value in values if fold(value) not in named]
    if len(values) == 2 and len(rest) == 2 and not named:
        suggested = {suggest_meaning(column, value): value for value in values}
        if set(suggested) == {LEFT, STAYED}:
            given["left"] = [suggested[LEFT]]
            rest.remove(suggested[LEFT])
    sides = [side for side in ("left", "stayed") if not given[side]]
    if len(values) == 2 and len(rest) == 1 and len(sides) == 1:
        given[sides[0]] = rest
    return given


def check_meanings(cells: pd.Series, schema: Schema) -> None:
    unseen = read_outcomes(cells, schema)[1]
    if len(unseen) > 30:
        raise InputError(
            f'"{schema.outcome}" has {len(unseen):,} different values, such as {quoted(unseen[:3])}. '
            "Choose the column that says whether each student left (--outcome)."
        )
    if unseen:
        present = {fold(text) for text in cells.unique()}
        absent = [value for value in (*schema.left, *schema.stayed) if fold(value) not in present]
        raise InputError(
            f'In "{schema.outcome}", say what is meant by {quoted(unseen, 30)}: left, stayed, unknown or not '
            "applicable (--left, --stayed, --unknown, --not-applicable)."
            + (f" No row has {quoted(absent)}." if absent else "")
        )
