"""Fitting and predicting, against scikit-learn, XGBoost's exact method and YDF's CART.

Needs pandas, xgboost, ydf and the `dot` program. Every learner may use all cores, and gets its data in memory in the
form that it reads fastest. treeviz's time is all of `treeviz.fit`, including its scores and display thresholds.
"""

import sys
import tempfile
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import xgboost
import ydf
from harness import (
    TREEVIZ_EXECUTABLE,
    format_goal,
    make_process_job,
    measure_best_times,
    print_comparison,
    print_header,
)
from sklearn.datasets import make_classification, make_friedman1
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz

DEPTH = 8
MEMORY_GOAL = 4
REFERENCE_SCRIPT = """
import sys, pandas, pydotplus
from sklearn.tree import DecisionTreeClassifier, export_graphviz
table = pandas.read_csv(sys.argv[1])
X = pandas.get_dummies(table.drop(columns="y"))
model = DecisionTreeClassifier(max_depth=4).fit(X, table.y)
pydotplus.graph_from_dot_data(export_graphviz(model, feature_names=X.columns, filled=True)).write_png(sys.argv[2])
"""


def make_dataset(n_samples, n_classes, n_features=20):
    """Return `X` and `y`. If `n_classes` is None, the target is numeric."""
    if n_classes is None:
        return make_friedman1(n_samples, n_features, noise=1, random_state=0)
    return make_classification(
        n_samples, n_features, n_informative=10, n_classes=n_classes, flip_y=0.05, random_state=0
    )


def discretize_to_text(X):
    return pd.DataFrame(np.digitize(X, np.linspace(-2, 2, 7))).map("abcdefgh".__getitem__).add_prefix("c")


def is_regression(y):
    return y.dtype.kind == "f"


def fit_sklearn(X, y, max_depth):
    estimator_class = DecisionTreeRegressor if is_regression(y) else DecisionTreeClassifier
    return estimator_class(max_depth=max_depth).fit(X, y)


def fit_xgboost(X, y, max_depth):
    objective = "reg:squarederror" if is_regression(y) else "binary:logistic"
    params = {
        "tree_method": "exact",
        "max_depth": max_depth,
        "objective": objective,
        "lambda": 0,
        "min_child_weight": 0,
    }
    xgboost.train(params, xgboost.DMatrix(X, y), 1)


def fit_ydf(columns, y, max_depth):
    task = ydf.Task.REGRESSION if is_regression(y) else ydf.Task.CLASSIFICATION
    # YDF counts the root as depth 1.
    learner = ydf.CartLearner(label="y", task=task, max_depth=max_depth + 1, min_examples=1, validation_ratio=0.0)
    learner.train({**columns, "y": y}, verbose=0)


def fit_treeviz(X, y, max_depth):
    return treeviz.fit(X, y, max_depth=max_depth)


def compare_with_all_peers(job, X, y):
    columns = {f"x{index}": np.ascontiguousarray(values, np.float32) for index, values in enumerate(X.T)}
    treeviz_time, sklearn_time, xgboost_time, ydf_time = measure_best_times(
        partial(fit_treeviz, X, y, DEPTH),
        partial(fit_sklearn, X, y, DEPTH),
        partial(fit_xgboost, X, y, DEPTH),
        partial(fit_ydf, columns, y, DEPTH),
    )
    print_comparison(job, "scikit-learn", sklearn_time, treeviz_time, goal=10)
    print_comparison(job, "XGBoost exact", xgboost_time, treeviz_time, goal=2)
    print_comparison(job, "YDF CART", ydf_time, treeviz_time, goal=2)


def compare_with_sklearn(job, X, y, max_depth=DEPTH, goal=2, encode_for_peer=lambda X: X):
    times = measure_best_times(
        lambda: fit_sklearn(encode_for_peer(X), y, max_depth), partial(fit_treeviz, X, y, max_depth)
    )
    print_comparison(job, "scikit-learn", *times, goal)


def measure_peak_memory(X, y):
    """Return the peak allocation of a fit, including `X`, as a multiple of the size of `X`."""
    tracemalloc.start()
    fit_treeviz(X, y, DEPTH)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return 1 + peak_bytes / X.nbytes


def compare_task(task, n_classes):
    """Print the comparisons for `task`, and return its peak memory."""
    X_small, y_small = make_dataset(100_000, n_classes)
    X_large, y_large = make_dataset(1_000_000, n_classes)
    compare_with_all_peers(f"100,000 rows, depth 8, {task}", X_small, y_small)
    compare_with_all_peers(f"1,000,000 rows, depth 8, {task}", X_large, y_large)
    peak_memory = measure_peak_memory(X_large, y_large)
    compare_with_sklearn(f"100,000 rows, fully grown, {task}", X_small, y_small, max_depth=None, goal=5)
    for size_name, max_depth in (("depth 8", DEPTH), ("fully grown", None)):
        models = fit_sklearn(X_small, y_small, max_depth), fit_treeviz(X_small, y_small, max_depth)
        times = measure_best_times(*(partial(model.predict, X_large) for model in models))
        print_comparison(f"Predict 1,000,000 rows, {size_name}, {task}", "scikit-learn", *times, goal=0.5)
    return peak_memory


def compare_special_cases(X, y):
    compare_with_sklearn("100,000 rows, depth 8, 10 classes", *make_dataset(100_000, 10))
    compare_with_sklearn("20,000 rows, depth 8, 500 columns", *make_dataset(20_000, 2, 500))
    job = "100,000 rows, depth 8, all text (one-hot for the peer)"
    compare_with_sklearn(job, discretize_to_text(X), y, encode_for_peer=pd.get_dummies)

    dataset = make_dataset(100_000, None)
    params = {"criterion": "absolute_error", "max_depth": DEPTH}
    times = measure_best_times(
        partial(DecisionTreeRegressor(**params).fit, *dataset), partial(treeviz.fit, *dataset, **params)
    )
    print_comparison("100,000 rows, depth 8, absolute error", "scikit-learn", *times, goal=2)

    dataset = make_dataset(1_000_000, None)
    times = measure_best_times(partial(fit_treeviz, *dataset, DEPTH), partial(treeviz.fit, *dataset))
    print_comparison("1,000,000 rows, default size", "treeviz at depth 8", *times)


def compare_command_line(X, y):
    table = pd.DataFrame(X[:, :8].round(3)).join(discretize_to_text(X[:, 8:11])).assign(y=y)
    with tempfile.TemporaryDirectory() as directory:
        data_path, image_path = f"{directory}/t.csv", f"{directory}/t.png"
        table.to_csv(data_path, index=False)
        command = (TREEVIZ_EXECUTABLE, "fit", data_path, "--target", "y", "-o", image_path)
        peer_time, *treeviz_times = measure_best_times(
            make_process_job(sys.executable, "-c", REFERENCE_SCRIPT, data_path, image_path),
            make_process_job(*command, "--max-depth", 4),
            make_process_job(*command),
        )
    for size_name, treeviz_time in zip(("depth 4", "default size"), treeviz_times):
        job = f"CSV to PNG, {len(table):,} rows, {size_name}"
        print_comparison(job, "pandas, scikit-learn, pydotplus", peer_time, treeviz_time, goal=4)


def main():
    print_header()
    peak_memory_by_task = {
        task: compare_task(task, n_classes) for task, n_classes in (("classification", 2), ("regression", None))
    }
    X, y = make_dataset(100_000, 2)
    compare_special_cases(X, y)
    for n_rows in (150, 1000):
        compare_command_line(X[:n_rows], y[:n_rows])
    memory_results = (
        f"{multiple:.1f} times for {task} (goal {format_goal(MEMORY_GOAL, multiple < MEMORY_GOAL)})"
        for task, multiple in peak_memory_by_task.items()
    )
    print("\nPeak memory at 1,000,000 rows, table included:", ", ".join(memory_results))


if __name__ == "__main__":
    main()
