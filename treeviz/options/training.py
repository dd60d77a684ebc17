"""The hyperparameters of a tree. Their names and meanings are scikit-learn's."""

from dataclasses import dataclass
from typing import Any, Literal, Self, get_args

from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.base import Options, define_option
from treeviz.options.constraints import (
    BOOLEAN,
    FRACTION,
    MAPPING_OR_LIST,
    NONE,
    Constraint,
    make_choice_constraint,
    make_integer_constraint,
    make_real_constraint,
)

ClassificationCriterion = Literal["gini", "entropy", "log_loss", "gain_ratio"]
RegressionCriterion = Literal["squared_error", "absolute_error", "poisson", "friedman_mse"]
PruningMethod = Literal["cv", "reduced_error"]
CRITERIA: dict[str, tuple[str, ...]] = {
    "classification": get_args(ClassificationCriterion),
    "regression": get_args(RegressionCriterion),
}
PRUNING_OPTIONS = ("prune", "ccp_alpha", "merge_leaves")
# Passing any of these, or `prune`, disables automatic size selection.
SIZE_OPTIONS = (
    "max_depth",
    "max_leaf_nodes",
    "min_samples_split",
    "min_samples_leaf",
    "min_weight_fraction_leaf",
    "min_impurity_decrease",
    "min_gain",
    "ccp_alpha",
)
_RANDOM_STATE = Constraint("a RandomState", lambda value: hasattr(value, "randint"), "", str)


@dataclass(frozen=True, kw_only=True, eq=False)
class TreeParams(Options):
    """How a tree is grown and pruned."""

    prune: str | None = define_option(
        None,
        make_choice_constraint(*get_args(PruningMethod)),
        "Prune by cross-validation with the one-standard-error rule, or on a validation set.",
    )
    ccp_alpha: float = define_option(0.0, make_real_constraint(0), "The cost-complexity pruning parameter.")
    merge_leaves: bool = define_option(False, BOOLEAN, "Merge sibling leaves that have the same prediction.")
    validation_size: float = define_option(
        0.25, FRACTION, "Fraction of the rows held out for reduced-error pruning. [default: 0.25]"
    )
    engine: str | None = define_option(None, make_choice_constraint("cart", "sklearn"), "The learner. [default: cart]")
    criterion: str | None = define_option(
        None,
        make_choice_constraint(*CRITERIA["classification"], *CRITERIA["regression"])._replace(metavar="NAME"),
        "gini (the default), entropy or gain_ratio; for regression, squared_error (the default) or absolute_error.",
    )
    multiway: bool = define_option(False, BOOLEAN, "Give each category its own branch, as ID3 and C4.5 do.")
    max_depth: int | str | None = define_option(
        "auto",
        make_integer_constraint(1) | NONE | make_choice_constraint("auto"),
        "Maximum depth, or none for no limit. Without any size option, cross-validation selects the size.",
    )
    max_leaf_nodes: int | None = define_option(
        None, make_integer_constraint(2), "Maximum number of leaves. The tree grows best-first."
    )
    min_samples_split: float = define_option(
        2, make_integer_constraint(2) | FRACTION, "Minimum number or fraction of samples to split a node."
    )
    min_samples_leaf: float = define_option(
        1, make_integer_constraint(1) | FRACTION, "Minimum number or fraction of samples in a leaf."
    )
    min_weight_fraction_leaf: float = define_option(
        0.0, make_real_constraint(0, 0.5), "Minimum fraction of the total sample weight in a leaf."
    )
    min_impurity_decrease: float = define_option(
        0.0, make_real_constraint(0), "Minimum gain of a split, weighted by its node's fraction of the samples."
    )
    min_gain: float = define_option(0.0, make_real_constraint(0), "Minimum unweighted gain of a split.")
    max_features: Any = define_option(
        None,
        make_integer_constraint(1) | FRACTION | make_choice_constraint("sqrt", "log2"),
        "Number or fraction of the features considered at each split.",
    )
    class_weight: Any = define_option(None, make_choice_constraint("balanced") | MAPPING_OR_LIST, "Weights by class.")
    random_state: Any = define_option(
        0, (make_integer_constraint(0) | NONE | _RANDOM_STATE)._replace(metavar="N"), "The random seed. [default: 0]"
    )
    splitter: str = define_option(
        "best", make_choice_constraint("best", "random"), "scikit-learn only: 'random' draws the thresholds."
    )
    monotonic_cst: Any = define_option(
        None, MAPPING_OR_LIST, "scikit-learn only: by feature, 1 for an increasing or -1 for a decreasing constraint."
    )
    # The names of the text columns that scikit-learn 1.10 splits natively, or "from_dtype" for all of them.
    categorical_features: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        cart_option, sklearn_option = self._find_cart_option(), self._find_sklearn_option()
        if cart_option and self.uses_sklearn:
            conflict = sklearn_option or format_parameter("engine", "sklearn")
            raise TreevizError(f"{cart_option} needs the cart engine, and cannot be combined with {conflict}.")
        if sklearn_option and self.engine == "cart":
            conflict = format_parameter("engine", "cart")
            raise TreevizError(f"{sklearn_option} needs the sklearn engine, and cannot be combined with {conflict}.")
        if self.prune and self.ccp_alpha:
            raise TreevizError(
                f"{format_parameter('prune', self.prune)} and {format_parameter('ccp_alpha', self.ccp_alpha)} are "
                "alternative pruning methods. Use only one."
            )

    @classmethod
    def pop_from(cls, arguments: dict[str, Any]) -> Self:
        """Build the group from `arguments`, removing its entries. A size option makes `max_depth` default to None."""
        if "validation_size" in arguments and arguments.get("prune") != "reduced_error":
            raise TreevizError(
                f"{format_parameter('validation_size')} requires {format_parameter('prune', 'reduced_error')}. "
                f"For a test set, use {format_parameter('test_size')}."
            )
        if arguments.get("prune") or any(name in arguments for name in SIZE_OPTIONS):
            arguments.setdefault("max_depth", None)
        return super().pop_from(arguments)

    @property
    def task(self) -> str | None:
        """The task that `criterion` implies."""
        return next((task for task, criteria in CRITERIA.items() if self.criterion in criteria), None)

    @property
    def uses_sklearn(self) -> bool:
        """Whether scikit-learn grows the tree."""
        return self.engine == "sklearn" or self._find_sklearn_option() is not None

    def _find_cart_option(self) -> str | None:
        """Describe an option in use that only the internal CART supports."""
        if self.multiway:
            return format_parameter("multiway")
        if self.min_gain:
            return format_parameter("min_gain")
        return format_parameter("criterion", self.criterion) if self.criterion == "gain_ratio" else None

    def _find_sklearn_option(self) -> str | None:
        """Describe an option in use that only scikit-learn supports."""
        if self.splitter != "best":
            return format_parameter("splitter", self.splitter)
        if self.monotonic_cst is not None:
            return format_parameter("monotonic_cst")
        if self.categorical_features is not None:
            return format_parameter("categorical_features")
        return format_parameter("criterion", self.criterion) if self.criterion == "poisson" else None
