"""The adapter for treeviz's CartClassifier and CartRegressor, which store a `Tree` in `tree_`."""

from typing import Any

from treeviz.adapters.detection import get_package_class_names
from treeviz.adapters.errors import make_not_fitted_error
from treeviz.tabular.table import Table
from treeviz.tree.tree import Tree


def is_supported_model(model: object) -> bool:
    """Return whether `model` is one of treeviz's estimators."""
    return bool(get_package_class_names(model, "treeviz") & {"CartClassifier", "CartRegressor"})


def convert_estimator(model: Any, table: Table | None = None) -> Tree:
    """Return the fitted tree of `model`. `table` is not used."""
    if not hasattr(model, "tree_"):
        raise make_not_fitted_error(model)
    tree: Tree = model.tree_
    return tree
