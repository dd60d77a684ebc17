"""The per-leaf hold-out test."""

import numpy as np
import pytest
from support.output_parsers import extract_svg_texts
from support.tables import make_patients

import treeviz

HOLDOUT_WARNING = "does not hold up"


def compute_pass_rate(tree):
    return np.mean([holds_up for holds_up in treeviz.rule_table(tree)["holds_up"] if holds_up is not None])


def make_grouped_samples(*group_counts):
    """Return X and y, with one value of X for each (positive count, sample count) in `group_counts`."""
    X = np.repeat(np.arange(len(group_counts)), [n_samples for _, n_samples in group_counts])[:, None]
    y = np.concatenate([np.arange(n_samples) < n_positive for n_positive, n_samples in group_counts])
    return X, y.astype(int)


def test_test_statistics_are_shown_and_degraded_leaves_are_flagged():
    table = make_patients(600)
    train_table, test_table = table[:300], table[300:].copy()
    test_table.loc[test_table.Drug == "drugB", "Drug"] = "drugA"
    fitted_tree = treeviz.fit(train_table, "Drug", max_depth=3, test=test_table)
    test_pair = (test_table.drop(columns="Drug"), test_table.Drug)
    annotated_tree = treeviz.load(treeviz.fit(train_table, "Drug", max_depth=3), test=test_pair)
    for tree in (fitted_tree, annotated_tree, treeviz.load(treeviz.to_json(annotated_tree))):
        predictions = tree.predict(test_table)
        flagged_texts = [text for text in extract_svg_texts(treeviz.to_svg(tree)).values() if HOLDOUT_WARNING in text]
        assert len(flagged_texts) == 1
        assert flagged_texts[0].startswith("drugB 100% ")
        assert f"test: {np.sum(predictions == 'drugB')} rows · 0% drugB" in flagged_texts[0]
        assert treeviz.to_text(tree).count(HOLDOUT_WARNING) == 2
        assert treeviz.evaluate(tree).test.accuracy == np.mean(predictions == test_table.Drug)


@pytest.mark.parametrize("is_classifier", [True, False])
def test_few_valid_leaves_and_most_overfitted_leaves_are_flagged(is_classifier):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 60, (12_000, 1))
    noise = rng.normal(size=12_000)
    y = X[:, 0] % 2 + noise
    valid_tree = treeviz.fit(X, y > 0.5 if is_classifier else y, max_depth=None, test_size=0.3)
    assert compute_pass_rate(valid_tree) > 0.9

    X_noise = rng.random((12_000, 3))
    overfitted_tree = treeviz.fit(X_noise, noise > 0 if is_classifier else noise, max_depth=None, test_size=0.98)
    assert compute_pass_rate(overfitted_tree) < 0.5


@pytest.mark.parametrize("params", [{"criterion": "absolute_error"}, {"sample_weight": np.tile([1, 9], 2000)}])
def test_median_or_weighted_mean_is_not_compared_with_the_test_mean(params):
    rng = np.random.default_rng(0)
    X = rng.random((4000, 1))
    y = np.exp(rng.normal(size=4000)) * (1 + 3 * X[:, 0])
    if "sample_weight" in params:
        y += np.tile([0, 5], 2000)
    tree = treeviz.fit(X, y, max_depth=2, min_samples_leaf=200, test_size=0.5, **params)
    assert all(treeviz.rule_table(treeviz.to_json(tree))["holds_up"])


@pytest.mark.parametrize(
    ("training_counts", "test_counts", "expected"),
    [
        ((186, 3000), (214, 1364), False),  # 6.2% to 15.7%
        ((471, 3000), (85, 1364), False),  # 15.7% to 6.2%
        ((100, 10_000), (300, 10_000), False),
        ((186, 3000), (90, 1364), True),
        ((0, 200), (0, 5000), True),
        ((1, 100), (1, 10), True),
        ((20_000, 50_000), (21_000, 50_000), True),  # Significant, but small.
        ((10, 100), (4, 4), None),
        ((10, 100), (0, 0), None),
    ],
)
def test_holds_up_compares_the_rate_in_both_directions(training_counts, test_counts, expected):
    other_counts = (90, 100)
    X, y = make_grouped_samples(training_counts, other_counts)
    tree = treeviz.fit(X, y, max_depth=1, test=make_grouped_samples(test_counts, other_counts))
    for model in (tree, treeviz.to_json(tree)):
        first_result, second_result = treeviz.rule_table(model)["holds_up"]
        assert first_result is expected
        assert second_result is True


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_leaf_with_too_few_test_samples_says_so(task):
    X, y = make_grouped_samples((10, 100), (90, 100))
    tree = treeviz.fit(X, y, max_depth=1, task=task, test=make_grouped_samples((0, 2), (90, 100)))
    rule_table = treeviz.rule_table(tree)
    svg_text = " ".join(extract_svg_texts(treeviz.to_svg(tree)).values())
    for text in (svg_text, treeviz.to_text(tree), treeviz.to_dot(tree), rule_table.to_text(), rule_table.to_markdown()):
        assert text.count("too few test rows") == 1
