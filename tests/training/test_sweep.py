"""Parameter sweeps."""

import pytest
from sklearn.datasets import load_diabetes
from support.tables import make_patients

import treeviz


@pytest.mark.parametrize(
    ("parameter", "values"), [("max_depth", [1, 3, None]), ("ccp_alpha", [300, 50]), ("min_impurity_decrease", [99, 9])]
)
def test_sweep_matches_separate_fits(parameter, values):
    X, y = load_diabetes(return_X_y=True)
    for validation in ({"cv": 3}, {"test_size": 0.3}):
        trees = [treeviz.fit(X, y, **{parameter: value}, **validation) for value in values]
        expected = [(tree.n_leaves, treeviz.evaluate(tree).r2) for tree in trees]
        points = treeviz.sweep(X, y, **{parameter: values}, **validation).points
        assert [(point.n_leaves, point.score) for point in points] == expected


@pytest.mark.parametrize("parameter", ["max_depth", "ccp_alpha", "min_impurity_decrease"])
def test_default_grid_runs_from_small_to_large_trees(parameter):
    X, y = load_diabetes(return_X_y=True)
    result = treeviz.sweep(X, y, parameter, cv=2)
    assert result.points[0].n_leaves <= result.best.n_leaves
    assert result.best.n_leaves + 1 < result.points[-1].n_leaves
    assert "◀ best" in str(result)


def test_criterion_of_the_other_task_raises():
    with pytest.raises(treeviz.TreevizError, match="criterion='squared_error' is not a criterion for classification"):
        treeviz.sweep(make_patients(), "Drug", criterion=["gini", "squared_error"])
