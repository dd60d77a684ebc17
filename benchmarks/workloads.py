"""Synthetic datasets and models that several benchmarks share.

Each entry of WORKLOADS stresses one dimension. It takes a scale: 1 is small, 10 is typical and 100 is large.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor


class Workload(NamedTuple):
    """A dataset, an unfitted model for it, and the depth to which treeviz fits its own tree."""

    X: pd.DataFrame
    y: pd.Series
    model: Any
    max_depth: int | None = 8


def fit_full_regressor(n_nodes):
    """Return a fully grown regression tree of `n_nodes` nodes, and its `X` and `y`."""
    rng = np.random.default_rng(n_nodes)
    X = rng.random(((n_nodes + 1) // 2, 4))
    y = X @ [4, 3, 2, 1] + rng.normal(0, 0.1, len(X))
    return DecisionTreeRegressor(random_state=0).fit(X, y), X, y


def make_ensemble_dataset():
    X, y = make_classification(20_000, 20, n_informative=12, flip_y=0.2, random_state=0)
    return pd.DataFrame(X).add_prefix("column_"), y


def make_dataset(n_samples, n_features, n_classes):
    """Return `X` and `y`. If `n_classes` is None, the target is numeric."""
    rng = np.random.default_rng(n_samples + n_features)
    X = pd.DataFrame(rng.normal(size=(n_samples, n_features)).round(4)).add_prefix("column_")
    y = X.iloc[:, :10] @ np.linspace(2, 0.2, 10) + rng.normal(size=n_samples)
    if n_classes is not None:
        y = pd.qcut(y, n_classes, labels=False).map("class {}".format)
    return X, y.rename("outcome")


def make_classifier(max_depth=8):
    return DecisionTreeClassifier(max_depth=max_depth, random_state=0)


def make_binary_workload(scale):
    return Workload(*make_dataset(1000 * scale, 20, 2), make_classifier())


def make_regression_workload(scale):
    return Workload(*make_dataset(1000 * scale, 20, None), DecisionTreeRegressor(max_depth=8, random_state=0))


def make_multiclass_workload(scale):
    return Workload(*make_dataset(1000 * scale, 20, 50), make_classifier())


def make_wide_workload(scale):
    return Workload(*make_dataset(3000, 10 * scale, 2), make_classifier())


def make_categorical_workload(scale):
    X, y = make_dataset(500 * scale, 10, 2)
    codes = np.random.default_rng(0).permutation(len(X)) % (100 * scale)
    X = X.assign(shop=[f"shop {code}" for code in codes])
    y = y.mask(codes % 4 == 0, "class 0")
    encoder = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["shop"]), remainder="passthrough")
    return Workload(X, y, make_pipeline(encoder, make_classifier()))


def make_long_name_workload(scale):
    X, y = make_dataset(3000, 20, 3)
    return Workload(X.add_suffix(" and more" * 2 * scale), y + " or so" * scale, make_classifier())


def make_chain_workload(scale):
    X = pd.DataFrame({"position": np.arange(20 * scale + 1) + 0.25})
    y = pd.Series(np.where(X.index % 2, "odd", "even"), name="outcome")
    return Workload(X, y, make_classifier(None), None)


def make_ensemble_workload(scale):
    import lightgbm

    model = lightgbm.LGBMClassifier(n_estimators=10 * scale, learning_rate=0.02, verbose=-1)
    return Workload(*make_dataset(3000, 20, 2), model)


# By the name that selects it on the command line: the workload's title, and its factory.
WORKLOADS = {
    "binary": ("two classes", make_binary_workload),
    "regression": ("regression", make_regression_workload),
    "multiclass": ("50 classes", make_multiclass_workload),
    "wide": ("many columns", make_wide_workload),
    "categorical": ("many categories", make_categorical_workload),
    "long_names": ("long names", make_long_name_workload),
    "chain": ("a deep chain", make_chain_workload),
    "ensemble": ("a forest", make_ensemble_workload),
}
