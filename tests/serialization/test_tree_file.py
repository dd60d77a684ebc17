"""Round trips through the tree file, and the rejection of invalid files."""

import json

import numpy as np
import pytest
from support.tables import PATIENT, make_mixed_table, make_random_model, make_threshold_samples

import treeviz


def save_and_load(tree, directory):
    treeviz.save(tree, directory / "tree.json")
    return treeviz.load(directory / "tree.json")


def iter_key_paths(value, key_path=()):
    """Yield the keys and indices that lead to each value nested in `value`. Only two items of a list are visited."""
    if isinstance(value, dict | list):
        keys = value if isinstance(value, dict) else range(min(len(value), 2))
        for key in keys:
            yield (*key_path, key)
            yield from iter_key_paths(value[key], (*key_path, key))


@pytest.mark.parametrize("seed", range(15))
def test_round_trip_is_exact(seed, tmp_path):
    model, X, y = make_random_model(seed)
    n_samples = 10 if seed % 2 else 150
    tree = treeviz.load(model, X[:n_samples], y[:n_samples])
    loaded = save_and_load(tree, tmp_path)
    assert loaded.features == tree.features
    assert loaded.targets == tree.targets
    for part in ("splits", "outputs", "training", "metadata"):
        np.testing.assert_equal(vars(getattr(loaded, part)), vars(getattr(tree, part)))
    np.testing.assert_equal(loaded.topology.ids, tree.topology.ids)
    np.testing.assert_equal(loaded.topology.n_children, tree.topology.n_children)
    np.testing.assert_equal(loaded.annotations.display_threshold, tree.annotations.display_threshold)
    assert treeviz.to_json(loaded) == treeviz.to_json(tree)
    samples = make_threshold_samples(model, X)
    np.testing.assert_array_equal(loaded.apply(samples), model.apply(samples))
    assert treeviz.to_svg(loaded, depth="all") == treeviz.to_svg(tree, depth="all")


def test_categories_and_labels_keep_their_types(tmp_path):
    table = make_mixed_table(0)
    table["y"] = table.y == "yes"
    tree = treeviz.fit(table, "y", max_depth=6)
    loaded = save_and_load(tree, tmp_path)
    assert treeviz.to_json(loaded) == treeviz.to_json(tree)
    assert loaded.predict(table).dtype == bool
    np.testing.assert_array_equal(loaded.predict(table), tree.predict(table))


@pytest.mark.parametrize("render", [treeviz.to_json, treeviz.to_html, treeviz.to_svg])
def test_output_omits_an_identifier_column(render):
    table = make_mixed_table(0).assign(name=[f"person{index}" for index in range(200)])
    tree = treeviz.fit(table, "y", max_depth=None)
    assert "person" not in render(tree, row=table.iloc[0])


@pytest.mark.parametrize("replacement", [None, -7, 10**6, "x", [], [[1]], {}, 0.5])
def test_replacing_any_value_gives_a_one_line_error_or_a_tree_that_renders(replacement, drug_tree, tmp_path):
    content = treeviz.to_json(drug_tree)
    key_paths = list(iter_key_paths(json.loads(content)))
    n_rejected = 0
    for *parent_keys, last_key in key_paths:
        container = document = json.loads(content)
        for key in parent_keys:
            container = container[key]
        container[last_key] = replacement
        (tmp_path / "tree.json").write_text(json.dumps(document))
        try:
            treeviz.to_html(tmp_path / "tree.json", row=PATIENT)
        except treeviz.TreevizError as error:
            n_rejected += 1
            assert "\n" not in str(error)
    assert n_rejected > len(key_paths) / 3


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": "treeviz", "vers', "truncated"),
        ("[1]", "not a tree file"),
        ('{"format": "treeviz", "version": 99}', "Upgrade"),
    ],
)
def test_unreadable_file_error_names_the_cause(content, message, tmp_path):
    (tmp_path / "tree.json").write_text(content)
    with pytest.raises(treeviz.TreevizError, match=message):
        treeviz.load(tmp_path / "tree.json")


def test_node_arrays_are_read_only(drug_tree):
    with pytest.raises(ValueError, match="read-only"):
        drug_tree.splits.threshold[0] = 1
