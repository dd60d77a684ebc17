"""CatBoost models and files, compared with CatBoost's own leaves, predictions and importances."""

import catboost
import numpy as np
import pytest
from support.models import (
    CATBOOST_OPTIONS,
    TASKS,
    TEXT_COLUMNS,
    assert_importance_equals,
    assert_same_predictions_as,
    assert_tree_file_round_trip,
    make_boundary_samples,
    make_customers,
    make_estimator,
    make_eval_set,
    make_weighted_regression,
    select_numeric_columns,
)

import treeviz

X_UNIFORM, Y_REGRESSION, WEIGHTS = make_weighted_regression()
Y_BINARY = (Y_REGRESSION > 2).astype(int)
Y_MULTICLASS = np.digitize(Y_REGRESSION, [1.5, 2.5])
SMALL_MODEL_PARAMS = {"iterations": 5, "depth": 4, **CATBOOST_OPTIONS}
GROW_POLICIES = ["SymmetricTree", "Depthwise", "Lossguide"]


def fill_missing_categories(X):
    return X.fillna(dict.fromkeys(TEXT_COLUMNS, "none"))


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize(
    ("grow_policy", "nan_mode"), [("SymmetricTree", "Min"), ("Depthwise", "Max"), ("Lossguide", "Min")]
)
def test_estimator_and_its_files_match_after_early_stopping(task, grow_policy, nan_mode, tmp_path):
    X, y = make_customers(task)
    X = fill_missing_categories(X)
    params = {"depth": 4, "learning_rate": 0.9, "one_hot_max_size": 9, "early_stopping_rounds": 2, **CATBOOST_OPTIONS}
    model = make_estimator(
        catboost, "CatBoost", task, cat_features=TEXT_COLUMNS, grow_policy=grow_policy, nan_mode=nan_mode, **params
    )
    model.fit(X, y, eval_set=make_eval_set(task, fill_missing_categories))
    assert model.tree_count_ < 100
    json_path = tmp_path / "model.json"
    binary_path = tmp_path / "model.cbm"
    model.save_model(str(json_path), format="json", pool=catboost.Pool(X, y, cat_features=TEXT_COLUMNS))
    model.save_model(str(binary_path))
    samples = fill_missing_categories(make_boundary_samples(treeviz.load(model, X), X))
    for forest in (treeviz.load(model, X), treeviz.load(json_path), treeviz.load(binary_path, X)):
        np.testing.assert_array_equal(forest.apply(samples), model.calc_leaf_indexes(samples))
        assert_same_predictions_as(forest, model, samples)
    assert_tree_file_round_trip(forest, samples)


@pytest.mark.parametrize(
    ("loss", "task"),
    [("Poisson", "regression"), ("MAE", "regression"), ("MultiClassOneVsAll", "multiclass"), ("Logloss", "binary")],
)
def test_predictions_match_with_only_numeric_features(loss, task):
    X, y = make_customers(task)
    X = select_numeric_columns(X)
    if task != "regression":
        y = y.map({0: "a", 1: "b", 2: "c"})
    model = make_estimator(catboost, "CatBoost", task, iterations=6, depth=3, loss_function=loss, **CATBOOST_OPTIONS)
    forest = treeviz.load(model.fit(X, y))
    samples = make_boundary_samples(forest, X)
    assert_same_predictions_as(forest, model, samples)
    np.testing.assert_array_equal(treeviz.load(model, tree=4).apply(samples), model.calc_leaf_indexes(samples)[:, 4])


def test_probability_threshold_applies_to_non_symmetric_trees():
    X, y = make_customers()
    X = select_numeric_columns(X)
    model = catboost.CatBoostClassifier(5, grow_policy="Depthwise", **CATBOOST_OPTIONS).fit(X, y)
    model.set_probability_threshold(0.3)
    assert_same_predictions_as(treeviz.load(model), model, X)


@pytest.mark.parametrize("grow_policy", GROW_POLICIES)
def test_node_values_are_weighted_means_of_training_predictions(grow_policy):
    model = catboost.CatBoostRegressor(grow_policy=grow_policy, **SMALL_MODEL_PARAMS)
    model.fit(X_UNIFORM, Y_REGRESSION, sample_weight=WEIGHTS)
    tree = treeviz.load(model, tree=0)
    leaves = np.array([tree.find_node(leaf_id) for leaf_id in model.calc_leaf_indexes(X_UNIFORM)[:, 0]])
    for node in np.flatnonzero(tree.topology.n_children):
        is_in_subtree = [node in tree.topology.include_ancestors(leaf) for leaf in leaves[:, None]]
        if any(is_in_subtree):
            expected = np.average(tree.outputs.values[leaves[is_in_subtree], 0], weights=WEIGHTS[is_in_subtree])
            assert tree.outputs.values[node, 0] == pytest.approx(expected, abs=1e-6)
    expected_base = np.average(model.predict(X_UNIFORM), weights=WEIGHTS)
    assert treeviz.explain(model, X_UNIFORM.iloc[0]).base == pytest.approx(expected_base)


@pytest.mark.parametrize("grow_policy", GROW_POLICIES)
@pytest.mark.parametrize(("loss", "y"), [("RMSE", Y_REGRESSION), ("Logloss", Y_BINARY), ("MultiClass", Y_MULTICLASS)])
def test_importance_equals_prediction_values_change(grow_policy, loss, y):
    X = X_UNIFORM.assign(b=(4 * X_UNIFORM.b).astype(int).astype(str))
    params = {"grow_policy": grow_policy, "loss_function": loss, "cat_features": ["b"], "one_hot_max_size": 9}
    model = catboost.CatBoost(SMALL_MODEL_PARAMS | params).fit(X, y, sample_weight=WEIGHTS)
    for source in (model, treeviz.to_json(model, X=X)):
        assert_importance_equals(source, model.get_feature_importance(), X, y)


@pytest.mark.parametrize("dtype", [bool, int, str])
def test_two_valued_categorical_feature_is_read_in_any_dtype(dtype):
    X = X_UNIFORM.assign(a=(X_UNIFORM.a > 0.5).astype(dtype))
    model = catboost.CatBoostRegressor(cat_features=["a"], **SMALL_MODEL_PARAMS).fit(X, Y_REGRESSION)
    forest = treeviz.load(model, X)
    np.testing.assert_allclose(forest.predict(X), model.predict(X))
    if dtype is bool:
        assert set(forest.features[0].categories) == {False, True}


@pytest.mark.parametrize("losses", [("RMSE", "RMSE"), ("RMSE", "MAE"), ("Poisson", "Poisson"), ("Logloss", "Logloss")])
def test_result_of_sum_models_loads(losses, tmp_path):
    summands = [
        catboost.CatBoost(SMALL_MODEL_PARAMS | {"loss_function": loss}).fit(X_UNIFORM, Y_BINARY) for loss in losses
    ]
    model = catboost.sum_models(summands, weights=[0.3, 0.9])
    model.save_model(str(tmp_path / "model.json"), format="json")
    for forest in (treeviz.load(model), treeviz.load(tmp_path / "model.json")):
        np.testing.assert_allclose(forest.predict_score(X_UNIFORM)[:, 0], model.predict(X_UNIFORM))
        assert forest.is_classifier == ("Logloss" in losses)
    if "Logloss" not in losses:
        np.testing.assert_allclose(treeviz.load(model).predict(X_UNIFORM), model.predict(X_UNIFORM))


class LogisticObjective:
    def calc_ders_range(self, scores, targets, weights):
        return [(target - 1 / (1 + np.exp(-score)), -0.25) for score, target in zip(scores, targets)]


@pytest.mark.filterwarnings("ignore:Failed to import numba")
@pytest.mark.parametrize(
    ("estimator_class", "params", "y"),
    [
        (catboost.CatBoostClassifier, {"loss_function": LogisticObjective(), "eval_metric": "Logloss"}, Y_BINARY),
        (catboost.CatBoostClassifier, {}, 1.5 * Y_BINARY),
        (catboost.CatBoostClassifier, {"class_names": [5, 2]}, 3 * Y_BINARY + 2),
        (catboost.CatBoostClassifier, {"loss_function": "MultiClass", "class_names": [7, 1, 0]}, Y_BINARY),
        (catboost.CatBoostClassifier, {"loss_function": "MultiClass", "classes_count": 5}, 2 * Y_MULTICLASS),
        (catboost.CatBoostRegressor, {"objective": "Tweedie:variance_power=1.5"}, Y_REGRESSION),
        (catboost.CatBoostRegressor, {"ignored_features": ["a"]}, Y_REGRESSION),
    ],
)
def test_predictions_have_the_labels_and_dtype_of_the_estimator(estimator_class, params, y):
    model = estimator_class(**SMALL_MODEL_PARAMS, **params).fit(X_UNIFORM, y)
    actual = treeviz.load(model).predict(X_UNIFORM)
    expected = model.predict(X_UNIFORM).ravel()
    np.testing.assert_allclose(actual, expected)
    assert actual.dtype.kind == expected.dtype.kind


def test_binary_file_keeps_the_exponential_link(tmp_path):
    model = catboost.CatBoostRegressor(loss_function="Poisson", **SMALL_MODEL_PARAMS).fit(X_UNIFORM, Y_REGRESSION)
    model.save_model(str(tmp_path / "model.cbm"))
    np.testing.assert_allclose(treeviz.load(tmp_path / "model.cbm").predict(X_UNIFORM), model.predict(X_UNIFORM))
