"""Selects or generates the samples for verification, in the type of input that the source model takes."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array, FloatArray
from treeviz.adapters.pipelines.features import to_category_label
from treeviz.adapters.pipelines.opaque import make_initial_transform, to_series
from treeviz.adapters.verification.estimators import (
    get_instance_attributes,
    iter_estimators,
    overrides_prediction,
    unwrap_model,
)
from treeviz.schema.features import Feature
from treeviz.tabular.column_matching import match_columns
from treeviz.tabular.dataframes import take_rows
from treeviz.tabular.derived import get_input_features
from treeviz.tabular.float_precision import has_large_integers
from treeviz.tabular.table import Table
from treeviz.tree.tree import Tree

_N_SAMPLES = 48
_MISSING_RATE = 0.1
# Beyond this, a threshold only separates infinite or missing values, which most libraries reject.
_MAX_THRESHOLD = 1e30


def iter_sample_builders(
    model: Any, trees: Sequence[Tree], table: Table | None
) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Yield candidate batches of samples, in order of preference.

    Parameters
    ----------
    model : object
        The source model, which may reject a batch.
    trees : sequence of Tree
        The converted trees, at whose thresholds samples are generated.
    table : Table or None
        The user's samples.

    Yields
    ------
    origin : {"given", "generated"}
        Where the samples come from, for error messages.
    build_samples : callable
        Returns the batch.
    """
    if table is not None and len(table):
        yield "given", partial(_select_samples, model, get_input_features(trees[0].features), table)
    yield "generated", partial(_generate_samples, model, trees, _MISSING_RATE)
    yield "generated", partial(_generate_samples, model, trees, 0.0)


def _select_samples(model: Any, features: Sequence[Feature], table: Table) -> Any:
    subset = take_rows(table, np.unique(np.linspace(0, len(table) - 1, _N_SAMPLES).astype(np.intp)))
    positions: list[Any] = match_columns(features, subset)
    if positions != list(range(subset.n_columns)):
        subset = subset.select_columns(positions)
    return _to_native_input(model, features, subset)


def _generate_samples(model: Any, trees: Sequence[Tree], missing_rate: float) -> Any:
    rng = np.random.default_rng(0)
    features = get_input_features(trees[0].features)
    transformers, _ = unwrap_model(model)
    # A transformer may be non-monotonic in the last bits, so only a bare model is tested exactly at its thresholds.
    numbers = _generate_numbers(trees, rng, is_exact=not transformers)[: len(features)]
    is_missing = rng.random(numbers.shape) < missing_rate
    # A column that only an opaque step reads may not accept missing values.
    is_missing[[feature.categories == () for feature in features]] = False
    # A missing value would convert integer categories to floats.
    is_missing[[has_large_integers(feature) for feature in features]] = False
    numbers[is_missing] = np.nan
    if all(feature.categories is None for feature in features):
        return _to_native_input(model, features, Table(numbers))

    fitted_values = _find_fitted_values(model)
    original_categories = _find_original_categories(model)
    columns = list(numbers)
    for index, feature in enumerate(features):
        if feature.bin_edges:
            edges = rng.choice(feature.bin_edges, _N_SAMPLES)
            columns[index] = np.where(is_missing[index], np.nan, _perturb_values(edges, rng))
        elif feature.categories:
            labels = (feature.categories[code] for code in rng.integers(len(feature.categories), size=_N_SAMPLES))
            categories = (original_categories.get((type(label), label), label) for label in labels)
            columns[index] = np.where(is_missing[index], np.nan, np.fromiter(categories, object, _N_SAMPLES))
        elif feature.categories == () and feature.key in fitted_values:
            columns[index] = rng.choice(fitted_values[feature.key], _N_SAMPLES)
    return _to_native_input(model, features, Table(columns))


def _generate_numbers(trees: Sequence[Tree], rng: np.random.Generator, is_exact: bool) -> FloatArray:
    """Return a row per feature, with values adjacent to its thresholds in `trees`, or with ones if it has none."""
    split_features = np.concatenate([tree.splits.feature for tree in trees])
    thresholds = np.concatenate([tree.splits.threshold for tree in trees])
    nodes = np.flatnonzero(np.abs(thresholds) < _MAX_THRESHOLD)
    nodes = nodes[np.argsort(split_features[nodes], kind="stable")]
    used_features, starts, counts = np.unique(split_features[nodes], return_index=True, return_counts=True)
    offsets = (rng.random((len(used_features), _N_SAMPLES)) * counts[:, None]).astype(np.intp)
    values = thresholds[nodes[starts[:, None] + offsets]]
    numbers = np.ones((len(trees[0].features), _N_SAMPLES))
    if is_exact:
        numbers[used_features] = np.where(rng.random(values.shape) < 0.5, values, np.nextafter(values, np.inf))
    else:
        numbers[used_features] = _perturb_values(values, rng)
    return numbers


def _perturb_values(values: FloatArray, rng: np.random.Generator) -> FloatArray:
    relative_offsets: FloatArray = rng.choice([-1e-3, 1e-3], values.shape)
    return values + (np.abs(values) + 1e-3) * relative_offsets


def _find_fitted_values(model: Any) -> dict[str | None, Array]:
    """Return, by column name, the training values that an encoder or an imputer in `model` stores."""
    values_by_name: dict[str | None, Array] = {}
    for estimator in iter_estimators(model):
        attributes = get_instance_attributes(estimator)
        names = attributes.get("feature_names_in_", ())
        for name, fill_value in zip(names, attributes.get("statistics_", ())):
            if isinstance(fill_value, str):
                values_by_name[name] = np.array([fill_value], object)
        values_by_name.update(zip(names, attributes.get("categories_", ())))
    return values_by_name


def _find_original_categories(model: Any) -> dict[tuple[type, Any], Any]:
    """Return the encoders' non-string categories, such as timestamps, by the type and value of their labels."""
    original_categories: dict[tuple[type, Any], Any] = {}
    for estimator in iter_estimators(model):
        for categories in get_instance_attributes(estimator).get("categories_", ()):
            for category in categories:
                if type(category) is not str:
                    label = to_category_label(category)
                    original_categories[type(label), label] = category
    return original_categories


def _to_native_input(model: Any, features: Sequence[Feature], table: Table) -> Any:
    """Convert `table`, which has a column for each of `features`, to an input that `model` accepts."""
    transformers, estimator = unwrap_model(model)
    if isinstance(table.cells, np.ndarray) and table.cells.dtype.kind == "f" and not table.is_sparse:
        is_ydf_model = hasattr(estimator, "input_features")
        has_categories = any(feature.categories for feature in features)
        needs_dataframe = bool(transformers) or is_ydf_model or has_categories or overrides_prediction(model)
        if features[0].key is None or not needs_dataframe:
            return np.ascontiguousarray(table.cells.T)
    first_step = transformers[0] if transformers else None
    samples = make_initial_transform(first_step, features, {})(table)
    is_dataframe = hasattr(samples, "astype") and hasattr(samples, "columns")
    if not is_dataframe:
        return samples
    for name, feature in zip(list(samples.columns), features):
        if feature.input_format.arrays_hold_codes and samples[name].dtype.name != "category":
            import pandas

            samples[name] = to_series(samples[name], pandas.CategoricalDtype(feature.categories))
    return samples
