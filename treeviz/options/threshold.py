"""The options of decision threshold tuning."""

from dataclasses import dataclass

from treeviz.options.base import Options, define_option
from treeviz.options.constraints import make_real_constraint

_COST = make_real_constraint(0, 1e100)


@dataclass(frozen=True, kw_only=True)
class CostOptions(Options):
    """The costs of a classifier's errors, and the limit on its positive predictions."""

    cost_fp: float = define_option(1, _COST, "The cost of flagging a row that is not positive. [default: 1]")
    cost_fn: float = define_option(1, _COST, "The cost of missing a positive row. [default: 1]")
    max_fraction: float | None = define_option(
        None, make_real_constraint(0, 1), "The largest fraction of the rows that may be flagged."
    )
