"""CartClassifier and CartRegressor, against scikit-learn's conventions."""

import pickle

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_iris
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator
from support.tables import make_patients

import treeviz
from treeviz import CartClassifier, CartRegressor


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", [CartClassifier(), CartRegressor()], ids=str)
def test_scikit_learns_estimator_checks_pass(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert [(result["check_name"], result["exception"]) for result in results if result["status"] == "failed"] == []
    assert len(results) > 50
    check_dataframe_column_names_consistency(str(estimator), estimator)


@pytest.mark.parametrize(
    ("actual", "expected"), [(CartClassifier, DecisionTreeClassifier), (CartRegressor, DecisionTreeRegressor)]
)
def test_defaults_are_scikit_learns(actual, expected):
    common_names = actual().get_params().keys() & expected().get_params().keys()
    assert len(common_names) >= 10
    assert all(actual().get_params()[name] == expected().get_params()[name] for name in common_names)


def test_estimators_work_in_pipelines_searches_and_cross_validation():
    search = GridSearchCV(make_pipeline(StandardScaler(), CartClassifier()), {"cartclassifier__max_depth": [1, 3]})
    assert search.fit(*load_iris(return_X_y=True)).best_params_ == {"cartclassifier__max_depth": 3}
    X, y = load_diabetes(return_X_y=True)
    actual, expected = (
        cross_val_score(estimator_class(max_depth=1), X, y)
        for estimator_class in (CartRegressor, DecisionTreeRegressor)
    )
    np.testing.assert_allclose(actual, expected, atol=0.02)


def test_estimators_read_text_columns_and_can_be_drawn_and_pickled():
    X, y = make_patients().drop(columns="Drug"), make_patients().Drug
    model = pickle.loads(pickle.dumps(CartClassifier().fit(X, y)))
    assert (model.predict(X) == y).all()
    assert "BP is HIGH" in treeviz.to_rules(model)
    assert model.cost_complexity_pruning_path(X, y).n_leaves[-1] == 1
    with pytest.raises(treeviz.TreevizError, match="not fitted"):
        treeviz.to_svg(CartRegressor())


def test_paths_and_weights_for_absent_classes_follow_scikit_learn():
    X, y = load_iris(return_X_y=True)
    X, y, params = X[50:, 2:3], y[50:], {"max_depth": 2, "class_weight": {0: 9, 1: 1, 2: 3}}
    actual, expected = (
        estimator_class(**params).fit(X, y) for estimator_class in (CartClassifier, DecisionTreeClassifier)
    )
    np.testing.assert_array_equal(actual.decision_path(X).toarray(), expected.decision_path(X).toarray())
    np.testing.assert_allclose(np.exp(actual.predict_log_proba(X)), expected.predict_proba(X))
