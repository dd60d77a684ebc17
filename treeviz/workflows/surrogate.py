"""Fits one tree to the predictions of any model."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array
from treeviz.exceptions import TreevizError, get_first_line
from treeviz.options.read import ReadOptions
from treeviz.options.training import SIZE_OPTIONS
from treeviz.schema.features import Feature
from treeviz.schema.notes import NoteCode
from treeviz.tabular.column_matching import match_columns
from treeviz.tabular.derived import get_input_features
from treeviz.tabular.readers.dispatch import read_table
from treeviz.tabular.table import Table
from treeviz.tree.ensemble import Forest
from treeviz.tree.scores import TRAINING
from treeviz.tree.tree import Tree
from treeviz.workflows.fit import FitOptions, fit_table
from treeviz.workflows.open_model import open_estimator_file, open_model

_DEFAULT_MAX_LEAVES = 16
_DEFAULT_TEST_SIZE = 0.25


def fit_surrogate(model: Any, X: Any, read_options: ReadOptions, trust: bool, arguments: Mapping[str, Any]) -> Tree:
    """Fit a surrogate tree.

    Parameters
    ----------
    model : object
        An object with `predict`, a function of the samples, or anything that `open_model` accepts.
    X : dataframe, array-like or path-like
        The samples to predict.
    read_options : ReadOptions
        How to parse `X` and the test set.
    trust : bool
        Whether a pickle may be opened.
    arguments : mapping
        The explicitly passed parameters of `fit`.
    """
    arguments = dict(arguments)
    test = arguments.pop("test", None)
    if isinstance(test, tuple):
        raise TreevizError("A surrogate is scored against the model's predictions, so test must be X alone, without y.")
    table = read_table(X, read_options)
    model = _open_predictor(model, table, trust)
    table, predictions = _predict_samples(model, X, table)
    model_name, defaults = _describe_predictor(model, predictions)
    if test is not None:
        defaults["test"] = _predict_samples(model, test, read_table(test, read_options))
    elif "cv" not in arguments:
        defaults["test_size"] = _DEFAULT_TEST_SIZE
    if not arguments.keys() & {*SIZE_OPTIONS, "prune"}:
        is_classifier = defaults["task"] == "classification"
        defaults |= {"max_leaf_nodes": _DEFAULT_MAX_LEAVES, "merge_leaves": is_classifier, "max_depth": None}
    tree = fit_table(table, predictions, FitOptions.from_arguments(defaults | arguments))
    return _label_as_surrogate(tree, model_name)


def _open_predictor(model: Any, table: Table, trust: bool) -> Any:
    """Return an estimator as it is. A library's low-level model may not accept plain samples, so it is converted."""
    if isinstance(model, str | PathLike):
        estimator = open_estimator_file(Path(model), trust)
        return open_model(model, table, trust) if estimator is None else _open_predictor(estimator, table, trust)
    if not hasattr(model, "__sklearn_tags__") or type(model).__name__ == "CatBoost":
        with suppress(TreevizError):
            return open_model(model, table, trust)
    if not (hasattr(model, "predict") or callable(model)):
        raise TreevizError(f"model must have predict() or be a function of the samples; got a {type(model).__name__}.")
    return model


def _describe_predictor(model: Any, predictions: Array) -> tuple[str, dict[str, Any]]:
    """Return the name of `model`, and the parameters of `fit` that it implies."""
    if not isinstance(model, Tree | Forest):
        final_step = model.steps[-1][1] if hasattr(model, "steps") else model
        name = getattr(final_step, "__name__", type(final_step).__name__).replace("<lambda>", "function")
        is_classifier = np.size(getattr(model, "classes_", ())) > 0 or predictions.dtype.kind != "f"
        return name, {"task": "classification" if is_classifier else "regression"}
    params: dict[str, Any] = {"task": "classification" if model.is_classifier else "regression"}
    target = model.targets[0]
    if target.class_names and len(model.targets) == 1:
        names_by_label = dict(zip(target.classes or (), target.names))
        params["class_names"] = {label: names_by_label[label] for label in np.unique(predictions).tolist()}
    return model.metadata.provenance.model_name or "model", params


def _predict_samples(model: Any, X: Any, table: Table) -> tuple[Table, Array]:
    """Return the columns of `table` that `model` reads, and its predictions. `X` is the table in the user's form."""
    if isinstance(model, Tree | Forest):
        return _select_feature_columns(get_input_features(model.features), table), model.predict(table)
    features = [Feature(str(name), str(name)) for name in getattr(model, "feature_names_in_", ())]
    feature_table = _select_feature_columns(features, table) if features else table
    is_unchanged = table.source is None and not isinstance(X, Table) and feature_table.n_columns == table.n_columns
    accepts_original = is_unchanged and (hasattr(X, "columns") or not features)
    predictions = _call_predictor(model, X if accepts_original else _build_estimator_input(model, feature_table))
    return feature_table, predictions[:, 0] if predictions.shape[1:] == (1,) else predictions


def _select_feature_columns(features: Sequence[Feature], table: Table) -> Table:
    """Drop other columns, such as the true target, on which the surrogate must not split."""
    return table.select_columns([index for index in match_columns(features, table) if index is not None])


def _build_estimator_input(model: Any, table: Table) -> Any:
    from treeviz.adapters.binary_nodes import make_feature
    from treeviz.adapters.pipelines.opaque import build_pipeline_input

    names = getattr(model, "feature_names_in_", None)
    if names is None or len(names) != table.n_columns:
        names = table.names or [None] * table.n_columns
    return build_pipeline_input(list(map(make_feature, range(table.n_columns), names)), table)


def _call_predictor(model: Any, X: Any) -> Array:
    # YDF's predict() returns probabilities.
    is_ydf_classifier = hasattr(model, "predict_class") and model.task().name == "CLASSIFICATION"
    predict = model.predict_class if is_ydf_classifier else getattr(model, "predict", model)
    try:
        return np.asarray(predict(X))
    except Exception as error:
        raise TreevizError(
            f"The model cannot predict these samples ({get_first_line(error)[:200]}). "
            "Pass only the columns that it reads."
        ) from error


def _label_as_surrogate(tree: Tree, model_name: str) -> Tree:
    description: dict[str, Any] = {"of": model_name, "nodes": tree.n_nodes}
    if held_out := next((scores for scores in tree.metadata.scores if scores.kind != TRAINING), None):
        description |= {"agreement": float(held_out.score), "rows": held_out.rows}
    # A feature that determines the predictions is a finding here, not leakage.
    notes = tuple(note for note in tree.metadata.notes if note.code is not NoteCode.TARGET_LEAKAGE)
    tree = tree.with_metadata(notes=notes, settings={"surrogate": description})
    if len(tree.targets) > 1:
        return tree
    title = f"{model_name}'s prediction"
    all_scores = tuple(replace(scores, target=replace(scores.target, name=title)) for scores in tree.metadata.scores)
    return replace(tree, targets=(replace(tree.targets[0], name=title),)).with_metadata(scores=all_scores)
