"""Pictures, text and explanations of ensembles, their trees, and surrogate trees."""

import re

import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support.models import make_customers, select_numeric_columns

import treeviz

CUSTOMERS, Y_BINARY = make_customers(with_missing=False)
X = select_numeric_columns(CUSTOMERS)
_, Y_MULTICLASS = make_customers("multiclass", with_missing=False)
_, Y_REGRESSION = make_customers("regression", with_missing=False)
CLASS_NAMES = ["stays", "leaves"]


@pytest.fixture(scope="module")
def xgboost_classifier():
    return xgboost.XGBClassifier(n_estimators=6, max_depth=2, n_jobs=1).fit(X, Y_BINARY)


def predict_value(model, sample):
    return model.predict(sample)[0]


def predict_max_probability(model, sample):
    return model.predict_proba(sample).max()


def predict_max_score(model, sample):
    return model.decision_function(sample).max()


def predict_log_odds(model, sample):
    probability = model.predict_proba(sample)[0, 1]
    return np.log(probability / (1 - probability))


def predict_adaboost_vote_fraction(model, sample):
    return (2 + abs(model.decision_function(sample)[0])) / 4


@pytest.mark.parametrize(
    ("model", "y", "predict_score"),
    [
        (ensemble.RandomForestClassifier(5), Y_MULTICLASS, predict_max_probability),
        (ensemble.ExtraTreesRegressor(5), Y_REGRESSION, predict_value),
        (ensemble.AdaBoostRegressor(n_estimators=8), Y_REGRESSION, predict_value),
        (ensemble.GradientBoostingClassifier(n_estimators=5), Y_MULTICLASS, predict_max_score),
        (ensemble.HistGradientBoostingClassifier(max_iter=5), Y_BINARY, predict_log_odds),
        (ensemble.AdaBoostClassifier(n_estimators=5), Y_BINARY, predict_adaboost_vote_fraction),
        (lightgbm.LGBMRegressor(n_estimators=5, verbose=-1), Y_REGRESSION, predict_value),
    ],
)
def test_contributions_sum_to_the_estimator_score(model, y, predict_score):
    forest = treeviz.load(model.set_params(random_state=0).fit(X, y))
    records = list(treeviz.explain_table(forest, X[:8]))
    for index in range(8):
        sample = X[index : index + 1]
        explanation = treeviz.explain(forest, X.iloc[index])
        total = explanation.base + sum(explanation.contributions.values())
        assert total == pytest.approx(predict_score(model, sample), abs=1e-9)
        assert explanation.score == pytest.approx(records[index]["score"])
        assert explanation.prediction == records[index]["prediction"]
        assert explanation.prediction == pytest.approx(model.predict(sample)[0])
        *printed_terms, printed_total = (
            float(text.rstrip("%").replace(",", "")) for _, text in explanation.contribution_table
        )
        assert sum(printed_terms) == pytest.approx(printed_total)


def test_sample_without_a_feature_on_its_paths_raises(xgboost_classifier):
    with pytest.raises(treeviz.TreevizError, match=r"no 'income'.*Did you mean 'incme'"):
        treeviz.explain(xgboost_classifier, X.rename(columns={"income": "incme"}).iloc[0])


def test_boosted_tree_shows_the_scores_gains_and_covers_of_xgboost(xgboost_classifier):
    expected_nodes = xgboost_classifier.get_booster().trees_to_dataframe().query("Tree == 2").set_index("Node")
    text = treeviz.to_text(xgboost_classifier, tree=2, class_names=CLASS_NAMES)
    lines_by_id = {int(node_id): line for node_id, line in re.findall(r"#(\d+) (.*)", text)}
    for node_id, expected in expected_nodes.iterrows():
        line = lines_by_id[node_id]
        label = "leaves score" if expected.Feature == "Leaf" else "gain"
        assert float(re.search(rf"{label} (\S+)", line)[1]) == pytest.approx(expected.Gain, rel=1e-3)
        assert float(re.search(r"cover (\S+)", line)[1]) == pytest.approx(expected.Cover, rel=1e-3)
    assert "rows" not in text.replace("all rows", "")
    assert "not a prediction" in text


def test_supplied_samples_add_counts_impurities_and_charts(xgboost_classifier):
    options = {"class_names": CLASS_NAMES, "test": (X[:100], Y_BINARY[:100])}
    tree = treeviz.load(xgboost_classifier, X, Y_BINARY, tree=1, **options)
    text = treeviz.to_text(tree)
    leaf_ids = xgboost_classifier.apply(X)[:, 1].astype(int)
    for leaf_id, leaf_targets in Y_BINARY.groupby(leaf_ids):
        line = re.search(rf"#{leaf_id} .*", text)[0]
        positive_fraction = leaf_targets.mean()
        assert f"given: {len(leaf_targets)} rows · " in line
        assert f"gini {2 * positive_fraction * (1 - positive_fraction):.3f}" in line
        assert f"test: {(leaf_ids[:100] == leaf_id).sum()} row" in line
    assert tree.annotations.diagnostics.get_histograms().by_id[0].counts.sum(axis=0).tolist() == [200, 200, 0]

    svg = treeviz.to_svg(tree)
    assert treeviz.to_svg(treeviz.load(treeviz.to_json(tree))) == svg
    assert treeviz.to_svg(treeviz.load(xgboost_classifier, X, Y_BINARY, **options)[1]) == svg


def test_each_tree_of_a_boosting_round_names_its_class():
    model = lightgbm.LGBMClassifier(n_estimators=2, verbose=-1).fit(X, Y_MULTICLASS.map({0: "a", 1: "b", 2: "c"}))
    assert [tree.targets[0].name for tree in treeviz.load(model)] == ["a score", "b score", "c score"] * 2


def test_summary_counts_splits_and_selects_the_tree_with_the_highest_agreement():
    model = ensemble.RandomForestClassifier(9, max_depth=2, random_state=0).fit(X, Y_BINARY)
    agreements = [(estimator.predict(X.to_numpy()) == model.predict(X)).mean() for estimator in model.estimators_]
    expected_heading = f"representative: tree {np.argmax(agreements)} (9 in all)"
    forest = treeviz.load(model, X, Y_BINARY)
    text = treeviz.to_text(forest)
    assert expected_heading in text
    assert f"on {max(agreements):.0%} of the" in text
    root_features = [X.columns[estimator.tree_.feature[0]] for estimator in model.estimators_]
    for name in set(root_features):
        assert re.search(rf"{name} +\S+% +{root_features.count(name)} ", text)
    assert "drawn with replacement" in text
    assert "(weighted)" in text

    reloaded_text = treeviz.to_text(treeviz.to_json(forest))
    assert reloaded_text.split("\n\n")[0] == text.split("\n\n")[0]
    assert expected_heading in reloaded_text


@pytest.mark.parametrize(
    ("model", "y"),
    [
        (ensemble.RandomForestRegressor(3, max_depth=2), Y_REGRESSION),
        (ensemble.GradientBoostingRegressor(n_estimators=2, max_depth=2), Y_REGRESSION),
        (ensemble.IsolationForest(n_estimators=2, max_samples=8), None),
        (xgboost.XGBClassifier(n_estimators=2, max_depth=2, multi_strategy="multi_output_tree"), Y_MULTICLASS),
        (lightgbm.LGBMClassifier(n_estimators=1, min_child_samples=1000, verbose=-1), Y_BINARY),
    ],
)
def test_ensemble_renders_in_every_format(model, y, tmp_path):
    model.fit(X, y)
    sample_options = {"X": X, "y": y, "row": X.iloc[0]}
    for options in ({}, sample_options, {"tree": 0, **sample_options}):
        for extension in ("png", "svg", "pdf", "html", "dot", "txt", "rules", "mmd", "json"):
            treeviz.save(model, tmp_path / f"model.{extension}", **options)
        assert "one of" in (tmp_path / "model.txt").read_text("utf-8")
        assert "<h1>" in treeviz.report(model, **options)
    assert len(treeviz.rule_table(model)) == sum(tree.n_leaves for tree in treeviz.load(model))
    assert treeviz.plot_importance(model).get_xlabel().startswith("share of")


@pytest.mark.parametrize("function", [treeviz.arithmetic, treeviz.plot_leaves, treeviz.pruning_path])
def test_single_tree_function_rejects_an_ensemble(xgboost_classifier, function):
    with pytest.raises(treeviz.TreevizError, match=r"the model has 6\. Select one with tree=0"):
        function(xgboost_classifier)


def test_boosted_tree_cannot_be_pruned_or_scored_but_its_ensemble_can_be_scored(xgboost_classifier):
    with pytest.raises(treeviz.TreevizError, match="only adds to its ensemble's score"):
        treeviz.pruning_path(xgboost_classifier, tree=1)
    with pytest.raises(treeviz.TreevizError, match="only adds to its model's score"):
        treeviz.evaluate(xgboost_classifier, X, Y_BINARY, tree=1)
    assert treeviz.evaluate(xgboost_classifier, X, Y_BINARY).accuracy == xgboost_classifier.score(X, Y_BINARY)


def test_tree_picker_keeps_the_sample_and_restores_from_a_link(xgboost_classifier, open_page):
    page = open_page(treeviz.to_html(xgboost_classifier, X=X, y=Y_BINARY))
    leaf_ids = xgboost_classifier.apply(X[7:8])[0].astype(int)
    assert "6 trees" in page.inner_text(".treeviz-ensemble-summary")
    for name, value in X.iloc[7].items():
        page.get_by_label(name, exact=True).fill(str(value))
    for tree_index in (3, 0, 5):
        page.select_option(".treeviz-picker", str(tree_index))
        page.wait_for_selector(f"text=tree {tree_index} (6 in all)")
        page.wait_for_selector(f'[data-node="{leaf_ids[tree_index]}"][data-path]')
        assert page.locator(".treeviz-explorer").count() == 1

    page.get_by_role("button", name="Link").click()
    link = page.get_by_label("A link to this view").input_value()
    page.goto("about:blank")
    page.goto(link)
    page.wait_for_selector(f'[data-node="{leaf_ids[5]}"][data-path]')
    assert page.input_value(".treeviz-picker") == "5"


def test_surrogate_reports_its_hold_out_fidelity():
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, Y_BINARY)
    tree = treeviz.surrogate(model, X.assign(outcome=Y_BINARY), max_depth=2)
    n_agreements = (tree.predict(X) == model.predict(X)).sum()
    evaluation = treeviz.evaluate(tree)
    assert [feature.name for feature in tree.features] == list(X)
    assert n_agreements == pytest.approx(300 * evaluation.training.accuracy + 100 * evaluation.test.accuracy)
    assert f"agrees with it on {evaluation.accuracy:.0%} of 100 held-out rows" in treeviz.to_text(treeviz.to_json(tree))
    assert "agrees" not in treeviz.to_text(treeviz.prune(tree, ccp_alpha=0.5))


def test_surrogate_of_a_step_function_is_exact():
    tree = treeviz.surrogate(lambda samples: 2.5 * (samples.visits > 1), X)
    assert tree.n_leaves == 2
    assert "R² of 1.000" in treeviz.to_text(tree)


def test_surrogate_is_scored_against_the_model_on_explicit_test_samples(xgboost_classifier):
    X_test = X[300:]
    tree = treeviz.surrogate(xgboost_classifier, X[:300], test=X_test, max_depth=2)
    assert treeviz.evaluate(tree).test.accuracy == (tree.predict(X_test) == xgboost_classifier.predict(X_test)).mean()


def test_ensemble_picture_includes_the_explanation_of_its_sample(xgboost_classifier):
    explanation = treeviz.explain(xgboost_classifier, X.iloc[0])
    svg = treeviz.to_svg(xgboost_classifier, row=X.iloc[0])
    assert f"This row: {explanation.summary}" in svg
    for _, value_text in explanation.contribution_table:
        assert f">{value_text}<" in svg


def test_color_scale_spans_the_values_of_a_tree_that_includes_the_base_score():
    model = lightgbm.LGBMRegressor(n_estimators=1, num_leaves=4, verbose=-1).fit(X, Y_REGRESSION)
    tree = treeviz.load(model, tree=0)
    legend_limits = [float(text) for text in re.findall(r">(?:low|high) ([\d.]+)<", treeviz.to_svg(tree))]
    assert legend_limits == pytest.approx([tree.outputs.values.min(), tree.outputs.values.max()], abs=1e-3)
