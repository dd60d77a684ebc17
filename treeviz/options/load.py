"""The options for opening a model."""

from dataclasses import dataclass
from typing import Any

from treeviz.options.base import Options, define_option
from treeviz.options.constraints import BOOLEAN, MAPPING_OR_LIST, NAME_LIST, make_integer_constraint

# The model validates the index, since only it knows the range.
_TREE_INDEX = make_integer_constraint(0)._replace(accepts=lambda value: True)
_FEATURE_NAMES = MAPPING_OR_LIST._replace(accepts=lambda value: True)


@dataclass(frozen=True, kw_only=True, eq=False)
class LoadOptions(Options):
    """How a model is opened and named."""

    tree: int | None = define_option(None, _TREE_INDEX, "Index of one tree of an ensemble, from 0.")
    dummies: Any = define_option(
        None, NAME_LIST, "Columns that pandas.get_dummies encoded, to show as categories again."
    )
    trust: bool = define_option(False, BOOLEAN, "Allow a pickle or joblib file, which can run arbitrary code.")
    feature_names: Any = define_option(
        None, _FEATURE_NAMES, "Displayed names, by present name. The model still reads its original columns."
    )
    class_names: Any = None
    pos_label: Any = None
