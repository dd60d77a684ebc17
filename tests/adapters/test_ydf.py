"""YDF models and directories, compared with YDF's own leaves, predictions and importances."""

import numpy as np
import pytest
import ydf
from support.models import (
    TASKS,
    assert_importance_equals,
    assert_tree_file_round_trip,
    make_boundary_samples,
    make_customers,
    make_weighted_regression,
)

import treeviz

ydf.verbose(0)


def add_boolean_column(X):
    return X.assign(member=X.visits > 1)


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("learner_class", "params"),
    [
        (ydf.CartLearner, {}),
        (ydf.RandomForestLearner, {"num_trees": 5}),
        (ydf.RandomForestLearner, {"num_trees": 5, "winner_take_all": False, "discretize_numerical_columns": True}),
        (ydf.GradientBoostedTreesLearner, {"shrinkage": 0.9, "max_depth": 4, "allow_na_conditions": True}),
    ],
)
def test_model_and_its_directory_match_leaves_and_predictions(task, learner_class, params, tmp_path):
    X_base, y = make_customers(task)
    X = add_boolean_column(X_base)
    ydf_task = ydf.Task.REGRESSION if task == "regression" else ydf.Task.CLASSIFICATION
    model = learner_class(label="outcome", task=ydf_task, min_vocab_frequency=15, **params).train(X.assign(outcome=y))
    assert model.num_trees() < 300
    model.save(str(tmp_path))
    samples = add_boolean_column(make_boundary_samples(treeviz.load(model), X_base))
    expected_predictions = model.predict(samples)
    expected_leaves = model.predict_leaves(samples.assign(outcome=y[0]))
    for converted in (treeviz.load(model), treeviz.load(tmp_path)):
        assert isinstance(converted, treeviz.Tree) == (learner_class is ydf.CartLearner)
        np.testing.assert_array_equal(converted.apply(samples).reshape(len(samples), -1), expected_leaves)
        predictions = converted.predict(samples) if task == "regression" else converted.predict_proba(samples)
        if task == "binary":
            predictions = predictions[:, 1]
        np.testing.assert_allclose(predictions, expected_predictions, atol=1e-5)
    if task != "regression":
        assert set(converted.targets[0].classes) == set(y)
    assert_tree_file_round_trip(converted, samples)
    assert "<svg" in treeviz.to_svg(converted, X=X, y=y, row=X.iloc[0])


def test_tie_is_resolved_to_the_second_class():
    X, y = make_customers()
    model = ydf.RandomForestLearner(label="y", num_trees=2).train(X.assign(y=y))
    assert (model.predict(X) == 0.5).any()
    np.testing.assert_array_equal(treeviz.load(model).predict(X), model.predict_class(X).astype(int))


@pytest.mark.parametrize("weight_column", [None, "weight"])
@pytest.mark.parametrize(
    ("learner_class", "params"),
    [
        (ydf.RandomForestLearner, {}),
        (ydf.GradientBoostedTreesLearner, {}),
        (ydf.GradientBoostedTreesLearner, {"use_hessian_gain": True}),
    ],
)
def test_importance_equals_sum_score(learner_class, params, weight_column):
    X, y, weights = make_weighted_regression()
    learner = learner_class(
        label="y", task=ydf.Task.REGRESSION, features=list(X), weights=weight_column, num_trees=3, **params
    )
    model = learner.train(X.assign(y=y, weight=weights))
    scores = {name: score for score, name in model.variable_importances()["SUM_SCORE"]}
    assert_importance_equals(model, np.array([scores.get(name, 0) for name in X]), X, y)


@pytest.mark.parametrize("apply_link_function", [True, False])
def test_predictions_follow_apply_link_function(apply_link_function, tmp_path):
    X, y, _ = make_weighted_regression()
    params = {"label": "y", "num_trees": 5, "apply_link_function": apply_link_function}
    regressor = ydf.GradientBoostedTreesLearner(task=ydf.Task.REGRESSION, loss="POISSON", **params).train(X.assign(y=y))
    regressor.save(str(tmp_path))
    for source in (regressor, tmp_path):
        np.testing.assert_allclose(treeviz.load(source).predict(X), regressor.predict(X), atol=1e-5)
    classifier = ydf.GradientBoostedTreesLearner(**params).train(X.assign(y=(y > 2).astype(int)))
    np.testing.assert_array_equal(treeviz.load(classifier).predict(X), classifier.predict_class(X).astype(int))
