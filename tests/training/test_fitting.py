"""Input validation, hold-out scores and cross-validated scores in `fit`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, make_classification
from sklearn.metrics import r2_score
from sklearn.model_selection import cross_val_predict, cross_val_score
from support.datasets import make_dataset
from support.tables import make_patients

import treeviz
from treeviz.training.cross_validation import make_stratified_folds, split_train_test


@pytest.mark.parametrize(
    ("X", "y", "params", "message"),
    [
        ({"x": []}, [], {}, "no rows"),
        ({"x": [1, 2]}, [None, None], {}, "missing in every row"),
        ({"x": [1, np.inf]}, [0, 1], {}, "'x' is infinite on row 1"),
        ({"x": [1, 2]}, [0.5, -np.inf], {}, "infinite"),
        ({"x": [1, 2]}, [0, 1], {"sample_weight": [1, -1]}, "negative"),
        ({"x": [1, 2]}, [0, 1], {"class_weight": {0: -1}}, "class_weight must be .* for class 0; got -1"),
        ({"x": [1, 2]}, [0, 1], {"class_weight": {0: 0, 1: 0}}, "Every training sample has a weight of zero"),
        ({"x": [1, 2]}, [0, 1], {"min_samples_leaf": 0}, "min_samples_leaf must be .*; got 0"),
        ({"x": [1, 2]}, [0, 1], {"ccp_alpha": float("nan")}, "ccp_alpha must be .*; got nan"),
        ({"x": [1, 2]}, [0, 1], {"test_size": 1.0}, "test_size=1.0 selects 2 of 2 samples and leaves none"),
        ({"x": [1, 2]}, [0, 1], {"cv": 3}, "3 folds requires at least as many samples; got 2"),
        ({"x": [1, 2]}, ["a", "b"], {"criterion": "squared_error"}, "Regression requires a numeric target"),
        ({"x": [1, 2]}, [0.5, 1.7], {"criterion": "gini"}, "criterion for classification"),
        ({"x": [1, 2]}, [0, 1], {"engine": "sklearn", "multiway": True}, "needs the cart engine"),
        ({"x": [1, 2]}, [0, 1], {"engine": "cart", "splitter": "random"}, "needs the sklearn engine"),
        ({"x": [1, 2]}, [0, 1], {"max_dept": 2}, "Did you mean 'max_depth'"),
    ],
)
def test_invalid_input_raises(X, y, params, message):
    with pytest.raises(treeviz.TreevizError, match=message):
        treeviz.fit(X, y, **params)


def test_training_set_is_rejected_as_test_set():
    with pytest.raises(treeviz.TreevizError, match="test set equals the training set"):
        treeviz.fit(make_patients(), "Drug", test=make_patients())


def test_cross_validated_scores_match_sklearn_on_the_same_folds():
    X, y = load_diabetes(return_X_y=True)
    scores = treeviz.evaluate(treeviz.fit(X, y, max_depth=2, cv=4)).cv
    model = treeviz.CartRegressor(max_depth=2)
    folds = make_stratified_folds(make_dataset(X, y), 4, random_state=0)
    assert scores.folds == pytest.approx(cross_val_score(model, X, y, cv=folds))
    assert scores.r2 == pytest.approx(r2_score(y, cross_val_predict(model, X, y, cv=folds)))


def test_size_is_selected_within_each_fold():
    X, y = make_classification(200, 5, flip_y=0.3, random_state=1)
    expected_scores = [
        np.mean(treeviz.fit(X[train_indices], y[train_indices]).predict(X[test_indices]) == y[test_indices])
        for train_indices, test_indices in make_stratified_folds(make_dataset(X, y), 3, random_state=0)
    ]
    assert treeviz.evaluate(treeviz.fit(X, y, cv=3)).cv.folds == pytest.approx(expected_scores)


def test_returned_tree_is_scored_on_test_samples_that_it_was_not_fitted_on():
    X, y = load_diabetes(return_X_y=True)
    train_indices, test_indices = split_train_test(make_dataset(X, y), 0.3, random_state=0)
    X_train, y_train = X[train_indices], y[train_indices]
    X_test, y_test = X[test_indices], y[test_indices]
    tree = treeviz.fit(X, y, test_size=0.3, cv=3)
    np.testing.assert_array_equal(tree.splits.threshold, treeviz.fit(X_train, y_train).splits.threshold)
    assert tree.metadata.scores == treeviz.fit(X_train, y_train, test=(X_test, y_test), cv=3).metadata.scores
    assert tree.metadata.scores == treeviz.load(treeviz.to_json(tree)).metadata.scores
    assert treeviz.evaluate(tree).r2 == pytest.approx(r2_score(y_test, tree.predict(X_test)))
    root_evaluation = treeviz.evaluate(treeviz.prune(tree, ccp_alpha=1e9))
    assert root_evaluation.r2 == pytest.approx(r2_score(y_test, np.full(len(y_test), y_train.mean())))


@pytest.mark.parametrize("engine", ["cart", "sklearn"])
def test_class_with_one_sample_stays_in_the_training_set(engine):
    table = make_patients()
    table.loc[0, "Drug"] = "drug0"
    evaluation = treeviz.evaluate(treeviz.fit(table, "Drug", test_size=0.6, cv=5, engine=engine))
    assert evaluation.training.confusion[0].sum() == 1
    assert evaluation.cv.accuracy > 0.9


def test_test_samples_with_an_unseen_class_are_scored_and_those_without_a_target_are_not():
    table = make_patients()
    test_table = pd.concat([table[:8], table[:1].assign(Drug="drugZ"), table[:2].assign(Drug=None)])
    tree = treeviz.fit(table, "Drug", test=test_table)
    evaluation = treeviz.evaluate(tree)
    assert evaluation.accuracy == 8 / 9
    assert evaluation.recall["drugZ"] == 0
    assert "Test rows: Excluded 2 of 11 rows" in " ".join(tree.notes)


@pytest.mark.parametrize("engine", ["cart", "sklearn"])
def test_baseline_is_the_majority_class_under_balanced_weights(engine):
    X, y = make_classification(300, weights=[0.2], random_state=0)
    tree = treeviz.fit(X, y, class_weight="balanced", max_depth=1, test_size=0.3, cv=3, engine=engine)
    baseline_accuracies = [scores.baseline.accuracy for scores in tree.metadata.scores]
    assert baseline_accuracies == pytest.approx([y.mean()] * 3, abs=0.01)
