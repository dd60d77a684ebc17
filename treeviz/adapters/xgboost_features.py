"""Reads the features of an XGBoost model, and recovers their category names."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from treeviz._utils.language import mark_message
from treeviz.adapters.binary_nodes import make_feature
from treeviz.adapters.errors import format_samples_parameter
from treeviz.adapters.size_limits import reserve_items
from treeviz.adapters.xgboost_file import get_booster_model
from treeviz.exceptions import InvalidModelError, TreevizError, format_items
from treeviz.schema.features import Feature, Label, format_label, to_label
from treeviz.tabular.parsing.cells import factorize_cells
from treeviz.tabular.table import Table

_MAX_CODE_COUNT = 2**24


def parse_xgboost_features(
    learner: dict[str, Any], table: Table | None, missing_value: float | None
) -> tuple[tuple[Feature, ...], tuple[str, ...]]:
    """Return the features of a model, and the footnotes about them.

    Parameters
    ----------
    learner : dict
        The "learner" object of the model's document, with its "version".
    table : Table or None
        Samples from which to recover the category names that the model does not store.
    missing_value : float or None
        The estimator's `missing` parameter, unless it is NaN.
    """
    names = learner.get("feature_names")
    if not names:
        names = [None] * reserve_items(int(learner["learner_model_param"]["num_feature"]), "features")
    na_values = () if missing_value is None else (format_label(missing_value),)
    features = tuple(_parse_feature(learner, index, name, table, na_values) for index, name in enumerate(names))
    return features, _describe_coded_features(features)


def _parse_feature(
    learner: dict[str, Any], index: int, name: str | None, table: Table | None, na_values: tuple[str, ...]
) -> Feature:
    if (learner.get("feature_types") or [])[index : index + 1] != ["c"]:
        return make_feature(index, name, na_values=na_values, sparse_zeros_are_missing=True)
    labels = _read_stored_categories(learner, index, name, table)
    if labels is None:
        # The model was trained on an array of codes, or before version 3.1 on a dataframe's `cat.codes`.
        code_count = _count_used_codes(learner)
        labels = _get_pandas_categories(table, index, name)
        if labels is None:
            codes = range(reserve_items(code_count, "category codes"))
            return make_feature(
                index, name, codes, na_values=na_values, sparse_zeros_are_missing=True, floors_codes=True
            )
        if len(labels) < code_count:
            raise TreevizError(
                f"Column {name!r} has {len(labels):,} categories, but the model uses at least {code_count:,} codes. "
                f"Pass {format_samples_parameter()} with the categorical dtype of the training dataframe."
            )
    return make_feature(index, name, labels, sparse_zeros_are_missing=True, floors_codes=True, arrays_hold_codes=True)


def _count_used_codes(learner: dict[str, Any]) -> int:
    """Return one more than the largest category code in any split."""
    trees = get_booster_model(learner)["trees"]
    max_code: int = max((code for tree in trees for code in tree["categories"]), default=0)
    if max_code + 1 > _MAX_CODE_COUNT:
        raise InvalidModelError(f"a category code is {_MAX_CODE_COUNT:,} or more")
    return max_code + 1


def _get_pandas_categories(table: Table | None, index: int, name: str | None) -> list[Label] | None:
    """Return a feature's categories in the order of their codes, if it has a categorical dtype in `table`."""
    if table is None:
        return None
    position = index if name is None or table.names is None else table.find_column(name)
    if position is None or position >= table.n_columns:
        return None
    dtype = table.pandas_dtypes.get(table.get_column_name(position))
    if dtype is None or dtype.name != "category":
        return None
    return list(map(to_label, dtype.categories))


def _read_stored_categories(
    learner: dict[str, Any], index: int, name: str | None, table: Table | None
) -> list[Label] | None:
    encodings = get_booster_model(learner).get("cats", {}).get("enc")
    if not encodings:
        return None
    encoding = encodings[index]
    if "offsets" not in encoding:
        return list(encoding["values"])
    utf8_bytes = bytes(byte % 256 for byte in encoding.get("utf8_bytes", encoding.get("values")))
    if not utf8_bytes.isascii() and learner["version"] < [3, 4]:
        return _recover_truncated_categories(utf8_bytes, list(encoding["offsets"]), name, table)
    return [utf8_bytes[start:stop].decode() for start, stop in pairwise(encoding["offsets"])]


def _recover_truncated_categories(
    utf8_bytes: bytes, offsets: list[int], name: str | None, table: Table | None
) -> list[Label]:
    """Read the names from `table`. XGBoost before 3.4 counts `offsets` in characters, and truncates `utf8_bytes`."""
    labels: list[str] = []
    if table and name and (position := table.find_column(name)) is not None:
        labels = sorted(cell for cell in factorize_cells(table.cells[position])[0] if isinstance(cell, str))
    if "".join(labels).encode().startswith(utf8_bytes) and list(accumulate(map(len, labels), initial=0)) == offsets:
        return list(labels)
    raise TreevizError(
        f"XGBoost before 3.4 corrupts the categories of {name!r}, because some are not ASCII. Pass "
        f"{format_samples_parameter()} with exactly the training categories, or train with XGBoost 3.4 or later."
    )


def _describe_coded_features(features: Sequence[Feature]) -> tuple[str, ...]:
    names = [
        feature.key
        for feature in features
        if feature.key and feature.input_format.floors_codes and not feature.input_format.arrays_hold_codes
    ]
    if not names:
        return ()
    template = mark_message("The model stores only category codes, counted from 0, for {names}.")
    return (template.format(names=format_items(names, 3)),)
