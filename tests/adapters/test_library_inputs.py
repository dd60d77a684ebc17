"""Inputs that the libraries interpret differently, compared with each library's own predictions."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor

import treeviz

X_COUNTS = np.array([[0.0, 1], [1, 1], [2, 1]] * 30)
Y_COUNTS = [30, 10, 20] * 30
XGBOOST_PARAMS = {"n_estimators": 4, "learning_rate": 1, "n_jobs": 1}
LIGHTGBM_PARAMS = {"n_estimators": 4, "learning_rate": 1, "n_jobs": 1, "verbose": -1}
pytestmark = pytest.mark.filterwarnings("ignore:X does not have valid", "ignore:X has feature names")


def assert_same_predictions(model, samples, **load_kwargs):
    """Check that the conversion of `model` gives its predictions for `samples`, which must not be constant."""
    expected = model.predict(samples)
    assert len(set(expected.tolist())) > 1
    np.testing.assert_allclose(treeviz.load(model, **load_kwargs).predict(samples), expected, rtol=1e-5)


class Densifier(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return X.toarray()


@pytest.mark.parametrize("step", [Densifier(), FunctionTransformer(lambda matrix: np.asarray(matrix.todense()))])
def test_xgboost_after_a_step_that_densifies(step):
    X = pd.DataFrame({"color": ["red", "green", "blue"] * 30})
    pipeline = make_pipeline(OneHotEncoder(), step, XGBRegressor(**XGBOOST_PARAMS)).fit(X, Y_COUNTS)
    assert_same_predictions(pipeline, X)


@pytest.mark.parametrize(
    ("step", "X"), [(TfidfTransformer(), X_COUNTS), (MaxAbsScaler(), scipy.sparse.csr_matrix(X_COUNTS))]
)
def test_xgboost_after_a_step_with_sparse_output(step, X):
    pipeline = make_pipeline(step, XGBRegressor(**XGBOOST_PARAMS)).fit(X, Y_COUNTS)
    assert_same_predictions(pipeline, X, X=X)
    assert_same_predictions(pipeline, X)


def test_xgboost_distinguishes_stored_zeros_from_absent_entries():
    X_stored_zeros = scipy.sparse.csr_matrix(X_COUNTS + 1)
    X_stored_zeros.data -= 1
    model = XGBRegressor(**XGBOOST_PARAMS).fit(X_stored_zeros, Y_COUNTS)
    X_absent_zeros = scipy.sparse.csr_matrix(X_COUNTS)
    assert model.predict(X_stored_zeros)[0] != model.predict(X_absent_zeros)[0]
    assert_same_predictions(model, X_stored_zeros)
    assert_same_predictions(model, X_absent_zeros)


@pytest.mark.parametrize(
    "estimator", [LGBMRegressor(**LIGHTGBM_PARAMS), XGBRegressor(enable_categorical=True, **XGBOOST_PARAMS)]
)
def test_numpy_samples_hold_category_codes(estimator):
    model = estimator.fit(pd.DataFrame({"pclass": pd.Categorical([1, 2, 3] * 200)}), [10, 20, 30] * 200)
    assert_same_predictions(model, np.array([[0.0], [1], [2], [1.7], [-0.5], [7]]))


def test_lightgbm_truncates_fractional_codes():
    X = np.array([[1.5], [2.5], [3.5]] * 200)
    assert_same_predictions(LGBMRegressor(**LIGHTGBM_PARAMS).fit(X, [10, 20, 30] * 200, categorical_feature=[0]), X)


def test_lightgbm_distinguishes_an_ordered_category_from_an_integer_category():
    X = pd.DataFrame({"size": pd.Categorical([10, 20, 30] * 200, ordered=True), "store": [0, 1] * 300})
    y = X["size"].astype(int) + 100 * X.store
    assert_same_predictions(LGBMRegressor(**LIGHTGBM_PARAMS).fit(X, y, categorical_feature=["store"]), X)


def test_lightgbm_rounds_integer_arrays_to_float32():
    X = 2**24 + np.array([[0], [1], [2], [3]] * 50)
    model = LGBMRegressor(**LIGHTGBM_PARAMS).fit(X.astype(float), [10, 20, 30, 40] * 50)
    assert not np.array_equal(model.predict(X), model.predict(X.astype(float)))
    assert_same_predictions(model, X)
    assert_same_predictions(model, X.astype(float))


@pytest.mark.parametrize("zero_as_missing", [False, True])
def test_lightgbm_reads_tiny_numbers_as_zero(zero_as_missing):
    X = np.array([[-1.0], [0], [1]] * 50)
    model = LGBMRegressor(zero_as_missing=zero_as_missing, **LIGHTGBM_PARAMS).fit(X, [10, 99, 20] * 50)
    magnitudes = np.array([0, 1e-36, np.float32(1e-35), 2e-35, 1])
    assert_same_predictions(model, np.concatenate([magnitudes, -magnitudes])[:, None])


@pytest.mark.parametrize(
    "function", [lambda X: pd.to_datetime(X.time).dt.hour.to_frame(), lambda X: X.time.dt.hour.to_frame()]
)
def test_custom_step_keeps_the_time_zone(function):
    X = pd.DataFrame({"time": pd.date_range("2024-01-01", periods=24, freq="h", tz="America/New_York")})
    assert_same_predictions(make_pipeline(FunctionTransformer(function), DecisionTreeRegressor()).fit(X, range(24)), X)


@pytest.mark.parametrize("function", [lambda X: X.pclass.cat.codes.to_frame("code"), pd.get_dummies])
def test_custom_step_keeps_the_categorical_dtype(function):
    X = pd.DataFrame({"pclass": pd.Categorical([1, 2, 3], categories=[3, 1, 2])})
    pipeline = make_pipeline(FunctionTransformer(function), DecisionTreeRegressor()).fit(X, [10, 20, 30])
    assert_same_predictions(pipeline, X[:2])


@pytest.mark.parametrize("blank_values", [[None], [np.nan], [""], [None, np.nan], [None, ""]], ids=repr)
@pytest.mark.parametrize(
    "encoder",
    [
        OneHotEncoder(handle_unknown="ignore"),
        OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
        TargetEncoder(target_type="continuous"),
    ],
    ids=lambda encoder: type(encoder).__name__,
)
def test_encoder_distinguishes_nan_from_none_and_empty_text(encoder, blank_values):
    values = ["red", "blue", *blank_values]
    X = pd.DataFrame({"color": pd.Series(values * 10, dtype=object)})
    pipeline = make_pipeline(encoder, DecisionTreeRegressor(random_state=0)).fit(X, [0, 1, 9, 4][: len(values)] * 10)
    assert_same_predictions(
        pipeline, pd.DataFrame({"color": pd.Series(["red", None, np.nan, "", "new"], dtype=object)})
    )


@pytest.mark.parametrize("fill_value", [None, "missing"])
@pytest.mark.parametrize("training_value", [np.nan, None])
def test_simple_imputer_fills_only_nan(fill_value, training_value):
    def make_frame(*values):
        return pd.DataFrame({"color": pd.Series(values, dtype=object)})

    imputer = SimpleImputer(strategy="constant", fill_value=fill_value)
    pipeline = make_pipeline(imputer, OneHotEncoder(handle_unknown="ignore"), DecisionTreeRegressor())
    pipeline.fit(make_frame("red", "blue", training_value), [10, 10, 99])
    assert_same_predictions(pipeline, make_frame("red", "unknown", "?", "None", "", "missing", None, np.nan))


@pytest.mark.parametrize(
    "estimator",
    [
        XGBRegressor(objective="binary:logistic", **XGBOOST_PARAMS),
        XGBClassifier(objective="reg:logistic", **XGBOOST_PARAMS),
        LGBMRegressor(objective="binary", **LIGHTGBM_PARAMS),
        LGBMClassifier(objective="cross_entropy", **LIGHTGBM_PARAMS),
    ],
)
def test_task_follows_the_estimator_class(estimator):
    X = np.array([[0.0], [1]] * 100)
    y = np.array([0, 1, 0, 1, 0, 1, 1, 0] * 25)
    assert_same_predictions(estimator.fit(X, y), X)


def test_model_fitted_on_an_array_reads_columns_by_position():
    X = pd.DataFrame({"x1": [0, 1], "x0": [0, 0]})
    assert_same_predictions(DecisionTreeRegressor().fit(X.to_numpy(), [10, 20]), X)


@pytest.mark.parametrize(
    ("estimator", "X"),
    [
        (HistGradientBoostingRegressor(max_iter=3), pd.DataFrame({"value": [-np.inf, 1] * 50})),
        (DecisionTreeRegressor(), pd.DataFrame({"time": pd.date_range("2024-01-01", periods=100)})),
        (XGBRegressor(**XGBOOST_PARAMS), pd.DataFrame({("value", "mean"): [0.0, 1] * 50})),
        (TunedThresholdClassifierCV(RandomForestClassifier(3), cv=2), pd.DataFrame({"value": [0.0, 1] * 50})),
    ],
)
def test_unusual_valid_models_load(estimator, X):
    assert_same_predictions(estimator.fit(X, [10, 20] * 50), X)


def test_unseen_category_warns():
    tree = treeviz.fit(pd.DataFrame({"color": ["red", "blue"] * 20}), [0, 1] * 20, max_depth=1)
    with pytest.warns(treeviz.TreevizWarning, match="'color' has unseen categories in 2 rows: 'green'"):
        tree.predict(pd.DataFrame({"color": ["green", "red", "green"]}))


def test_empty_split_column_in_a_file_raises(tmp_path):
    tree = treeviz.fit(pd.DataFrame({"age": range(40), "id": 1}), [0] * 20 + [1] * 20, max_depth=1)
    (tmp_path / "rows.csv").write_text("age,id\n,1\n,2\n,3\n")
    with pytest.raises(treeviz.TreevizError, match=r"'age' .* is empty in all 3 rows"):
        tree.predict(tmp_path / "rows.csv")


def test_unpickled_tree_reads_a_file_in_a_new_process(tmp_path):
    tree = treeviz.fit(pd.DataFrame({"age": range(40)}), [0] * 20 + [1] * 20, max_depth=1)
    (tmp_path / "tree.pkl").write_bytes(pickle.dumps(tree))
    (tmp_path / "rows.csv").write_text("age\n3\n33\n")
    script = "import pickle; print(pickle.load(open('tree.pkl', 'rb')).predict('rows.csv').tolist())"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) == "[0, 1]\n"
