"""Detection of categories and missing-value sentinels that change when they are stored as floats."""

import math

import numpy as np

from treeviz.schema.features import Feature, InputFormat
from treeviz.tabular.parsing.numbers import parse_number
from treeviz.tabular.parsing.numeric import get_numeric_na_values

# From this magnitude, a float64 does not distinguish consecutive integers.
MAX_EXACT_INTEGER = 2**53


def has_large_integers(feature: Feature) -> bool:
    """Return whether `feature` has an integer category whose magnitude is at least MAX_EXACT_INTEGER."""
    return any(isinstance(label, int) and abs(label) >= MAX_EXACT_INTEGER for label in feature.categories or ())


def get_missing_sentinels(input_format: InputFormat) -> list[float]:
    """Return the numbers that denote a missing value in `input_format`, including their float32 roundings."""
    if input_format.time_kind:
        return get_numeric_na_values(input_format)
    numbers = map(parse_number, input_format.na_values)
    sentinels = [number for number in numbers if number is not None and not math.isnan(number)]
    with np.errstate(over="ignore"):
        rounded_sentinels = np.array(sentinels, np.float32).tolist()
    for number in filter(math.isfinite, rounded_sentinels):
        # 99999999 rounds to 100000000, which is valid data except to XGBoost, which reads every column as float32.
        if input_format.sparse_zeros_are_missing or not number.is_integer() or abs(number) >= MAX_EXACT_INTEGER:
            sentinels.append(number)
    return list(dict.fromkeys(sentinels))
