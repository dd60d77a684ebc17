"""The checksum in a shared link, which identifies the tree of the page that the link was copied from."""

import zlib

from treeviz.schema.features import Feature
from treeviz.tree.tree import Tree

# The checksum covers the `repr` that release 0.3.0 gave each feature. Published links depend on these keys, their
# order and their formatting. Do not add to them.
_FEATURE_ATTRIBUTES = {
    "name": "name",
    "key": "key",
    "categories": "categories",
    "has_missing": "has_missing",
    "has_unseen": "has_unseen",
    "is_ordered": "is_ordered",
    "notation": "input_format",
    "bins": "bin_edges",
    "copy_of": "copy_of",
    "step": "pipeline_step",
}
_INPUT_FORMAT_ATTRIBUTES = {
    "missing": "na_values",
    "unit": "unit",
    "time": "time_kind",
    "date_order": "date_order",
    "decimal": "decimal",
    "is_typed": "normalizes_text",
    "is_literal": "keeps_na_tokens",
    "fill": "fill_value",
    "skips_zeros": "sparse_zeros_are_missing",
    "needs_float64": "needs_float64",
}


def compute_link_key(tree: Tree) -> str:
    """Return the hexadecimal CRC-32 of the used features and the nodes of `tree`. Redaction does not change it."""
    checksum = compute_feature_checksum(tree)
    for array in (tree.topology.ids, tree.splits.feature, tree.splits.threshold, tree.outputs.values):
        checksum = zlib.crc32(array.tobytes(), checksum)
    return f"{checksum:x}"


def compute_feature_checksum(tree: Tree) -> int:
    """Return the CRC-32 of the features that `tree` uses, as they were before redaction."""
    if tree.metadata.feature_checksum is not None:
        return tree.metadata.feature_checksum
    text = ", ".join(_format_feature(tree.features[index]) for index in tree.used_features)
    return zlib.crc32(f"[{text}]".encode(errors="replace"))


def _format_feature(feature: Feature) -> str:
    values = {key: repr(getattr(feature, name)) for key, name in _FEATURE_ATTRIBUTES.items()}
    format_values = {key: repr(getattr(feature.input_format, name)) for key, name in _INPUT_FORMAT_ATTRIBUTES.items()}
    return _format_call("Column", values | {"notation": _format_call("Notation", format_values)})


def _format_call(name: str, arguments: dict[str, str]) -> str:
    return f"{name}({', '.join(f'{key}={value}' for key, value in arguments.items())})"
