"""The default tree's held-out scores and size, against a scikit-learn tree that is tuned by cross-validation.

    python benchmarks/default_tree.py [--splits N] [--first-seed N] [--no-reference] [FILE.csv:TARGET ...]

It uses scikit-learn's bundled datasets, and any comma- or semicolon-separated files that are named. Needs pandas.
For two classes, scikit-learn's `max_leaf_nodes` and `min_samples_leaf` are tuned for ROC AUC. For other targets,
its `max_depth` is tuned for accuracy or R². To measure another release, put its checkout on PYTHONPATH.
"""

import argparse
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_header, print_row
from sklearn import datasets
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import treeviz

BINARY_GRID = {"max_leaf_nodes": [2, 4, 8, 12, 16, 24, 32, 64], "min_samples_leaf": [1, 5, 20, 50]}
DEPTH_GRID = {"max_depth": [*range(1, 13), None]}


def load_tables(arguments):
    for name in ("iris", "wine", "breast_cancer", "digits", "diabetes"):
        yield f"scikit-learn's {name}", *getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    for path, _, target in (argument.rpartition(":") for argument in arguments):
        table = pd.read_csv(path, sep=None, engine="python", na_values="?")
        yield Path(path).stem, table.drop(columns=target), table[target]


def measure_split(X, y, seed, is_classifier, has_reference):
    """Return the metrics of each learner on one train/test split."""
    is_binary = y.nunique() == 2
    train, test = train_test_split(X.index, test_size=0.3, random_state=seed, stratify=y if is_classifier else None)
    start_time = time.process_time()
    tree = treeviz.fit(X.loc[train], y[train])
    metrics = {"CPU seconds": time.process_time() - start_time}
    if is_binary:
        metrics["AUC"] = roc_auc_score(y[test] == tree.targets[0].classes[1], tree.predict_proba(X.loc[test])[:, 1])
    metrics |= {"Score": treeviz.evaluate(tree, X.loc[test], y[test]).score, "Leaves": tree.n_leaves}
    if has_reference:
        X_encoded = pd.get_dummies(X).to_numpy(np.float32)
        estimator = (DecisionTreeClassifier if is_classifier else DecisionTreeRegressor)(random_state=0)
        grid, scoring = (BINARY_GRID, "roc_auc") if is_binary else (DEPTH_GRID, None)
        search = GridSearchCV(estimator, grid, scoring=scoring).fit(X_encoded[train], y[train])
        if is_binary:
            metrics["scikit-learn AUC"] = search.score(X_encoded[test], y[test])
        metrics["scikit-learn score"] = search.best_estimator_.score(X_encoded[test], y[test])
        metrics["scikit-learn leaves"] = search.best_estimator_.get_n_leaves()
    return metrics


def summarize_splits(splits):
    """Return the mean of each score over `splits`, and the median and the range of the leaf counts."""
    summary = {}
    for name, values in pd.DataFrame(splits).items():
        summary[name] = values.median() if name.lower().endswith("leaves") else values.mean()
        if name == "Leaves":
            summary |= {"Min leaves": values.min(), "Max leaves": values.max()}
    return summary


def format_metric(name, value):
    return f"{value:.3g}" if name.lower().endswith("leaves") else f"{value:.3f}"


def print_table(results):
    table = pd.DataFrame(results).T
    table = pd.concat([table, table.agg(["mean", "median"]).rename("**{}**".format)])
    print_header("Table", *table.columns)
    for name, row in table.iterrows():
        print_row(name, *(format_metric(metric_name, value) for metric_name, value in row.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", metavar="FILE.csv:TARGET")
    parser.add_argument("--splits", type=int, default=30, help="train/test splits per table")
    parser.add_argument("--first-seed", type=int, default=300, help="the seed of the first split")
    parser.add_argument("--no-reference", action="store_true", help="skip the scikit-learn tree")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", UserWarning)
    binary_results, other_results = {}, {}
    for name, X, y in load_tables(arguments.tables):
        # Both learners get the features that treeviz keeps.
        stump = treeviz.fit(X, y, max_depth=1)
        X = X[[feature.name for feature in stump.features]]
        seeds = range(arguments.first_seed, arguments.first_seed + arguments.splits)
        splits = [measure_split(X, y, seed, stump.is_classifier, not arguments.no_reference) for seed in seeds]
        if y.nunique() == 2:
            binary_results[name] = {"Minority class": y.value_counts(normalize=True).min(), **summarize_splits(splits)}
        else:
            other_results[name] = pd.DataFrame(splits).mean()
    print_table(binary_results)
    print_table(other_results)


if __name__ == "__main__":
    main()
