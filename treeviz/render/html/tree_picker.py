"""The trees of an ensemble, encoded for the explorer's tree picker."""

from dataclasses import replace
from typing import NamedTuple

from treeviz.render.html.encoding import encode_compressed_json
from treeviz.render.html.payload import PageSettings, build_viewer_payload
from treeviz.tree.ensemble import Forest

# A page holds its initial tree, and the first trees up to these limits. Charts cost time and space.
_MAX_TREES = 200
_MAX_TREES_WITH_CHARTS = 50
_MAX_TOTAL_NODES = 200_000


class TreeChoice(NamedTuple):
    """One option of the tree picker. `encoded_tree` is empty for the initial tree, which the page already holds."""

    tree_index: int
    label: str
    encoded_tree: str


class TreePicker(NamedTuple):
    """The options of the tree picker, and a note if the page omits some trees."""

    choices: list[TreeChoice]
    note: str


def build_tree_picker(forest: Forest, initial_index: int, settings: PageSettings) -> TreePicker:
    """Encode the trees of `forest` for a page with `settings`, which already holds the tree at `initial_index`."""
    has_charts = forest.samples is not None and settings.options.charts is not False
    settings = settings._replace(options=replace(settings.options, root=None))
    max_trees = _MAX_TREES_WITH_CHARTS if has_charts else _MAX_TREES
    has_tree_per_output = forest.aggregation.n_consecutive_trees > 0 and len(forest.aggregation.base_score) > 1

    choices = []
    n_total_nodes = 0
    for index, unannotated_tree in enumerate(forest.trees):
        n_total_nodes += unannotated_tree.n_nodes
        label = f"{index}: {unannotated_tree.targets[0].name}" if has_tree_per_output else str(index)
        if index == initial_index:
            choices.append(TreeChoice(index, f"{label} (most representative)", ""))
        elif index < max_trees and n_total_nodes <= _MAX_TOTAL_NODES:
            # Annotating a tree with remote samples would query the database again.
            tree = unannotated_tree if forest.has_remote_samples else forest[index]
            payload = build_viewer_payload(tree, settings, has_charts)
            tree_data = {"payloadJson": payload.data_json, "encodedChunks": payload.encoded_chunks}
            choices.append(TreeChoice(index, label, encode_compressed_json(tree_data)))

    note = ""
    if len(choices) < len(forest):
        # The page is the same from Python and the command line, so it gives both spellings.
        note = f"This page can draw {len(choices):,} of {len(forest):,} trees. Draw another with tree= (--tree)."
    return TreePicker(choices, note)
