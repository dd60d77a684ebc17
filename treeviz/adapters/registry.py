"""Selects the adapter for a model, without importing the model's library."""

from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from inspect import signature
from typing import TYPE_CHECKING, Any, Protocol, cast

from treeviz.adapters.detection import get_package_class_names, get_package_name
from treeviz.adapters.errors import format_surrogate_call
from treeviz.exceptions import TreevizError, UnsupportedModelError
from treeviz.tabular.table import Table
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.provenance import sanitize_settings
from treeviz.tree.tree import Tree


class Adapter(Protocol):
    """The functions of an adapter module."""

    def is_supported_model(self, model: object, /) -> bool:
        """Return whether this adapter converts `model`. It must not import the model's library."""

    def convert_estimator(self, model: Any, table: Table | None, /) -> TreeOrForest:
        """Convert `model`. `table` holds the user's samples, for missing metadata, such as category names."""


# The adapter modules for each package that defines model classes. They are imported on first use.
_ADAPTER_NAMES = {
    "sklearn": ("sklearn_tree", "sklearn_ensembles", "sklearn_histogram"),
    "treeviz": ("cart",),
    "xgboost": ("xgboost",),
    "lightgbm": ("lightgbm",),
    "catboost": ("catboost",),
    "ydf": ("ydf",),
    "pyspark": ("spark",),
}
# The attributes in which a meta-estimator stores the fitted estimator that it wraps.
_WRAPPED_ESTIMATOR_ATTRIBUTES = ("regressor_", "estimator_")

if TYPE_CHECKING:
    from treeviz.adapters import (
        cart,
        catboost,
        lightgbm,
        sklearn_ensembles,
        sklearn_histogram,
        sklearn_tree,
        spark,
        xgboost,
        ydf,
    )

    # Makes the type checker verify each module against the protocol.
    _CHECKED_ADAPTERS: list[Adapter] = [
        cart,
        catboost,
        lightgbm,
        sklearn_ensembles,
        sklearn_histogram,
        sklearn_tree,
        spark,
        xgboost,
        ydf,
    ]


def convert_model(model: Any, table: Table | None = None) -> TreeOrForest:
    """Convert a fitted model, and verify the result against the model's own predictions.

    Parameters
    ----------
    model : object
        An estimator, a booster, a pipeline or a parameter search. A `Tree` or `Forest` is returned unchanged.
    table : Table, optional
        Samples with the columns of the training data. They supply what some libraries do not store in a model, such
        as category names.
    """
    if isinstance(model, Tree | Forest):
        return model
    from treeviz.adapters.verification.comparison import verify_conversion
    from treeviz.adapters.verification.estimators import snapshot_model

    model = snapshot_model(model)
    return verify_conversion(model, _convert_unverified(model, table), table)


def _convert_unverified(model: Any, table: Table | None) -> TreeOrForest:
    for package in dict.fromkeys(map(get_package_name, type(model).__mro__)):
        for module_name in _ADAPTER_NAMES.get(package, ()):
            adapter = cast(Adapter, import_module(f"treeviz.adapters.{module_name}"))
            if adapter.is_supported_model(model):
                converted = adapter.convert_estimator(model, table)
                # Spark's adapter names the tree model, which may be one stage of `model`.
                return converted if package == "pyspark" else converted.with_metadata(settings=_get_settings(model))
    return _convert_meta_estimator(model, table)


def _convert_meta_estimator(model: Any, table: Table | None) -> TreeOrForest:
    if type(model).__name__ == "FrozenEstimator":
        return _convert_unverified(model.estimator, table)
    if hasattr(model, "best_estimator_"):
        return _convert_unverified(model.best_estimator_, table)
    if "BaseThresholdClassifier" in get_package_class_names(model, "sklearn"):
        from treeviz.adapters.sklearn_threshold import convert_threshold_classifier

        return convert_threshold_classifier(model, lambda estimator: _convert_unverified(estimator, table))
    if hasattr(model, "steps"):
        from treeviz.adapters.pipelines.traversal import convert_pipeline

        return convert_pipeline(model, table, _convert_unverified)
    if hasattr(model, "refit"):
        raise TreevizError(f"This {type(model).__name__} has no best_estimator_. Fit it with refit=True.")
    raise _make_unknown_type_error(model)


def _make_unknown_type_error(model: object) -> UnsupportedModelError:
    problem = f"treeviz cannot convert a model of type {type(model).__name__}"
    for attribute in _WRAPPED_ESTIMATOR_ATTRIBUTES:
        if hasattr(model, attribute):
            return UnsupportedModelError(
                f"{problem}, because it transforms the input or output of the estimator that it wraps. Pass "
                f"model.{attribute} to convert only that estimator, or approximate the whole model with "
                f"{format_surrogate_call()}."
            )
    return UnsupportedModelError(
        f"{problem}. Pass a fitted decision tree, a tree ensemble, a pipeline that ends in one, or a model file. "
        f"Approximate any other model with {format_surrogate_call()}."
    )


def _get_settings(model: Any) -> dict[str, Any]:
    """Return the class name of `model`, and the parameters that differ from their defaults."""
    settings = {"model": type(model).__name__}
    if hasattr(model, "get_params"):
        default_reprs = _get_default_reprs(type(model).__init__)
        for name, value in model.get_params(deep=False).items():
            if repr(value) not in (default_reprs.get(name, "None"), "nan"):
                settings[name] = value
    return sanitize_settings(settings)


@lru_cache
def _get_default_reprs(constructor: Callable[..., None]) -> dict[str, str]:
    return {name: repr(parameter.default) for name, parameter in signature(constructor).parameters.items()}
