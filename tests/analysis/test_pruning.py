"""Pruning of fitted trees."""

from itertools import product

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier
from support.output_parsers import ALL_FORMATS, extract_svg_path_ids, extract_svg_texts
from support.tables import make_mixed_table, make_patients, make_random_model

import treeviz
from treeviz.analysis.pruning import collapse_nodes

X_NOISY, Y_NOISY = make_classification(600, 6, flip_y=0.3, random_state=0)


def split_patients():
    """Return a training table of 110 rows and a test table of 90."""
    table = make_patients()
    return table[:110], table[110:]


@pytest.mark.parametrize("seed", range(12))
def test_pruning_path_and_its_subtrees_match_sklearn(seed):
    model, X, y = make_random_model(seed)
    sample_weight = np.random.default_rng(seed).uniform(0.5, 2, len(X))
    model.fit(X, y, sample_weight=sample_weight)
    expected_path = model.cost_complexity_pruning_path(X, y, sample_weight=sample_weight)
    path = treeviz.pruning_path(model)
    np.testing.assert_allclose(path.ccp_alphas, expected_path.ccp_alphas, atol=1e-12)
    np.testing.assert_allclose(path.impurities, expected_path.impurities, atol=1e-12)
    for step in range(1, len(path.ccp_alphas) - 1, 9):
        alpha = path.ccp_alphas[step : step + 2].mean()
        expected_model = clone(model).set_params(ccp_alpha=alpha).fit(X, y, sample_weight=sample_weight)
        tree = treeviz.prune(model, ccp_alpha=alpha)
        assert tree.n_leaves == expected_model.get_n_leaves()
        assert tree.n_leaves == path.n_leaves[step]
        np.testing.assert_array_equal(tree.predict(X), expected_model.predict(X))


def test_nodes_keep_their_ids():
    model = DecisionTreeClassifier(random_state=0).fit(X_NOISY, Y_NOISY)
    leaf_ids = treeviz.prune(model, ccp_alpha=0.01).apply(X_NOISY)
    assert model.decision_path(X_NOISY).toarray()[np.arange(600), leaf_ids].all()
    assert len(set(leaf_ids)) < 20


@pytest.mark.parametrize("seed", range(6))
def test_reduced_error_pruning_returns_the_smallest_optimal_subtree(seed):
    table = make_mixed_table(seed, n_samples=120)
    tree = treeviz.fit(table[:60], "y", max_leaf_nodes=8)
    validation_table = table[60:]

    def compute_error_and_size(subtree):
        predictions, y = subtree.predict(validation_table), validation_table.y
        error = np.sum(predictions != y) if tree.is_classifier else np.sum((predictions - y) ** 2)
        return round(error, 9), subtree.n_leaves

    split_nodes = np.flatnonzero(tree.topology.n_children)
    all_subtrees = (
        collapse_nodes(tree, np.isin(np.arange(tree.n_nodes), split_nodes[list(is_collapsed)]))
        for is_collapsed in product([False, True], repeat=len(split_nodes))
    )
    pruned_tree = treeviz.prune(tree, validation_table)
    assert compute_error_and_size(pruned_tree) == min(map(compute_error_and_size, all_subtrees))


def test_cross_validated_pruning_of_a_sklearn_tree_requires_its_training_set():
    model = DecisionTreeClassifier(random_state=0).fit(X_NOISY, Y_NOISY)
    assert 1 < treeviz.prune(model, X_NOISY, Y_NOISY, prune="cv").n_leaves < model.get_n_leaves() / 5
    with pytest.raises(treeviz.TreevizError, match="needs exactly the tree's training set"):
        treeviz.prune(model, X_NOISY[:99], Y_NOISY[:99], prune="cv")


def test_merge_leaves_changes_no_prediction_and_leaves_no_equal_siblings():
    model = DecisionTreeClassifier(max_depth=5, min_samples_leaf=15, random_state=0).fit(X_NOISY, Y_NOISY)
    tree = treeviz.prune(model, merge_leaves=True)
    X = np.random.default_rng(0).normal(size=(3000, 6))
    assert tree.n_leaves < model.get_n_leaves()
    np.testing.assert_array_equal(tree.predict(X), model.predict(X))
    topology = tree.topology
    for first_child in topology.first_child[np.flatnonzero(topology.n_children)]:
        siblings = first_child + np.arange(2)
        if not topology.n_children[siblings].any():
            assert len(set(tree.predict_nodes(siblings))) == 2


def test_pruned_nodes_are_shown_but_are_never_on_the_decision_path(tmp_path):
    model = DecisionTreeClassifier(max_depth=4, random_state=0).fit(X_NOISY, Y_NOISY)
    tree = treeviz.prune(model, ccp_alpha=0.01)
    row = X_NOISY[0]
    svg = treeviz.to_svg(tree, show_pruned=True, row=row)
    texts_by_id = extract_svg_texts(svg)
    assert sorted(texts_by_id) == list(range(model.tree_.node_count))
    assert {node_id for node_id, text in texts_by_id.items() if "pruned" not in text} == set(tree.topology.ids)
    assert extract_svg_path_ids(svg) == treeviz.explain(tree, row).path
    options_by_renderer = {treeviz.to_rules: {}, treeviz.to_json: {"show_pruned": True}}
    for render in ALL_FORMATS:
        assert render(tree, row=row, **options_by_renderer.get(render, {"show_pruned": True, "depth": 1}))

    tree_path = tmp_path / "unpruned.json"
    treeviz.save(tree, tree_path, show_pruned=True)
    assert treeviz.to_svg(tree_path, show_pruned=True, row=row) == svg
    assert "No pruned branches" in treeviz.to_svg(treeviz.to_json(tree), show_pruned=True)


def test_large_tree_shows_one_level_of_pruned_nodes():
    tree = treeviz.fit(X_NOISY, Y_NOISY, ccp_alpha=0.01)
    svg = treeviz.to_svg(tree, show_pruned=True)
    assert tree.n_nodes < len(extract_svg_texts(svg)) <= tree.n_nodes + 2 * tree.n_leaves
    assert "nodes hidden" in svg


def test_reduced_error_pruning_uses_class_and_sample_weights():
    tree = treeviz.fit(X_NOISY[:300], Y_NOISY[:300], max_depth=6)
    X, y = X_NOISY[300:], Y_NOISY[300:]
    class_weighted_ids = treeviz.prune(tree, X, y, class_weight={1: 10}).topology.ids.tolist()
    assert class_weighted_ids == treeviz.prune(tree, X, y, sample_weight=1 + 9 * y).topology.ids.tolist()
    assert class_weighted_ids != treeviz.prune(tree, X, y).topology.ids.tolist()


def test_cross_validated_pruning_accepts_zero_weights():
    sample_weight = np.arange(600) % 3
    tree = treeviz.fit(X_NOISY, Y_NOISY, max_depth=6, sample_weight=sample_weight)
    assert treeviz.prune(tree, X_NOISY, Y_NOISY, prune="cv", sample_weight=sample_weight).depth < 6


def test_growth_parameter_is_rejected():
    tree = treeviz.fit(X_NOISY[:300], Y_NOISY[:300], max_depth=6)
    with pytest.raises(treeviz.TreevizError, match="max_leaf_nodes has no effect"):
        treeviz.prune(tree, merge_leaves=True, max_leaf_nodes=4)


def test_note_reports_the_change_in_test_score():
    train_table, test_table = split_patients()
    X_test, y_test = test_table.drop(columns="Drug"), test_table.Drug
    tree = treeviz.fit(train_table.drop(columns="Drug"), train_table.Drug, max_depth=None, test=(X_test, y_test))
    pruned_tree = treeviz.prune(tree, ccp_alpha=0.1)
    unpruned_accuracy = (tree.predict(X_test) == y_test).mean()
    pruned_accuracy = (pruned_tree.predict(X_test) == y_test).mean()
    assert pruned_tree.notes[-1] == f"Test accuracy went from {unpruned_accuracy:.3f} to {pruned_accuracy:.3f}."


@pytest.mark.parametrize(
    ("target", "params"),
    [("Drug", {}), ("Drug", {"class_weight": "balanced"}), ("Age", {}), ("Age", {"criterion": "absolute_error"})],
)
@pytest.mark.parametrize("method", ["cost_complexity", "reduced_error"])
def test_scores_of_a_pruned_tree_match_evaluation_on_the_samples(target, params, method):
    train_table, test_table = split_patients()
    tree = treeviz.fit(train_table, target, max_depth=None, test=test_table, cv=3, **params)
    if method == "reduced_error":
        pruned_tree = treeviz.prune(tree, test_table[:8])
    else:
        alpha = treeviz.pruning_path(tree).ccp_alphas[-2]
        pruned_tree = treeviz.load(treeviz.to_json(treeviz.prune(tree, ccp_alpha=alpha)))
    evaluation = treeviz.evaluate(pruned_tree)
    assert pruned_tree.n_leaves < tree.n_leaves
    assert evaluation.cv is None

    scored_tables = [(evaluation.test, test_table)]
    # Medians do not determine the squared error on the training samples.
    if params.get("criterion") != "absolute_error":
        scored_tables.append((evaluation.training, train_table))
    for scores, table in scored_tables:
        expected = treeviz.evaluate(pruned_tree, table).primary_scores
        assert scores.confusion_entries == expected.confusion_entries
        assert scores.mae is None
        assert scores.score == pytest.approx(expected.score)
        assert scores.rmse == pytest.approx(expected.rmse)
        assert scores.baseline.score == pytest.approx(expected.baseline.score)
    assert "MAE" not in str(evaluation)
    assert "On 90 test rows" in treeviz.report(pruned_tree)


def test_training_set_is_rejected_as_validation_set():
    with pytest.raises(treeviz.TreevizError, match="validation set is the tree's training set"):
        treeviz.prune(treeviz.fit(make_patients(), "Drug"), make_patients())


def test_union_of_training_and_test_sets_is_rejected_as_validation_set():
    train_table, test_table = split_patients()
    tree = treeviz.fit(train_table, "Age", max_depth=None, test=test_table)
    with pytest.raises(treeviz.TreevizError, match="validation set contains the tree's training set"):
        treeviz.prune(tree, make_patients())


def test_pruning_on_the_test_set_drops_the_test_statistics():
    train_table, test_table = split_patients()
    tree = treeviz.fit(train_table, "Age", max_depth=None, test=test_table)
    pruned_tree = treeviz.prune(tree, test_table)
    assert pruned_tree.n_leaves < tree.n_leaves
    assert treeviz.evaluate(pruned_tree).test is None
    assert "test:" not in treeviz.to_text(pruned_tree, show_pruned=True)
    assert "test statistics were removed" in pruned_tree.notes[-1]
