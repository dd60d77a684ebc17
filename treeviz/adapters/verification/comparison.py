"""Compares a converted model with its source model on a few samples, and raises an error if they differ."""

import io
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray
from treeviz.adapters.detection import get_package_class_names
from treeviz.adapters.errors import format_samples_parameter, format_surrogate_call
from treeviz.adapters.verification import oracles
from treeviz.adapters.verification.estimators import overrides_prediction, snapshot_model, unwrap_model
from treeviz.adapters.verification.oracles import NativeOutput
from treeviz.adapters.verification.samples import iter_sample_builders
from treeviz.exceptions import TreevizError, UnsupportedModelError
from treeviz.schema.features import Feature, format_label, to_label
from treeviz.tabular.dataframes import to_table
from treeviz.tabular.table import Table
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.model import Model, decode_predictions
from treeviz.tree.outputs import select_classes
from treeviz.tree.tree import Tree

# The tolerances are relative to the largest output. XGBoost and YDF accumulate in float32.
_FLOAT32_TOLERANCE = 2e-4
_FLOAT64_TOLERANCE = 1e-7
_MAX_FEATURES_SHOWN = 8
# A scikit-learn ensemble has a high fixed cost per tree, so larger ensembles get a cheaper check.
_MAX_FULLY_VERIFIED_TREES = 50


class _Comparison(NamedTuple):
    """An output of the source model, the same output of the converted model, and the samples in which they differ."""

    expected: NativeOutput
    actual: Array
    is_different: BoolArray


def verify_conversion(model: Any, converted: TreeOrForest, table: Table | None) -> TreeOrForest:
    """Return `converted`, checked against its source `model` on samples from `table` or on generated ones.

    An ensemble stays lazy: the first tree that is requested is checked by its leaves, and the whole model by its
    predictions once all of its trees are requested.

    Raises
    ------
    UnsupportedModelError
        If the two models differ for a sample.
    """
    is_overridden = overrides_prediction(model)
    if get_package_class_names(model, "treeviz") and not is_overridden:
        return converted
    if isinstance(converted, Tree) or is_overridden:
        _verify_model(model, converted, table)
        return converted
    return _verify_lazily(model, replace(converted, tree_cache={}), table)


def _verify_lazily(model: Any, forest: Forest, table: Table | None) -> Forest:
    def build_verified_trees(indices: Sequence[int]) -> list[Tree]:
        is_first_request = not forest.tree_cache
        was_complete = len(forest.tree_cache) == len(forest)
        try:
            forest.build_missing_trees(indices)
            if len(forest.tree_cache) == len(forest) and not was_complete:
                checked_model, checked_forest = _truncate_random_forest(model, forest)
                # This presets the cached property `trees`. Prediction does not need the membership metadata that
                # the property attaches, which would double the cost of the check.
                vars(checked_forest)["trees"] = [forest.tree_cache[index] for index in range(len(checked_forest))]
                _verify_model(checked_model, checked_forest, table)
            elif is_first_request:
                _verify_member(model, forest, indices[0], table)
        except TreevizError:
            # The next request must fail in the same way.
            forest.tree_cache.clear()
            raise
        return [forest.tree_cache[index] for index in indices]

    return replace(forest, build_trees=build_verified_trees, tree_cache={})


def _truncate_random_forest(model: Any, forest: Forest) -> tuple[Any, Forest]:
    """Reduce a large scikit-learn forest and its conversion to their first trees. Return other models unchanged."""
    n_trees = _MAX_FULLY_VERIFIED_TREES
    if len(forest) <= n_trees or "BaseForest" not in get_package_class_names(unwrap_model(model)[1], "sklearn"):
        return model, forest
    model = snapshot_model(model)
    _, estimator = unwrap_model(model)
    estimator.estimators_ = estimator.estimators_[:n_trees]
    estimator.n_estimators = n_trees
    return model, replace(forest, n_trees=n_trees, aggregation=replace(forest.aggregation, divisor=n_trees))


def _verify_model(model: Any, converted: TreeOrForest, table: Table | None) -> None:
    _run_comparisons(model, converted.trees, table, lambda samples: _compare_model(model, converted, samples))


def _verify_member(model: Any, forest: Forest, index: int, table: Table | None) -> None:
    (tree,) = forest.get_unannotated_trees([index])

    def compare_member(samples: Any) -> list[_Comparison]:
        kind, expected_values = oracles.apply_member(model, forest, index, samples)
        actual = tree.apply(samples) if kind == oracles.LEAVES else tree.predict(samples)
        is_different = _find_different_numbers(expected_values, actual, _FLOAT64_TOLERANCE)
        return [_Comparison(NativeOutput(f"{kind} in tree {index}", expected_values), actual, is_different)]

    _run_comparisons(model, [tree], table, compare_member)


def _run_comparisons(
    model: Any, trees: Sequence[Tree], table: Table | None, compare_outputs: Callable[[Any], list[_Comparison]]
) -> None:
    """Call `compare_outputs` on the first batch of samples that both models accept, and raise on a difference."""
    for origin, build_samples in iter_sample_builders(model, trees, table):
        try:
            with _silence_libraries():
                samples = build_samples()
                comparisons = compare_outputs(samples)
        except Exception:
            # Each library, and each custom step, rejects unsuitable samples with its own exception types.
            continue
        for expected, actual, is_different in comparisons:
            if is_different.any():
                index = int(is_different.argmax())
                raise UnsupportedModelError(
                    f"treeviz cannot reproduce this {type(model).__name__}: for the {origin} sample "
                    f"{_format_sample(samples, index, trees[0].features)}, the model's {expected.kind} is "
                    f"{_format_output(expected.values[index])} and treeviz's is {_format_output(actual[index])}. "
                    "The model may override predict, or come from an unsupported library version. Approximate it "
                    f"with {format_surrogate_call()}."
                )
        return
    if overrides_prediction(model):
        raise TreevizError(
            f"This {type(model).__name__} overrides a prediction method, and rejects the samples that treeviz verifies "
            f"it with. Pass {format_samples_parameter()} that its predict method accepts, or approximate it with "
            f"{format_surrogate_call()}."
        )


def _compare_model(model: Any, converted: TreeOrForest, samples: Any) -> list[_Comparison]:
    X = converted.encode_samples(samples)
    if isinstance(converted, Forest):
        scores = converted.flat_ensemble.predict_scores(X)
    else:
        scores = converted.outputs.values[converted.router.route_samples(X)]
    native_outputs = [oracles.predict_natively(model, samples, converted.is_classifier)]
    if _should_compare_probabilities(model, converted):
        native_outputs.append(oracles.predict_probabilities(model, samples))
    comparisons = []
    for expected in native_outputs:
        if expected.kind == oracles.LABELS:
            comparisons += _compare_labels(converted, scores, expected)
            continue
        actual = _convert_scores(converted, scores, expected.kind)
        # A library may list classes that treeviz omits, or only the positive class of each target.
        if expected.kind != oracles.PROBABILITIES or expected.values.shape == actual.shape:
            is_different = _find_different_numbers(expected.values, actual, _get_tolerance(model, expected.values))
            comparisons.append(_Comparison(expected, actual, is_different))
    return comparisons


def _should_compare_probabilities(model: Any, converted: Model) -> bool:
    if not converted.has_probabilities or not hasattr(model, "predict_proba"):
        return False
    # A second pass over a large scikit-learn ensemble would exceed the time budget.
    return len(converted.trees) <= _MAX_FULLY_VERIFIED_TREES or overrides_prediction(model)


def _convert_scores(converted: TreeOrForest, scores: FloatArray, kind: str) -> FloatArray:
    """Convert raw `scores`, which for a single tree are its leaf values, to the numeric output `kind`."""
    if not isinstance(converted, Forest) or kind == oracles.SCORES:
        return scores
    if kind == oracles.PROBABILITIES:
        return np.hstack(converted.scores_to_probabilities(scores))
    return converted.aggregation.apply_link(scores)


def _compare_labels(converted: TreeOrForest, scores: FloatArray, expected: NativeOutput) -> list[_Comparison]:
    actual = _predict_labels(converted, scores)
    actual_text = _normalize_labels(actual)
    expected_text = _normalize_labels(expected.values)
    if expected_text.shape != actual_text.shape and expected_text.shape[1] == 2:
        # XGBClassifier with two classes and a softprob objective returns an indicator for each class.
        return []
    is_different = expected_text != actual_text
    if is_different.any():
        # Where two scores tie, rounding alone can change the label. Accept any label within a margin of the scores.
        margin = _FLOAT32_TOLERANCE * max(np.abs(scores).max(), 1) if isinstance(converted, Forest) else 1e-9
        for offset in margin * np.eye(scores.shape[1]):
            for shifted_scores in (scores + offset, scores - offset):
                is_different &= expected_text != _normalize_labels(_predict_labels(converted, shifted_scores))
    return [_Comparison(expected, actual, is_different.any(axis=1))]


def _predict_labels(converted: TreeOrForest, scores: FloatArray) -> Array:
    if isinstance(converted, Forest):
        class_codes = converted.scores_to_predictions(scores)
    else:
        class_codes = select_classes(scores, converted.targets, converted.outputs.decision_threshold)
    return decode_predictions(converted.targets, class_codes)


def _normalize_labels(labels: Array) -> Array:
    """Convert `labels` to lowercase strings, with one row per sample, because libraries change their types."""
    return np.array([format_label(to_label(label)).lower() for label in labels.ravel()]).reshape(len(labels), -1)


def _get_tolerance(model: Any, expected: Array) -> float:
    is_float32 = expected.dtype == np.float32 or get_package_class_names(model, "ydf")
    return _FLOAT32_TOLERANCE if is_float32 else _FLOAT64_TOLERANCE


def _find_different_numbers(expected: Array, actual: Array, tolerance: float) -> BoolArray:
    n_samples = len(actual)
    expected = expected.reshape(n_samples, -1)
    actual = actual.reshape(n_samples, -1)
    if expected.dtype.kind not in "biuf" or expected.shape != actual.shape:
        return np.ones(n_samples, bool)
    scale = np.abs(actual[np.isfinite(actual)]).max(initial=0)
    is_close = np.isclose(expected, actual, rtol=0, atol=tolerance * scale + tolerance**2, equal_nan=True)
    return np.asarray(~is_close.all(axis=1))


@contextmanager
def _silence_libraries() -> Iterator[None]:
    """Suppress the libraries' warnings and logs, and their worker pools, which take longer to start than to predict."""
    with ExitStack() as stack:
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(redirect_stdout(io.StringIO()))
        stack.enter_context(redirect_stderr(io.StringIO()))
        if joblib := sys.modules.get("joblib"):
            stack.enter_context(joblib.parallel_config(backend="sequential"))
        yield


def _format_sample(samples: Any, index: int, features: Sequence[Feature]) -> str:
    table = to_table(samples)
    items = [
        f"{feature.name}={to_label(column[index])!r:.40}"
        for feature, column in zip(features[:_MAX_FEATURES_SHOWN], table.cells)
    ]
    if table.n_columns > _MAX_FEATURES_SHOWN:
        items.append("...")
    return "{" + ", ".join(items) + "}"


def _format_output(output: Any) -> str:
    values = np.ravel(output).tolist()
    return f"{values[0] if len(values) == 1 else values!r:.80}"
