"""The studies' own ways with gaps and numbers, which come before the usual preparation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


@dataclass
class Recoding:
    fills: dict[str, float | str]
    cuts: dict[str, np.ndarray]

    def __call__(self, frame: pd.DataFrame) -> pd.DataFrame:
        from retention.models.estimators.discretiser import ranges_of

        columns = dict(frame.items())
        for name, fill in self.fills.items():
            if isinstance(fill, str) and fill not in columns[name].cat.categories:
                columns[name] = columns[name].cat.add_categories([fill])
            columns[name] = columns[name].fillna(fill)
        for name, cuts in self.cuts.items():
            names = [f"range {place}" for place in range(len(cuts) + 2)]
            columns[name] = pd.Categorical.from_codes(ranges_of(columns[name].to_numpy(), cuts), names)
        return pd.DataFrame(columns, index=frame.index)


def learn_recoding(frame: pd.DataFrame, left: np.ndarray, gaps: str, discretise: bool) -> Recoding:
    from retention.models.estimators.discretiser import mdl_cuts

    numbers = frame.select_dtypes("number")
    fills: dict[str, float | str] = {}
    if gaps != "flag":
        fills = (numbers.median() if gaps == "median" else 2 * numbers.max()).fillna(0).to_dict()
        categories = frame.select_dtypes("category").dropna(axis=1, how="all")
        fills |= {name: str(values.value_counts().idxmax()) for name, values in categories.items()}
    cuts = {name: mdl_cuts(values.to_numpy(), left) for name, values in numbers.items()} if discretise else {}
    return Recoding(fills, cuts)
