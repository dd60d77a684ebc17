"""Infers whether a pipeline passes its model a sparse matrix, whose absent entries XGBoost treats as missing."""

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import Any

import numpy as np

from treeviz.adapters.detection import get_sklearn_class_name
from treeviz.adapters.pipelines.features import TransformedFeature
from treeviz.adapters.pipelines.steps import get_active_steps, is_decodable, is_densifier


class Sparsity(Enum):
    """Whether the output of a step is a sparse matrix."""

    DENSE = auto()
    SPARSE = auto()
    # Sparse only if the pipeline's input is.
    AS_INPUT = auto()
    # It depends on a step that cannot be decoded.
    UNKNOWN = auto()


def infer_sparsity(steps: Sequence[Any], sparsity: Sparsity = Sparsity.AS_INPUT) -> Sparsity:
    """Infer the sparsity of the output of `steps`, from their fitted attributes and the `sparsity` of their input."""
    for step in steps:
        sparsity = _infer_step_sparsity(step, sparsity)
    return sparsity


def _infer_step_sparsity(step: Any, input_sparsity: Sparsity) -> Sparsity:
    from sklearn.utils import get_tags

    class_name = get_sklearn_class_name(step)
    if hasattr(step, "steps"):
        return infer_sparsity(get_active_steps(step), input_sparsity)
    if class_name == "FeatureUnion":
        return _infer_union_sparsity(step, input_sparsity)
    if class_name == "ColumnTransformer":
        return Sparsity.SPARSE if step.sparse_output_ else Sparsity.DENSE
    if not is_decodable(step):
        return Sparsity.UNKNOWN
    if class_name == "OneHotEncoder":
        return Sparsity.SPARSE if step.sparse_output else Sparsity.DENSE
    if class_name == "KBinsDiscretizer":
        return Sparsity.SPARSE if step.encode == "onehot" else Sparsity.DENSE
    if class_name == "MissingIndicator" and step.sparse != "auto":
        return Sparsity.SPARSE if step.sparse else Sparsity.DENSE
    return input_sparsity if get_tags(step).input_tags.sparse and not is_densifier(step) else Sparsity.DENSE


def _infer_union_sparsity(union: Any, input_sparsity: Sparsity) -> Sparsity:
    sparsities = {
        input_sparsity if transformer == "passthrough" else _infer_step_sparsity(transformer, input_sparsity)
        for _, transformer in union.transformer_list
        if transformer != "drop"
    }
    # A FeatureUnion's output is sparse if that of any transformer is.
    if Sparsity.SPARSE in sparsities:
        return Sparsity.SPARSE
    if Sparsity.UNKNOWN in sparsities:
        return Sparsity.UNKNOWN
    return Sparsity.DENSE if sparsities == {Sparsity.DENSE} else Sparsity.AS_INPUT


def apply_input_sparsity(
    features: list[TransformedFeature], get_opaque_features: Callable[[], list[TransformedFeature]] | None
) -> list[TransformedFeature]:
    """Make the absent entries of a sparse input missing, for a pipeline whose steps preserve sparsity.

    Parameters
    ----------
    features : list of TransformedFeature
        The inputs of the final estimator.
    get_opaque_features : callable or None
        Returns replacements for `features` that are computed by running the pipeline. None unless the user's samples
        are sparse; features that need a replacement then reject sparse input.
    """
    # A missing source value can represent an absent entry only if the steps leave it missing, and create no zeros.
    if all(map(_preserves_absent_entries, features)):
        return [feature.replace_input_format(sparse_zeros_are_missing=True) for feature in features]
    if get_opaque_features is not None:
        return get_opaque_features()
    return [feature.replace_input_format(needs_dense=True) for feature in features]


def _preserves_absent_entries(feature: TransformedFeature) -> bool:
    return feature.is_numeric and not feature.is_piecewise_constant and bool(np.isnan(feature.transform_value(np.nan)))
