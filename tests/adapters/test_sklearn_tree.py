"""scikit-learn's single trees, compared with their own leaves, paths and predictions."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, ExtraTreeClassifier
from support.output_parsers import extract_svg_texts, find_matching_rule_ids
from support.tables import HAS_NATIVE_CATEGORIES, make_random_model, make_threshold_samples

import treeviz


@pytest.mark.parametrize("seed", range(40))
def test_leaves_and_predictions_match_on_and_beside_every_threshold(seed):
    model, X, _ = make_random_model(seed)
    samples = np.vstack([X, make_threshold_samples(model, X)])
    tree = treeviz.load(model)
    np.testing.assert_array_equal(tree.apply(samples), model.apply(samples))
    np.testing.assert_array_equal(tree.predict(samples), model.predict(samples))
    if tree.is_classifier:
        np.testing.assert_allclose(tree.predict_proba(samples), model.predict_proba(samples))


@pytest.mark.parametrize("seed", range(8))
def test_explained_path_matches_decision_path(seed):
    model, X, _ = make_random_model(seed)
    samples = make_threshold_samples(model, X)[::23]
    tree = treeviz.load(model)
    for sample, expected_path in zip(samples, model.decision_path(samples)):
        assert sorted(treeviz.explain(tree, sample).path) == sorted(expected_path.indices)


def label_cities(frame):
    return frame.assign(city=frame.city.map("c{:.0f}".format, na_action="ignore"))


@pytest.mark.parametrize("estimator_class", [DecisionTreeClassifier, ExtraTreeClassifier])
@pytest.mark.parametrize("seed", range(4))
def test_leaves_match_for_native_or_integer_coded_categories(estimator_class, seed):
    rng = np.random.default_rng(seed)
    X_train = pd.DataFrame({"city": rng.integers(0, 40, 300), "size": rng.random(300)})
    X_test = pd.DataFrame({"city": [*range(42), np.nan], "size": 0.5})
    model = estimator_class(random_state=seed)
    if HAS_NATIVE_CATEGORIES:
        model.set_params(categorical_features=["city"])
        X_train = label_cities(X_train)
        X_test = label_cities(X_test)
    model.fit(X_train, rng.integers(0, 2, 300))
    samples = pd.concat([X_train, X_test])
    tree = treeviz.load(model, samples)
    np.testing.assert_array_equal(tree.apply(samples), model.apply(samples))
    rules = treeviz.to_rules(tree)
    assert (" city ≤ " not in rules) == HAS_NATIVE_CATEGORIES
    assert "city is " in rules
    for (_, sample), expected_leaf in zip(X_test.iterrows(), model.apply(X_test)):
        assert find_matching_rule_ids(rules, sample) == [expected_leaf]


def test_columns_are_matched_by_name_in_any_order_and_container():
    X = pd.DataFrame(np.random.default_rng(0).random((50, 3)), columns=["a", "b", "c"])
    model = DecisionTreeRegressor().fit(X, X.a - X.c)
    for samples in (X[["c", "a", "b"]], pl.from_pandas(X), X.to_dict("records"), X.to_numpy()):
        np.testing.assert_array_equal(treeviz.load(model).predict(samples), model.predict(X))


def test_feature_names_come_from_any_iterable_or_from_the_samples():
    X = pd.DataFrame({"age": [1, 2, 3, 4], "height": 0})
    model = DecisionTreeClassifier().fit(X.to_numpy(), [0, 0, 1, 1])
    for feature_names in (X.columns, tuple(X), np.array(list(X)), iter(X)):
        assert "IF age ≤ 2.5" in treeviz.to_rules(model, feature_names=feature_names)
    assert "IF (age is 1 or 2)" in treeviz.to_rules(model, X=X)
    with pytest.raises(treeviz.TreevizError, match="1 names, but the model has 2 features"):
        treeviz.load(model, feature_names=["age"])


@pytest.mark.parametrize("labels", [["no", "yes"], [1, 2], [False, True]])
def test_class_labels_are_preserved_and_can_be_renamed(labels):
    model = DecisionTreeClassifier().fit([[0], [1]], labels)
    assert treeviz.load(model).predict([[0], [1]]).tolist() == labels
    assert f"> 0.5 THEN {labels[1]} " in treeviz.to_rules(model)
    assert "> 0.5 THEN high " in treeviz.to_rules(model, class_names={labels[1]: "high", labels[0]: "low"})
    assert "> 0.5 THEN high " in treeviz.to_rules(model, class_names=["low", "high"])


def test_bootstrapped_member_keeps_its_training_counts():
    X = np.random.default_rng(0).random((100, 2))
    y = (X[:, 0] > 0.5).astype(int)
    member = RandomForestClassifier(1, random_state=0).fit(X, y).estimators_[0]
    root_text = extract_svg_texts(treeviz.to_svg(member, X=X, y=y))[0]
    assert f" {member.tree_.n_node_samples[0]} rows" in root_text
    assert "weighted" in root_text
    assert "given: 100 rows" in root_text


def test_member_of_a_forest_takes_its_labels_from_y():
    X = pd.DataFrame({"x": range(10)})
    y = [1] * 5 + [2] * 5
    member = RandomForestClassifier(1, bootstrap=False).fit(X, y).estimators_[0]
    assert treeviz.load(member, X, y).predict(X).tolist() == y
    assert "THEN class index 0" in treeviz.to_rules(member)


def test_unknown_label_in_y_raises():
    model = DecisionTreeClassifier().fit([[0], [1]], ["no", "yes"])
    with pytest.raises(treeviz.TreevizError, match="'nope' is not one of the model's classes"):
        treeviz.load(model, [[0], [1]], ["nope", "yes"])


def test_columns_named_from_x1_are_not_matched_to_default_feature_names():
    X = pd.DataFrame(np.random.default_rng(0).random((50, 3)), columns=["x1", "x2", "x3"])
    model = DecisionTreeRegressor().fit(X.to_numpy(), X.x2)
    np.testing.assert_array_equal(treeviz.load(model).predict(X), model.predict(X.to_numpy()))
    assert treeviz.explain(model, X.iloc[7]).leaf == model.apply(X.to_numpy())[7]
    with pytest.raises(treeviz.TreevizError, match="The row has no 'b'"):
        treeviz.explain(model, {"p": 0, "q": 0, "r": 0}, feature_names=["a", "b", "c"])


def test_explain_accepts_a_sample_in_any_container():
    X = pd.DataFrame({"is new": [True, False, True], "size": [1, 2, 3]})
    model = DecisionTreeClassifier().fit(X, [0, 1, 2])
    equal_samples = [
        X.to_records(index=False)[2],
        list(X.itertuples(index=False))[2],
        pl.Series([1, 3]),
        {"is new": "True", "size": 3},
    ]
    assert [treeviz.explain(model, sample).prediction for sample in equal_samples] == [2] * 4


@pytest.mark.parametrize(
    "model",
    [DecisionTreeClassifier(class_weight="balanced", max_depth=1), DecisionTreeRegressor(criterion="absolute_error")],
)
def test_training_features_with_different_targets_are_labeled_as_given(model):
    X = np.arange(20)[:, None] // 2
    y = np.arange(20) // 13
    model.fit(X, y)
    assert "given" not in treeviz.to_text(model, X=X, y=y)
    assert "given" in treeviz.to_text(model, X=X, y=1 - y)


@pytest.mark.parametrize("estimator_class", [DecisionTreeClassifier, partial(RandomForestClassifier, 3)])
def test_leaves_match_for_a_large_array_in_any_memory_layout(estimator_class):
    rng = np.random.default_rng(0)
    X = np.where(rng.random((140_001, 4)) < 0.05, np.nan, rng.normal(size=(140_001, 4)))
    model = estimator_class(random_state=0).fit(X[:500], rng.integers(0, 3, 500))
    converted = treeviz.load(model)
    X_fortran = np.asfortranarray(X)
    for samples in (X, X_fortran, X[::-2], X_fortran[7:8], X.astype(np.float32), X[:20_000, ::-1]):
        np.testing.assert_array_equal(converted.apply(samples), model.apply(samples))
