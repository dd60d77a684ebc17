"""The feature importances of converted estimators, compared with their `feature_importances_`."""

import lightgbm
import pytest
import xgboost
from sklearn import ensemble
from support.models import assert_importance_equals, make_weighted_regression


@pytest.mark.parametrize(
    "model",
    [
        ensemble.RandomForestRegressor(3, max_depth=4, random_state=0),
        ensemble.GradientBoostingRegressor(n_estimators=3, subsample=0.5, random_state=0),
        ensemble.AdaBoostRegressor(n_estimators=3, random_state=0),
        xgboost.XGBRegressor(n_estimators=3, importance_type="total_gain"),
        lightgbm.LGBMRegressor(n_estimators=3, importance_type="gain", verbose=-1),
    ],
    ids=lambda model: type(model).__name__,
)
def test_importance_matches_with_sample_weights(model):
    X, y, weights = make_weighted_regression()
    model.fit(X, y, sample_weight=weights)
    assert_importance_equals(model, model.feature_importances_, X, y)
