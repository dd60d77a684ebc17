"""scikit-learn's threshold classifiers, compared with their own predictions."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.tree import DecisionTreeClassifier
from xgboost import XGBClassifier

import treeviz


@pytest.mark.parametrize("estimator", [DecisionTreeClassifier(), RandomForestClassifier(3), XGBClassifier(n_jobs=1)])
def test_fixed_threshold_changes_the_predicted_class(estimator):
    X = np.array([[0.0]] * 50 + [[1]] * 50)
    y = [0] * 85 + [1] * 15
    model = FixedThresholdClassifier(estimator, threshold=0.1).fit(X, y)
    expected = model.predict(X)
    assert set(expected) == {0, 1}
    np.testing.assert_array_equal(treeviz.load(model).predict(X), expected)
    np.testing.assert_array_equal(treeviz.load(treeviz.to_json(model)).predict(X), expected)
