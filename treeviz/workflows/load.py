"""Loads a model, with the names and the samples that the user supplies."""

from collections.abc import Mapping
from typing import Any

from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.base import to_name_list
from treeviz.options.load import LoadOptions
from treeviz.sources.base import SampleSource
from treeviz.tabular.table import Table
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.tree import Tree
from treeviz.workflows.feature_names import map_feature_names, rename_features
from treeviz.workflows.open_model import open_model


def load_model(
    model: Any,
    options: LoadOptions,
    reference: SampleSource | None = None,
    test: SampleSource | None = None,
    hint_table: Table | None = None,
) -> TreeOrForest:
    """Convert a model argument, rename it, and attach the statistics of samples.

    Parameters
    ----------
    model : object
        Anything that `open_model` accepts.
    options : LoadOptions
        Names, and the selection of one tree.
    reference, test : SampleSource, optional
        The samples of `X` and of `test`.
    hint_table : Table, optional
        Samples that only inform the conversion, and are not counted. By default, those of `reference`.
    """
    if hint_table is None and reference:
        hint_table = reference.table
    loaded = _apply_load_options(open_model(model, hint_table, options.trust), options)
    is_mapping = isinstance(options.feature_names, Mapping)
    if reference or test:
        from treeviz.workflows.annotate import add_reference_samples, add_test_samples

        if reference:
            infers_feature_names = options.feature_names is None or is_mapping
            loaded = add_reference_samples(loaded, reference, infers_feature_names)
        if test:
            loaded = add_test_samples(loaded, test)
    # The keys of a mapping can be names that only the samples or `dummies` supply, so it is applied last.
    return map_feature_names(loaded, options.feature_names) if is_mapping else loaded


def require_single_tree(model: TreeOrForest, job: str) -> Tree:
    """Return `model` if it is one tree. Otherwise raise an error that starts with the description `job`."""
    if isinstance(model, Forest):
        raise TreevizError(
            f"{job} requires a single tree, and the model has {len(model):,}. "
            f"Select one with {format_parameter('tree', 0)}."
        )
    return model


def _apply_load_options(model: TreeOrForest, options: LoadOptions) -> TreeOrForest:
    if not isinstance(options.feature_names, Mapping | None):
        model = rename_features(model, options.feature_names)
    if options.dummies is not None:
        from treeviz.adapters.pipelines.dummies import merge_one_hot_features

        model = merge_one_hot_features(model, to_name_list(options.dummies))
    if options.class_names is not None or options.pos_label is not None:
        from treeviz.tabular.inference.targets import apply_class_names, apply_pos_label

        targets = apply_class_names(model.model_targets, options.class_names)
        model = model.with_model_targets(apply_pos_label(targets, options.pos_label))
    if options.tree is None:
        return model
    if isinstance(model, Forest):
        return model.get_tree(options.tree)
    membership = model.metadata.membership
    if options.tree != (membership.index if membership else 0):
        raise TreevizError(
            f"The model is a single tree, so {format_parameter('tree', options.tree)} is invalid. Remove it."
        )
    return model
