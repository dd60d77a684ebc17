"""The models and outputs that the golden tests record."""

from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import treeviz

FILES_DIRECTORY = Path(__file__).parent.parent / "files"
ANIMALS = {
    "target": "animal",
    "if": "num_legs >= 3",
    "then": {"column": "coat", "cases": {"fur": "dog", "scales": "lizard"}, "else": "spider"},
    "else": "penguin",
}


class Case(NamedTuple):
    """A model, and the samples from which its outputs are recorded."""

    model: Any
    X: pd.DataFrame
    y: Any = None

    @property
    def row(self):
        """The sample to highlight and to explain."""
        return self.X.iloc[1].to_dict()


def make_customers(row_count=400):
    """Return features with missing values, categories, dates and units, and a continuous target."""
    generator = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "income": generator.lognormal(10.8, 0.4, row_count).round(-2),
            "color": generator.choice(["red", "grün", "it's", "a, b"], row_count),
            "visits": generator.poisson(1.5, row_count).astype(float),
            "joined": (pd.Timestamp("2020-01-01") + pd.to_timedelta(generator.integers(0, 900, row_count), "D")),
            "fee": [f"${fee}" for fee in generator.integers(5, 60, row_count)],
        }
    )
    score = (X.income - 5e4) / 2e4 + (X.color == "red") * 2 - 0.6 * X.visits + (X.joined.dt.year == 2021) * 1.5
    score += X.fee.str[1:].astype(int) / 30 + generator.normal(0, 0.5, row_count)
    X.loc[generator.random(row_count) < 0.1, "income"] = np.nan
    return X, score.round(2).rename("spend")


def discretize_score(score, labels=("stays", "leaves")):
    return pd.qcut(score, len(labels), labels=labels).astype(str).rename("outcome")


def make_portable_cases():
    """Return, by name, factories of the cases whose outputs depend on no other library's training."""
    X, score = make_customers()
    y_binary = discretize_score(score)
    y_multiclass = discretize_score(score, ("low", "mid", "high"))
    weights = np.where(y_binary == "leaves", 2.5, 1.0)

    def fit_case(y, **params):
        return Case(treeviz.fit(X, y, **params), X, y)

    tiers = pd.DataFrame({"tier": pd.Categorical([30, 10, 20, 40], categories=[40, 30, 20, 10]), "x": [0.0, 1, 2, 0]})
    return {
        "binary": lambda: fit_case(y_binary, max_leaf_nodes=6, test_size=0.25),
        "multiway": lambda: fit_case(y_multiclass, max_depth=2, multiway=True, criterion="entropy"),
        "regression": lambda: fit_case(score, max_leaf_nodes=5),
        "weighted": lambda: fit_case(y_binary, max_depth=2, sample_weight=weights),
        "two_targets": lambda: fit_case(pd.DataFrame({"a": y_binary, "b": y_multiclass}), max_leaf_nodes=3),
        "dict_spec": lambda: Case(treeviz.load(ANIMALS), pd.DataFrame({"num_legs": [2, 4], "coat": ["down", "fur"]})),
        "xgboost_file": lambda: Case(treeviz.load(FILES_DIRECTORY / "xgboost-2.1.json", tiers), tiers),
    }


def make_library_cases():
    """Return, by name, factories of the cases that depend on the installed libraries' versions."""
    import duckdb
    import ydf
    from catboost import CatBoostClassifier
    from lightgbm import LGBMClassifier
    from sklearn import ensemble, preprocessing, tree
    from sklearn.compose import make_column_transformer
    from sklearn.decomposition import PCA
    from sklearn.impute import SimpleImputer
    from sklearn.model_selection import FixedThresholdClassifier
    from sklearn.pipeline import make_pipeline
    from xgboost import XGBClassifier, XGBRegressor

    X, score = make_customers()
    y_binary = discretize_score(score)
    y_multiclass = discretize_score(score, ("low", "mid", "high"))
    numeric = X[["income", "visits"]].fillna(5e4)
    mixed = X[["income", "color", "visits"]]
    categorical = mixed.astype({"color": "category"})
    class_codes = (y_binary == "leaves").astype(int)

    def load_case(estimator, X, y, has_samples=True):
        model = estimator.fit(X, y)
        return Case(treeviz.load(model, X, y, test=(X[:150], y[:150])) if has_samples else treeviz.load(model), X, y)

    def make_encoding_pipeline(estimator, numeric_step):
        numeric_pipeline = make_pipeline(SimpleImputer(add_indicator=True), numeric_step)
        encoder = preprocessing.OneHotEncoder(handle_unknown="ignore")
        return make_pipeline(
            make_column_transformer((numeric_pipeline, ["income", "visits"]), (encoder, ["color"])), estimator
        )

    def load_from_database():
        table = mixed.assign(outcome=y_binary)
        model = treeviz.fit(table, "outcome", max_depth=3)
        return Case(treeviz.load(model, duckdb.from_df(table), "outcome"), mixed, y_binary)

    def load_ydf():
        learner = ydf.GradientBoostedTreesLearner(label="spend", task=ydf.Task.REGRESSION, num_trees=3, max_depth=3)
        return Case(treeviz.load(learner.train(mixed.assign(spend=score), verbose=0)), mixed, score)

    shallow_params = {"max_depth": 3, "random_state": 0}
    catboost = CatBoostClassifier(3, depth=3, cat_features=["color"], one_hot_max_size=9, verbose=0, thread_count=1)
    return {
        "default": lambda: Case(treeviz.fit(X, y_binary), X, y_binary),
        "default_regression": lambda: Case(treeviz.fit(X, score, test_size=0.2), X, score),
        "deep": lambda: Case(treeviz.fit(X, y_multiclass, max_depth=None), X, y_multiclass),
        "median": lambda: Case(treeviz.fit(X, score, criterion="absolute_error", max_depth=3), X, score),
        "pruned": lambda: Case(treeviz.prune(treeviz.fit(X, score, max_depth=5), ccp_alpha=0.1), X, score),
        "sklearn_learner": lambda: Case(treeviz.fit(X, y_binary, engine="sklearn", max_depth=3), X, y_binary),
        "surrogate": lambda: Case(treeviz.surrogate(lambda samples: samples.visits > 1, numeric), numeric),
        "database": load_from_database,
        "sklearn_bare": lambda: load_case(
            tree.DecisionTreeClassifier(**shallow_params), numeric, y_multiclass, has_samples=False
        ),
        "monotonic": lambda: load_case(
            tree.DecisionTreeClassifier(monotonic_cst=[1, 1], **shallow_params), numeric, y_binary
        ),
        "pipeline": lambda: load_case(
            make_encoding_pipeline(tree.DecisionTreeClassifier(**shallow_params), preprocessing.StandardScaler()),
            mixed,
            y_binary,
        ),
        "opaque_pipeline": lambda: load_case(
            make_encoding_pipeline(tree.DecisionTreeRegressor(**shallow_params), PCA(2)), mixed, score
        ),
        "random_forest": lambda: load_case(ensemble.RandomForestClassifier(4, **shallow_params), numeric, y_multiclass),
        "threshold": lambda: load_case(
            FixedThresholdClassifier(tree.DecisionTreeClassifier(**shallow_params), threshold=0.3), numeric, y_binary
        ),
        "adaboost": lambda: load_case(ensemble.AdaBoostRegressor(n_estimators=4, random_state=0), numeric, score),
        "isolation": lambda: load_case(
            ensemble.IsolationForest(n_estimators=3, max_samples=16, random_state=0), numeric, None, has_samples=False
        ),
        "histogram": lambda: load_case(
            ensemble.HistGradientBoostingRegressor(max_iter=3, **shallow_params), categorical, score
        ),
        "xgboost": lambda: load_case(
            make_encoding_pipeline(
                XGBClassifier(n_estimators=3, **shallow_params), preprocessing.KBinsDiscretizer(3, strategy="uniform")
            ),
            mixed,
            class_codes,
        ),
        "xgboost_member": lambda: Case(
            treeviz.load(XGBRegressor(n_estimators=3, **shallow_params).fit(numeric, score), numeric, score, tree=1),
            numeric,
        ),
        "lightgbm": lambda: load_case(
            LGBMClassifier(n_estimators=2, verbose=-1, **shallow_params), categorical, y_multiclass
        ),
        "catboost": lambda: load_case(catboost.set_params(allow_writing_files=False), mixed, y_binary),
        "ydf": load_ydf,
    }


def make_text_outputs(case):
    """Return, by file name, a function that renders that output of `case` as text."""
    model, row = case.model, case.row
    return {
        "tree.txt": partial(treeviz.to_text, model, row=row),
        "rules.txt": partial(treeviz.to_rules, model),
        "tree.svg": partial(treeviz.to_svg, model, row=row),
        "tree.dot": partial(treeviz.to_dot, model, row=row),
        "tree.mmd": partial(treeviz.to_mermaid, model),
        "model.sql": partial(treeviz.to_sql, model),
        "explanation.txt": lambda: str(treeviz.explain(model, row)),
        "rule_table.txt": lambda: str(treeviz.rule_table(model)),
    }
