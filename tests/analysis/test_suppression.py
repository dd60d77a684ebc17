"""No linear combination of the published nodes gives the targets of a small group."""

import numpy as np
import pytest

import treeviz
from treeviz.analysis.redaction import redact_model


def find_indistinguishable_group_sizes(leaves_by_published_node, leaf_sizes):
    """Leaves that are below the same published nodes cannot be told apart. Return the size of each such group."""
    sizes = {}
    for leaf, size in leaf_sizes.items():
        signature = tuple(leaf in leaves for leaves in leaves_by_published_node)
        sizes[signature] = sizes.get(signature, 0) + size
    return [size for signature, size in sizes.items() if size and any(signature)]


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("kind", ["test_statistics", "reference_statistics"])
def test_published_nodes_isolate_no_small_group(seed, kind):
    rng = np.random.default_rng(seed)
    X = {"number": rng.random(500), "category": rng.choice(list("abcd"), 500)}
    y = rng.choice(["no", "yes"], 500) if seed % 2 else rng.random(500)
    tree = treeviz.fit(X, y, max_depth=3 + seed % 3, multiway=seed % 4 == 0)
    tree = treeviz.prune(tree, ccp_alpha=0.004 if seed % 2 else 0.0006)
    X_other, y_other = {name: values[:120] for name, values in X.items()}, y[:120]
    tree = (
        treeviz.load(tree, test=(X_other, y_other))
        if kind == "test_statistics"
        else treeviz.load(tree, X_other, y_other)
    )
    redacted = redact_model(tree, include_pruned=True)
    full_tree = redacted.unpruned or redacted
    topology, published_ids = full_tree.topology, set()
    for shown_tree in (redacted, full_tree):
        has_targets = getattr(shown_tree.annotations, kind).has_targets(np.arange(shown_tree.n_nodes))
        published_ids |= set(shown_tree.topology.ids[has_targets])
    leaves = np.flatnonzero(topology.n_children == 0)
    ancestors = {leaf: set(topology.ids[topology.include_ancestors(np.array([leaf]))]) for leaf in leaves}
    leaves_by_node = [{leaf for leaf in leaves if node_id in ancestors[leaf]} for node_id in published_ids]
    leaf_sizes = dict(zip(leaves, getattr(full_tree.annotations, kind).n_node_samples[leaves]))
    assert 0 in published_ids
    assert min(find_indistinguishable_group_sizes(leaves_by_node, leaf_sizes)) >= 5


def test_parent_is_withheld_so_that_a_large_leaf_keeps_its_test_figures():
    X = {"x": np.repeat([0, 1, 2, 3], 50)}
    y = np.repeat([0.0, 1, 10, 11], 50)
    test = {"x": np.repeat([0, 1, 2, 3], [40, 3, 40, 3])}, np.repeat([0.0, 2, 10, 12], [40, 3, 40, 3])
    tree = treeviz.fit(X, y, max_depth=2, task="regression", test=test)
    assert treeviz.rule_table(tree)["test_mean"] == [0, None, 10, None]
    text = treeviz.to_text(tree)
    assert text.count("test: 43 rows · MSE") == 2
    assert "is withheld" in text
