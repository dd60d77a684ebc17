"""Spark MLlib models, compared with Spark's own leaves and predictions, and fitting in Spark."""

import numpy as np
import pandas as pd
import pytest
from support.engines import Spark, sort_by_row_number
from support.models import NUMERIC_COLUMNS, TASKS, TEXT_COLUMNS, make_boundary_samples, make_customers, make_estimator

import treeviz

pytestmark = pytest.mark.slow
PARAMS_BY_CLASS_PREFIX = {"DecisionTree": {}, "RandomForest": {"numTrees": 4}, "GBT": {"maxIter": 4}}


def make_spark_estimator(class_prefix, task):
    from pyspark.ml import classification, regression

    module = regression if task == "regression" else classification
    params = {"maxDepth": 4, "leafCol": "leaf", "seed": 0, "labelCol": "label", **PARAMS_BY_CLASS_PREFIX[class_prefix]}
    return make_estimator(module, class_prefix, task, **params)


def to_spark_frame(frame, session):
    return Spark(session).create_table(frame).rows


def assert_matches_spark(converted, spark_model, samples, session):
    spark_output = spark_model.transform(to_spark_frame(samples, session))
    columns = [name for name in ("row_index", "prediction", "leaf", "probability") if name in spark_output.columns]
    expected = sort_by_row_number(pd.DataFrame(map(tuple, spark_output.select(*columns).collect()), columns=columns))
    # An ensemble has a vector of leaves per sample, and a single tree has a number.
    expected_leaves = np.array([getattr(leaves, "array", leaves) for leaves in expected.leaf])
    np.testing.assert_array_equal(converted.apply(samples), expected_leaves)
    if converted.is_classifier:
        expected_probabilities = [vector.toArray() for vector in expected.probability]
        np.testing.assert_allclose(converted.predict_proba(samples), expected_probabilities, atol=1e-12)
        expected_labels = converted.targets[0].labels[expected.prediction.astype(int)]
        np.testing.assert_array_equal(converted.predict(samples), expected_labels)
    else:
        np.testing.assert_allclose(converted.predict(samples), expected.prediction, atol=1e-12)


@pytest.mark.parametrize(
    ("class_prefix", "task"),
    [(prefix, task) for prefix in PARAMS_BY_CLASS_PREFIX for task in TASKS if (prefix, task) != ("GBT", "multiclass")],
)
def test_pipeline_and_its_directory_match_spark(class_prefix, task, spark, tmp_path):
    from pyspark.ml import Pipeline, feature

    X, y = make_customers(task, with_missing=False)
    estimator = make_spark_estimator(class_prefix, task)
    stages = [
        feature.StringIndexer(inputCols=TEXT_COLUMNS, outputCols=["colour_index", "size_index"], handleInvalid="keep"),
        feature.VectorAssembler(
            inputCols=["colour_index", *NUMERIC_COLUMNS, "size_index"], outputCol="features", handleInvalid="keep"
        ),
        estimator,
    ]
    if task == "regression":
        estimator.setLabelCol("outcome")
    else:
        y = y.map({0: "low", 1: "mid", 2: "high"})
        stages.insert(0, feature.StringIndexer(inputCol="outcome", outputCol="label"))
    model = Pipeline(stages=stages).fit(to_spark_frame(X.assign(outcome=y), spark))
    model.save(str(tmp_path / "model"))
    converted = treeviz.load(model)
    assert treeviz.to_json(converted) == treeviz.to_json(treeviz.load(tmp_path / "model"))
    assert "colour is " in treeviz.to_rules(converted)
    assert converted.targets[0].name == "outcome"
    if task != "regression":
        assert set(converted.targets[0].classes) == set(y)
    assert_matches_spark(converted, model, make_boundary_samples(converted, X).assign(outcome=y[0]), spark)


def test_encoder_imputer_and_vector_indexer_are_decoded_and_normalizer_raises(spark):
    from pyspark.ml import Pipeline, feature

    X, y = make_customers("regression")
    frame = to_spark_frame(X.assign(label=y), spark)
    leading_stages = [
        feature.StringIndexer(inputCol="colour", outputCol="colour_index", handleInvalid="keep"),
        feature.OneHotEncoder(inputCol="colour_index", outputCol="colour_vector"),
        feature.Imputer(inputCols=["income", "visits"], outputCols=["imputed_0", "imputed_1"], strategy="median"),
        feature.VectorAssembler(inputCols=["colour_vector", "imputed_0", "imputed_1"], outputCol="assembled"),
    ]
    indexer = feature.VectorIndexer(inputCol="assembled", outputCol="features", maxCategories=12, handleInvalid="keep")
    estimator = make_spark_estimator("DecisionTree", "regression")
    model = Pipeline(stages=[*leading_stages, indexer, estimator]).fit(frame)
    tree = treeviz.load(model, frame, "label")
    last_stage_tree = treeviz.load(model.stages[-1], model.transform(frame), "label")
    assert tree.annotations.reference_statistics.is_training
    assert last_stage_tree.annotations.reference_statistics.is_training
    assert_matches_spark(tree, model, make_boundary_samples(tree, X), spark)

    normalizer = feature.Normalizer(inputCol="assembled", outputCol="features")
    unsupported_model = Pipeline(stages=[*leading_stages, normalizer, estimator]).fit(frame)
    with pytest.raises(treeviz.TreevizError, match="a preceding Normalizer stage"):
        treeviz.load(unsupported_model)


@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_fit_trains_in_spark(task, spark):
    X, y = make_customers(task)
    samples = X.assign(outcome=y.where(y.index % 40 > 0), note="n" + y.index.astype(str), flag=X.visits > 1)
    samples["day"] = (pd.Timestamp("2024-01-01") + pd.to_timedelta((y * 9 + y.index % 30).round(), "D")).dt.date
    income_text = X.income.astype(str).where(X.income.notna(), "NA")
    frame = to_spark_frame(samples.assign(income=income_text), spark).cache()
    tree = treeviz.fit(frame, "outcome", max_depth=4, ignore="row_index")
    labeled_samples = samples.dropna(subset="outcome")

    # The leaf counts equal MLlib's only if treeviz routes every sample as MLlib did.
    is_leaf = tree.topology.n_children == 0
    expected_counts = dict(zip(tree.topology.ids[is_leaf], tree.training.n_node_samples[is_leaf]))
    assert pd.Series(tree.apply(labeled_samples)).value_counts().to_dict() == expected_counts
    assert tree.is_classifier == (task == "multiclass")
    assert tree.annotations.reference_statistics.is_training
    assert tree.annotations.diagnostics.get_histograms().by_id
    assert frame.is_cached
    assert tree.features[0].categories is None
    assert "Excluded 'note'" in tree.notes[0]
    assert "or missing" in treeviz.to_rules(tree)

    evaluation = treeviz.evaluate(tree)
    assert evaluation.score == pytest.approx(treeviz.evaluate(tree, labeled_samples).score)
    assert evaluation.score > 0.25 + evaluation.baseline.score
    holdout = treeviz.evaluate(treeviz.fit(frame, "outcome", max_depth=2, test_size=0.3, features=NUMERIC_COLUMNS))
    assert holdout.test.rows + holdout.training.rows == len(labeled_samples)
    with pytest.raises(treeviz.TreevizError, match="MLlib has no ccp_alpha"):
        treeviz.fit(frame, "outcome", ccp_alpha=0.1)


@pytest.mark.parametrize("class_prefix", PARAMS_BY_CLASS_PREFIX)
def test_importance_equals_feature_importances(class_prefix, spark):
    from pyspark.ml import Pipeline, feature

    X, y = make_customers(with_missing=False)
    assembler = feature.VectorAssembler(inputCols=NUMERIC_COLUMNS, outputCol="features")
    pipeline = Pipeline(stages=[assembler, make_spark_estimator(class_prefix, "binary")])
    model = pipeline.fit(to_spark_frame(X.assign(label=y), spark))
    importance = treeviz.evaluate(model, X, y).importance
    expected = model.stages[-1].featureImportances
    np.testing.assert_allclose([importance[name] for name in NUMERIC_COLUMNS], expected, atol=1e-9)


@pytest.mark.parametrize("dtype", ["Int64", "float64"])
@pytest.mark.parametrize("max_categories", [2, 5])
def test_imputer_casts_the_mean_to_the_column_type(dtype, max_categories, spark):
    from pyspark.ml import Pipeline, feature

    samples = pd.DataFrame(
        {"count": pd.array([1, 3, 2, 3, 2, 0, None] * 4, dtype), "label": [10.0, 20, 20, 20, 20, 0, 5] * 4}
    )
    stages = [
        feature.Imputer(inputCol="count", outputCol="imputed"),
        feature.VectorAssembler(inputCols=["imputed"], outputCol="assembled"),
        feature.VectorIndexer(inputCol="assembled", outputCol="features", maxCategories=max_categories),
        make_spark_estimator("DecisionTree", "regression"),
    ]
    model = Pipeline(stages=stages).fit(to_spark_frame(samples, spark))
    assert_matches_spark(treeviz.load(model), model, samples, spark)
