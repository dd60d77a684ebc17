"""Fits a tree to a table, once or over the values of one parameter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.read import ColumnRoles, ReadOptions
from treeviz.options.training import TreeParams
from treeviz.options.validation import ValidationOptions
from treeviz.schema.notes import Note
from treeviz.tabular.dataset import Dataset, build_dataset, encode_dataset
from treeviz.tabular.readers.dispatch import read_table
from treeviz.training.fitting import fit_tree, split_dataset
from treeviz.training.progress import show_progress
from treeviz.training.sweep import sweep_parameter
from treeviz.tree.provenance import OMITTED_VALUE, sanitize_settings
from treeviz.tree.scores import CROSS_VALIDATED, TEST
from treeviz.tree.tree import Tree
from treeviz.view.results.evaluation import Sweep

_DEFAULT_SWEEP_FOLDS = 5


@dataclass(frozen=True, eq=False)
class FitOptions:
    """The four option groups of `fit`, and the arguments that the tree records as its settings."""

    read: ReadOptions
    roles: ColumnRoles
    params: TreeParams
    validation: ValidationOptions
    settings: Mapping[str, Any]

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> "FitOptions":
        """Distribute the explicitly passed `arguments` among the groups."""
        remaining = dict(arguments)
        options = cls(
            ReadOptions.pop_from(remaining),
            ColumnRoles.pop_from(remaining),
            TreeParams.pop_from(remaining),
            ValidationOptions.pop_from(remaining),
            sanitize_settings(arguments),
        )
        if options.roles.task and options.params.task not in (None, options.roles.task):
            raise TreevizError(
                f"{format_parameter('criterion', options.params.criterion)} is a criterion for {options.params.task}, "
                f"and conflicts with {format_parameter('task', options.roles.task)}."
            )
        return options


def fit_table(data: Any, target: Any, options: FitOptions) -> Tree:
    """Fit and score a tree that predicts `target` from the file, dataframe or array `data`, with `options`."""
    dataset, test_dataset = _read_datasets(data, target, options)
    settings = {"target": _describe_target(target, dataset), **options.settings}
    with show_progress("Fitting"):
        return fit_tree(dataset, options.params, options.validation, test_dataset, settings)


def sweep_table(data: Any, target: Any, options: FitOptions, parameter: str, values: Sequence[Any] | None) -> Sweep:
    """Fit as `fit_table` does, once for each of the `values` of `parameter`. None selects the values."""
    dataset, test_dataset = _read_datasets(data, target, options)
    dataset, test_dataset = split_dataset(dataset, options.params, options.validation, test_dataset)
    n_folds = options.validation.cv
    if n_folds:
        # Cross-validation selects the value, and the test set stays unseen.
        test_dataset = None
    with show_progress("Sweeping"):
        points, baseline = sweep_parameter(
            dataset, test_dataset, options.params, parameter, values, n_folds or min(_DEFAULT_SWEEP_FOLDS, len(dataset))
        )
    score_kind = TEST if test_dataset else CROSS_VALIDATED
    return Sweep(parameter, tuple(points), baseline, dataset.targets[0].metric_name, score_kind)


def _describe_target(target: Any, dataset: Dataset) -> Any:
    """Return the column names that `target` selected, or OMITTED_VALUE if it holds the values themselves."""
    names = [dataset_target.name for dataset_target in dataset.targets]
    is_names = isinstance(target, str) or (isinstance(target, list) and len(target) == len(names) < len(dataset))
    if not (is_names and all(names)):
        return OMITTED_VALUE
    return names if len(names) > 1 else names[0]


def _read_datasets(data: Any, target: Any, options: FitOptions) -> tuple[Dataset, Dataset | None]:
    """Return the training dataset, and the dataset of the `test` option."""
    roles, params = options.roles, options.params
    read_options = replace(options.read, expected_names=(target,)) if isinstance(target, str) else options.read
    dataset = build_dataset(read_table(data, read_options), target, replace(roles, task=roles.task or params.task))
    labels = (label for dataset_target in dataset.targets for label in dataset_target.classes or ())
    if params.task == "classification" and not roles.task and any(isinstance(label, float) for label in labels):
        raise TreevizError(
            f"{format_parameter('criterion', params.criterion)} is a criterion for classification, but the target has "
            f"fractional values. Use {format_parameter('criterion', 'squared_error')}, or "
            f"{format_parameter('task', 'classification')}."
        )
    if options.validation.test is None:
        return dataset, None
    test_dataset = _read_test_dataset(options.validation.test, dataset, read_options)
    test_notes = (Note(f"Test rows: {note.text}") for note in test_dataset.notes)
    return replace(dataset, notes=(*dataset.notes, *test_notes)), test_dataset


def _read_test_dataset(test: Any, dataset: Dataset, read_options: ReadOptions) -> Dataset:
    X, y = test if isinstance(test, tuple) and len(test) == 2 else (test, None)
    table = read_table(X, read_options)
    if table.names and dataset.features[0].key:
        for feature in dataset.features:
            if table.find_column(feature.name) is None:
                raise TreevizError(
                    f"The test set lacks the column {feature.name!r}. "
                    f"Add it, or list it in {format_parameter('ignore')}."
                )
    test_dataset = encode_dataset(dataset.features, range(len(dataset.features)), dataset.targets, table, y)
    if np.array_equal(test_dataset.X, dataset.X, equal_nan=True) and np.array_equal(test_dataset.y, dataset.y):
        raise TreevizError(
            "The test set equals the training set. "
            f"Pass other rows, or hold some out with {format_parameter('test_size')}."
        )
    return test_dataset
