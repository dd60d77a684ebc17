"""Grows a tree with scikit-learn. Categorical features are one-hot encoded, unless it splits them natively."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from treeviz._utils.arrays import Array, FloatArray
from treeviz.adapters import sklearn_tree
from treeviz.adapters.pipelines.features import TransformedFeature
from treeviz.adapters.pipelines.splits import rewrite_splits
from treeviz.exceptions import TreevizError, format_parameter, format_suggestion, get_first_line
from treeviz.options.base import to_name_list
from treeviz.options.training import TreeParams
from treeviz.tabular.dataset import Dataset
from treeviz.training.weights import compute_sample_weights
from treeviz.tree.tree import Tree

_MAX_ENCODED_CELLS = 1_000_000_000
_MISSING_CODE = -1
# A regression target is shifted if its mean is more than this many standard deviations from zero.
_MAX_MEAN_TO_STD_RATIO = 1e4


class _EstimatorInput(NamedTuple):
    """One column of the matrix that the estimator receives."""

    feature_index: int
    # The category that the column indicates, or _MISSING_CODE. None if the column is the feature itself.
    code: int | None = None

    def encode_values(self, values: Array) -> Array:
        """Compute the column from the feature's `values`."""
        if self.code is None:
            return values
        indicator: Array = np.isnan(values) if self.code == _MISSING_CODE else values == self.code
        return indicator


def grow_sklearn_tree(dataset: Dataset, params: TreeParams) -> Tree:
    """Grow an unpruned tree on `dataset`, with a scikit-learn estimator that is configured from `params`."""
    native_features = _resolve_categorical_features(dataset, params.categorical_features)
    inputs = _list_estimator_inputs(dataset, native_features)
    X = _encode_inputs(dataset, inputs)
    estimator = _build_estimator(dataset, params, inputs, native_features)
    y = dataset.y.astype(np.intp) if dataset.is_classification else dataset.y
    offset = _compute_target_offset(dataset, params)
    sample_weight = compute_sample_weights(dataset, params.class_weight)
    try:
        estimator.fit(X, y if offset is None else y - offset, sample_weight=sample_weight)
    except ValueError as error:
        raise TreevizError(f"scikit-learn failed to fit the tree: {get_first_line(error)}") from None
    tree = _restore_schema(sklearn_tree.convert_estimator(estimator), dataset, inputs)
    if offset is None:
        return tree
    return replace(tree, outputs=replace(tree.outputs, values=tree.outputs.values + offset))


def _list_estimator_inputs(dataset: Dataset, native_features: set[int]) -> list[_EstimatorInput]:
    inputs = []
    for index, feature in enumerate(dataset.features):
        if feature.categories is None or index in native_features:
            inputs.append(_EstimatorInput(index))
            continue
        inputs += [_EstimatorInput(index, code) for code in range(len(feature.categories))]
        if feature.has_missing:
            inputs.append(_EstimatorInput(index, _MISSING_CODE))
    return inputs


def _encode_inputs(dataset: Dataset, inputs: Sequence[_EstimatorInput]) -> Array:
    n_cells = len(inputs) * len(dataset)
    if n_cells > _MAX_ENCODED_CELLS:
        largest_feature = max(dataset.features, key=lambda feature: len(feature.categories or ()))
        raise TreevizError(
            f"The one-hot encoded matrix would have {n_cells:,} cells; the limit is {_MAX_ENCODED_CELLS:,}. "
            f"Exclude a feature with many categories, as in {format_parameter('ignore', largest_feature.name)}."
        )
    X = np.empty((len(dataset), len(inputs)), np.float32, order="F")
    with np.errstate(over="ignore"):
        for index, estimator_input in enumerate(inputs):
            X[:, index] = estimator_input.encode_values(dataset.X[:, estimator_input.feature_index])
    return X


def _build_estimator(
    dataset: Dataset, params: TreeParams, inputs: Sequence[_EstimatorInput], native_features: set[int]
) -> Any:
    estimator = DecisionTreeClassifier() if dataset.is_classification else DecisionTreeRegressor()
    supported_names = estimator.get_params()
    # `TreeParams` uses scikit-learn's parameter names. Class weights and pruning are applied by treeviz.
    settings = {field.name: getattr(params, field.name) for field in fields(params)}
    settings.update(class_weight=None, ccp_alpha=0.0, categorical_features=None)
    settings["monotonic_cst"] = _resolve_monotonic_constraints(dataset, params.monotonic_cst, inputs)
    if params.criterion in (None, "friedman_mse"):
        settings["criterion"] = estimator.criterion
    if native_features:
        if "categorical_features" not in supported_names:
            raise TreevizError(
                f"{format_parameter('categorical_features')} requires scikit-learn 1.10 or later. "
                "Upgrade scikit-learn, or omit the parameter."
            )
        settings["categorical_features"] = [feature_index in native_features for feature_index, _ in inputs]
    return estimator.set_params(**{name: settings[name] for name in supported_names if name in settings})


def _compute_target_offset(dataset: Dataset, params: TreeParams) -> FloatArray | None:
    """Return the value to subtract from each target, or None if no target needs one.

    scikit-learn sums squared targets, which loses a small variance around a large mean.
    """
    if dataset.is_classification or params.criterion == "poisson":
        return None
    y = dataset.y
    has_large_mean = np.abs(y.mean(axis=0)) > _MAX_MEAN_TO_STD_RATIO * y.std(axis=0)
    offset = np.where(has_large_mean, y[0], 0)
    return offset if offset.any() else None


def _restore_schema(tree: Tree, dataset: Dataset, inputs: Sequence[_EstimatorInput]) -> Tree:
    """Express the converted `tree` in the features, categories and classes of `dataset`."""
    # scikit-learn renumbers the categories and classes that occur in its data, which may be a subset. The labels
    # that it reports are the dataset's codes.
    categories = {}
    for child, codes in tree.splits.categories.items():
        dataset_codes: Any = tree.features[tree.splits.feature[tree.topology.parent[child]]].categories
        categories[child] = tuple(int(dataset_codes[code]) for code in codes)
    values = tree.outputs.values
    if dataset.is_classification:
        values_by_target = [np.zeros((tree.n_nodes, target.n_values)) for target in dataset.targets]
        for target_values, fitted_target, output_slice in zip(values_by_target, tree.targets, tree.output_slices):
            target_values[:, fitted_target.labels] = values[:, output_slice]
        values = np.hstack(values_by_target)

    input_features = []
    transformed_features = []
    for estimator_input, fitted_feature in zip(inputs, tree.features):
        feature = dataset.features[estimator_input.feature_index]
        is_indicator = estimator_input.code is not None
        input_features.append(fitted_feature if is_indicator else feature)
        transforms = (estimator_input.encode_values,) if is_indicator else ()
        transformed_features.append(TransformedFeature(feature, feature, transforms=transforms))
    tree = replace(
        tree,
        features=tuple(input_features),
        targets=dataset.targets,
        outputs=replace(tree.outputs, values=values),
        splits=replace(tree.splits, categories=categories),
    )
    feature_indices = [feature_index for feature_index, _ in inputs]
    (tree,) = rewrite_splits(dataset.features, feature_indices, transformed_features, [tree])
    return tree.with_annotations(display_threshold=None).with_metadata(missing_policy_exceptions=())


def _find_feature(dataset: Dataset, name: str, parameter_name: str) -> int:
    feature_names = [feature.name for feature in dataset.features]
    if name not in feature_names:
        raise TreevizError(
            f"{format_parameter(parameter_name)} names {name!r}, which is not a feature. "
            f"{format_suggestion(name, feature_names)}"
        )
    return feature_names.index(name)


def _resolve_categorical_features(dataset: Dataset, selection: Any) -> set[int]:
    """Convert the `categorical_features` parameter (names, indices, a mask or "from_dtype") to feature indices."""
    categorical_indices = {index for index, feature in enumerate(dataset.features) if feature.categories is not None}
    if isinstance(selection, str):
        if selection == "from_dtype":
            return categorical_indices
    elif selection is not None and np.asarray(selection).dtype.kind in "bi":
        selection = np.array([feature.name for feature in dataset.features])[np.asarray(selection)]
    selected_indices = {_find_feature(dataset, name, "categorical_features") for name in to_name_list(selection)}
    if numeric_indices := selected_indices - categorical_indices:
        name = dataset.features[min(numeric_indices)].name
        raise TreevizError(
            f"{format_parameter('categorical_features')} includes the numeric feature {name!r}. "
            "Convert it to a string or categorical column first."
        )
    return selected_indices


def _resolve_monotonic_constraints(
    dataset: Dataset, monotonic_cst: Any, inputs: Sequence[_EstimatorInput]
) -> list[int] | None:
    """Convert `monotonic_cst`, a mapping by name or a sequence by feature, to one sign per entry of `inputs`."""
    if monotonic_cst is None:
        return None
    if isinstance(monotonic_cst, Mapping):
        signs = {_find_feature(dataset, str(name), "monotonic_cst"): sign for name, sign in monotonic_cst.items()}
    elif len(monotonic_cst) == len(dataset.features):
        signs = dict(enumerate(monotonic_cst))
    else:
        raise TreevizError(
            f"{format_parameter('monotonic_cst')} must be a mapping, or have one entry for each of the "
            f"{len(dataset.features):,} features; got {len(monotonic_cst):,} entries."
        )
    for index, sign in signs.items():
        feature = dataset.features[index]
        valid_signs = ("-1", "0", "1") if feature.categories is None else ("0",)
        if str(sign) not in valid_signs:
            raise TreevizError(
                f"{format_parameter('monotonic_cst')} must be -1, 0 or 1 for a numeric feature and 0 for a "
                f"categorical one; got {sign!r} for {feature.name!r}."
            )
    return [int(signs.get(feature_index, 0)) for feature_index, _ in inputs]
