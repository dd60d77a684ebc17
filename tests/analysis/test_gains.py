"""The gains table and the ranking plots agree with pandas and scikit-learn."""

import duckdb
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import make_classification
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.tree import DecisionTreeClassifier

import treeviz
from treeviz.cli.main import main


@pytest.fixture(scope="module")
def samples():
    X, y = make_classification(1500, 6, n_informative=4, weights=[0.8], flip_y=0.1, random_state=0)
    X = pd.DataFrame(X).add_prefix("x")
    return X[:1000], y[:1000], X[1000:], y[1000:]


def test_gains_by_leaf_equal_a_group_by(samples):
    X, y, X_test, y_test = samples
    estimator = DecisionTreeClassifier(max_depth=3, min_samples_leaf=40, random_state=0).fit(X, y)
    relation = duckdb.connect().from_df(X_test.assign(label=y_test))
    for gains, X_scored, y_scored in [
        (treeviz.compute_gains(estimator), X, y),
        (treeviz.compute_gains(estimator, X_test, y_test), X_test, y_test),
        (treeviz.compute_gains(estimator, relation, "label"), X_test, y_test),
        (treeviz.compute_gains(estimator, test=(X_test, y_test)), X_test, y_test),
    ]:
        expected = pd.Series(y_scored).groupby(estimator.apply(X_scored)).agg(["size", "sum"]).loc[gains["leaf"]]
        fractions, recalls = expected["size"].cumsum() / len(y_scored), expected["sum"].cumsum() / y_scored.sum()
        assert gains["score"] == sorted(estimator.tree_.value[gains["leaf"], 0, 1], reverse=True)
        assert gains["cumulative_fraction"] == pytest.approx(fractions.tolist())
        assert gains["cumulative_recall"] == pytest.approx(recalls.tolist())
        assert gains["cumulative_lift"] == pytest.approx((recalls / fractions).tolist())
        assert gains["cumulative_fraction"][-1] == 1


def test_gains_of_an_ensemble_are_by_decile(samples):
    X, y, X_test, y_test = samples
    estimator = GradientBoostingClassifier(n_estimators=40, random_state=0).fit(X, y)
    gains = treeviz.compute_gains(estimator, X_test, y_test)
    assert gains["decile"] == list(range(1, 11))
    assert gains["cumulative_fraction"] == pytest.approx(np.arange(1, 11) / 10, abs=0.03)
    ranked_y = y_test[np.argsort(-estimator.predict_proba(X_test)[:, 1])]
    assert np.cumsum(gains["positive_count"]).tolist() == ranked_y.cumsum()[np.cumsum(gains["rows"]) - 1].tolist()


def test_small_test_leaves_are_merged_and_keep_the_totals(samples):
    X, y, X_test, y_test = samples
    tree = treeviz.fit(X, y, max_depth=7, test=(X_test, y_test))
    for model in (tree, treeviz.to_json(tree)):
        gains = treeviz.compute_gains(model)
        assert None in gains["leaf"]
        assert min(gains["rows"]) >= 5
        assert sum(gains["rows"]) == len(y_test)
        assert sum(gains["positive_count"]) == y_test.sum()


@pytest.mark.parametrize(
    "estimator", [DecisionTreeClassifier(max_depth=6, random_state=0), GradientBoostingClassifier(n_estimators=5)]
)
def test_curves_equal_those_of_scikit_learn(samples, estimator):
    X, y, X_test, y_test = samples
    scores = estimator.fit(X, y).predict_proba(X_test)[:, 1]
    false_positive_rates, true_positive_rates, thresholds = roc_curve(y_test, scores, drop_intermediate=False)
    ax = treeviz.plot_roc(estimator, X_test, y_test)
    fractions = np.array([np.mean(scores >= threshold) for threshold in thresholds])
    # A vertex that would isolate fewer than 5 rows is omitted.
    gains_points = treeviz.plot_cumulative_gains(estimator, X_test, y_test).lines[-1].get_data()
    is_drawn = np.isclose(fractions[:, None], gains_points[0]).any(axis=1)
    assert 10 < is_drawn.sum() < len(thresholds)
    assert np.diff(gains_points[0]).min() * len(y_test) > 4.99
    np.testing.assert_allclose(gains_points, [fractions[is_drawn], true_positive_rates[is_drawn]])
    np.testing.assert_allclose(ax.lines[-1].get_data(), [false_positive_rates[is_drawn], true_positive_rates[is_drawn]])
    texts = [text.get_text() for text in ax.findobj(lambda artist: hasattr(artist, "get_text"))]
    assert any(f"AUC {roc_auc_score(y_test, scores):.3f} on 500 given rows" in text for text in texts)


def test_calibration_shows_the_rate_at_each_probability(samples):
    X, y, X_test, y_test = samples
    estimator = DecisionTreeClassifier(max_depth=3, min_samples_leaf=40, random_state=0).fit(X, y)
    expected = pd.Series(y_test).groupby(estimator.predict_proba(X_test)[:, 1]).mean()[::-1]
    ax = treeviz.plot_calibration(estimator, X_test, y_test)
    np.testing.assert_allclose(ax.lines[-1].get_data(), [expected.index, expected])


def test_undefined_ranking_names_the_cause(samples):
    X, y, X_test, y_test = samples
    tree = treeviz.fit(X, y, max_depth=2)
    negative_samples = X_test[y_test == 0], y_test[y_test == 0]
    assert set(treeviz.compute_gains(tree, *negative_samples)["cumulative_recall"]) == {None}
    with pytest.raises(treeviz.TreevizError, match=r"0 of \d+ rows are class 1"):
        treeviz.plot_roc(tree, *negative_samples)
    with pytest.raises(treeviz.TreevizError, match="Set pos_label to one of"):
        treeviz.compute_gains(treeviz.fit("sklearn:iris", "target", max_depth=1))
    with pytest.raises(treeviz.TreevizError, match="no class probabilities"):
        treeviz.compute_gains(treeviz.fit("sklearn:diabetes", "target", max_depth=1))


def test_gains_on_the_command_line(working_directory):
    tree = treeviz.fit("sklearn:iris", "target", max_depth=2)
    treeviz.save(tree, "tree.json")
    result = CliRunner().invoke(main, "evaluate tree.json --gains --pos-label virginica")
    assert result.stdout == treeviz.compute_gains(tree, pos_label="virginica").to_text()
    result = CliRunner().invoke(main, "plot cumulative-gains tree.json --pos-label virginica -o gains.svg")
    assert not result.exit_code, result.stderr


@pytest.mark.parametrize("estimator", [DecisionTreeClassifier(max_depth=2), GradientBoostingClassifier(n_estimators=3)])
def test_unseen_class_is_negative_and_a_missing_target_is_skipped(samples, estimator):
    X, y, X_test, y_test = samples
    labels = np.array(["no", "yes"], object)
    gains = treeviz.compute_gains(
        estimator.fit(X, labels[y]), X_test, ["new"] * 7 + [None] * 3 + [*labels[y_test[10:]]]
    )
    assert sum(gains["rows"]) == len(y_test) - 3
    assert sum(gains["positive_count"]) == y_test[10:].sum()
