"""A dataset for ensembles and pipelines, boundary samples, and comparisons with a source model."""

import numpy as np
import pandas as pd

import treeviz

TASKS = ("binary", "multiclass", "regression")
COLORS = ["red", "grün", "blue", "it's", "teal", "plum"]
NUMERIC_COLUMNS = ["income", "mean rate", "visits"]
TEXT_COLUMNS = ["colour", "size"]
# Keeps CatBoost silent and on one thread, and stops it from writing log files.
CATBOOST_OPTIONS = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}


def make_customers(task="binary", n_samples=400, with_missing=True, seed=0):
    """Return `n` samples with numeric and text columns, and a target for `task`. `gaps` adds missing values."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "income": rng.lognormal(10.8, 0.4, n_samples).round(-2),
            "colour": rng.choice(COLORS, n_samples, p=[0.3, 0.25, 0.2, 0.19, 0.03, 0.03]),
            "mean rate": rng.normal(0, 1e-3, n_samples),
            "visits": rng.poisson(1.5, n_samples).astype(float),
            "size": rng.choice(["S", "M", "L"], n_samples),
        }
    )
    score = (X.income - 5e4) / 2e4 + X.colour.isin(["red", "plum"]) * 1.5 + 700 * X["mean rate"] - 0.6 * X.visits
    score += (X["size"] == "M") - rng.normal(0, 0.3, n_samples)
    if with_missing:
        for name in ("income", "colour", "visits"):
            is_missing = rng.random(n_samples) < 0.1
            X.loc[is_missing, name] = np.nan
            score = score + is_missing
    n_classes = {"binary": 2, "multiclass": 3}.get(task)
    y = pd.qcut(score, n_classes, labels=False) if n_classes else score + 8
    return X, y.rename("outcome")


def make_weighted_regression():
    """Return four uniform features, a non-negative target, and skewed sample weights."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((300, 4)), columns=list("abcd"))
    y = np.abs(3 * X.a + 2 * X.b * X.c + rng.normal(0, 0.3, 300))
    return X, y, 5 * rng.random(300) ** 3


def make_estimator(module, class_prefix, task, **params):
    """Create the classifier or regressor of `module` for `task`, such as XGBClassifier for the prefix "XGB"."""
    class_suffix = "Regressor" if task == "regression" else "Classifier"
    return getattr(module, class_prefix + class_suffix)(**params)


def make_eval_set(task, prepare_features):
    """Return a validation set for early stopping, with `prepare_features` applied to its features."""
    X, y = make_customers(task, seed=1)
    return [(prepare_features(X), y)]


def select_numeric_columns(X):
    return X.select_dtypes("number")


def to_categorical_dtypes(X):
    return X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))


def make_boundary_samples(model, X, with_missing=True, with_unseen=True):
    """Return `X`, followed by copies of its rows in which one feature of the treeviz `model` has a boundary value.

    The boundary values lie on and beside each threshold. They include missing values if `with_missing`, and unseen
    categories if `with_unseen`.
    """
    rng = np.random.default_rng(1)
    frames = [X]
    for index, feature in enumerate(model.features):
        name = _find_source_column(feature, X)
        if name is None:
            continue
        values = [np.nan] * 20 if with_missing else []
        if X[name].dtype.kind == "f":
            values += _list_boundary_numbers(model, index) * 4
        elif with_unseen:
            values += ["never seen", "unknown"] * 10
        samples = X.iloc[rng.integers(len(X), size=len(values))]
        frames.append(samples.assign(**{name: pd.Series(values, samples.index, X[name].dtype)}))
    return pd.concat(frames, ignore_index=True)


def _find_source_column(feature, X):
    if feature.copy_of is not None:
        return X.columns[feature.copy_of]
    # LightGBM replaces the spaces in a feature name with underscores.
    return next((name for name in X if feature.key in (name, name.replace(" ", "_"))), None)


def _list_boundary_numbers(model, feature_index):
    feature = model.features[feature_index]
    tree_thresholds = [tree.splits.threshold[tree.splits.feature == feature_index] for tree in model.trees]
    thresholds = np.unique(np.concatenate([*tree_thresholds, feature.bin_edges or ()]))
    thresholds = thresholds[np.abs(thresholds) < 1e30]
    neighbors = [np.nextafter(thresholds, direction) for direction in (-np.inf, np.inf)]
    missing_markers = list(map(float, feature.input_format.na_values))
    return np.concatenate([*neighbors, thresholds, thresholds.astype(np.float32), [0.0], missing_markers]).tolist()


def assert_same_predictions_as(converted, source_model, X, tolerance=1e-9):
    """Check that `converted` gives the predictions and probabilities of `source_model` for `X`."""
    actual = converted.predict(X)
    expected = np.asarray(source_model.predict(X)).reshape(len(X), -1).squeeze()
    if not converted.is_classifier:
        np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)
        return
    np.testing.assert_array_equal(actual, expected)
    if hasattr(source_model, "predict_proba"):
        np.testing.assert_allclose(converted.predict_proba(X), source_model.predict_proba(X), atol=tolerance)


def assert_tree_file_round_trip(model, X):
    """Check that `model` predicts the same for `X` after it is saved as a tree file and loaded again."""
    np.testing.assert_array_equal(treeviz.load(treeviz.to_json(model)).predict(X), model.predict(X))


def assert_importance_equals(model, unnormalized_importance, X, y):
    """Check treeviz's feature importances for `model` against a library's, which are in the column order of `X`."""
    importance = treeviz.evaluate(model, X, y).importance
    expected = unnormalized_importance / np.sum(unnormalized_importance)
    np.testing.assert_allclose([importance[name] for name in X], expected, atol=1e-6)
