"""Puts SHAP values into words, with a student's real value beside the typical one."""

import numpy as np
import pandas as pd

from retention.tables.predictors import predictor_values
from retention.tables.schema import Schema
from retention.tables.text import fold
from retention.wording import figure

Typical = dict[str, float | str]


def typical_values(frame: pd.DataFrame) -> Typical:
    """The median of each number, and the commonest level of each category."""
    return {
        name: str(values.value_counts().idxmax())
        if isinstance(values.dtype, pd.CategoricalDtype)
        else float(values.median())
        for name, values in frame.items()
    }


def in_words(values: pd.Series, schema: Schema) -> pd.Series:
    """A column's values as a user knows them. A gap is said to be one, whatever the model filled it with."""
    labels = {fold(code): label for code, label in schema.columns[str(values.name)].values.items()}

    def word(value: object) -> str:
        if isinstance(value, pd.Timestamp):
            return f"{value:%Y-%m-%d}"
        text = figure(value) if isinstance(value, float) else str(value)
        return labels.get(fold(text), text)

    codes, distinct = pd.factorize(values)
    texts = np.array([*map(word, distinct), "missing"], dtype=object)
    return pd.Series(texts[codes], index=values.index, name=values.name, dtype="str")


def _reasons(rows: pd.DataFrame, name: str, schema: Schema, typical: Typical) -> pd.Series:
    usual = pd.Series(typical[name], index=rows.index, name=name)
    if schema.columns[name].kind == "date":  # The typical day, counted from the start of this student's cohort.
        known = rows.assign(**{name: rows[name].fillna(pd.Timestamp(0))})
        days = usual - predictor_values(known, schema, [name])[name]
        usual = (known[name] + pd.to_timedelta(days.round(), unit="D")).rename(name)
    return f"{schema.label(name)}: " + in_words(rows[name], schema) + " (typical: " + in_words(usual, schema) + ")"


def top_reasons(
    rows: pd.DataFrame, shap: pd.DataFrame, schema: Schema, typical: Typical, most: int = 3
) -> pd.DataFrame:
    """The predictors that raise each student's risk most. Those that lower it are never given as reasons."""
    values = shap.fillna(0).to_numpy()
    order = np.argsort(-values, axis=1, kind="stable")[:, :most]
    raises = np.take_along_axis(values, order, axis=1) > 1e-9
    texts = np.full((len(rows), most), "", dtype=object)
    for place in np.unique(order[raises]):
        name = shap.columns[place]
        students, ranks = np.nonzero((order == place) & raises)
        needed = list({name, schema.cohort or name})
        texts[students, ranks] = _reasons(rows[needed].iloc[students], name, schema, typical)
    return pd.DataFrame(texts, index=rows.index, columns=[f"reason_{rank + 1}" for rank in range(most)], dtype="str")


def breakdown(row: pd.DataFrame, shap: pd.Series, schema: Schema, typical: Typical) -> pd.DataFrame:
    """One student's predictors, from the largest SHAP value in either direction to the smallest."""
    names = shap.abs().sort_values(ascending=False, kind="stable").index
    return pd.DataFrame(
        {
            "predictor": [schema.label(name) for name in names],
            "value": [in_words(row[name], schema).iloc[0] for name in names],
            "reason": [_reasons(row, name, schema, typical).iloc[0] for name in names],
            "shap": shap[names].to_numpy(float),
        }
    )
