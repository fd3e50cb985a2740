"""The alternatives, written as an analyst would, with every core. As a script, one does a whole task."""

import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

DATA = Path(os.environ.get("RETENTION_DATA", Path(__file__).parents[2] / "shared" / "data"))
UCI, MIDFIELD = DATA / "uci697" / "data.csv", DATA / "midfield" / "first_term.csv"


def uci_task() -> tuple[pd.DataFrame, np.ndarray]:
    table = pd.read_csv(UCI, sep=";").rename(columns=str.strip)
    left = (table.pop("Target") == "Dropout").to_numpy()
    table = table.drop(columns=["Gender", "Nacionality", "Educational special needs", *table.filter(like="2nd sem")])
    coded = ["Marital status", "Application mode", "Course", "Previous qualification", *table.filter(like="'s ")]
    return table.astype(dict.fromkeys(coded, "str")), left


def midfield_task() -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    table = pd.read_csv(MIDFIELD, dtype={"high_school": "str"}).fillna({"high_school": "missing"})
    left, cohort = (table["returned_year2"] == "N").to_numpy(), table.pop("cohort").to_numpy()
    return table.drop(columns=["student_id", "sex", "race", *table.filter(like="_year")]), left, cohort


def catboost(table: pd.DataFrame) -> Any:
    from catboost import CatBoostClassifier

    return CatBoostClassifier(cat_features=list(table.select_dtypes("str")), verbose=0, allow_writing_files=False)


def columns(table: pd.DataFrame) -> Any:
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.model_selection import StratifiedKFold
    from sklearn.preprocessing import OneHotEncoder, TargetEncoder

    levels = table.select_dtypes("str").nunique()
    return make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), list(levels.index[levels <= 5])),
        (TargetEncoder(cv=StratifiedKFold(shuffle=True, random_state=0)), list(levels.index[levels > 5])),
        remainder=SimpleImputer(strategy="median", add_indicator=True),
    )


def forest(table: pd.DataFrame) -> Any:
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.pipeline import make_pipeline

    return make_pipeline(columns(table), RandomForestClassifier(400, min_samples_split=18, random_state=0, n_jobs=-1))


PEERS = {"CatBoost": catboost, "forest": forest}


def held_out(peer: str, table: pd.DataFrame, left: np.ndarray, learn: np.ndarray, test: np.ndarray) -> np.ndarray:
    return PEERS[peer](table).fit(table.iloc[learn], left[learn]).predict_proba(table.iloc[test])[:, 1]


def simulated_task(path: str) -> tuple[pd.DataFrame, np.ndarray]:
    table = pd.read_csv(path, keep_default_na=False, na_values=[""], low_memory=False).dropna(
        subset="Second-year status"
    )
    left = (table.pop("Second-year status") == "Left").to_numpy()
    return table.drop(columns=["Student ID", "Cohort", "Advisor", "Gender", "Ethnicity"]), left


def whole_task(peer: str, path: str = "") -> None:
    """Five-fold validation, a final fit, and SHAP values for every student."""
    from sklearn.model_selection import StratifiedKFold

    table, left = simulated_task(path) if path else uci_task()
    for learn, test in StratifiedKFold(shuffle=True, random_state=0).split(table, left):
        held_out(peer, table, left, learn, test)
    model = PEERS[peer](table).fit(table, left)
    if peer == "CatBoost":
        from catboost import Pool

        model.get_feature_importance(Pool(table, cat_features=list(table.select_dtypes("str"))), type="ShapValues")
    else:
        import shap

        shap.TreeExplainer(model[-1]).shap_values(model[0].transform(table), check_additivity=False)


if __name__ == "__main__":
    whole_task(*sys.argv[1:])
