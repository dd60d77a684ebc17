"""Converts dataclass instances to JSON values and back, by the tables in `keys` and the fields' annotations."""

from collections.abc import Callable
from dataclasses import MISSING, fields
from functools import cache, partial
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from treeviz._utils.arrays import Array, IntArray
from treeviz.schema.data_summary import ColumnSummary, DataSummary, SpellingMerge
from treeviz.schema.features import Feature, InputFormat, Target
from treeviz.serialization import keys
from treeviz.tree.aggregation import Aggregation
from treeviz.tree.membership import EnsembleMembership, EnsembleSummary
from treeviz.tree.metadata import ThresholdSettings
from treeviz.tree.scores import Scores

T = TypeVar("T")
_KEYS_BY_CLASS: dict[type, keys.Keys] = {
    InputFormat: keys.INPUT_FORMAT_KEYS,
    Feature: keys.FEATURE_KEYS,
    Target: keys.TARGET_KEYS,
    EnsembleMembership: keys.MEMBERSHIP_KEYS,
    Aggregation: keys.AGGREGATION_KEYS,
    EnsembleSummary: keys.ENSEMBLE_SUMMARY_KEYS,
    Scores: keys.SCORES_KEYS,
    ThresholdSettings: keys.THRESHOLD_KEYS,
    DataSummary: keys.DATA_SUMMARY_KEYS,
    ColumnSummary: keys.COLUMN_SUMMARY_KEYS,
    SpellingMerge: keys.SPELLING_MERGE_KEYS,
}
_DEFAULT_INPUT_FORMAT = InputFormat()
_MAX_EXACT_INTEGER = 2**53


def write_value(value: Any) -> Any:
    """Convert a record, a tuple of records or an array to JSON values. Any other `value` is returned as it is."""
    if isinstance(value, InputFormat):
        # A model can have thousands of features, most with the default format.
        return {
            key: getattr(value, name)
            for key, name in keys.INPUT_FORMAT_KEYS.items()
            if getattr(value, name) != getattr(_DEFAULT_INPUT_FORMAT, name)
        }
    if record_keys := _KEYS_BY_CLASS.get(type(value)):
        return {key: write_value(getattr(value, name)) for key, name in record_keys.items()}
    if isinstance(value, tuple) and value and type(value[0]) in _KEYS_BY_CLASS:
        return list(map(write_value, value))
    if isinstance(value, np.ndarray):
        # JSON has no infinity, which the arrays hold where there is no value.
        return np.where(np.isfinite(value), value.astype(object), np.array(None)).tolist()
    return value


def read_record(record_class: Callable[..., T], entry: Any) -> T:
    """Build an instance of `record_class` from the JSON object `entry`. A key with a default may be absent."""
    entry = read_value(dict, entry)
    values = {
        name: read_field(entry[key])
        for key, name, read_field, is_required in _get_field_readers(record_class)
        if is_required or key in entry
    }
    return record_class(**values)


def read_value(annotation: Any, value: Any) -> Any:
    """Convert the JSON `value` to the type `annotation`, or raise TypeError."""
    return _make_reader(annotation)(value)


def read_array(values: Any, dtype: type, ndim: int = 1) -> Array:
    """Convert nested lists `values` to an array of `dtype` (int or float) with `ndim` dimensions. Null is infinity."""
    array = np.array(values, dtype=None if dtype is int else np.float64)
    if array.ndim != ndim or (dtype is int and array.size and array.dtype.kind != "i"):
        raise TypeError(f"expected a {ndim}-dimensional array of {dtype.__name__}")
    return array.astype(np.intp) if dtype is int else np.where(np.isnan(array), np.inf, array)


@cache
def _get_field_readers(record_class: Any) -> list[tuple[str, str, Callable[[Any], Any], bool]]:
    annotations = get_type_hints(record_class)
    required_names = {item.name for item in fields(record_class) if item.default is item.default_factory is MISSING}
    return [
        (key, name, _make_reader(annotations[name]), name in required_names)
        for key, name in _KEYS_BY_CLASS[record_class].items()
    ]


@cache
def _make_reader(annotation: Any) -> Callable[[Any], Any]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation in _KEYS_BY_CLASS:
        return partial(read_record, annotation)
    if origin in (Union, UnionType) and len(arguments) == 2 and arguments[1] is NoneType:
        read_present = _make_reader(arguments[0])
        return lambda value: None if value is None else read_present(value)
    if origin is tuple:
        read_item = _make_reader(arguments[0])
        return lambda items: tuple(map(read_item, _check_type(list, items)))
    if origin is dict:
        read_item = _make_reader(arguments[1])
        return lambda items: {key: read_item(item) for key, item in _check_type(dict, items).items()}
    # The origin of NDArray depends on the version of NumPy, so the annotation is compared whole.
    if annotation == IntArray:
        return lambda values: np.array(values, np.intp)
    if annotation is float:
        return _read_number
    return partial(_check_type, annotation)


def _read_number(value: Any) -> float:
    number = float(_check_type(int | float, value))
    # An integer stays one, so that a model that is loaded and saved again gives the same text.
    return int(value) if isinstance(value, int) and abs(value) <= _MAX_EXACT_INTEGER else number


def _check_type(expected_type: Any, value: Any) -> Any:
    if not isinstance(value, expected_type):
        raise TypeError(f"expected {getattr(expected_type, '__name__', expected_type)}, got {type(value).__name__}")
    return value
