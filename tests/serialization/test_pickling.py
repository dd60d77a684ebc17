"""Pickles and copies of models, and the pickles and link keys of release 0.3.0."""

import copy
import json
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import treeviz
from treeviz.serialization.legacy_pickles import resolve_legacy_names
from treeviz.tree.link_key import compute_link_key

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
LEGACY_DIRECTORY = Path(__file__).parents[1] / "files" / "release-0.3.0"
EXPECTED = json.loads((LEGACY_DIRECTORY / "expected.json").read_text())
CUSTOMERS = pd.read_csv(LEGACY_DIRECTORY / "customers.csv")
FEATURES = ["age", "visits", "city"]
X_NUMERIC = CUSTOMERS[["age", "visits"]]
FINAL_ESTIMATORS = {
    "tree": DecisionTreeClassifier(max_depth=3, random_state=0),
    "forest": RandomForestClassifier(3, max_depth=3, random_state=0),
}


def load_legacy_pickle(name):
    return treeviz.load(LEGACY_DIRECTORY / name, trust=True)


def round_trip_pickle(model):
    return pickle.loads(pickle.dumps(model))


def fit_pca_pipeline(kind):
    """Return a pipeline whose first step treeviz cannot invert, and therefore runs."""
    return make_pipeline(PCA(2), copy.deepcopy(FINAL_ESTIMATORS[kind])).fit(X_NUMERIC, CUSTOMERS.churn)


@pytest.mark.parametrize("name", EXPECTED)
def test_legacy_pickle_predicts_as_its_release_did(name):
    assert load_legacy_pickle(name).predict(CUSTOMERS).tolist() == EXPECTED[name]["predictions"]


@pytest.mark.parametrize("name", EXPECTED)
def test_legacy_pickle_holds_everything_in_the_tree_file_of_its_release(name):
    show_pruned = name == "pruned.pkl"
    expected = treeviz.to_json((LEGACY_DIRECTORY / name).with_suffix(".json"), show_pruned=show_pruned)
    assert treeviz.to_json(load_legacy_pickle(name), show_pruned=show_pruned) == expected


def test_legacy_pruned_tree_keeps_its_annotations_and_unpruned_tree():
    tree = load_legacy_pickle("pruned.pkl")
    assert tree.n_nodes < tree.unpruned.n_nodes
    assert tree.annotations.test_statistics.n_node_samples[0] == 20
    assert len(treeviz.arithmetic(tree).candidates) == len(FEATURES)
    assert treeviz.to_svg(tree, charts=True) != treeviz.to_svg(tree, charts=False)


@pytest.mark.parametrize("name", ["estimator.pkl", "pipeline.joblib"])
def test_legacy_estimator_predicts_and_refits(name):
    with resolve_legacy_names():
        estimator = joblib.load(LEGACY_DIRECTORY / name)
    X = CUSTOMERS[FEATURES]
    assert estimator.predict(X).tolist() == EXPECTED[name]["predictions"]
    assert estimator.fit(X, CUSTOMERS.churn).predict(X).tolist() == EXPECTED[name]["predictions"]


def test_legacy_names_are_removed_after_an_error():
    with pytest.raises(EOFError), resolve_legacy_names():
        pickle.loads(b"")
    assert [name for name in sys.modules if name.startswith("treeviz.model")] == []
    with pytest.raises(ModuleNotFoundError):
        pickle.loads((LEGACY_DIRECTORY / "fitted.pkl").read_bytes())


def test_legacy_pickles_load_from_several_threads():
    with ThreadPoolExecutor(4) as pool:
        trees = list(pool.map(load_legacy_pickle, ["fitted.pkl"] * 16))
    assert set(map(compute_link_key, trees)) == {EXPECTED["fitted.pkl"]["link_key"]}


@pytest.mark.parametrize("name", [name for name in EXPECTED if name != "forest.pkl"])
def test_link_key_of_a_legacy_model_is_unchanged(name):
    tree_file = (LEGACY_DIRECTORY / name).with_suffix(".json")
    assert compute_link_key(treeviz.load(tree_file)) == EXPECTED[name]["link_key"]
    assert compute_link_key(load_legacy_pickle(name)) == EXPECTED[name]["link_key"]


def test_refitted_tree_has_the_legacy_link_key_also_after_redaction():
    expected_key = EXPECTED["fitted.pkl"]["link_key"]
    tree = treeviz.fit(LEGACY_DIRECTORY / "customers.csv", "churn", features=FEATURES, max_depth=2)
    tree_file = treeviz.to_json(tree)
    assert "Baku" in tree.features[2].categories
    assert "Baku" not in tree_file
    assert compute_link_key(tree) == expected_key
    assert compute_link_key(treeviz.load(tree_file)) == expected_key
    assert f'"{expected_key}"' in treeviz.to_html(tree)


@pytest.mark.parametrize("target", ["churn", "spend"])
def test_pickled_tree_renders_identically_and_is_not_redacted(target):
    unpruned = treeviz.fit(CUSTOMERS, target, features=FEATURES, max_depth=4, test_size=0.25)
    tree = treeviz.prune(unpruned, ccp_alpha=treeviz.pruning_path(unpruned).ccp_alphas[-3])
    restored = round_trip_pickle(tree)
    assert restored.features == tree.features
    assert restored.unpruned.n_nodes == unpruned.n_nodes
    np.testing.assert_array_equal(restored.annotations.test_statistics.values, tree.annotations.test_statistics.values)
    assert treeviz.to_json(restored, show_pruned=True) == treeviz.to_json(tree, show_pruned=True)
    options = {"show_pruned": True, "charts": True, "depth": "all"}
    assert treeviz.to_svg(restored, **options) == treeviz.to_svg(tree, **options)


def test_pickled_forest_predicts_identically():
    forest = treeviz.load(copy.deepcopy(FINAL_ESTIMATORS["forest"]).fit(X_NUMERIC, CUSTOMERS.churn))
    restored = round_trip_pickle(forest)
    np.testing.assert_array_equal(restored.predict_proba(X_NUMERIC), forest.predict_proba(X_NUMERIC))
    assert treeviz.to_json(restored) == treeviz.to_json(forest)


def test_pickle_names_no_internal_module(drug_tree):
    content = pickle.dumps(drug_tree, protocol=0)
    assert content.startswith(b"ctreeviz\n_restore_model\n")
    assert b"ctreeviz." not in content


@pytest.mark.parametrize("kind", FINAL_ESTIMATORS)
@pytest.mark.parametrize("make_copy", [copy.copy, copy.deepcopy])
def test_copy_still_runs_an_undecodable_step(make_copy, kind):
    pipeline = fit_pca_pipeline(kind)
    model = make_copy(treeviz.load(pipeline))
    np.testing.assert_array_equal(model.predict(X_NUMERIC), pipeline.predict(X_NUMERIC))


@pytest.mark.parametrize("kind", FINAL_ESTIMATORS)
def test_pickle_needs_the_outputs_of_an_undecodable_step(kind):
    pipeline = fit_pca_pipeline(kind)
    restored = round_trip_pickle(treeviz.load(pipeline))
    components = pd.DataFrame(pipeline[0].transform(X_NUMERIC), columns=pipeline[0].get_feature_names_out())
    np.testing.assert_array_equal(restored.predict(X_NUMERIC.join(components)), pipeline.predict(X_NUMERIC))
    with pytest.raises(treeviz.TreevizError, match="pipeline"):
        restored.predict(X_NUMERIC)
