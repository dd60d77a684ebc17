"""Fit a tree to a Spark DataFrame with MLlib. The rows stay in the cluster."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz.adapters import spark
from treeviz.adapters.pipelines.decoding import decode_model_features
from treeviz.adapters.pipelines.features import TransformedFeature, make_code_lookup
from treeviz.exceptions import TreevizError, format_items, format_parameter, get_first_line
from treeviz.export.sql.dialects.spark import SparkDialect
from treeviz.options.training import TreeParams
from treeviz.schema.features import Feature, Target
from treeviz.tabular.category_encoding import UNSEEN_CODE
from treeviz.tree.tree import Tree
from treeviz.workflows.spark_schema import SparkSchema, build_encoded_column, infer_spark_schema

_DIALECT = SparkDialect()
_DEFAULT_MAX_DEPTH = 5
_MLLIB_MAX_DEPTH = 30
_DEFAULT_MAX_BINS = 64
_IMPURITIES_BY_CRITERION = {"gini": "gini", "entropy": "entropy", "log_loss": "entropy", "squared_error": "variance"}
# MLlib does not accept missing numbers, so they are replaced with a value far above all others.
_MISSING_NUMBER_SENTINEL = 1e300


def fit_mllib_tree(
    frame: Any,
    target_name: str,
    feature_names: Sequence[str],
    categorical_names: Sequence[str],
    task: str | None,
    weight_name: str | None,
    params: TreeParams,
) -> Tree:
    """Fit an MLlib decision tree, and convert it to a `Tree` that reads the raw columns.

    Parameters
    ----------
    frame : pyspark.sql.DataFrame
        The training data. Rows with a missing target are ignored.
    target_name : str
        The target column.
    feature_names : sequence of str
        The candidate feature columns, without the target.
    categorical_names : sequence of str
        Columns to treat as categorical, whatever their type.
    task : {"classification", "regression"} or None
        None infers the task from the target.
    weight_name : str or None
        The column of sample weights.
    params : TreeParams
        The hyperparameters.

    Returns
    -------
    Tree
        The fitted tree, with a note for each excluded column.
    """
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.regression import DecisionTreeRegressor

    schema = infer_spark_schema(frame, target_name, feature_names, categorical_names, task)
    estimator: Any = DecisionTreeRegressor() if schema.target.categories is None else DecisionTreeClassifier()
    estimator.setParams(**_build_mllib_params(params, schema))
    if weight_name:
        estimator.setWeightCol("weight")
    try:
        mllib_model = estimator.fit(_assemble_training_frame(frame, schema, weight_name))
    except Exception as error:
        raise TreevizError(
            f"MLlib failed to fit the tree: {get_first_line(error)[:300]}. Check the values of the columns."
        ) from error

    tree = _convert_mllib_model(mllib_model, schema.features)
    target = Target(target_name, schema.target.categories, input_format=schema.target.input_format)
    return replace(tree, targets=(target,)).with_metadata(notes=schema.notes)


def drop_missing_target_rows(frame: Any, target: Target) -> Any:
    """Return the rows of the Spark DataFrame `frame` that have a value for `target`."""
    target_column = Feature(str(target.name), categories=target.classes, input_format=target.input_format)
    return frame.where(f"{build_encoded_column(target_column)} IS NOT NULL")


def _build_mllib_params(params: TreeParams, schema: SparkSchema) -> dict[str, Any]:
    max_depth = _DEFAULT_MAX_DEPTH if params.max_depth == "auto" else params.max_depth or _MLLIB_MAX_DEPTH
    if int(max_depth) > _MLLIB_MAX_DEPTH:
        raise TreevizError(
            f"{format_parameter('max_depth', max_depth)} exceeds MLlib's limit; expected at most {_MLLIB_MAX_DEPTH}."
        )
    if params.criterion is not None and params.criterion not in _IMPURITIES_BY_CRITERION:
        raise TreevizError(
            f"{format_parameter('criterion', params.criterion)} is not supported by MLlib; "
            f"expected one of {format_items(_IMPURITIES_BY_CRITERION)}."
        )

    min_samples_leaf = params.min_samples_leaf
    if isinstance(min_samples_leaf, float):
        min_samples_leaf = math.ceil(min_samples_leaf * schema.n_rows)
    # MLlib needs one bin per category, including the one for missing values.
    max_categories = max(len(feature.categories or ()) + 1 for feature in schema.features)
    mllib_params: dict[str, Any] = {
        "maxDepth": max_depth,
        "maxBins": max(_DEFAULT_MAX_BINS, max_categories),
        "minInstancesPerNode": int(min_samples_leaf),
        "minWeightFractionPerNode": params.min_weight_fraction_leaf,
        "minInfoGain": params.min_gain,
        "seed": params.random_state if isinstance(params.random_state, int) else 0,
    }
    if params.criterion:
        mllib_params["impurity"] = _IMPURITIES_BY_CRITERION[params.criterion]
    return mllib_params


def _assemble_training_frame(frame: Any, schema: SparkSchema, weight_name: str | None) -> Any:
    """Return the labeled rows of `frame` with the columns that MLlib reads: features, label and any weight."""
    from pyspark.ml.feature import VectorAssembler
    from pyspark.sql import functions

    feature_aliases = [f"x{index}" for index in range(len(schema.features))]
    columns = [
        functions.expr(_build_imputed_column(feature)).alias(alias, metadata=_build_ml_attribute(feature))
        for alias, feature in zip(feature_aliases, schema.features)
    ]
    label_metadata = _build_ml_attribute(replace(schema.target, has_missing=False))
    columns.append(functions.expr(build_encoded_column(schema.target)).alias("label", metadata=label_metadata))
    if weight_name:
        columns.append(functions.expr(_DIALECT.cast_to_real(_DIALECT.quote_identifier(weight_name))).alias("weight"))
    assembler = VectorAssembler(inputCols=feature_aliases, outputCol="features")
    return assembler.transform(frame.select(*columns).where("label IS NOT NULL"))


def _build_imputed_column(feature: Feature) -> str:
    """Return the SQL for the encoded `feature`, in which a missing value is an extra category or a large number."""
    fill_value = len(feature.categories) if feature.categories else _MISSING_NUMBER_SENTINEL
    return f"COALESCE({build_encoded_column(feature)}, {_DIALECT.format_number(fill_value)})"


def _build_ml_attribute(feature: Feature) -> dict[str, Any]:
    """Return the column metadata from which MLlib reads the type and the category count of `feature`."""
    if not feature.categories:
        return {"ml_attr": {"type": "numeric"}}
    n_categories = len(feature.categories) + 1 if feature.has_missing else len(feature.categories)
    return {"ml_attr": {"type": "nominal", "num_vals": n_categories}}


def _convert_mllib_model(mllib_model: Any, features: list[Feature]) -> Tree:
    """Convert `mllib_model` to a tree over the raw `features`, undoing the imputation of missing values."""
    tree = spark.convert_estimator(mllib_model)
    assert isinstance(tree, Tree)
    # A threshold midway to the sentinel separates only the missing values.
    thresholds = np.where(tree.splits.threshold > _MISSING_NUMBER_SENTINEL / 4, np.inf, tree.splits.threshold)
    tree = replace(tree, splits=replace(tree.splits, threshold=thresholds))

    transformed_features = []
    for feature in features:
        n_categories = len(feature.categories or ())
        transforms = (make_code_lookup(range(n_categories), UNSEEN_CODE, n_categories),) if n_categories else ()
        transformed_features.append(TransformedFeature(feature, feature, transforms=transforms))
    decoded_tree = decode_model_features(tree, features, transformed_features)
    assert isinstance(decoded_tree, Tree)
    return decoded_tree
