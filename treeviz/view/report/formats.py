"""The one format that each figure has throughout the report."""

import numpy as np

from treeviz._utils.text import format_count
from treeviz.schema.features import Target
from treeviz.tree.scores import CROSS_VALIDATED
from treeviz.view.condition_format import sanitize_label
from treeviz.view.number_format import format_rounded_numbers
from treeviz.view.target_format import format_class_names


def format_outcome(target: Target, class_code: int) -> str:
    """Name the class `class_code` of `target` so that it can follow "rows with": "Churn = Yes"."""
    name = sanitize_label(target.names[class_code])
    if target.name and target.name.casefold() != name.casefold():
        return f"{sanitize_label(target.name)} = {name}"
    return f"the outcome “{format_class_names(target)[class_code]}”"


def format_rows(count: int, kind: str) -> str:
    """Format `count` samples of a `kind` from `Scores`: "223 test rows"."""
    return (
        format_count(count, "row") + " in cross-validation"
        if kind == CROSS_VALIDATED
        else format_count(count, f"{kind} row")
    )


def format_amount(value: float) -> str:
    """Format an error or a cost."""
    return str(format_rounded_numbers(np.array([value], float))[0])
