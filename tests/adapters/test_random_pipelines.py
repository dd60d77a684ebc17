"""Seeded random pipelines for each library. Each must convert, be verified, and keep its predictions."""

import catboost
import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn import ensemble, preprocessing, tree
from sklearn.base import is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline, make_union

import treeviz
from treeviz.adapters.verification import comparison

NUMERIC_COLUMNS = ["amount", "count", "signed"]
TEXT_COLUMNS = ["label", "grade"]
LABELS = ["red", "Red", "unknown", "?", "None", "missing", "a  b", "1", "true"]
pytestmark = pytest.mark.filterwarnings("ignore")


def make_table(rng, n_samples, has_none, extra_labels=()):
    X = pd.DataFrame(
        {
            "amount": rng.lognormal(3, 1, n_samples).round(1),
            "count": rng.poisson(1.2, n_samples).astype(float),
            "signed": rng.integers(-3, 4, n_samples),
            "label": pd.Series(rng.choice([*LABELS, *extra_labels], n_samples), dtype=object),
            "grade": rng.choice(list("ABC"), n_samples),
        }
    )
    for name in ("amount", "count", "label"):
        X.loc[rng.random(n_samples) < 0.12, name] = np.nan
    if has_none:
        X.loc[rng.random(n_samples) < 0.1, "label"] = None
    return X


def make_target(rng, X):
    effects = dict(zip(LABELS, rng.normal(0, 2, len(LABELS))))
    label_effect = np.array([3.0 if label is None else effects.get(label, -3.0) for label in X.label])
    numeric_effect = np.log(X.amount).fillna(5) + (X["count"] == 0) * 2 - X["count"].isna() + (X.signed == 0) * 2
    return label_effect + numeric_effect + (X.grade == "B") + rng.normal(0, 0.3, len(X))


def choose_option(rng, *options):
    return options[rng.integers(len(options))]


def densify_matrix(matrix):
    return matrix.toarray() if hasattr(matrix, "toarray") else matrix


def make_numeric_step(rng):
    imputer = SimpleImputer(
        strategy=choose_option(rng, "mean", "median", "constant"), add_indicator=choose_option(rng, False, True)
    )
    scaler = choose_option(
        rng,
        preprocessing.StandardScaler(),
        preprocessing.MinMaxScaler(),
        preprocessing.MaxAbsScaler(),
        preprocessing.RobustScaler(),
        preprocessing.PowerTransformer(),
        preprocessing.QuantileTransformer(n_quantiles=15),
        preprocessing.FunctionTransformer(np.arcsinh),
    )
    discretizer = preprocessing.KBinsDiscretizer(4, encode=choose_option(rng, "ordinal", "onehot"), strategy="uniform")
    return choose_option(
        rng,
        "passthrough",
        scaler,
        imputer,
        make_pipeline(imputer, scaler),
        make_pipeline(scaler, imputer),
        make_pipeline(imputer, discretizer),
        make_union(scaler, MissingIndicator(features="all")),
    )


def make_text_step(rng):
    encoder = choose_option(
        rng,
        preprocessing.OneHotEncoder(handle_unknown="ignore", sparse_output=choose_option(rng, False, True)),
        preprocessing.OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=5, drop="first"),
        preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=choose_option(rng, -1, np.nan)),
        preprocessing.TargetEncoder(cv=KFold(3)),
    )
    imputer = SimpleImputer(strategy="constant", fill_value=choose_option(rng, None, "missing", "unknown"))
    return choose_option(
        rng,
        encoder,
        make_pipeline(imputer, encoder),
        make_union(make_pipeline(imputer, encoder), MissingIndicator(features="all")),
    )


def make_random_estimator(rng, library, is_classification):
    suffix = "Classifier" if is_classification else "Regressor"
    if library == "xgboost":
        missing = choose_option(rng, np.nan, np.nan, np.nan, 0.0, -1.0)
        return getattr(xgboost, f"XGB{suffix}")(n_estimators=4, max_depth=4, missing=missing, n_jobs=1)
    if library == "lightgbm":
        zero_as_missing = choose_option(rng, False, False, True)
        return getattr(lightgbm, f"LGBM{suffix}")(
            n_estimators=4, min_child_samples=4, zero_as_missing=zero_as_missing, verbose=-1, n_jobs=1
        )
    if library == "catboost":
        return getattr(catboost, f"CatBoost{suffix}")(4, depth=4, verbose=0, thread_count=1, allow_writing_files=False)
    return choose_option(
        rng,
        getattr(tree, f"DecisionTree{suffix}")(max_depth=7, random_state=0),
        getattr(ensemble, f"RandomForest{suffix}")(3, max_depth=6, random_state=0),
        getattr(ensemble, f"ExtraTrees{suffix}")(3, max_depth=6, random_state=0),
        getattr(ensemble, f"HistGradientBoosting{suffix}")(max_iter=3, min_samples_leaf=4),
    )


def fit_random_pipeline(rng, library):
    """Return a fitted pipeline, training samples and test samples. Resample a combination that `library` rejects."""
    while True:
        has_none, is_classification = rng.random(2) < 0.4
        X = make_table(rng, 240, has_none)
        y = make_target(rng, X)
        transformers = [
            ("numeric", make_numeric_step(rng), NUMERIC_COLUMNS),
            ("text", make_text_step(rng), TEXT_COLUMNS),
        ]
        second_step = choose_option(
            rng,
            *["passthrough"] * 4,
            preprocessing.FunctionTransformer(densify_matrix),
            preprocessing.MaxAbsScaler(),
            VarianceThreshold(0.1),
            TruncatedSVD(3, random_state=0),
        )
        pipeline = make_pipeline(
            ColumnTransformer(transformers, sparse_threshold=choose_option(rng, 0.0, 1.0)),
            second_step,
            make_random_estimator(rng, library, is_classification),
        )
        X_test = pd.concat([X, make_table(rng, 240, True, ["RED", "new", "", "NA"])], ignore_index=True)
        if is_classification:
            y = (y > y.median()).astype(int)
        try:
            pipeline.fit(X, y).predict(X_test)
        except (TypeError, ValueError):
            continue
        return pipeline, X, X_test


@pytest.mark.parametrize("library", ["sklearn", "xgboost", "lightgbm", "catboost"])
@pytest.mark.parametrize("seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 70))])
def test_random_pipeline_predictions_match(library, seed, monkeypatch):
    rng = np.random.default_rng([seed, *library.encode()])
    pipeline, X, X_test = fit_random_pipeline(rng, library)
    comparisons = []
    compare_model = comparison._compare_model

    def record_comparison(*arguments):
        comparisons.extend(compare_model(*arguments))
        return comparisons

    monkeypatch.setattr(comparison, "_compare_model", record_comparison)
    model = treeviz.load(pipeline, X) if rng.random() < 0.5 else treeviz.load(pipeline)
    if is_classifier(pipeline):
        actual = model.predict_proba(X_test)
        expected = pipeline.predict_proba(X_test)
    else:
        actual = model.predict(X_test)
        expected = pipeline.predict(X_test)
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5, err_msg=str(pipeline))
    assert comparisons, "The conversion was not verified."
