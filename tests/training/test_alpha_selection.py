"""Selection of a two-class default tree's size by held-out ROC AUC."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score

import treeviz
from treeviz.analysis import losses, pruning
from treeviz.training.alpha_selection import _RELATIVE_ALPHAS, FoldTree, _count_discordant_pairs


def make_logistic_samples(n_samples, coefficients, intercept, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_samples, len(coefficients)))
    return X, rng.random(n_samples) < 1 / (1 + np.exp(-intercept - X @ coefficients))


@pytest.mark.parametrize("is_weighted", [False, True])
def test_discordant_pairs_match_sklearn_auc_at_each_alpha(is_weighted):
    X, y = make_classification(600, 6, flip_y=0.3, random_state=0)
    tree = treeviz.fit(X[:400], y[:400], min_samples_leaf=5)
    X_test, y_test = X[400:], y[400:]
    weights = np.random.default_rng(0).random(200) if is_weighted else None
    fold = FoldTree(tree, tree.router.route_samples(X_test), y_test[:, None], weights)
    discordant_pairs, total_pairs = _count_discordant_pairs(fold)
    expected_aucs = []
    for alpha in _RELATIVE_ALPHAS[::8]:
        subtree = pruning.prune_by_cost_complexity(losses.use_ranking_impurity(tree), alpha)
        expected_aucs.append(roc_auc_score(y_test, subtree.predict_proba(X_test)[:, 1], sample_weight=weights))
    assert len(set(expected_aucs)) > 4
    np.testing.assert_allclose(1 - discordant_pairs[::8] / total_pairs, expected_aucs)


def test_ranking_impurity_decrease_of_a_stump_is_twice_its_auc_gain():
    X, y = make_logistic_samples(500, [1, 0.5], intercept=-2, seed=0)
    stump = treeviz.fit(X, y, max_depth=1)
    decrease = pruning.compute_impurity_decreases(losses.use_ranking_impurity(stump))[0]
    assert decrease == pytest.approx(2 * (roc_auc_score(y, stump.predict_proba(X)[:, 1]) - 0.5))


def test_large_noisy_table_gets_a_small_tree_for_every_seed():
    leaf_counts = []
    for seed in range(5):
        X, y = make_logistic_samples(5000, [1.2, 0.8, 0.5, 0.3, 0.2, 0], intercept=-1.5, seed=seed)
        leaf_counts.append(treeviz.fit(X, y).n_leaves)
    assert 10 <= min(leaf_counts) <= max(leaf_counts) <= 24


def test_small_imbalanced_table_keeps_the_splits_that_improve_the_ranking():
    aucs = []
    for seed in range(5):
        X, y = make_logistic_samples(6000, [0.5] * 6 + [0] * 14, intercept=-2.2, seed=seed)
        aucs.append(roc_auc_score(y[1000:], treeviz.fit(X[:1000], y[:1000]).predict_proba(X[1000:])[:, 1]))
    assert np.mean(aucs) > 0.63


def test_many_leaves_are_kept_if_they_improve_accuracy():
    X, y = make_classification(30_000, 10, n_informative=8, n_clusters_per_class=4, random_state=0)
    tree = treeviz.fit(X[:20_000], y[:20_000])
    accuracy = np.mean(tree.predict(X[20_000:]) == y[20_000:])
    assert accuracy > np.mean(tree.unpruned.predict(X[20_000:]) == y[20_000:]) - 0.005


@pytest.mark.parametrize("engine", ["cart", "sklearn"])
@pytest.mark.parametrize("n_positive", [1, 2, 4])
def test_folds_without_a_positive_sample_are_tolerated(n_positive, engine):
    X, y = np.arange(60.0)[:, None], np.arange(60) < n_positive
    assert treeviz.fit(X, y, engine=engine).n_leaves <= 2


@pytest.mark.parametrize("seed", range(3))
def test_small_positive_segment_is_kept_beside_a_larger_effect(seed):
    rng = np.random.default_rng(seed)
    X = rng.random((6000, 4))
    is_in_segment = (X[:, 0] > 0.98) & (X[:, 1] < 0.5)
    y = is_in_segment | (rng.random(6000) < np.where(X[:, 1] > 0.5, 0.4, 0.1))
    assert treeviz.fit(X, y).predict(X[is_in_segment]).mean() > 0.9
