"""The options for scoring a tree on held-out samples."""

from dataclasses import dataclass
from typing import Any

from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.base import Options, define_option
from treeviz.options.constraints import FRACTION, make_integer_constraint


@dataclass(frozen=True, kw_only=True, eq=False)
class ValidationOptions(Options):
    """Which samples are held out."""

    test_size: float | None = define_option(
        None, make_integer_constraint(1) | FRACTION, "Number or fraction of the rows to hold out and score the tree on."
    )
    cv: int | None = define_option(None, make_integer_constraint(2), "Number of cross-validation folds to score with.")
    # A table with the same columns, or a pair (X, y).
    test: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.test is not None and self.test_size is not None:
            raise TreevizError(
                f"{format_parameter('test')} and {format_parameter('test_size', self.test_size)} both specify the "
                "test set. Use only one."
            )
