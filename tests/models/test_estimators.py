from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2, chi2_contingency
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.utils.estimator_checks import check_estimator

from retention.models.estimators.adtree import ADTree
from retention.models.estimators.bayes_net import BayesNet
from retention.models.estimators.cfs import CFS
from retention.models.estimators.conditional import ConditionalForest, ConditionalTree
from retention.models.estimators.conditional_growth import _chi_squared_tail
from retention.models.estimators.discretiser import MDLDiscretiser
from retention.models.estimators.elastic_net import ElasticNet
from retention.models.estimators.lookups import lookup_shap
from retention.models.estimators.one_r import OneR
from retention.models.estimators.rbf_network import RBFNetwork
from retention.models.fitting import Sample
from retention.models.preparation import code
from retention.models.recipe import Recipe
from tests.helpers import real_data

RNG = np.random.default_rng(0)
X = RNG.normal(size=(1200, 4))
Y = X[:, 0] + X[:, 1] * (X[:, 0] > 0) + 0.5 * RNG.normal(size=1200) > 0.5
UNITS = "Curricular units 1st sem"


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "kind", [OneR, ADTree, BayesNet, RBFNetwork, ConditionalTree, ConditionalForest, ElasticNet, MDLDiscretiser, CFS]
)
def test_scikit_learns_checks(kind):
    check_estimator(kind())


def test_the_elastic_net_equals_scikit_learns():
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    strength = 0.1 * np.abs((Y - Y.mean()) @ standard).max()
    theirs = LogisticRegression(C=1 / strength, l1_ratio=0.7, solver="saga", tol=1e-8).fit(standard, Y)
    np.testing.assert_allclose(ElasticNet(0.1, 0.7).fit(standard, Y).coef_, theirs.coef_[0], atol=2e-3)


def test_the_one_standard_error_rule_takes_a_larger_penalty():
    assert ElasticNet(rule="one-se").fit(X, Y).penalty_ > ElasticNet().fit(X, Y).penalty_


@pytest.mark.parametrize("kind", [ADTree, BayesNet])
def test_lookup_shap_equals_the_definition(kind):
    model, background, row = kind().fit(X[:, :3], Y), X[:6, :3], X[20, :3]

    def worth(known):
        axes = [[row[column]] if column in known else background[:, column] for column in range(3)]
        return model.decision_function(np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3)).mean()

    subsets = [subset for size in range(3) for subset in combinations(range(3), size)]
    expected = [
        sum((worth((*known, i)) - worth(known)) / (3 * comb(2, len(known))) for known in subsets if i not in known)
        for i in range(3)
    ]
    base, values = lookup_shap(model.lookups(row[None]), model.lookups(background), (1, 3))
    assert [base, *values[0]] == pytest.approx([worth(()), *expected])


def test_the_conditional_statistics_equal_scipys():
    for freedom in (1, 2, 7, 30):
        assert _chi_squared_tail(12.5, freedom) == pytest.approx(chi2.sf(12.5, freedom))
    level = np.digitize(X[:, 0], [-1, 0, 1])
    root = ConditionalTree(categorical=[0]).fit(level[:, None], Y).nodes_[0]
    assert root["statistic"] == pytest.approx(chi2_contingency(pd.crosstab(level, Y)).statistic * 1199 / 1200)


def test_a_conditional_tree_does_not_split_on_noise_and_takes_gaps():
    assert len(ConditionalTree().fit(X[:, 2:], Y).nodes_) == 1
    gappy = np.where(RNG.random(X.shape) < 0.1, np.nan, X)
    assert (
        roc_auc_score(Y[800:], ConditionalForest(50).fit(gappy[:800], Y[:800]).predict_proba(gappy[800:])[:, 1]) > 0.85
    )


@pytest.fixture(scope="module")
def uci():
    """As the Weka and R references had it."""
    table = pd.read_csv(real_data("uci697/data.csv"), sep=";").rename(columns=str.strip)
    left = (table.pop("Target") == "Dropout").to_numpy()
    table = table.drop(columns=list(table.filter(like="2nd sem")))
    coded = ["Marital status", "Application mode", "Course", "Previous qualification", "Nacionality"]
    coded += list(table.filter(like="'s "))
    return Sample(
        table.astype(float).astype(dict.fromkeys(coded, "str")).astype(dict.fromkeys(coded, "category")), left
    )


@pytest.mark.parametrize(
    ("learner", "weka"),
    [
        ("one-r", 0.762),
        ("decision-tree", 0.813),
        ("adtree", 0.877),
        ("naive-bayes", 0.861),
        ("bayes-net", 0.880),
        ("rbf-network", 0.827),
    ],
)
def test_each_learner_keeps_up_with_weka(uci, learner, weka):
    folds, scores = uci.folds(0, 5), np.empty(len(uci.left))
    for test in (folds == fold for fold in range(5)):
        scores[test] = uci.part(~test).fit(Recipe(learner)).score(uci.frame[test])[:, 0]
    assert roc_auc_score(uci.left, scores) >= weka - 0.015


def test_the_selectors_equal_wekas(uci):
    five = [f"{UNITS} (approved)", f"{UNITS} (grade)", "Tuition fees up to date", f"{UNITS} (evaluations)"]
    five.append("Age at enrollment")
    gains = dict(zip(five, [0.24574, 0.17996, 0.12686, 0.07577, 0.06836], strict=True))
    assert uci.ranking("information-gain").head(5).round(5).to_dict() == gains
    assert uci.ranking("chi-squared")[five].round(1).tolist() == [1478.4, 1112.5, 814.8, 480.5, 430.9]
    coding, matrix = code(uci.frame)
    kept = uci.frame.columns[CFS(coding.expanded_categories).fit(matrix, uci.left).get_support()]
    assert set(kept) == {*five, "Gender", "Scholarship holder"} - {five[3]}


def test_the_conditional_trees_first_splits_equal_rs(uci):
    coding, matrix = code(uci.frame)
    root, below, above = ConditionalTree(categorical=coding.expanded_categories).fit(matrix, uci.left).nodes_[:3]
    splits = [
        (uci.frame.columns[n["column"]], n["size"], round(float(n["statistic"]), 1)) for n in (root, below, above)
    ]
    assert splits == [
        (f"{UNITS} (grade)", 4424, 1021.9),
        ("Course", 801, 193.0),
        ("Tuition fees up to date", 3623, 641.5),
    ]
    assert (root["cut"], below["levels"]) == (10, 1 << coding.levels["Course"].tolist().index("171"))


def test_the_conditional_forest_keeps_up_with_r():
    table = pd.read_csv(real_data("midfield/first_term.csv"))
    table = table[table["stem_status_year2"].isin(["Left STEM", "Stayed in STEM"])]
    left, test = (table["stem_status_year2"] == "Left STEM").to_numpy(), (table["cohort"] == 2003).to_numpy()
    frame = table.drop(columns=["student_id", "cohort", "sex", "race", "high_school", *table.filter(like="_year")])
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("str"), "category"))
    fitted = Sample(frame, left).part(~test).fit(Recipe("conditional-forest"))
    assert roc_auc_score(left[test], fitted.score(frame[test])[:, 0]) >= 0.767 - 0.015
