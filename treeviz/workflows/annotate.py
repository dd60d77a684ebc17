"""Attaches the statistics of a sample source to a model."""

from dataclasses import replace

from treeviz.analysis.pruning import apply_pruning_from
from treeviz.sources.base import AggregatedTree, SampleSource
from treeviz.tabular.column_matching import match_columns
from treeviz.tabular.table import Table
from treeviz.tree.ensemble import Forest, TreeAnnotator, TreeOrForest
from treeviz.tree.scores import TEST
from treeviz.tree.tree import Tree
from treeviz.workflows.feature_names import infer_feature_names


def add_reference_samples(model: TreeOrForest, source: SampleSource, infers_feature_names: bool = True) -> TreeOrForest:
    """Attach the counts, display thresholds and diagnostics of the samples in `source` to `model`.

    With `infers_feature_names`, a model without feature names takes the column names.
    """
    model = source.name_targets(model)
    header = source.get_header(model)
    if infers_feature_names:
        model = infer_feature_names(model, header)
    if isinstance(model, Forest):
        forest, aggregate_samples = source.bind_reference(model, header)
        assert isinstance(forest, Forest)
        return _add_annotator(forest, source, lambda tree: _finish_reference(aggregate_samples(tree), tree))
    unpruned_tree, aggregate_samples = source.bind_reference(_get_unpruned_tree(model, header), header)
    assert isinstance(unpruned_tree, Tree)
    return _finish_reference(aggregate_samples(unpruned_tree), model)


def add_test_samples(model: TreeOrForest, source: SampleSource) -> TreeOrForest:
    """Attach the per-node statistics and the scores of the test samples in `source` to `model`."""
    if isinstance(model, Forest):
        binding = source.bind_test(model)
        model = _add_annotator(model, source, binding.annotate_tree)
    else:
        unpruned_tree = _get_unpruned_tree(model, source.get_header(model))
        binding = source.bind_test(unpruned_tree)
        model = _reapply_pruning(binding.annotate_tree(unpruned_tree), model)
        if model.outputs.is_additive:
            return model
    other_scores = [scores for scores in model.metadata.scores if scores.kind != TEST]
    return model.with_metadata(scores=(*other_scores, *binding.compute_scores(model)))


def _add_annotator(forest: Forest, source: SampleSource, annotator: TreeAnnotator) -> Forest:
    has_remote_samples = forest.has_remote_samples or source.table is None
    return replace(forest, annotators=(*forest.annotators, annotator), has_remote_samples=has_remote_samples)


def _finish_reference(aggregated: AggregatedTree, original: Tree) -> Tree:
    """Prune the aggregated tree as `original` is pruned, and attach its diagnostics."""
    tree = _reapply_pruning(aggregated.tree, original)
    has_same_samples = _has_training_statistics(tree) and _has_training_statistics(original)
    earlier_diagnostics = original.annotations.diagnostics if has_same_samples else None
    return tree.with_annotations(diagnostics=aggregated.compute_diagnostics(tree, earlier_diagnostics))


def _has_training_statistics(tree: Tree) -> bool:
    statistics = tree.annotations.reference_statistics
    return statistics is not None and statistics.is_training


def _get_unpruned_tree(tree: Tree, header: Table) -> Tree:
    """Return the tree before pruning, if `header` has the columns that it reads, and otherwise `tree` alone."""
    unpruned = tree.renamed_unpruned
    if unpruned is None:
        return tree
    column_indices = match_columns(unpruned.features, header)
    if all(column_indices[index] is not None for index in unpruned.used_features):
        return unpruned
    return replace(tree, unpruned=None)


def _reapply_pruning(unpruned: Tree, original: Tree) -> Tree:
    """Prune the newly annotated tree `unpruned` to the nodes of `original`, whose other data it keeps."""
    if unpruned.n_nodes == original.n_nodes:
        return unpruned
    # The pruned tree must not gain the categories that only its pruned branches read.
    features = tuple(
        replace(feature, categories=(), frequent_codes=()) if original_feature.categories == () else feature
        for feature, original_feature in zip(unpruned.features, original.features)
    )
    tree = apply_pruning_from(unpruned, original)
    new, old = tree.annotations, original.annotations
    annotations = replace(
        new,
        reference_statistics=new.reference_statistics or old.reference_statistics,
        test_statistics=new.test_statistics or old.test_statistics,
        diagnostics=old.diagnostics,
    )
    return replace(tree, features=features, annotations=annotations, metadata=original.metadata)
