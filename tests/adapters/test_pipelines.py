"""Decoded pipelines, compared with the pipeline's own leaves and predictions on untransformed samples."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import ColumnTransformer, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    KBinsDiscretizer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    PowerTransformer,
    QuantileTransformer,
    RobustScaler,
    StandardScaler,
    TargetEncoder,
)
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support.models import (
    NUMERIC_COLUMNS,
    TEXT_COLUMNS,
    assert_same_predictions_as,
    assert_tree_file_round_trip,
    make_boundary_samples,
    make_customers,
    select_numeric_columns,
)

import treeviz

pytestmark = pytest.mark.filterwarnings("ignore:Found unknown categ", "ignore:Bins whose", "ignore:X does not have")


def prepend_imputer(*steps, strategy="median", **imputer_params):
    return make_pipeline(SimpleImputer(strategy=strategy, **imputer_params), *steps)


def make_ordinal_encoder(unknown_value=-1, **params):
    return OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=unknown_value, **params)


NUMERIC_STEPS = {
    "passthrough": "passthrough",
    "standard": prepend_imputer(StandardScaler()),
    "scaled, then imputed": make_pipeline(StandardScaler(), SimpleImputer(add_indicator=True)),
    "min-max": MinMaxScaler((-1, 3), clip=True),
    "robust": prepend_imputer(RobustScaler(), MaxAbsScaler(), add_indicator=True),
    "power": PowerTransformer(),
    "quantile": QuantileTransformer(n_quantiles=20),
    "binarized": prepend_imputer(StandardScaler(), Binarizer(threshold=0.2)),
    "ordinal bins": prepend_imputer(KBinsDiscretizer(6, encode="ordinal", strategy="uniform")),
    "one-hot bins": prepend_imputer(StandardScaler(), KBinsDiscretizer(5, strategy="uniform")),
    "union": make_union(prepend_imputer(KBinsDiscretizer(4, strategy="uniform")), StandardScaler()),
}
CATEGORICAL_STEPS = {
    "one-hot": OneHotEncoder(handle_unknown="ignore"),
    "drop first": prepend_imputer(OneHotEncoder(drop="first", handle_unknown="ignore"), strategy="most_frequent"),
    "infrequent": OneHotEncoder(min_frequency=30, drop="first", handle_unknown="infrequent_if_exist"),
    "max categories": prepend_imputer(
        OneHotEncoder(max_categories=3, handle_unknown="ignore"), strategy="constant", add_indicator=True
    ),
    "ordinal": make_ordinal_encoder(),
    "ordinal infrequent": make_ordinal_encoder(min_frequency=30, encoded_missing_value=-2),
    "ordinal, scaled": make_pipeline(make_ordinal_encoder(), SimpleImputer(), StandardScaler()),
    "target": TargetEncoder(cv=KFold(3)),
}


def fit_pipeline(numeric_step, categorical_step, estimator, task="binary", sparse_threshold=0.0):
    X, y = make_customers(task)
    transformers = [("numeric", numeric_step, NUMERIC_COLUMNS), ("categorical", categorical_step, TEXT_COLUMNS)]
    pipeline = make_pipeline(ColumnTransformer(transformers, sparse_threshold=sparse_threshold), estimator)
    return pipeline.fit(X, y), X, y


def load_and_compare(pipeline, X, tolerance=1e-9, is_fully_decoded=True):
    """Return the conversion of `pipeline`, after comparing the two on boundary samples."""
    converted = treeviz.load(pipeline)
    samples = make_boundary_samples(converted, X)
    assert_same_predictions_as(converted, pipeline, samples, tolerance)
    if hasattr(pipeline[-1], "apply"):
        np.testing.assert_array_equal(converted.apply(samples), pipeline[-1].apply(pipeline[:-1].transform(samples)))
    if is_fully_decoded:
        assert not any(feature.pipeline_step for feature in converted.features)
        assert_tree_file_round_trip(converted, samples)
    return converted


@pytest.mark.parametrize("step_name", NUMERIC_STEPS)
def test_numeric_step_is_decoded(step_name):
    estimator = DecisionTreeRegressor(random_state=0)
    pipeline, X, _ = fit_pipeline(NUMERIC_STEPS[step_name], CATEGORICAL_STEPS["one-hot"], estimator, "regression")
    tree = load_and_compare(pipeline, X)
    assert treeviz.explain(tree, X.iloc[3]).leaf == tree.apply(X[3:4])[0]


@pytest.mark.parametrize("step_name", CATEGORICAL_STEPS)
def test_categorical_step_is_decoded(step_name):
    estimator = RandomForestClassifier(3, random_state=0)
    pipeline, X, _ = fit_pipeline("passthrough", CATEGORICAL_STEPS[step_name], estimator, "multiclass")
    assert "colour is " in treeviz.to_rules(load_and_compare(pipeline, X))


@pytest.mark.parametrize("step_name", NUMERIC_STEPS)
def test_xgboost_treats_absent_sparse_entries_as_missing(step_name):
    estimator = xgboost.XGBClassifier(n_estimators=8, n_jobs=1)
    pipeline, X, _ = fit_pipeline(
        NUMERIC_STEPS[step_name], CATEGORICAL_STEPS["max categories"], estimator, sparse_threshold=1.0
    )
    assert pipeline[0].sparse_output_
    is_fully_decoded = step_name in ("passthrough", "standard", "robust", "one-hot bins")
    load_and_compare(pipeline, X, 1e-5, is_fully_decoded)


def test_histogram_boosting_reads_ordinal_codes_as_categories():
    estimator = HistGradientBoostingClassifier(max_iter=5, categorical_features=[3, 4])
    pipeline, X, _ = fit_pipeline(StandardScaler(), make_ordinal_encoder(np.nan), estimator)
    load_and_compare(pipeline, X)


def test_lightgbm_reads_ordinal_codes_as_categories():
    estimator = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1)
    pipeline, X, y = fit_pipeline(StandardScaler(), make_ordinal_encoder(), estimator)
    load_and_compare(pipeline.fit(X, y, lgbmclassifier__categorical_feature=[3, 4]), X)


def test_rules_use_the_source_columns_and_their_units():
    X = pd.DataFrame({"income": [50_000, 54_000] * 6, "colour": ["red", "red", "blue", "blue", "teal", "teal"] * 2})
    y = np.where(X.colour == "red", np.where(X.income > 52_000, "rich", "poor"), "other")
    preprocessor = make_column_transformer((StandardScaler(), ["income"]), (OneHotEncoder(), ["colour"]))
    pipeline = make_pipeline(preprocessor, DecisionTreeClassifier())
    search = GridSearchCV(pipeline, {"decisiontreeclassifier__max_depth": [2]}, cv=2).fit(X, y)
    for load_kwargs in ({}, {"X": X, "y": y}):
        assert "IF colour is red AND income ≤ 52000 THEN poor" in treeviz.to_rules(search, **load_kwargs)


@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler(), RobustScaler()])
def test_float32_samples_are_scaled_in_float32(scaler):
    X, y = make_customers()
    X = select_numeric_columns(X).astype(np.float32)
    pipeline = make_pipeline(scaler, xgboost.XGBClassifier(n_estimators=30, n_jobs=1)).fit(X, y)
    np.testing.assert_array_equal(treeviz.load(pipeline, X).apply(X), pipeline[-1].apply(scaler.transform(X)))


def test_missing_marker_and_feature_selection_are_decoded_for_an_array():
    X, y = make_customers()
    X = select_numeric_columns(X).fillna(-1).to_numpy()
    steps = SimpleImputer(missing_values=-1), "passthrough", StandardScaler(), SelectKBest(k=2)
    pipeline = make_pipeline(*steps, DecisionTreeClassifier(random_state=0)).fit(X, y)
    tree = treeviz.load(pipeline, feature_names=NUMERIC_COLUMNS)
    assert_same_predictions_as(tree, pipeline, X)
    assert len(tree.used_features) == 2


def add_ratio(X):
    return X.assign(ratio=X.income / (1 + X.visits))


@pytest.mark.parametrize(
    ("step", "step_name", "output_name"),
    [
        (prepend_imputer(StandardScaler(), PCA(2)), "PCA", "pca0"),
        (KNNImputer(), "KNNImputer", "income (after KNNImputer)"),
        (FunctionTransformer(np.log1p), "log1p", "log1p(income)"),
        (make_pipeline(FunctionTransformer(add_ratio), StandardScaler()), "add_ratio", "ratio"),
    ],
)
def test_opaque_step_is_run_on_the_samples(step, step_name, output_name, tmp_path):
    estimator = DecisionTreeClassifier(max_depth=5, random_state=0)
    pipeline, X, y = fit_pipeline(step, CATEGORICAL_STEPS["one-hot"], estimator)
    tree = load_and_compare(pipeline, X, is_fully_decoded=False)
    X.to_csv(tmp_path / "rows.csv", index=False)
    text = treeviz.to_text(pipeline, X=tmp_path / "rows.csv", y=y, row=X.iloc[5].to_dict())
    assert f"The step {step_name} cannot be decoded" in text
    assert f"{output_name} " in text
    assert "colour is" in text
    assert treeviz.explain(tree, X.iloc[5]).leaf == tree.apply(X)[5]
    with pytest.raises(treeviz.TreevizError, match="a tree file cannot hold"):
        treeviz.load(treeviz.to_json(tree)).predict(X)
    with pytest.raises(treeviz.TreevizError, match="add 'size'"):
        tree.predict(X.drop(columns="size"))


def test_vectorizer_in_a_column_transformer_is_run():
    X = pd.DataFrame({"note": ["late again", "all good", "late and lost", "good good"] * 5, "n": range(20)})
    preprocessor = make_column_transformer((CountVectorizer(), "note"), remainder="passthrough")
    pipeline = make_pipeline(preprocessor, DecisionTreeClassifier(random_state=0)).fit(X, X.note.str.contains("lost"))
    assert_same_predictions_as(treeviz.load(pipeline), pipeline, X)


@pytest.mark.parametrize("params", [{}, {"drop_first": True}, {"dummy_na": True}])
def test_dummies_are_merged_into_categorical_features(params):
    X, y = make_customers(with_missing="dummy_na" in params)
    X_dummies = pd.get_dummies(X, **params)
    model = RandomForestClassifier(3, random_state=0).fit(X_dummies, y)
    forest = treeviz.load(model, X_dummies, y, dummies=TEXT_COLUMNS)
    assert [feature.name for feature in forest.features] == NUMERIC_COLUMNS + TEXT_COLUMNS
    for samples in (X, X_dummies):
        np.testing.assert_array_equal(forest.apply(samples), model.apply(X_dummies))
    assert "colour is red" in treeviz.to_rules(forest)
    with pytest.raises(treeviz.TreevizError, match="Did you mean 'colour'"):
        treeviz.load(model, dummies="color")


def test_opaque_step_receives_integer_columns_as_integers(tmp_path):
    X, y = make_customers(with_missing=False)
    X = X.astype({"visits": int})
    string_encoder = make_pipeline(FunctionTransformer(lambda frame: frame.astype(str)), OneHotEncoder())
    preprocessor = make_column_transformer((string_encoder, ["visits", "size"]))
    pipeline = make_pipeline(preprocessor, DecisionTreeClassifier()).fit(X, y)
    X.to_csv(tmp_path / "rows.csv", index=False)
    tree = treeviz.load(pipeline)
    np.testing.assert_array_equal(tree.predict(tmp_path / "rows.csv"), pipeline.predict(X))
    assert [treeviz.explain(tree, X.iloc[index]).prediction for index in range(9)] == pipeline.predict(X[:9]).tolist()


def test_narrow_dtypes_are_reproduced_only_if_samples_are_passed_to_load():
    X, y = make_customers(with_missing=False)
    X = select_numeric_columns(X).astype({"income": "float32", "mean rate": "float32", "visits": "int8"})
    for steps in ([SimpleImputer(), StandardScaler()], [StandardScaler()]):
        pipeline = make_pipeline(*steps, xgboost.XGBClassifier(n_estimators=30, n_jobs=1)).fit(X, y)
        assert_same_predictions_as(treeviz.load(pipeline, X), pipeline, X, 1e-5)
    with pytest.raises(treeviz.TreevizError, match=r"is float32.*with these rows as X"):
        treeviz.load(pipeline).predict(X)


@pytest.mark.parametrize("category_type", ["dates", "intervals", "empty strings", "None"])
def test_categories_match_in_a_csv_file_and_in_a_dataframe(category_type, tmp_path):
    X, y = make_customers()
    X["c"] = {
        "dates": pd.Timestamp("2020-01-01") + pd.to_timedelta(X.visits.fillna(9), "D"),
        "intervals": pd.cut(X.income, [0, 40_000, 60_000, 900_000]),
        "empty strings": X.colour.fillna(""),
        "None": X.colour.astype(object).where(X.colour.isin(["red", "blue"]), None),
    }[category_type]
    encoder = OneHotEncoder()
    if category_type == "None":
        encoder = prepend_imputer(encoder, strategy="most_frequent")
    pipeline = make_pipeline(make_column_transformer((encoder, ["c"])), DecisionTreeRegressor()).fit(X, y)
    X.to_csv(tmp_path / "rows.csv", index=False)
    for samples in (X, tmp_path / "rows.csv"):
        np.testing.assert_allclose(treeviz.load(pipeline).predict(samples), pipeline.predict(X))


def test_high_cardinality_split_lists_only_the_categories_that_reach_it():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"c": rng.integers(1000, size=3000).astype(str), "n": rng.random(3000)})
    preprocessor = make_column_transformer((make_ordinal_encoder(), ["c"]), remainder="passthrough")
    pipeline = make_pipeline(preprocessor, DecisionTreeRegressor(random_state=0)).fit(X, rng.random(3000))
    tree = load_and_compare(pipeline, X)
    assert sum(map(len, tree.splits.categories.values())) < 100 * tree.n_nodes


def test_vectorizer_as_the_first_step_takes_strings_or_mappings():
    texts = ["late again", "all good", "late and lost", "good good"]
    y = [0, 1, 2, 1]
    densifier = FunctionTransformer(lambda matrix: matrix.toarray())
    text_pipeline = make_pipeline(CountVectorizer(), densifier, DecisionTreeClassifier()).fit(texts, y)
    assert treeviz.load(text_pipeline, pd.Series(texts), y).predict(texts).tolist() == y
    assert "functiontransformer" not in treeviz.to_text(text_pipeline)
    records = [{"note": text, "n": index} for index, text in enumerate(texts)]
    record_pipeline = make_pipeline(DictVectorizer(), DecisionTreeClassifier()).fit(records, y)
    assert treeviz.load(record_pipeline, records).predict(records).tolist() == y


def test_rules_show_the_branch_of_an_imputed_missing_value():
    estimator = DecisionTreeClassifier(max_depth=1)
    pipeline, X, _ = fit_pipeline(NUMERIC_STEPS["standard"], CATEGORICAL_STEPS["one-hot"], estimator)
    tree = treeviz.load(pipeline)
    root_feature = tree.features[tree.splits.feature[0]]
    sample = X[:1].assign(**{root_feature.name: np.nan})
    (expected_leaf,) = pipeline[-1].apply(pipeline[0].transform(sample))
    (rule,) = (line for line in treeviz.to_rules(pipeline).splitlines() if "or missing" in line)
    assert rule.startswith(f"#{expected_leaf}:")
