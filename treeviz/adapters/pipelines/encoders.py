"""Decodes scikit-learn's category encoders and KBinsDiscretizer."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray, round_significant
from treeviz._utils.language import (
    mark_message,
)
from treeviz.adapters.pipelines.features import (
    TransformedFeature,
    UndecodableStepError,
    encode_category_index,
    make_code_lookup,
)
from treeviz.adapters.precision import invert_monotonic_function
from treeviz.schema.features import format_label
from treeviz.tabular.category_encoding import UNSEEN_CODE

_CROSS_FITTING_FOOTNOTE = mark_message(
    "TargetEncoder encoded the training rows fold by fold, so the model's own counts do not follow its lists."
)
# The numbers of significant digits that are tried for a bin edge. 17 digits identify any float64.
_BIN_EDGE_DIGITS = range(6, 18)


def decode_discretizer(step: Any, features: Sequence[TransformedFeature]) -> Iterator[TransformedFeature]:
    """Apply the KBinsDiscretizer `step` to `features`."""
    for feature, edges in zip(features, step.bin_edges_):
        n_bins = len(edges) - 1
        find_bins: Any = partial(np.searchsorted, edges[1:-1], side="right")
        feature = feature.append_transform(find_bins, is_piecewise_constant=True, dtype=np.float64)
        if step.encode == "ordinal":
            yield feature
            continue
        if feature.is_numeric:
            feature = _convert_bins_to_categories(feature, n_bins)
        yield from feature.encode_one_hot(range(n_bins))


def decode_one_hot_encoder(step: Any, features: Sequence[TransformedFeature]) -> Iterator[TransformedFeature]:
    """Apply the OneHotEncoder `step` to `features`."""
    for index, (feature, categories) in enumerate(zip(features, step.categories_)):
        codes, infrequent_code = _assign_output_codes(step, index, np.zeros(len(categories), bool))
        unseen_code = infrequent_code if step.handle_unknown in ("infrequent_if_exist", "warn") else UNSEEN_CODE
        lookup = make_code_lookup(codes, unseen_code, unseen_code)
        feature = _encode_input(step, feature, categories).append_transform(lookup)
        has_dropped_category = step.drop_idx_ is not None and step.drop_idx_[index] is not None
        dropped_code = codes[step.drop_idx_[index]] if has_dropped_category else None
        yield from feature.encode_one_hot(code for code in range(int(codes.max()) + 1) if code != dropped_code)


def decode_ordinal_encoder(step: Any, features: Sequence[TransformedFeature]) -> Iterator[TransformedFeature]:
    """Apply the OrdinalEncoder `step` to `features`."""
    unseen_code = np.nan if step.unknown_value is None else step.unknown_value
    # Only categories that the user listed have a meaningful order. The default is categories="auto".
    is_ordered = not isinstance(step.categories, str)
    for index, (feature, categories) in enumerate(zip(features, step.categories_)):
        is_missing = np.arange(len(categories)) == step._missing_indices.get(index, -1)
        codes, _ = _assign_output_codes(step, index, is_missing)
        lookup = make_code_lookup(np.where(is_missing, step.encoded_missing_value, codes), unseen_code, unseen_code)
        yield _encode_input(step, feature, categories, is_ordered=is_ordered).append_transform(lookup)


def decode_target_encoder(step: Any, features: Sequence[TransformedFeature]) -> Iterator[TransformedFeature]:
    """Apply the TargetEncoder `step` to `features`. For a multiclass target, each has one output per class."""
    target_means = np.atleast_1d(step.target_mean_).tolist()
    for index, (feature, categories) in enumerate(zip(features, step.categories_)):
        feature = encode_category_index(feature, categories, only_nan_is_missing=True, accepts_unseen=True)
        for category_means, target_mean in zip(step.encodings_[index * len(target_means) :], target_means):
            lookup = make_code_lookup(category_means, target_mean, target_mean)
            yield feature.append_transform(lookup, footnote=_CROSS_FITTING_FOOTNOTE)


def _assign_output_codes(step: Any, index: int, is_skipped: BoolArray) -> tuple[FloatArray, float]:
    """Return the output code of each category of the feature at `index`, and that of the infrequent ones or NaN.

    The infrequent categories share the last code. A category for which `is_skipped` is true uses up no code.
    """
    infrequent_categories = getattr(step, "infrequent_categories_", None) if step._infrequent_enabled else None
    is_infrequent = np.zeros(len(is_skipped), bool)
    if infrequent_categories is not None and infrequent_categories[index] is not None:
        is_infrequent[step._infrequent_indices[index]] = True
    is_frequent = ~is_infrequent & ~is_skipped
    n_frequent = float(is_frequent.sum())
    codes = np.where(is_infrequent, n_frequent, is_frequent.cumsum() - 1.0)
    return codes, n_frequent if is_infrequent.any() else np.nan


def _encode_input(
    step: Any, feature: TransformedFeature, categories: Array, *, is_ordered: bool = False
) -> TransformedFeature:
    """Map `feature` to its index among the `categories` of `step`. It may be a bin number from an earlier step."""
    if feature.is_numeric and feature.is_piecewise_constant and categories.dtype.kind in "fi" and categories.min() >= 0:
        last_bin = feature.transform_value(np.finfo(np.float64).max.item())
        if last_bin.is_integer() and last_bin > 1:
            feature = _convert_bins_to_categories(feature, int(last_bin) + 1)
    if is_ordered and feature.is_raw:
        feature = feature.replace_input_feature(is_ordered=True)
    accepts_unseen = step.handle_unknown != "error"
    return encode_category_index(feature, categories, only_nan_is_missing=True, accepts_unseen=accepts_unseen)


def _convert_bins_to_categories(feature: TransformedFeature, n_bins: int) -> TransformedFeature:
    """Encode the source of `feature`, whose values are 0 to `n_bins` - 1, with one category per interval."""
    edges = np.nextafter(invert_monotonic_function(feature.transform_values, np.arange(n_bins - 1.0)), np.inf)
    if not np.isfinite(edges).all():
        raise UndecodableStepError
    lookup = make_code_lookup(range(n_bins), 0, feature.transform_value(np.nan))
    feature = feature.replace_input_feature(
        categories=_format_bin_labels(edges), bin_edges=tuple(edges.tolist()), is_ordered=True
    )
    return feature._replace(fill_value=None, transforms=(lookup,))


def _format_bin_labels(edges: FloatArray) -> tuple[str, ...]:
    """Label the intervals that `edges` delimit, with enough digits to distinguish the edges."""
    for n_digits in _BIN_EDGE_DIGITS:
        edge_labels = list(map(format_label, round_significant(edges, n_digits).tolist()))
        if len(set(edge_labels)) == len(edges):
            break
    if not edge_labels:
        return ("any number",)
    inner_labels = (f"{low} to under {high}" for low, high in pairwise(edge_labels))
    return (f"under {edge_labels[0]}", *inner_labels, f"{edge_labels[-1]} and over")
