"""The JSON format: the tree file, with the decision path of the highlighted sample."""

from math import inf
from typing import Any

from treeviz.analysis.decision_path import trace_decision_path
from treeviz.analysis.ensemble_summary import summarize_ensemble
from treeviz.options.render import RenderOptions
from treeviz.schema.features import format_label
from treeviz.serialization.writer import dump_document, write_forest, write_tree
from treeviz.tree.ensemble import Forest
from treeviz.tree.tree import Tree


def render_forest(forest: Forest, options: RenderOptions) -> str:
    """Serialize `forest` as a tree file. No entry of `options` applies to an ensemble."""
    summary = summarize_ensemble(forest) if forest.samples or forest.saved_summary else None
    return dump_document(write_forest(forest, summary))


def render(tree: Tree, options: RenderOptions) -> str:
    """Serialize `tree` as a tree file, with the unpruned tree and the highlighted sample if `options` has them."""
    optional_entries: dict[str, Any] = {}
    # Pruned branches disclose more about individual samples than the tree does, so they are saved only on request.
    if options.show_pruned and tree.renamed_unpruned:
        optional_entries["unpruned"] = write_tree(tree.renamed_unpruned)
    if options.row is not None:
        optional_entries["highlight"] = _serialize_highlight(tree, options.row)
    return dump_document(write_tree(tree) | optional_entries)


def _serialize_highlight(tree: Tree, sample: Any) -> dict[str, Any]:
    path = trace_decision_path(tree, sample)
    # JSON cannot represent infinity as a number.
    feature_values = {
        tree.features[feature_index].name: format_label(value) if value in (inf, -inf) else value
        for feature_index, value in path.values.items()
    }
    return {"path": tree.topology.ids[path.nodes].tolist(), "row": feature_values}
