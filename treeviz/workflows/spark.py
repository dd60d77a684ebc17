"""Fits, annotates and scores a tree on a Spark DataFrame, which stays on the cluster."""

from collections.abc import Iterable
from typing import Any

from treeviz.exceptions import TreevizError, format_items
from treeviz.options.base import to_name_list
from treeviz.options.read import ReadOptions
from treeviz.sources.backends.connections import is_spark_dataframe, resolve_backend
from treeviz.sources.sql import SqlSource
from treeviz.tabular.inference.targets import apply_class_names, apply_pos_label
from treeviz.tree.scores import TRAINING
from treeviz.tree.tree import Tree
from treeviz.workflows.annotate import add_reference_samples, add_test_samples
from treeviz.workflows.fit import FitOptions
from treeviz.workflows.fit_spark import drop_missing_target_rows, fit_mllib_tree

_SUPPORTED_PARAMETERS = (
    *("max_depth", "criterion", "min_samples_leaf", "min_weight_fraction_leaf", "min_gain", "random_state"),
    *("features", "ignore", "categorical", "task", "class_names", "pos_label", "weight", "test_size", "test"),
)


def fit_spark_dataframe(frame: Any, target: Any, options: FitOptions) -> Tree:
    """Fit a tree with MLlib that predicts the column `target` of the Spark DataFrame `frame`, with `options`."""
    _validate_parameter_names(options.settings)
    if not isinstance(target, str):
        raise TreevizError(f"For a Spark DataFrame, target must be the name of one column; got {target!r:.60}.")
    header, roles = _make_source(frame, None).backend.header, options.roles

    def resolve_columns(names: Any) -> list[str]:
        return [header.get_column_name(header.require_column(name)) for name in to_name_list(names)]

    (target,) = resolve_columns(target)
    weight_column = next(iter(resolve_columns(roles.weight)), None)
    excluded_columns = {target, weight_column, *resolve_columns(roles.ignore)}
    feature_columns = [
        name for name in resolve_columns(roles.features) or frame.columns if name not in excluded_columns
    ]
    frame, test_frame = _split_frame(frame, options)
    task = roles.task or options.params.task
    tree = fit_mllib_tree(
        frame, target, feature_columns, resolve_columns(roles.categorical), task, weight_column, options.params
    )
    tree = tree.with_model_targets(apply_pos_label(apply_class_names(tree.targets, roles.class_names), roles.pos_label))
    tree = tree.with_metadata(settings={"target": target, **options.settings})

    source = _make_source(drop_missing_target_rows(frame, tree.targets[0]), target)
    model = add_reference_samples(tree, source, infers_feature_names=False)
    model = model.with_metadata(scores=source.query_scores(model, TRAINING))
    if test_frame is not None:
        model = add_test_samples(model, _make_source(test_frame, target))
    return model.trees[0]


def _validate_parameter_names(names: Iterable[str]) -> None:
    for name in names:
        if name not in _SUPPORTED_PARAMETERS:
            raise TreevizError(
                f"MLlib has no {name}. Use {format_items(_SUPPORTED_PARAMETERS, 20)}, or fit on frame.toArrow()."
            )


def _split_frame(frame: Any, options: FitOptions) -> tuple[Any, Any]:
    """Return the training frame, and the test frame or None."""
    test, test_size = options.validation.test, options.validation.test_size
    if not test_size:
        if test is not None and not is_spark_dataframe(test):
            raise TreevizError(f"test must be a Spark DataFrame with the target column; got a {type(test).__name__}.")
        return frame, test
    if not isinstance(test_size, float):
        raise TreevizError(f"For a Spark DataFrame, test_size must be a fraction such as 0.25; got {test_size!r}.")
    seed = options.params.random_state if isinstance(options.params.random_state, int) else 0
    training_frame, test_frame = frame.randomSplit([1 - test_size, test_size], seed)
    return training_frame, test_frame


def _make_source(frame: Any, target: str | None) -> SqlSource:
    backend = resolve_backend(frame, None, ReadOptions())
    assert backend is not None
    return SqlSource(backend, target)
