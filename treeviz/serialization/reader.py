"""Reads a tree file, and validates every value in it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array
from treeviz.exceptions import TreevizError, get_first_line, is_command_line, wrap_parse_errors
from treeviz.schema.data_summary import DataSummary
from treeviz.schema.features import MAX_DISPLAYED_INTEGER, Feature, InputFormat, Target
from treeviz.serialization.diagnostics import read_diagnostics
from treeviz.serialization.keys import FORMAT_VERSION
from treeviz.serialization.migrations import migrate_tree_document, restore_note
from treeviz.serialization.records import read_array, read_record, read_value
from treeviz.tabular.parsing.datetimes import DATE_ORDERS, TIME_KINDS
from treeviz.tree.aggregation import Aggregation
from treeviz.tree.ensemble import Forest
from treeviz.tree.membership import SIMILARITY_METRICS, EnsembleMembership, EnsembleSummary
from treeviz.tree.metadata import Metadata, ThresholdSettings
from treeviz.tree.outputs import CONTRIBUTION, PATH_LENGTH, DecisionThreshold, NodeOutputs, make_node_outputs
from treeviz.tree.scores import Scores
from treeviz.tree.splits import Splits
from treeviz.tree.statistics import Annotations, SampleStatistics, TrainingStatistics
from treeviz.tree.topology import Topology
from treeviz.tree.tree import Tree
from treeviz.tree.validation import require_invariant

_REMEDY = "Save the model again."


def parse_document(content: str | bytes, source: str) -> Any:
    """Parse the JSON `content` of the file named `source`."""
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        example = (
            "`treeviz fit DATA --target COL -o tree.json`" if is_command_line() else "treeviz.save(model, 'tree.json')"
        )
        raise TreevizError(
            f"{source} is not a tree file or a supported model file, or is truncated ({get_first_line(error)}). "
            f"Create a tree file with {example}."
        ) from None


def read_model(document: Any, source: str) -> Tree | Forest:
    """Build the model in the parsed `document` of the file named `source`."""
    if not isinstance(document, dict) or document.get("format") != "treeviz":
        raise TreevizError(
            f"{source} is JSON, but not a tree file. "
            "Pass a file that treeviz saved, or a manually specified tree with the keys 'if', 'then' and 'else'."
        )
    if document.get("version") not in range(1, FORMAT_VERSION + 1):
        raise TreevizError(
            f"{source} has format version {document.get('version')!r}, and this treeviz reads up to version "
            f"{FORMAT_VERSION}. Upgrade treeviz."
        )
    with wrap_parse_errors(source, _REMEDY):
        return _read_forest(document, source) if "trees" in document else _read_tree(document)


def _read_tree(document: dict[str, Any]) -> Tree:
    document = migrate_tree_document(document)
    tree = _read_nodes(document, _read_features(document["columns"]), _read_targets(document["targets"]))
    metadata = replace(
        tree.metadata,
        notes=tuple(map(restore_note, read_value(tuple[str, ...], document["notes"]))),
        footnotes=read_value(tuple[str, ...], document["footnotes"]),
        settings=read_value(dict, document["settings"]),
        data_summary=read_value(DataSummary | None, document["data_summary"]),
        scores=_read_scores(document["scores"]),
        membership=read_value(EnsembleMembership | None, document["member"]),
    )
    metadata = replace(metadata, threshold=_read_threshold(document, (metadata.membership or tree).targets))
    annotations = replace(
        tree.annotations,
        reference_statistics=_read_sample_statistics(document["given"]),
        test_statistics=_read_sample_statistics(document["tested"]),
    )
    unpruned = _read_tree(document["unpruned"] | {"unpruned": None}) if document.get("unpruned") else None
    tree = replace(tree, metadata=metadata, annotations=annotations, unpruned=unpruned)
    if document["evidence"]:
        return tree.with_annotations(diagnostics=read_diagnostics(document["evidence"], tree))
    return tree


def _read_forest(document: dict[str, Any], source: str) -> Forest:
    features, targets = _read_features(document["columns"]), _read_targets(document["targets"])
    entries = read_value(list, document["trees"])

    def build_trees(indices: Sequence[int]) -> list[Tree]:
        with wrap_parse_errors(source, _REMEDY):
            return [_read_member(entries[index], features, targets) for index in indices]

    return Forest(
        features=features,
        targets=targets,
        aggregation=read_record(Aggregation, document["mixing"]),
        n_trees=len(entries),
        build_trees=build_trees,
        metadata=Metadata(
            settings=read_value(dict, document["settings"]),
            footnotes=read_value(tuple[str, ...], document["footnotes"]),
            scores=_read_scores(document["scores"]),
            threshold=_read_threshold(document, targets),
        ),
        saved_summary=_read_ensemble_summary(document["overview"], len(entries)),
    )


def _read_threshold(document: dict[str, Any], targets: Sequence[Target]) -> ThresholdSettings | None:
    settings: ThresholdSettings | None = read_value(ThresholdSettings | None, document.get("threshold"))
    if settings:
        is_in_range = len(targets) == 1 and 0 <= settings.positive_class < len(targets[0].classes or ())
        has_both_costs = (settings.cost_fp is None) == (settings.cost_fn is None)
        require_invariant(is_in_range and has_both_costs, "the threshold's class or costs are invalid")
    return settings


def _read_member(entry: dict[str, Any], features: tuple[Feature, ...], targets: tuple[Target, ...]) -> Tree:
    member_features = list(features)
    for index in read_value(tuple[int, ...], entry["has_missing"]):
        member_features[index] = member_features[index].replace_unchecked(has_missing=True)
    if entry["statistic"] == CONTRIBUTION:
        targets = (Target(),) * len(entry["nodes"]["value"][0])
    elif entry["statistic"] == PATH_LENGTH:
        targets = (Target(PATH_LENGTH),)
    return _read_nodes(migrate_tree_document(entry), tuple(member_features), targets)


def _read_nodes(document: dict[str, Any], features: tuple[Feature, ...], targets: tuple[Target, ...]) -> Tree:
    nodes = document["nodes"]
    categories = {read_value(int, child): read_value(tuple[int, ...], codes) for child, codes in document["categories"]}
    return Tree(
        features=features,
        targets=targets,
        topology=Topology(read_array(nodes["n_children"], int), read_array(nodes["ids"], int)),
        splits=Splits(
            feature=read_array(nodes["column"], int),
            threshold=read_array(nodes["threshold"], float),
            categories=categories,
            missing_child=read_array(nodes["missing"], int),
            default_child=read_array(nodes["unlisted"], int),
            precision=read_value(str, document["precision"]),
        ),
        outputs=_read_outputs(document, targets),
        training=TrainingStatistics(
            n_node_samples=_read_optional_array(nodes, "rows", int),
            weighted_n_node_samples=_read_optional_array(nodes, "weight", float),
            impurity=_read_optional_array(nodes, "impurity", float),
            impurity_name=read_value(str, document["impurity_name"]),
            gain=_read_optional_array(nodes, "gain", float),
            gain_name=read_value(str, document["gain_name"]),
            cover=_read_optional_array(nodes, "cover", float),
            cover_name=read_value(str, document["cover_name"]),
        ),
        annotations=Annotations(display_threshold=_read_optional_array(nodes, "printed", float)),
        metadata=Metadata(
            missing_policy_text=read_value(str, document["missing_rule"]),
            missing_policy_exceptions=read_value(tuple[int, ...], document["unruled"]),
            feature_checksum=read_value(int | None, document["column_checksum"]),
        ),
    )


def _read_outputs(document: dict[str, Any], targets: tuple[Target, ...]) -> NodeOutputs:
    values = read_array(document["nodes"]["value"], float, 2)
    outputs = make_node_outputs(values, read_value(str, document["statistic"]), targets)
    if document["decision_threshold"] is None:
        return outputs
    positive_class, min_probability = document["decision_threshold"]
    threshold = DecisionThreshold(read_value(int, positive_class), read_value(float, min_probability))
    return replace(outputs, decision_threshold=threshold)


def _read_optional_array(entry: dict[str, Any], key: str, dtype: type, ndim: int = 1) -> Array | None:
    return None if entry.get(key) is None else read_array(entry[key], dtype, ndim)


def _read_sample_statistics(entry: Any) -> SampleStatistics | None:
    if entry is None:
        return None
    n_node_samples = read_array(entry["rows"], int)

    def read_node_mask(key: str) -> Array | None:
        nodes = _read_optional_array(entry, key, int)
        return None if nodes is None else np.isin(np.arange(len(n_node_samples)), nodes)

    return SampleStatistics(
        n_node_samples=n_node_samples,
        values=_read_optional_array(entry, "value", float, 2),
        is_training=read_value(bool, entry["is_training"]),
        target_std=_read_optional_array(entry, "spread", float),
        is_suppressed=read_node_mask("suppressed"),
        is_degraded=read_node_mask("degraded"),
        pruning_scores=_read_optional_array(entry, "pruning_scores", float),
    )


def _read_features(entries: Any) -> tuple[Feature, ...]:
    features: tuple[Feature, ...] = read_value(tuple[Feature, ...], entries)
    for index, feature in enumerate(features):
        _validate_input_format(feature.input_format)
        subject, n_categories = f"of column {feature.name!r}", len(feature.categories or ())
        require_invariant(feature.copy_of is None or 0 <= feature.copy_of < index, f"copy_of {subject} is out of range")
        if (edges := feature.bin_edges) is not None:
            is_valid = len(edges) + 1 == n_categories and list(edges) == sorted(edges)
            require_invariant(is_valid, f"bins {subject} must be {n_categories - 1} ascending numbers")
        is_valid = all(0 <= code < n_categories for code in feature.frequent_codes)
        require_invariant(is_valid, f"frequent_codes {subject} must be in [0, {n_categories})")
        is_valid = len(feature.value_range) in (0, 2) and all(abs(end) < 1e101 for end in feature.value_range)
        require_invariant(is_valid, f"value_range {subject} must be two numbers")
        is_valid = feature.source_codes is None or len(feature.source_codes) == n_categories
        require_invariant(is_valid, f"source_codes {subject} must have {n_categories} entries")
        if limits := feature.integer_range:
            is_valid = len(limits) == 2 and -MAX_DISPLAYED_INTEGER < limits[0] <= limits[1] < MAX_DISPLAYED_INTEGER
            require_invariant(is_valid and feature.is_integer, f"integer_range {subject} must be 2 ascending integers")
        is_numeric = feature.categories is None and not feature.input_format.time_kind
        require_invariant(is_numeric or not feature.is_integer, f"is_integer {subject} requires a numeric column")
    return features


def _read_targets(entries: Any) -> tuple[Target, ...]:
    targets: tuple[Target, ...] = read_value(tuple[Target, ...], entries)
    for target in targets:
        _validate_input_format(target.input_format)
        is_valid = target.positive_code is None or 0 <= target.positive_code < len(target.classes or ())
        require_invariant(is_valid, "a target's positive_code is out of range")
    return targets


def _validate_input_format(input_format: InputFormat) -> None:
    require_invariant(input_format.time_kind in (None, *TIME_KINDS), "a notation's time is invalid")
    require_invariant(input_format.date_order in (None, *DATE_ORDERS), "a notation's date_order is invalid")
    require_invariant(input_format.decimal in (None, ".", ","), "a notation's decimal is invalid")
    require_invariant(input_format.fill_value is None or input_format.na_values, "a notation has fill without missing")


def _read_scores(entries: Any) -> tuple[Scores, ...]:
    all_scores: tuple[Scores, ...] = read_value(tuple[Scores, ...], entries)
    for scores in all_scores:
        baseline = scores.baseline
        if baseline is None:
            raise KeyError("baseline")
        _validate_scores(scores)
        _validate_scores(baseline)
    return all_scores


def _validate_scores(scores: Scores) -> None:
    if scores.target.classes is None:
        is_complete = None not in (scores.r2, scores.rmse) and scores.confusion_entries is None
        require_invariant(is_complete, "regression scores must have r2 and rmse, and no cells")
        return
    for metric_by_class in (scores.roc_auc_by_class, scores.average_precision_by_class):
        require_invariant(len(metric_by_class) in (0, scores.target.n_values), "a metric does not match the classes")
    entries = read_array(scores.confusion_entries, int, 2)
    is_in_range = entries.shape[1] == 3 and entries.min() >= 0 and entries[:, :2].max() < scores.target.n_values
    require_invariant(is_in_range and entries[:, 2].sum() == scores.rows, "a confusion matrix does not match its rows")


def _read_ensemble_summary(entry: Any, n_trees: int) -> EnsembleSummary | None:
    if entry is None:
        return None
    summary = read_record(EnsembleSummary, entry)
    require_invariant(0 <= summary.representative_index < n_trees, "the representative tree's index is out of range")
    require_invariant(summary.similarity_metric in SIMILARITY_METRICS, "the overview's basis is invalid")
    split_counts = summary.split_counts.reshape(len(summary.importances), -1 if summary.importances else 0)
    return replace(summary, split_counts=split_counts, n_trees=n_trees)
