"""Computes a source model's outputs with its own library, as the reference for a conversion."""

import copy
from typing import Any, NamedTuple

import numpy as np

from treeviz._utils.arrays import Array
from treeviz.adapters.detection import get_package_class_names
from treeviz.adapters.verification.estimators import unwrap_model
from treeviz.tree.ensemble import Forest

# The kinds of output, spelled as error messages name them.
LABELS = "class"
PROBABILITIES = "probability vector"
SCORES = "raw score"
VALUES = "prediction"
LEAVES = "leaf"


class NativeOutput(NamedTuple):
    """An output of a library's own prediction code.

    Attributes
    ----------
    kind : str
        LABELS, PROBABILITIES, SCORES (before the link function), VALUES (after it) or LEAVES.
    values : ndarray
        One entry or row per sample.
    """

    kind: str
    values: Array


def predict_natively(model: Any, samples: Any, is_classifier: bool) -> NativeOutput:
    """Return the prediction of `model` for `samples`. `is_classifier` is the task of its conversion."""
    _, estimator = unwrap_model(model)
    if "Booster" in get_package_class_names(model, "xgboost"):
        return NativeOutput(SCORES, model.inplace_predict(samples, predict_type="margin"))
    if "Booster" in get_package_class_names(model, "lightgbm"):
        return NativeOutput(VALUES, model.predict(samples))
    catboost_class_names = get_package_class_names(estimator, "catboost")
    if catboost_class_names and catboost_class_names.isdisjoint({"CatBoostClassifier", "CatBoostRegressor"}):
        return NativeOutput(SCORES, model.predict(samples))
    kind = LABELS if is_classifier else VALUES
    if get_package_class_names(model, "pyspark"):
        from pyspark.ml.linalg import Vectors

        return NativeOutput(kind, np.array([model.predict(Vectors.dense(sample)) for sample in samples]))
    if is_classifier and get_package_class_names(model, "ydf"):
        return NativeOutput(kind, model.predict_class(samples))
    return NativeOutput(kind, np.asarray(model.predict(samples)))


def predict_probabilities(model: Any, samples: Any) -> NativeOutput:
    """Return the class probabilities of `model` for `samples`, with several targets side by side."""
    probabilities = model.predict_proba(samples)
    return NativeOutput(PROBABILITIES, np.hstack(probabilities) if isinstance(probabilities, list) else probabilities)


def apply_member(model: Any, forest: Forest, index: int, samples: Any) -> NativeOutput:
    """Return the leaves that `samples` reach in one tree, or its values if the library exposes no leaves.

    `model` is the source ensemble, `forest` is its conversion, and `index` is the tree's index in `forest`.
    """
    transformers, estimator = unwrap_model(model)
    for transformer in transformers:
        samples = transformer.transform(samples)
    round_index, output_index = divmod(index, len(forest.aggregation.base_score))
    if get_package_class_names(estimator, "xgboost"):
        return NativeOutput(LEAVES, _apply_xgboost(estimator, samples)[:, index])
    if get_package_class_names(estimator, "lightgbm"):
        leaves = estimator.predict(samples, pred_leaf=True, start_iteration=round_index, num_iteration=1)
        return NativeOutput(LEAVES, leaves[:, output_index])
    if get_package_class_names(estimator, "catboost"):
        return NativeOutput(LEAVES, estimator.calc_leaf_indexes(samples, index, index + 1, thread_count=1)[:, 0])
    if get_package_class_names(estimator, "ydf"):
        return NativeOutput(LEAVES, _apply_ydf(estimator, samples, forest.is_classifier)[:, index])
    if hasattr(estimator, "_predictors"):
        return NativeOutput(VALUES, _predict_histogram_round(estimator, samples, round_index)[:, output_index])
    return NativeOutput(LEAVES, _apply_sklearn_member(estimator, samples, index))


def _apply_xgboost(estimator: Any, samples: Any) -> Array:
    import xgboost

    booster = estimator.get_booster() if hasattr(estimator, "get_booster") else estimator
    missing_value = getattr(estimator, "missing", np.nan)
    matrix = xgboost.DMatrix(samples, missing=missing_value, enable_categorical=True, nthread=1)
    leaves: Array = booster.predict(matrix, pred_leaf=True, validate_features=False)
    return leaves.reshape(len(leaves), -1)


def _apply_ydf(model: Any, samples: Any, is_classifier: bool) -> Any:
    # predict_leaves requires every training column, including the label, the weights and the ranking group.
    placeholders: dict[str, Any] = {
        column.name: 1 for column in model.data_spec().columns if column.name not in samples
    }
    placeholders[model.label()] = model.label_classes()[0] if is_classifier else 0.0
    return model.predict_leaves(samples.assign(**placeholders))


def _predict_histogram_round(estimator: Any, samples: Any, round_index: int) -> Any:
    """Return the raw scores of one round of a HistGradientBoosting `estimator`, without its baseline."""
    single_round = copy.copy(estimator)
    single_round._predictors = estimator._predictors[round_index : round_index + 1]
    single_round._baseline_prediction = np.zeros_like(estimator._baseline_prediction)
    return single_round._raw_predict(samples)


def _apply_sklearn_member(estimator: Any, samples: Any, index: int) -> Any:
    if getattr(estimator, "is_categorical_", None) is not None:
        # Only the ensemble can encode the categories.
        return estimator.apply(samples)[:, index]
    members = estimator.estimators_
    member = members.flat[index] if isinstance(members, np.ndarray) else members[index]
    X = samples.toarray() if hasattr(samples, "toarray") else np.asarray(samples)
    # An isolation forest does not permute the features if it uses them all.
    is_isolation_forest = "IsolationForest" in get_package_class_names(estimator, "sklearn")
    if hasattr(estimator, "estimators_features_") and not (is_isolation_forest and member.n_features_in_ == X.shape[1]):
        X = X[:, estimator.estimators_features_[index]]
    return member.apply(X)
