"""Writes a model as a tree file: versioned JSON, described in docs/tree-file.md."""

import json
from typing import Any

import numpy as np

from treeviz._utils.arrays import BoolArray
from treeviz.serialization.diagnostics import write_diagnostics
from treeviz.serialization.keys import FORMAT_VERSION
from treeviz.serialization.records import write_value
from treeviz.tree.ensemble import Forest
from treeviz.tree.membership import EnsembleSummary
from treeviz.tree.statistics import SampleStatistics
from treeviz.tree.tree import Tree


def dump_document(contents: dict[str, Any]) -> str:
    """Serialize `contents` under the format header, with one top-level key per line."""
    encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
    document = {"format": "treeviz", "version": FORMAT_VERSION, **contents}
    return "{\n" + ",\n".join(f'"{key}": {encode(value)}' for key, value in document.items()) + "\n}\n"


def write_tree(tree: Tree) -> dict[str, Any]:
    """Return the document of `tree`, without its unpruned tree."""
    metadata = tree.metadata
    return {
        "targets": write_value(tree.targets),
        "columns": write_value(tree.features),
        **_write_nodes(tree),
        "member": write_value(metadata.membership),
        "footnotes": metadata.footnotes,
        "threshold": write_value(metadata.threshold),
        "given": _write_sample_statistics(tree.annotations.reference_statistics),
        "tested": _write_sample_statistics(tree.annotations.test_statistics),
        "notes": tree.notes,
        "settings": metadata.settings,
        "data_summary": write_value(metadata.data_summary),
        "scores": write_value(metadata.scores),
        "evidence": write_diagnostics(tree),
    }


def write_forest(forest: Forest, summary: EnsembleSummary | None) -> dict[str, Any]:
    """Return the document of `forest`, with the `summary` that its samples gave."""
    return {
        "targets": write_value(forest.targets),
        "columns": write_value(forest.features),
        "mixing": write_value(forest.aggregation),
        "settings": forest.metadata.settings,
        "footnotes": forest.metadata.footnotes,
        "scores": write_value(forest.metadata.scores),
        "threshold": write_value(forest.metadata.threshold),
        "overview": write_value(summary),
        "trees": [
            _write_nodes(tree)
            | {"has_missing": [index for index in tree.used_features if tree.features[index].has_missing]}
            for tree in forest.trees
        ],
    }


def _write_nodes(tree: Tree) -> dict[str, Any]:
    splits, training = tree.splits, tree.training
    arrays = {
        "ids": tree.topology.ids,
        "n_children": tree.topology.n_children,
        "column": splits.feature,
        "missing": splits.missing_child,
        "unlisted": splits.default_child,
        "rows": training.n_node_samples,
        "threshold": splits.threshold,
        "printed": tree.annotations.display_threshold,
        "value": tree.outputs.values,
        "weight": training.weighted_n_node_samples,
        "impurity": training.impurity,
        "gain": training.gain,
        "cover": training.cover,
    }
    return {
        "statistic": tree.outputs.statistic,
        "decision_threshold": tree.outputs.decision_threshold,
        "impurity_name": training.impurity_name,
        "precision": splits.precision,
        "gain_name": training.gain_name,
        "cover_name": training.cover_name,
        "missing_rule": tree.metadata.missing_policy_text,
        "nodes": {key: write_value(array) for key, array in arrays.items()},
        "categories": sorted(splits.categories.items()),
        "unruled": tree.metadata.missing_policy_exceptions,
        "column_checksum": tree.metadata.feature_checksum,
    }


def _write_node_mask(mask: BoolArray | None) -> list[int] | None:
    return None if mask is None else list(np.flatnonzero(mask).tolist())


def _write_sample_statistics(statistics: SampleStatistics | None) -> dict[str, Any] | None:
    if statistics is None:
        return None
    return {
        "rows": write_value(statistics.n_node_samples),
        "value": write_value(statistics.values),
        "spread": write_value(statistics.target_std),
        "pruning_scores": write_value(statistics.pruning_scores),
        "is_training": statistics.is_training,
        "suppressed": _write_node_mask(statistics.is_suppressed),
        "degraded": _write_node_mask(statistics.is_degraded),
    }
