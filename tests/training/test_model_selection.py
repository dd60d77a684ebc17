"""Size selection in `fit`: the default tree, cross-validated pruning and reduced-error pruning."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, make_classification
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.datasets import make_dataset
from support.tables import make_patients

import treeviz
from treeviz.exceptions import use_command_line_spelling
from treeviz.schema.features import MIN_GROUP_SIZE
from treeviz.training.cross_validation import make_stratified_folds

X_NOISY, Y_NOISY = make_classification(600, 6, flip_y=0.3, random_state=0)


def make_risk_table():
    """Return 300 rows with 32 of 74 positive where both of two symptoms are present, and 12 of 226 elsewhere."""
    groups = [(0, 0, 78, 3), (0, 1, 79, 3), (1, 0, 69, 6), (1, 1, 74, 32)]
    rows = [
        (symptom_0, symptom_1, index < n_positive)
        for symptom_0, symptom_1, n_rows, n_positive in groups
        for index in range(n_rows)
    ]
    table = pd.DataFrame(rows, columns=["symptom_0", "symptom_1", "ill"])
    noise = np.random.default_rng(0).integers(2, size=(len(table), 8))
    return table.assign(**{f"symptom_{index}": values for index, values in enumerate(noise.T, start=2)})


def get_leaf_sizes(tree):
    return tree.training.n_node_samples[tree.topology.n_children == 0]


def test_default_tree_is_small_and_generalizes():
    X, y = load_breast_cancer(return_X_y=True)
    tree = treeviz.fit(X[::2], y[::2])
    assert tree.n_leaves < 12
    assert np.mean(tree.predict(X[1::2]) == y[1::2]) > 0.9
    assert "cross-validation" in tree.notes[0]
    assert "max_depth=None" in tree.notes[0]
    assert treeviz.evaluate(treeviz.fit(make_patients(), "Drug")).accuracy == 1


def test_size_note_uses_flags_on_the_command_line():
    with use_command_line_spelling():
        tree = treeviz.fit(X_NOISY, Y_NOISY)
    assert "--max-depth none" in tree.notes[0]
    assert "max_depth" not in tree.notes[0]


def test_default_tree_finds_a_rare_risk_but_not_noise():
    rng = np.random.default_rng(0)
    X = rng.random((20_000, 3))
    tree = treeviz.fit(X, rng.random(20_000) < np.where(X[:, 1] > 0.8, 0.1, 0.01))
    assert 2 <= tree.n_leaves <= 4
    assert tree.splits.feature[0] == 1
    assert "hold-out validation (15,000 training and 5,000 validation samples)" in tree.notes[0]
    noise_tree = treeviz.fit(X[:2000], rng.normal(size=2000))
    assert noise_tree.n_leaves == 1
    assert "pruned" in treeviz.to_text(noise_tree)


@pytest.mark.parametrize("params", [{"max_depth": None}, {"min_samples_leaf": 1}, {"ccp_alpha": 0}, {"min_gain": 0}])
def test_any_size_parameter_disables_size_selection(params):
    tree = treeviz.fit(X_NOISY, Y_NOISY, **params)
    np.testing.assert_array_equal(tree.predict(X_NOISY), Y_NOISY)
    assert not tree.notes


def test_split_that_changes_only_the_risk_is_kept_for_every_seed():
    table = make_risk_table()
    is_high_risk = (table.symptom_0 & table.symptom_1).astype(bool)
    leaf_counts = []
    for seed in range(3):
        tree = treeviz.fit(table, "ill", random_state=seed)
        leaves = tree.apply(table)
        assert set(leaves[is_high_risk]).isdisjoint(leaves[~is_high_risk])
        leaf_counts.append(tree.n_leaves)
    assert len(set(leaf_counts)) == 1
    assert leaf_counts[0] <= 6


def test_imbalanced_target_is_ranked_as_well_as_by_a_tuned_sklearn_tree():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(12_000, 5))
    probability = 1 / (1 + np.exp(3.5 - X[:, 0] - 0.7 * X[:, 1]))
    y = rng.random(len(X)) < probability
    tree = treeviz.fit(X[:3000], y[:3000])
    auc = roc_auc_score(y[3000:], tree.predict_proba(X[3000:])[:, 1])
    grid = {"max_leaf_nodes": [4, 8, 16, 32], "min_samples_leaf": [5, 50]}
    search = GridSearchCV(DecisionTreeClassifier(random_state=0), grid, scoring="roc_auc").fit(X[:3000], y[:3000])
    assert auc > search.score(X[3000:], y[3000:]) - 0.02
    assert tree.n_leaves <= 16
    assert get_leaf_sizes(tree).min() >= 30


@pytest.mark.parametrize("n_flipped", [0, 10])
def test_small_pure_group_gets_its_own_leaf(n_flipped):
    X = np.random.default_rng(0).random((2000, 3))
    is_in_group = X[:, 0] > np.sort(X[:, 0])[-16]
    y = is_in_group.copy()
    y[:n_flipped] = True
    assert (treeviz.fit(X, y).predict(X) == is_in_group).all()


@pytest.mark.parametrize("seed", range(4))
def test_noise_target_is_not_split(seed):
    rng = np.random.default_rng(seed)
    assert treeviz.fit(rng.random((600, 5)), rng.random(600) < 0.2).n_leaves == 1


@pytest.mark.parametrize("n_samples", [6, 10, 29, 30, 200])
@pytest.mark.parametrize(
    "params",
    [{}, {"multiway": True}, {"engine": "sklearn"}, {"max_depth": "auto", "min_samples_leaf": 2}],
    ids=str,
)
def test_regression_leaves_have_the_minimum_group_size(n_samples, params):
    index = np.arange(n_samples)
    X = pd.DataFrame({"x": np.sqrt(index), "group": np.where(index < 2, "rare", np.where(index % 2, "a", "b"))})
    y = index**2 + np.where(index < 2, -99.5, 0.5)
    tree = treeviz.fit(X, y, task="regression", **params)
    assert get_leaf_sizes(tree).min() >= MIN_GROUP_SIZE
    assert (tree.n_leaves > 1) == (n_samples >= 2 * MIN_GROUP_SIZE)


@pytest.mark.parametrize("seed", range(3))
def test_high_cardinality_feature_is_used_only_if_informative(seed):
    rng = np.random.default_rng(seed)
    city = rng.integers(0, 300, 4000)
    shop = rng.integers(0, 30, 4000)
    months = rng.integers(0, 72, 4000)
    risk = 0.1 + np.where(months < 20, 0.3, 0) + np.where(shop % 3 == 0, 0.35, 0)
    table = pd.DataFrame({"city": city, "shop": shop, "months": months, "y": rng.random(4000) < risk})
    tree = treeviz.fit(table, "y", categorical=["city", "shop"])
    assert {tree.features[index].name for index in tree.used_features} == {"shop", "months"}
    assert any(note.startswith("Did not split on 'city':") for note in tree.notes)
    assert np.abs(tree.predict_proba(table)[:, 1] - risk).mean() < 0.04


@pytest.mark.parametrize("engine", ["cart", "sklearn"])
def test_cross_validated_pruning_matches_refitting_for_every_alpha(engine):
    X, y = load_diabetes(return_X_y=True)
    params = {"min_samples_leaf": 20, "engine": engine}
    path_alphas = treeviz.pruning_path(treeviz.fit(X, y, **params)).ccp_alphas
    alphas = np.sqrt(path_alphas[1:] * path_alphas[:-1])
    folds = make_stratified_folds(make_dataset(X, y), 5, random_state=0)
    errors = np.zeros((len(alphas), len(y)))
    for (alpha_index, alpha), (train_indices, test_indices) in product(enumerate(alphas), folds):
        model = DecisionTreeRegressor(min_samples_leaf=20, ccp_alpha=alpha, random_state=0)
        model.fit(X[train_indices], y[train_indices])
        errors[alpha_index, test_indices] = (model.predict(X[test_indices]) - y[test_indices]) ** 2
    mean_errors = errors.mean(axis=1)
    standard_error = errors[mean_errors.argmin()].std() / len(y) ** 0.5
    expected_alpha = alphas[mean_errors <= mean_errors.min() + standard_error].max()
    expected_model = DecisionTreeRegressor(min_samples_leaf=20, ccp_alpha=expected_alpha).fit(X, y)
    np.testing.assert_allclose(treeviz.fit(X, y, prune="cv", **params).predict(X), expected_model.predict(X))


def test_reduced_error_pruning_excludes_the_validation_samples_from_training():
    tree = treeviz.fit(X_NOISY, Y_NOISY, prune="reduced_error", validation_size=0.4)
    assert tree.training.n_node_samples[0] == 360
    assert treeviz.evaluate(tree).training.rows == 360
    assert "on 240 validation samples" in tree.notes[0]
