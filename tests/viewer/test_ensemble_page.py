"""An ensemble's page predicts a typed sample as its library does."""

import re

import catboost
import lightgbm
import numpy as np
import pytest
import xgboost
from sklearn import ensemble
from support.explorer import click_button, get_text, type_sample
from support.models import make_customers, select_numeric_columns, to_categorical_dtypes

import treeviz
from treeviz.render.html import ensemble as ensemble_encoding


def make_slow_case(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def select_complete_numbers(X):
    return select_numeric_columns(X).fillna(0)


@pytest.mark.parametrize(
    ("model", "task", "prepare_features"),
    [
        (
            xgboost.XGBClassifier(n_estimators=60, max_depth=3, n_jobs=1, enable_categorical=True),
            "binary",
            to_categorical_dtypes,
        ),
        (ensemble.RandomForestClassifier(7, max_depth=4, random_state=0), "multiclass", select_numeric_columns),
        make_slow_case(
            lightgbm.LGBMClassifier(n_estimators=8, verbose=-1, n_jobs=1), "multiclass", to_categorical_dtypes
        ),
        make_slow_case(
            lightgbm.LGBMRegressor(n_estimators=8, verbose=-1, n_jobs=1), "regression", to_categorical_dtypes
        ),
        make_slow_case(
            catboost.CatBoostRegressor(iterations=8, verbose=0, allow_writing_files=False),
            "regression",
            select_numeric_columns,
        ),
        make_slow_case(ensemble.HistGradientBoostingClassifier(max_iter=8), "binary", to_categorical_dtypes),
        make_slow_case(
            ensemble.AdaBoostClassifier(n_estimators=8, random_state=0), "multiclass", select_complete_numbers
        ),
        make_slow_case(
            ensemble.AdaBoostRegressor(n_estimators=8, random_state=0), "regression", select_complete_numbers
        ),
    ],
    ids=lambda value: type(value).__name__,
)
def test_typed_sample_gets_the_prediction_of_the_library(open_page, model, task, prepare_features):
    X, y = make_customers(task)
    X = prepare_features(X)
    model.fit(X, y)
    page = open_page(treeviz.to_html(model, X=X, y=y, row=X.iloc[0]))
    for index in (1, 2, int(np.argmax(X.isna().any(axis=1)))):
        sample = X[index : index + 1]
        type_sample(page, sample.to_dict("records")[0])
        headline = get_text(page, ".treeviz-headline")
        if task == "regression":
            prediction = float(headline.removeprefix("The model predicts ").replace(",", ""))
            assert prediction == pytest.approx(model.predict(sample)[0], rel=1e-3)
        else:
            label, percentage = re.fullmatch(r"The model predicts .*?(\w+) \([<>]?([\d.]+)%.*", headline).groups()
            probabilities = model.predict_proba(sample)[0]
            assert label == str(model.predict(sample)[0])
            expected = probabilities[1] if task == "binary" else probabilities.max()
            assert float(percentage) == pytest.approx(100 * expected, abs=0.501)
        assert re.search("This leaf adds|weighted median", get_text(page, ".treeviz-prediction"))
        assert get_text(page, "main").count("model predicts") == 1

    click_button(page, "Clear")
    assert "model predicts" not in get_text(page, "main")


def test_page_without_every_tree_gives_no_prediction(open_page, monkeypatch):
    monkeypatch.setattr(ensemble_encoding, "_MAX_NUMBERS", 10)
    X, y = make_customers()
    X = select_numeric_columns(X)
    page = open_page(treeviz.to_html(xgboost.XGBClassifier(n_estimators=60, max_depth=2, n_jobs=1).fit(X, y)))
    type_sample(page, X.iloc[0].to_dict())
    assert "holds only some of the model's trees" in get_text(page, ".treeviz-prediction")
    assert "model predicts" not in get_text(page, "main")
