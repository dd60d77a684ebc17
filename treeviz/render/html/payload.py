"""The data that the explorer receives. It only routes samples and lays out nodes; labels and colors come from here."""

from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup

from treeviz._utils.arrays import IntArray
from treeviz._utils.language import translate
from treeviz._utils.text import format_count
from treeviz.analysis.holdout import compute_pruning_curve
from treeviz.options.render import RenderOptions
from treeviz.render.html.charts import build_chart_payloads
from treeviz.render.html.encoding import serialize_script_json
from treeviz.render.html.form import FormPayload
from treeviz.render.html.node_chunks import (
    MAX_FULL_DETAIL_NODES,
    NODES_PER_CHUNK,
    build_node_chunks,
    encode_node_chunks,
    get_max_quantized_value,
)
from treeviz.render.html.styles import build_theme_payload, measure_glyph_advances
from treeviz.render.html.table_columns import build_table_payload
from treeviz.render.web_fonts import format_font_face_rules
from treeviz.scene.fonts import get_css_font_family
from treeviz.scene.node_boxes import measure_id_label_width
from treeviz.scene.styles import COMPACT_INDENTED, select_styles
from treeviz.schema.features import format_label
from treeviz.tree.diagnostics import MAX_DIAGNOSED_NODES, NodeHistograms
from treeviz.tree.link_key import compute_link_key
from treeviz.tree.tree import Tree
from treeviz.view.condition_format import sanitize_label
from treeviz.view.ensemble import build_surrogate_notes
from treeviz.view.expansion import rank_splits
from treeviz.view.footnotes import build_footnotes
from treeviz.view.number_format import make_empty_strings
from treeviz.view.results.arithmetic import format_calculation_value, rank_candidate_splits
from treeviz.view.results.evaluation import format_metric
from treeviz.view.target_format import format_target_names
from treeviz.view.theme import THEMES
from treeviz.view.tree_view import TreeView
from treeviz.view.visible_subtree import SCREEN_LIMITS, select_visible_subtree

_MAX_VISIBLE_NODES = 2000
_N_RANKED_SPLITS = 48


class ViewerPayload(NamedTuple):
    """The serialized data of one tree.

    Attributes
    ----------
    data_json : Markup
        The payload, including the first chunk of nodes.
    encoded_chunks : list of str
        The other chunks, compressed.
    """

    data_json: Markup
    encoded_chunks: list[str]


class PageSettings(NamedTuple):
    """What all trees on a page share.

    Attributes
    ----------
    options : RenderOptions
        The user's options.
    image_height : int
        The height in pixels of the static image that the explorer replaces.
    form : FormPayload
        The fields of the form.
    """

    options: RenderOptions
    image_height: int
    form: FormPayload


def build_viewer_payload(tree: Tree, settings: PageSettings, has_charts: bool = True) -> ViewerPayload:
    """Serialize `tree` for an explorer with `settings`. It has no histograms unless `has_charts`."""
    options, features = settings.options, settings.form.features
    full_options = replace(options, depth="all", root=None, row=None, charts=False)
    full_view = TreeView(tree, full_options, SCREEN_LIMITS, draws_mix=True)
    root_index = 0 if options.root is None else tree.find_node(options.root)
    table = build_table_payload(full_view, has_own_labels=tree.n_nodes <= MAX_FULL_DETAIL_NODES)
    pruning_steps, node_pruning_steps = _build_pruning_steps(full_view)
    chunks = build_node_chunks(full_view, node_pruning_steps, table.labels)
    histograms = _get_enabled_histograms(full_view, options.charts if has_charts else False)
    split_charts, leaf_charts = build_chart_payloads(full_view, histograms) if histograms else ({}, {})
    displayed_texts = [text for chunk in chunks for text in chunk["labels"].values()]
    displayed_texts += [feature["name"] for feature in features.values()]
    displayed_texts += [column["heading"] for column in table.columns] + [translate("All rows"), translate("Split")]
    glyph_advances = measure_glyph_advances(displayed_texts)
    light_theme = THEMES["print" if options.theme == "print" else "light"]
    membership = tree.metadata.membership

    data = {
        "linkKey": compute_link_key(tree),
        "treeIndex": membership.index if membership else None,
        "title": full_view.title,
        "subtitle": full_view.subtitle,
        **_build_footnote_payload(full_view),
        "legendLabels": [label for _, label in full_view.legend],
        "classNames": full_view.formatter.class_names,
        "positiveCode": full_view.formatter.positive_code,
        "hasInternalValues": full_view.formatter.has_internal_values,
        "hasImpurities": tree.training.impurity is not None,
        "hasSampleCounts": tree.training.n_node_samples is not None,
        "isMultiOutput": len(tree.targets) > 1,
        "nodeCount": tree.n_nodes,
        "maxDepth": tree.depth,
        "nodesPerChunk": NODES_PER_CHUNK,
        "maxQuantizedValue": get_max_quantized_value(tree.n_nodes),
        "maxVisibleNodes": _MAX_VISIBLE_NODES,
        "enabledFields": sorted(full_view.enabled_fields),
        "idLabelWidth": measure_id_label_width(full_view),
        "styles": _describe_styles(options),
        "isLayoutFixed": bool(options.layout or options.orientation or options.charts),
        "hasFixedNodes": options.depth is not None,
        "hasDefaultFields": options.fields is None,
        "rankedSplits": rank_splits(tree, root_index, [], _N_RANKED_SPLITS),
        "tableColumns": table.columns,
        "tableFootnotes": table.footnotes,
        "rootLabel": translate("All rows"),
        "conditionHeading": translate("Split"),
        # None selects the theme that matches the host page.
        "isDark": None if options.theme is None else options.theme == "dark",
        "themes": {
            "light": build_theme_payload(full_view, light_theme, histograms),
            "dark": build_theme_payload(full_view, THEMES["dark"], histograms),
        },
        "fontFamily": get_css_font_family(),
        "fontFaceRules": format_font_face_rules(glyph_advances["regular"]),
        "glyphAdvances": glyph_advances,
        "staticImageHeight": settings.image_height,
        "features": features,
        "initialRootNode": root_index,
        "initialExpandedNodes": _get_expanded_nodes(tree, root_index, options.depth),
        "initialFormValues": settings.form.values,
        "pruningSteps": pruning_steps,
        "splitCharts": split_charts,
        "leafCharts": leaf_charts,
        "candidateSplits": _build_candidate_splits(full_view),
        "missingCandidatesReason": _explain_missing_candidates(tree),
        "firstChunk": chunks[0],
    }
    return ViewerPayload(Markup(serialize_script_json(data)), encode_node_chunks(chunks[1:]))


def _get_enabled_histograms(view: TreeView, charts_option: bool | None) -> NodeHistograms | None:
    diagnostics = view.tree.annotations.diagnostics
    shows_charts = "mix" in view.enabled_fields if charts_option is None else charts_option
    return diagnostics.get_histograms() if diagnostics and shows_charts else None


def _get_expanded_nodes(tree: Tree, root_index: int, depth: int | str | None) -> list[int]:
    """Return the splits in the levels that `depth` asks for."""
    if depth is None:
        return []
    subtree = select_visible_subtree(tree, root_index, depth, [], SCREEN_LIMITS)
    is_expanded = (subtree.topology.n_children > 0) & (subtree.topology.first_child[1:] <= _MAX_VISIBLE_NODES)
    expanded_nodes: list[int] = subtree.node_indices[is_expanded].tolist()
    return expanded_nodes


def _describe_styles(options: RenderOptions) -> list[dict[str, bool]]:
    """Return the styles that the explorer may open in. Its indented layout has one size of text."""
    styles = [style for style in select_styles(options) if style is not COMPACT_INDENTED]
    return [
        {
            "isIndented": style.layout == "indented",
            "isHorizontal": style.orientation == "left-right",
            "isCompact": style.is_compact,
        }
        for style in (styles if options.depth is None else styles[:1])
    ]


def _build_footnote_payload(view: TreeView) -> dict[str, Any]:
    """Separate the footnotes of `view` that depend on the explorer's state from those that do not."""
    tree, membership = view.tree, view.tree.metadata.membership
    view = copy(view)
    if membership:
        # The form shows the model's prediction, for whichever sample it holds.
        view.tree = tree = tree.with_metadata(membership=replace(membership, prediction_label=""))
    all_notes = build_footnotes(view, describes_root=False)
    view.holdout_warnings = make_empty_strings(0)
    notes = build_footnotes(view, describes_root=False)
    surrogate_notes = build_surrogate_notes(tree)
    pruned_notes = [note for note in notes if note not in surrogate_notes]
    if surrogate_notes and tree.n_nodes > 1:
        pruned_notes += build_surrogate_notes(tree.take_nodes(np.zeros(1, np.intp), np.ones(1, bool)))
    return {
        "footnotes": notes,
        "prunedFootnotes": pruned_notes,
        "holdoutFootnote": " ".join(note for note in all_notes if note not in notes),
    }


def _build_pruning_steps(view: TreeView) -> tuple[list[dict[str, str]] | None, IntArray]:
    """Return the labels of each pruning step (None if there are none), and the step at which each node is a leaf."""
    tree = view.tree
    if tree.n_nodes == 1 or not view.formatter.supports_pruning_curve:
        # The explorer stays at step 0, where only the tree's leaves are leaves.
        return None, np.minimum(tree.topology.n_children, 1)

    curve = compute_pruning_curve(tree)
    metric_name = tree.targets[0].metric_name
    if len(tree.targets) > 1:
        metric_name += f" for {format_target_names(tree)[0]}"
    labels_by_subject = {
        f"{kind} {metric_name}": [format_metric(tree.targets[0], score) for score in scores]
        for kind, scores in reversed(curve.scores.items())
    }
    steps = []
    for step, (ccp_alpha, n_leaves) in enumerate(zip(curve.ccp_alphas.tolist(), curve.n_leaves.tolist())):
        size = format_count(n_leaves, "leaf", "leaves")
        scores = [f"{subject} {labels[step]}" for subject, labels in labels_by_subject.items()]
        changes = [f"{subject} {labels[0]} → {labels[step]}" for subject, labels in labels_by_subject.items()]
        steps.append(
            {
                "ccpAlpha": format_label(ccp_alpha),
                "summary": " · ".join([size, *scores]),
                "comparison": " · ".join([f"{tree.n_leaves:,} → {size}", *changes]),
                "footnote": f"Pruned here from {tree.n_leaves:,} leaves to {n_leaves:,}.",
            }
        )
    return steps, curve.node_steps


def _explain_missing_candidates(tree: Tree) -> str:
    """Return why a split of `tree` with enough samples has no candidate splits."""
    diagnostics = tree.annotations.diagnostics
    if tree.training.impurity is None or tree.training.n_node_samples is None:
        return "this model stores no impurities to compare them by"
    if diagnostics is None:
        return "the tree was loaded without its rows"
    if not diagnostics.get_candidate_splits():
        return "they are computed only for a table in memory, with its targets, of up to 2.5 million cells"
    return "they are kept only for the top nodes"


def _build_candidate_splits(view: TreeView) -> dict[int, list[tuple[str, str, str, bool]]]:
    """Return, by node index, each candidate split's feature name, condition and gain, and whether it was chosen."""
    tree = view.tree
    topology = tree.topology
    diagnostics = tree.annotations.diagnostics
    if not diagnostics or tree.training.impurity is None or tree.training.n_node_samples is None:
        return {}

    candidates_by_id = diagnostics.get_candidate_splits()
    rows_by_node = {}
    for node, node_id in enumerate(topology.ids[:MAX_DIAGNOSED_NODES].tolist()):
        if node_id not in candidates_by_id or not topology.n_children[node]:
            continue
        first_edge_label = view.edge_labels.labels[topology.first_child[node]]
        rows_by_node[node] = [
            (sanitize_label(ranked.column), ranked.split, format_calculation_value(ranked.gain), ranked.is_chosen)
            for ranked in rank_candidate_splits(tree, node, candidates_by_id[node_id], first_edge_label)
        ]
    return rows_by_node
