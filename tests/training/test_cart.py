"""The CART learner, compared with a brute-force search, scikit-learn and published results."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.brute_force import compute_gain, compute_impurity, find_best_split_by_feature, get_sample_masks_by_node
from support.output_parsers import ALL_FORMATS, find_matching_rule_ids
from support.tables import make_mixed_table, make_tennis_table

import treeviz
from treeviz.training.cart import search

# Pairs of a criterion and a number of classes, which is 0 for regression.
TASKS = [
    ("gini", 2),
    ("gini", 3),
    ("gini", 8),
    ("entropy", 2),
    ("entropy", 5),
    ("squared_error", 0),
    ("absolute_error", 0),
]


def make_mixed_type_data(seed, n_classes, n_samples=45):
    """Return X, y and weights. An odd `seed` gives missing values, and a multiple of 3 gives unequal weights."""
    rng = np.random.default_rng(seed)
    missing_rate = 0.2 if seed % 2 else 0.0

    def add_missing_values(values):
        return pd.Series(values).mask(rng.random(n_samples) < missing_rate)

    X = pd.DataFrame(
        {
            "continuous": add_missing_values(rng.normal(size=n_samples)),
            "discrete": add_missing_values(rng.integers(0, 4, n_samples).astype(float)),
            "nominal": add_missing_values(rng.choice(list("abcdef"), n_samples)),
            "ordinal": add_missing_values(
                pd.Categorical(rng.choice(list("ABCD"), n_samples), list("CADB"), ordered=True)
            ),
        }
    )
    y = rng.integers(0, n_classes, n_samples) if n_classes else rng.normal(size=n_samples).round(1)
    sample_weight = rng.uniform(0.1, 5, n_samples) if seed % 3 == 0 else np.ones(n_samples)
    return X, y, sample_weight


def make_float32_data(seed, n_classes, n_samples=1500):
    """Return X, y and weights, with feature values that are exact in scikit-learn's float32."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_samples, 5)).astype(np.float32).astype(float)
    X[:, 1] = X[:, 1].round()
    X[rng.random(n_samples) < 0.2, 2] = np.nan
    signal = np.nansum(X, axis=1) + rng.normal(size=n_samples)
    y = signal.argsort().argsort() * n_classes // n_samples if n_classes else signal
    # Distinct weights prevent ties, which scikit-learn would break at random.
    return X, y, rng.uniform(0.5, 2, n_samples)


def make_sklearn_tree(n_classes, **params):
    return DecisionTreeClassifier(**params) if n_classes else DecisionTreeRegressor(**params)


def get_child_positions(tree, node, sample_masks):
    """Return the child that receives each sample of `node`."""
    first_child = tree.topology.first_child
    return sample_masks[first_child[node] : first_child[node + 1]].argmax(axis=0)[sample_masks[node]]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("criterion", "n_classes"), TASKS)
def test_every_split_has_the_maximum_gain(criterion, n_classes, seed):
    X, y, sample_weight = make_mixed_type_data(seed, n_classes)
    constraints = {"min_samples_leaf": 4 if seed in (2, 3) else 1, "multiway": seed == 5}
    tree = treeviz.fit(X, y, criterion=criterion, sample_weight=sample_weight, max_depth=4, **constraints)
    sample_masks = get_sample_masks_by_node(tree, X)
    assert sample_masks.sum(axis=1).tolist() == tree.training.n_node_samples.tolist()
    assert tree.n_nodes > 4
    for node, mask in enumerate(sample_masks):
        node_y, node_weights = y[mask], sample_weight[mask]
        expected_impurity = compute_impurity(criterion, node_y, node_weights)
        assert tree.training.impurity[node] == pytest.approx(expected_impurity, abs=1e-12)
        best_splits = find_best_split_by_feature(criterion, X[mask], node_y, node_weights, **constraints)
        if tree.topology.n_children[node]:
            actual_gain = compute_gain(criterion, node_y, node_weights, get_child_positions(tree, node, sample_masks))
            assert actual_gain == pytest.approx(max(gain for gain, _ in best_splits.values()), abs=1e-9)
        elif best_splits and tree.topology.depth[node] != 4:
            assert len(set(node_y)) == 1


@pytest.mark.parametrize(("criterion", "n_classes"), [("gini", 2), ("entropy", 2), ("squared_error", 0), ("gini", 3)])
def test_best_subset_of_many_categories_is_found(criterion, n_classes):
    rng = np.random.default_rng(1)
    n_categories = 10 if n_classes == 3 else 12
    X = pd.DataFrame({"category": rng.choice(list("abcdefghijkl")[:n_categories], 150)})
    y = rng.integers(0, n_classes, 150) if n_classes else rng.normal(size=150)
    sample_weight = rng.random(150)
    tree = treeviz.fit(X, y, criterion=criterion, max_depth=1, sample_weight=sample_weight)
    expected_gain, _ = find_best_split_by_feature(criterion, X, y, sample_weight)["category"]
    assert compute_gain(criterion, y, sample_weight, tree.apply(X)) == pytest.approx(expected_gain)


@pytest.mark.parametrize("criterion", ["gini", "absolute_error"])
def test_sorting_heuristic_separates_pure_groups_of_categories(criterion):
    X = pd.DataFrame({"category": [f"w{index % 90}" for index in range(900)]})
    y = np.arange(900) % 90 % 3
    assert (treeviz.fit(X, y, criterion=criterion, max_leaf_nodes=3).predict(X) == y).all()


@pytest.mark.parametrize("seed", range(6))
def test_gain_ratio_selects_among_features_with_at_least_average_gain(seed):
    X, y, sample_weight = make_mixed_type_data(seed, 3)
    multiway = seed < 4
    tree = treeviz.fit(X, y, criterion="gain_ratio", multiway=multiway, sample_weight=sample_weight, max_depth=1)
    best_splits = find_best_split_by_feature("entropy", X, y, sample_weight, multiway=multiway)
    mean_gain = np.mean([gain for gain, _ in best_splits.values()])
    gain_ratios = {
        name: gain / compute_impurity("entropy", child_by_sample.astype(int), sample_weight)
        for name, (gain, child_by_sample) in best_splits.items()
        if gain >= mean_gain
    }
    assert tree.features[tree.splits.feature[0]].name == max(gain_ratios, key=gain_ratios.get)


@pytest.mark.parametrize(
    "params",
    [
        {"max_depth": 4, "min_samples_leaf": 20},
        {"max_leaf_nodes": 14},
        {"min_samples_split": 0.2, "min_samples_leaf": 0.02},
        {"min_impurity_decrease": 0.01, "min_samples_leaf": 20},
        {"min_weight_fraction_leaf": 0.05},
    ],
    ids=str,
)
@pytest.mark.parametrize(("criterion", "n_classes"), TASKS)
def test_tree_matches_sklearn(criterion, n_classes, params):
    X, y, sample_weight = make_float32_data(n_classes, n_classes)
    if criterion == "absolute_error":
        X = np.nan_to_num(X)
    if n_classes == 3:
        params = {**params, "class_weight": "balanced"}
    model = make_sklearn_tree(n_classes, criterion=criterion, **params).fit(X, y, sample_weight=sample_weight)
    tree = treeviz.fit(X, y, criterion=criterion, sample_weight=sample_weight, **params)
    node_ids = tree.topology.ids
    np.testing.assert_array_equal(tree.apply(X), model.apply(X))
    np.testing.assert_allclose(tree.training.impurity, model.tree_.impurity[node_ids], atol=1e-9)
    np.testing.assert_allclose(tree.outputs.values, model.tree_.value[node_ids, 0], atol=1e-9)
    # scikit-learn stores the threshold -2 at a leaf.
    thresholds = np.where(tree.topology.n_children, tree.splits.threshold, -2)
    np.testing.assert_allclose(thresholds, model.tree_.threshold[node_ids])


@pytest.mark.parametrize(("criterion", "n_classes"), TASKS[1:])
def test_multi_target_tree_matches_sklearn(criterion, n_classes):
    X, y, sample_weight = make_float32_data(0, n_classes, n_samples=600)
    y = np.column_stack([y, X[:, 0] > 0.5])
    X = np.nan_to_num(X)
    params = {"criterion": criterion, "max_depth": 3, "min_samples_leaf": 25}
    model = make_sklearn_tree(n_classes, **params).fit(X, y, sample_weight=sample_weight)
    tree = treeviz.fit(X, y, sample_weight=sample_weight, **params)
    np.testing.assert_allclose(tree.predict(X), model.predict(X))
    np.testing.assert_allclose(tree.training.impurity, model.tree_.impurity[tree.topology.ids], atol=1e-9)


def test_zero_weights_match_sklearn():
    X, y, sample_weight = make_float32_data(0, 2, n_samples=300)
    sample_weight[(y == 1) & (np.arange(300) % 3 > 0)] = 0
    params = {"class_weight": "balanced", "min_samples_leaf": 0.1}
    tree = treeviz.fit(X, y, sample_weight=sample_weight, **params)
    model = DecisionTreeClassifier(**params).fit(X, y, sample_weight=sample_weight)
    X_weighted = X[sample_weight > 0]
    np.testing.assert_allclose(tree.predict_proba(X_weighted), model.predict_proba(X_weighted))
    assert f"{np.sum(sample_weight == 0)} of 300 samples, whose weight is 0" in tree.notes[0]
    assert "given" not in treeviz.to_text(tree)


@pytest.mark.slow
@pytest.mark.parametrize(("criterion", "n_classes"), [("gini", 2), ("entropy", 5), ("gini", 8), ("squared_error", 0)])
def test_tree_of_a_million_samples_matches_sklearn(criterion, n_classes):
    X, y, _ = make_float32_data(0, n_classes, n_samples=1_000_000)
    # scikit-learn treats values that differ by less than 1e-7 as equal.
    X = (X * 4096).round()
    model = make_sklearn_tree(n_classes, criterion=criterion, max_depth=4).fit(X, y)
    np.testing.assert_array_equal(treeviz.fit(X, y, criterion=criterion, max_depth=4).apply(X), model.apply(X))


@pytest.mark.parametrize("engine", ["cart", "sklearn"])
@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
def test_large_target_offset_changes_no_split(criterion, engine):
    rng = np.random.default_rng(0)
    X = rng.random((500, 3))
    y = 1e9 + 1e-3 * ((X[:, 0] > 0.4) + rng.normal(size=500))
    params = {"criterion": criterion, "max_depth": 5, "min_samples_leaf": 9, "engine": engine}
    offset_tree = treeviz.fit(X, y, **params)
    centered_tree = treeviz.fit(X, y - 1e9, **params)
    np.testing.assert_array_equal(offset_tree.apply(X), centered_tree.apply(X))
    np.testing.assert_allclose(offset_tree.training.impurity, centered_tree.training.impurity, rtol=1e-9)


def test_thresholds_have_float64_precision():
    X = np.array([[1.0], [np.nextafter(1, 2)], [1.7e9 + 1], [1.7e9 + 2], [-1e308], [1e308]])
    assert treeviz.fit(X, list("abcdef"), max_depth=None).predict(X).tolist() == list("abcdef")


def test_tie_selects_the_first_feature_and_the_lowest_threshold():
    table = {"b": [4, 3, 2, 1], "a": [1, 2, 3, 4], "category": list("pqrs"), "y": [0, 1, 1, 0]}
    assert "IF b is 1 THEN" in treeviz.to_rules(treeviz.fit(table, "y", max_depth=1, ignore="category"))


def test_tie_selects_the_feature_with_the_best_ancestor_scores():
    # Both features separate the last two samples, but only the second is informative about the others.
    table = {"noise": [1, 2, 1, 2, 1, 2], "signal": [1, 1, 1, 1, 2, 3], "y": list("aaaabc")}
    assert "noise" not in treeviz.to_rules(treeviz.fit(table, "y"))


@pytest.mark.parametrize("seed", range(4))
def test_tree_is_independent_of_sample_order_and_block_size(seed, monkeypatch):
    table = make_mixed_table(seed, n_samples=400)
    expected_tree = treeviz.fit(table, "y", max_depth=None)
    monkeypatch.setattr(search, "_BLOCK_SIZE", 300)
    shuffled_tree = treeviz.fit(table.sample(frac=1, random_state=seed), "y", max_depth=None)
    np.testing.assert_array_equal(shuffled_tree.apply(table), expected_tree.apply(table))


@pytest.mark.parametrize("seed", range(4))
def test_rules_of_subset_and_multiway_splits_match_the_routing(seed):
    table = make_mixed_table(seed, n_samples=100)
    tree = treeviz.fit(table, "y", max_depth=None, multiway=seed > 1)
    rules = treeviz.to_rules(tree)
    matching_ids = [find_matching_rule_ids(rules, row) for row in table.to_dict("records")]
    assert matching_ids == [[leaf_id] for leaf_id in tree.apply(table)]
    for render in ALL_FORMATS:
        options = {} if render in (treeviz.to_rules, treeviz.to_json) else {"depth": 2}
        assert render(tree, row=table.iloc[0], **options)


def test_unseen_and_missing_values_go_to_the_largest_child():
    tree = treeviz.fit({"category": list("aabbbc"), "y": list("xxyyyz")}, "y", multiway=True)
    assert tree.predict({"category": ["new", None]}).tolist() == ["y", "y"]


def test_multiway_split_that_exceeds_max_leaf_nodes_is_not_selected():
    table = {"category": list("abcdef") * 10, "x": [0, 1, 0, 1, 0, 0] * 10, "y": [0, 1] * 30}
    tree = treeviz.fit(table, "y", multiway=True, max_leaf_nodes=4)
    assert tree.features[tree.splits.feature[0]].name == "x"


def test_min_gain_is_not_weighted_by_node_size():
    X, y = make_classification(400, random_state=0)
    tree = treeviz.fit(X, y, min_gain=0.05)
    sample_masks = get_sample_masks_by_node(tree, X)
    for node in np.flatnonzero(tree.topology.n_children):
        node_y = y[sample_masks[node]]
        assert compute_gain("gini", node_y, np.ones(len(node_y)), get_child_positions(tree, node, sample_masks)) >= 0.05
    assert 1 < tree.n_leaves < treeviz.fit(X, y, min_gain=0.001).n_leaves


def test_max_features_depends_on_random_state_and_skips_constant_features():
    X, y = make_classification(200, random_state=0)
    X = np.hstack([X, np.zeros((200, 60))])
    tree, same_seed_tree, other_seed_tree = (
        treeviz.fit(X, y, max_features=1, max_depth=None, random_state=seed) for seed in (0, 0, 1)
    )
    assert treeviz.to_rules(tree) == treeviz.to_rules(same_seed_tree)
    assert treeviz.to_rules(tree) != treeviz.to_rules(other_seed_tree)
    assert (other_seed_tree.predict(X) == y).all()


def test_tree_of_depth_2000_is_grown():
    X = np.arange(2001.0)[:, None]
    assert treeviz.fit(X, np.arange(2001) % 2, max_depth=None).depth == 2000


@pytest.mark.parametrize("criterion", ["entropy", "gain_ratio"])
def test_play_tennis_tree_matches_quinlan(criterion):
    table = make_tennis_table()
    tree = treeviz.fit(table, "play", criterion=criterion, multiway=True)
    assert "entropy 0.940 · gain 0.247" in treeviz.to_text(tree)
    assert [rule.split(" IF ")[1].split(" (")[0] for rule in treeviz.to_rules(tree).splitlines()] == [
        "Outlook is O THEN Y",
        "Outlook is R AND Wind is S THEN N",
        "Outlook is R AND Wind is W THEN Y",
        "Outlook is S AND Humidity is H THEN N",
        "Outlook is S AND Humidity is N THEN Y",
    ]
    for name, expected_gain in (("Humidity", "0.152"), ("Wind", "0.048"), ("Temperature", "0.029")):
        single_feature_tree = treeviz.fit(table, "play", criterion=criterion, multiway=True, features=name)
        assert f"gain {expected_gain}" in treeviz.to_text(single_feature_tree)
