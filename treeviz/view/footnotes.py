"""The footnotes below a picture, which qualify what its nodes and edges show."""

from typing import TYPE_CHECKING

import numpy as np

from treeviz._utils.language import (
    localize_number,
    localize_percentage,
    mark_message,
    translate,
    translate_plural,
    translate_stored_sentence,
)
from treeviz._utils.text import join_with_conjunction
from treeviz.schema.features import MIN_GROUP_SIZE, format_label
from treeviz.schema.notes import NoteCode
from treeviz.tree.model import Model
from treeviz.tree.statistics import SampleStatistics
from treeviz.tree.tree import Tree
from treeviz.view.condition_format import sanitize_label
from treeviz.view.ensemble import build_membership_notes, build_surrogate_notes
from treeviz.view.rules import build_rules
from treeviz.view.target_format import format_class_names, format_target_names

if TYPE_CHECKING:
    from treeviz.view.tree_view import TreeView

# An imputer's default constants are self-explanatory, so they need no footnote.
_IMPUTER_FILL_VALUES = {"missing", "missing_value"}
_MAX_LISTED_FEATURES = 4
_MISSING_POLICY_PREFIX = "Unless an edge says otherwise, missing values "
# A model stores the end of the sentence, and each is translated whole.
mark_message("Unless an edge says otherwise, missing values take the branch with more rows.")
mark_message("Unless an edge says otherwise, missing values take the first branch.")
mark_message("Unless an edge says otherwise, missing values take the second branch.")
mark_message("Unless an edge says otherwise, missing values count as 0.")


def build_footnotes(view: "TreeView", describes_root: bool = True) -> list[str]:
    """Return the footnotes of `view`. If `describes_root`, they start with the rule of a top node below the root."""
    tree = view.tree
    notes = []
    if describes_root and view.node_indices[0] != 0:
        (rule,) = build_rules(view.source_tree, view.node_indices[:1], view.decision_path)
        notes.append(translate("Where {condition}.").format(condition=rule.condition_text))
    notes += build_model_notes(tree)
    if view.options.show_pruned and view.source_tree is tree:
        notes.append(translate("No pruned branches: nothing was cut, or the tree file was saved without them."))
    if tree.n_nodes == 1 and tree.is_trained:
        notes.append(format_no_split_reason(tree))
    notes += _build_sample_notes(view)
    if tree.is_trained:
        split_features = view.source_tree.splits.feature[view.node_indices]
        notes += _build_missing_value_notes(tree, np.flatnonzero(np.bincount(split_features + 1)[1:]).tolist())
    else:
        notes.append(translate("Written by hand, so it has no statistics of its own."))
    if len(tree.targets) > 1:
        notes.append(translate("Colours show {name}.").format(name=format_target_names(tree)[0]))
    return notes


def build_model_notes(tree: Tree) -> list[str]:
    """Return the footnotes that apply to `tree` whichever nodes are visible."""
    notes = [
        *build_membership_notes(tree),
        *build_surrogate_notes(tree),
    ]
    notes += [sanitize_label(translate_stored_sentence(footnote)) for footnote in tree.metadata.footnotes]
    notes += build_threshold_notes(tree)
    if tree.outputs.is_constrained:
        notes.append(
            translate("Constrained values are clipped to keep the model monotonic, and may differ from the rows.")
        )
    return notes


def build_threshold_notes(model: Model) -> list[str]:
    """Return the sentence on the decision threshold of `model`, if it has one."""
    settings = model.metadata.threshold
    if settings is None:
        return []
    class_name = format_class_names(model.model_targets[0])[settings.positive_class]
    if not settings.is_probability:
        template = translate("The model predicts {name} if its score is at least {threshold}.")
        return [template.format(name=class_name, threshold=localize_number(f"{settings.threshold:.4g}"))]
    if settings.threshold > 1:
        return [translate("The model never predicts {name}.").format(name=class_name)]
    template = translate("The model predicts {name} if its probability is at least {threshold}.")
    return [template.format(name=class_name, threshold=localize_percentage(f"{100 * settings.threshold:.4g}"))]


def _build_sample_notes(view: "TreeView") -> list[str]:
    notes = []
    statistics = view.tree.annotations.reference_statistics
    if statistics and not statistics.is_training:
        notes.append(
            translate_plural(
                "'Given' figures count the {count} row given to treeviz. The rest are the model's own.",
                "'Given' figures count the {count} rows given to treeviz. The rest are the model's own.",
                statistics.n_node_samples.item(0),
            )
        )
        if view.histograms:
            notes.append(translate("Charts show the given rows."))
    elif view.histograms and view.tree.training.weighted_n_node_samples is not None:
        notes.append(translate("Charts count rows, without their weights."))
    if any(_has_withheld_targets(statistics, view) for statistics in view.source_tree.annotations.sample_statistics):
        template = translate("A test or given figure is withheld if subtracting it would reveal under {count} rows.")
        notes.append(template.format(count=MIN_GROUP_SIZE))
    if view.holdout_warnings.any():
        notes.append(
            translate("A leaf does not hold up if its test rows differ from its prediction by more than chance.")
        )
    return notes


def _has_withheld_targets(statistics: SampleStatistics, view: "TreeView") -> bool:
    is_large = statistics.n_node_samples[view.node_indices] >= MIN_GROUP_SIZE
    return bool((is_large & ~statistics.has_targets(view.node_indices)).any())


def _build_missing_value_notes(tree: Tree, feature_indices: list[int]) -> list[str]:
    metadata = tree.metadata
    features = [tree.features[index] for index in feature_indices]
    notes = []
    edges_omit_missing = any(
        not feature.has_missing and index not in metadata.missing_policy_exceptions
        for index, feature in zip(feature_indices, features)
    )
    if edges_omit_missing and tree.annotations.reference_statistics is None:
        notes.append(translate(f"{_MISSING_POLICY_PREFIX}{sanitize_label(metadata.missing_policy_text)}."))

    fill_value_labels = [
        translate("{feature} as {value}").format(
            feature=sanitize_label(feature.name), value=localize_number(format_label(feature.input_format.fill_value))
        )
        for feature in features
        if feature.input_format.fill_value is not None
    ]
    if fill_value_labels:
        notes.append(
            translate("A missing value counts in {items}.").format(items=join_with_conjunction(fill_value_labels))
        )

    na_value_labels = [
        translate("{value} in {feature}").format(
            value=sanitize_label(join_with_conjunction(feature.input_format.na_values, "or")),
            feature=sanitize_label(feature.name),
        )
        for feature in features
        if set(feature.input_format.na_values) - _IMPUTER_FILL_VALUES
    ]
    if na_value_labels and not metadata.provenance.is_fitted_by_treeviz:
        if len(na_value_labels) > _MAX_LISTED_FEATURES:
            na_value_labels[_MAX_LISTED_FEATURES:] = [translate("the like")]
        notes.append(
            translate("The model takes {items} for missing.").format(items=join_with_conjunction(na_value_labels))
        )
    return notes


def format_no_split_reason(tree: Tree) -> str:
    """Explain why `tree` consists of its root alone."""
    if tree.unpruned or any(note.code is NoteCode.PRUNED for note in tree.metadata.notes):
        return translate("Every split was pruned, because none did well enough to keep.")
    impurity = tree.training.impurity
    if impurity is not None and impurity[0] <= 1e-15 * np.square(tree.outputs.values).max():
        return translate("Nothing was split, because every row has the same target.")
    return translate("Nothing was split, because no split improves the fit within the size limits.")
