"""The summary of an ensemble, and the footnotes of a tree that belongs to or approximates another model."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treeviz._utils.language import (
    format_integer,
    localize_number,
    translate,
    translate_plural,
)
from treeviz._utils.text import format_count
from treeviz.analysis.ensemble_summary import summarize_ensemble
from treeviz.tree.ensemble import Forest
from treeviz.tree.membership import EnsembleSummary
from treeviz.tree.tree import Tree
from treeviz.view.condition_format import format_omitted_count, format_text_table, sanitize_label
from treeviz.view.formatters.selection import make_output_formatter
from treeviz.view.number_format import format_percentage
from treeviz.view.results.evaluation import format_score
from treeviz.view.results.forest_explanation import explain_ensemble_prediction, format_contribution_table
from treeviz.view.statistic_names import format_statistic_name

_MAX_SUMMARY_FEATURES = 10
_MAX_SUMMARY_DEPTHS = 10


class EnsembleSummaryView(NamedTuple):
    """An `EnsembleSummary`, reduced to the size of a picture.

    Attributes
    ----------
    subtitle : str
        The model's class and size.
    importance_label : str
        The heading of the importances.
    depth_labels : list of str
        The headings of the split counts.
    feature_rows : list of tuple
        Each feature's name, importance and number of splits at each depth.
    """

    subtitle: str
    importance_label: str
    depth_labels: list[str]
    feature_rows: list[tuple[str, float, list[int]]]

    def __str__(self) -> str:
        depth_headings = [
            translate("depth {depth}").format(depth=label) for label in self.depth_labels[:1]
        ] + self.depth_labels[1:]
        rows = [(translate("Column"), self.importance_label, *depth_headings)]
        for name, importance, split_counts in self.feature_rows:
            count_labels = (format_integer(count) if count else "" for count in split_counts)
            rows.append((name, format_percentage(importance), *count_labels))
        return format_text_table(rows)


def build_ensemble_summary_view(summary: EnsembleSummary, model_name: object) -> EnsembleSummaryView:
    """Format the `summary` of a model of the class `model_name`, merging the last features and depths if many."""
    feature_names = list(map(sanitize_label, summary.importances))
    importances = np.array([*summary.importances.values()])
    split_counts = summary.split_counts
    depth_labels = list(map(str, range(split_counts.shape[1])))
    if len(depth_labels) > _MAX_SUMMARY_DEPTHS:
        split_counts = np.add.reduceat(split_counts, range(_MAX_SUMMARY_DEPTHS), axis=1)
        depth_labels = depth_labels[:_MAX_SUMMARY_DEPTHS]
        depth_labels[-1] += "+"
    if len(feature_names) > _MAX_SUMMARY_FEATURES + 1:
        feature_names[_MAX_SUMMARY_FEATURES:] = [format_omitted_count(len(feature_names) - _MAX_SUMMARY_FEATURES)]
        importances = np.add.reduceat(importances, range(len(feature_names)))
        split_counts = np.add.reduceat(split_counts, range(len(feature_names)))
    subtitle_parts = [
        sanitize_label(str(model_name or "")),
        format_count(summary.n_trees, "tree"),
        format_count(summary.n_leaves, "leaf", "leaves"),
    ]
    return EnsembleSummaryView(
        subtitle=" · ".join(filter(None, subtitle_parts)),
        importance_label=translate("share of {measure}").format(measure=format_statistic_name(summary.importance_type)),
        depth_labels=depth_labels,
        feature_rows=list(zip(feature_names, importances.tolist(), split_counts.tolist())),
    )


def select_representative_tree(forest: Forest, row: Any) -> Tree:
    """Return the tree that represents `forest` in a picture, with the explanation of `row` unless it is None."""
    summary = summarize_ensemble(forest)
    tree = forest[summary.representative_index]
    assert tree.metadata.membership
    membership = replace(tree.metadata.membership, ensemble_summary=summary)
    if row is not None:
        explanation = explain_ensemble_prediction(forest, row)
        numeric_features = {feature.name for feature in forest.features if feature.categories is None}
        membership = replace(
            membership,
            prediction_label=explanation.summary,
            contribution_labels=(
                (translate("Contributions to {subject}").format(subject=explanation.subject), ""),
                *format_contribution_table(explanation, numeric_features),
            ),
        )
    return tree.with_metadata(membership=membership)


def _format_representative_note(summary: EnsembleSummary) -> str:
    """Return a sentence that explains why the representative tree of `summary` was selected."""
    if summary.similarity_metric == "columns":
        return translate("It is shown because its use of columns is closest to the model's.")
    if summary.similarity_metric == "agreement":
        template = translate("It is shown because it agrees with the model on {rate} of the given rows.")
        return template.format(rate=format_percentage(summary.similarity))
    template = translate(
        "It is shown because on the given rows, its values have a correlation of {score} with the model's."
    )
    return template.format(score=localize_number(format_score(summary.similarity)))


def build_membership_notes(tree: Tree) -> list[str]:
    """Return the footnotes on the role of `tree` in its ensemble, if it belongs to one."""
    membership = tree.metadata.membership
    if membership is None:
        return []
    notes = [make_output_formatter(tree).describe_ensemble_role(membership.aggregation_method, membership.n_trees)]
    if membership.ensemble_summary:
        # A picture is the same from Python and from the command line, so the footnote has both spellings.
        hint = translate("Choose another with {parameter}.").format(parameter="tree= (--tree)")
        notes.append(f"{_format_representative_note(membership.ensemble_summary)} {hint}")
    if membership.prediction_label:
        template = translate("For this row, the whole model predicts {prediction}.")
        notes.append(template.format(prediction=membership.prediction_label))
    return notes


def build_surrogate_notes(tree: Tree) -> list[str]:
    """Return the footnote on the model that `tree` approximates, if it is a surrogate."""
    surrogate = tree.metadata.provenance.surrogate
    if not isinstance(surrogate, dict):
        return []
    template = translate("This tree imitates a model ({name}), and is not that model.")
    note = template.format(name=sanitize_label(str(surrogate.get("of"))))
    fidelity = surrogate.get("agreement")
    n_test_samples = surrogate.get("rows")
    # The fidelity does not apply after further pruning.
    if surrogate.get("nodes") != tree.n_nodes or not isinstance(fidelity, float) or not isinstance(n_test_samples, int):
        return [note]
    if tree.is_classifier:
        fidelity_note = translate_plural(
            "It agrees with it on {rate} of {count} held-out row.",
            "It agrees with it on {rate} of {count} held-out rows.",
            n_test_samples,
            rate=format_percentage(fidelity),
        )
    else:
        fidelity_note = translate_plural(
            "It has an R² of {score} to it on {count} held-out row.",
            "It has an R² of {score} to it on {count} held-out rows.",
            n_test_samples,
            score=localize_number(format_score(fidelity)),
        )
    return [f"{note} {fidelity_note}"]
