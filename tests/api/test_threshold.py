"""`tune_threshold` finds the cheapest threshold, and every output of its result uses it."""

import duckdb
import numpy as np
import pytest
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import confusion_matrix
from sklearn.tree import DecisionTreeClassifier
from support.exports import assert_programs_predict, assert_sql_predicts
from support.tables import make_churn_table

import treeviz

TABLE = make_churn_table(900)
X, y = TABLE[["Tenure", "Charges"]], TABLE.Churn.to_numpy(object)
ESTIMATORS = [
    DecisionTreeClassifier(max_depth=4, random_state=0).fit(X, y),
    RandomForestClassifier(5, max_depth=3, random_state=0).fit(X, y),
    GradientBoostingClassifier(n_estimators=8, random_state=0).fit(X, y),
]
each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=["tree", "forest", "boosting"])


@each_estimator
@pytest.mark.parametrize("pos_label", ["Yes", "No"])
@pytest.mark.parametrize(
    ("cost_fp", "cost_fn", "max_fraction"), [(1, 1, None), (1, 6, None), (1, 6, 0.1), (0, 1, None), (1, 1, 0)]
)
def test_threshold_is_the_cheapest_of_all(estimator, pos_label, cost_fp, cost_fn, max_fraction):
    def compute_cost(is_flagged):
        return cost_fp * (is_flagged & (y != pos_label)).sum() + cost_fn * (~is_flagged & (y == pos_label)).sum()

    scores = estimator.predict_proba(X)[:, int(pos_label == "Yes")]
    limit = 1 if max_fraction is None else max_fraction
    candidates = [scores >= threshold for threshold in [*np.unique(scores), np.inf]]
    expected_cost = min(compute_cost(is_flagged) for is_flagged in candidates if is_flagged.mean() <= limit)
    tuned = treeviz.tune_threshold(
        estimator, X, y, cost_fp=cost_fp, cost_fn=cost_fn, max_fraction=max_fraction, pos_label=pos_label
    )
    is_flagged = tuned.predict(X) == pos_label
    assert compute_cost(is_flagged) == expected_cost
    assert is_flagged.mean() <= limit
    np.testing.assert_array_equal(is_flagged, scores >= tuned.threshold)


@each_estimator
def test_file_and_exports_use_the_threshold(estimator, engine, node):
    tuned = treeviz.tune_threshold(estimator, X, y, cost_fn=6)
    expected = np.where(estimator.predict_proba(X)[:, 1] >= tuned.threshold, "Yes", "No")
    assert (expected != estimator.predict(X)).sum() > 100
    reloaded = treeviz.load(treeviz.to_json(tuned))
    assert reloaded.threshold == tuned.threshold
    np.testing.assert_array_equal(reloaded.predict(X), expected)
    assert_sql_predicts(engine, tuned, X, expected)
    assert_programs_predict(node, tuned, X, expected)


def test_labels_and_scores_use_the_threshold():
    tree = treeviz.fit(TABLE[:600], "Churn", max_depth=3, test=TABLE[600:])
    tuned = treeviz.tune_threshold(tree, cost_fn=4)
    assert tuned.threshold == 0.2
    rules = treeviz.rule_table(tuned)
    assert rules["prediction"] == ["Yes" if rate >= 0.2 else "No" for rate in rules["positive_rate"]]
    assert rules["prediction"] != treeviz.rule_table(tree)["prediction"]
    assert treeviz.to_text(tuned).count("→ Yes") == rules["prediction"].count("Yes")
    assert "predicts Yes if its probability is at least 20%." in treeviz.to_svg(tuned)
    assert [treeviz.explain(tuned, row).prediction for _, row in TABLE[:30].iterrows()] == list(
        tuned.predict(TABLE[:30])
    )
    expected_confusion = confusion_matrix(y[600:], tuned.predict(TABLE[600:]))
    np.testing.assert_array_equal(treeviz.evaluate(tuned).test.confusion, expected_confusion)
    assert "A missed row costs 4, and a false alarm 1." in treeviz.report(tuned)
    assert treeviz.prune(tuned, ccp_alpha=0.005).threshold == 0.2
    assert treeviz.to_rules(treeviz.tune_threshold(tuned)) == treeviz.to_rules(tree)


@each_estimator
def test_rows_in_a_database_give_the_same_threshold(estimator):
    relation = duckdb.connect().from_df(TABLE)
    tuned = treeviz.tune_threshold(estimator, relation, "Churn", cost_fn=5, max_fraction=0.3)
    assert tuned.threshold == treeviz.tune_threshold(estimator, X, y, cost_fn=5, max_fraction=0.3).threshold


def test_one_of_many_classes_is_predicted_from_its_threshold():
    tuned = treeviz.tune_threshold(treeviz.fit(TABLE, "Plan", max_depth=3, pos_label="two years"), cost_fn=5)
    probabilities = tuned.predict_proba(TABLE)
    other_classes = np.array(["monthly", "one year"])[probabilities[:, :2].argmax(axis=1)]
    expected = np.where(probabilities[:, 2] >= tuned.threshold, "two years", other_classes)
    np.testing.assert_array_equal(tuned.predict(TABLE), expected)


@pytest.mark.parametrize(
    ("target", "options", "message"),
    [
        ("Plan", {}, "Set pos_label"),
        ("Charges", {}, "no class probabilities"),
        ("Churn", {"cost_fp": 0, "cost_fn": 0}, "both 0"),
        ("Churn", {"max_fraction": 10}, "max_fraction must be a number from 0 to 1"),
    ],
)
def test_invalid_request_names_the_cause(target, options, message):
    with pytest.raises(treeviz.TreevizError, match=message):
        treeviz.tune_threshold(treeviz.fit(TABLE, target, max_depth=1), **options)


def test_command_writes_the_tuned_tree(run_command):
    treeviz.save(treeviz.fit(TABLE, "Churn", max_depth=3), "tree.json")
    result = run_command("tune-threshold tree.json --cost-fn 4 -o tuned.json")
    assert "predicts Yes if its probability is at least 20%" in result.stderr
    assert treeviz.load("tuned.json").threshold == 0.2
