"""Infer the features and the target of a Spark DataFrame. Only counts and category labels are collected."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from treeviz.exceptions import TreevizError, format_parameter
from treeviz.export.inputs import make_export_input
from treeviz.export.sql.dialects.spark import SparkDialect
from treeviz.export.sql.inputs import build_encoding_expression, build_input_expression
from treeviz.schema.features import MAX_CLASSES, Feature, InputFormat, Label
from treeviz.schema.notes import Note
from treeviz.tabular.inference.targets import MAX_INFERRED_INTEGER_CLASSES
from treeviz.tabular.parsing.tokens import SQL_NA_VALUES

_DIALECT = SparkDialect()
_NUMERIC_TYPES = ("byte", "short", "integer", "long", "float", "double", "decimal")
_TEXT_TYPES = ("string", "varchar", "char")
_TIME_KINDS_BY_TYPE = {"date": "date", "timestamp": "utc", "timestamp_ntz": "datetime"}
_MAX_CATEGORIES = 1000
# A column with at most this many categories is kept even if most of its values are unique.
_MAX_UNSCREENED_CATEGORIES = 20
# In a text column, "none", "-" and "." are ordinary categories.
_TEXT_NA_VALUES = tuple(token for token in SQL_NA_VALUES if token not in ("none", "-", "."))


class SparkSchema(NamedTuple):
    """The columns of a DataFrame that a tree can be fitted on.

    Attributes
    ----------
    features : list of Feature
        The usable feature columns.
    target : Feature
        The target column. Its categories are the classes, or None for regression.
    n_rows : int
        The number of rows in the DataFrame.
    notes : tuple of Note
        The reason for each excluded column.
    """

    features: list[Feature]
    target: Feature
    n_rows: int
    notes: tuple[Note, ...]


class _ColumnProfile(NamedTuple):
    """The type and the counts of one column. `expression` is NULL for a missing value; `n_distinct` is approximate."""

    type_name: str
    expression: str
    is_categorical: bool
    n_present: int
    n_distinct: int


def infer_spark_schema(
    frame: Any, target_name: str, feature_names: Sequence[str], categorical_names: Collection[str], task: str | None
) -> SparkSchema:
    """Infer the column types of a DataFrame, screen its features, and collect their categories.

    Parameters
    ----------
    frame : pyspark.sql.DataFrame
        The training data.
    target_name : str
        The target column.
    feature_names : sequence of str
        The candidate feature columns, without the target.
    categorical_names : collection of str
        Columns to treat as categorical, whatever their type.
    task : {"classification", "regression"} or None
        None infers the task from the target.
    """
    column_types = _infer_column_types(frame, [*feature_names, target_name], categorical_names)
    n_rows, profiles = _profile_columns(frame, column_types, categorical_names)
    if target_name not in profiles:
        raise TreevizError(
            f"The target {target_name!r} has the type {column_types[target_name]}; expected numbers or class labels."
        )
    target_profile = profiles[target_name]
    _validate_target(target_name, target_profile, task)

    exclusions = {name: f"its type is {type_name}" for name, type_name in column_types.items() if name not in profiles}
    for name, profile in profiles.items():
        if name != target_name and (reason := _get_exclusion_reason(profile, n_rows)):
            exclusions[name] = reason
    usable_names = [name for name in feature_names if name not in exclusions]
    if not usable_names:
        raise TreevizError(
            "No usable feature column remains. Provide a non-constant column of numbers, dates, or at most "
            f"{_MAX_CATEGORIES:,} categories."
        )

    categorical_profiles = {name: profiles[name] for name in usable_names if profiles[name].is_categorical}
    if _can_be_classes(target_profile, task):
        categorical_profiles[target_name] = target_profile
    categories = _collect_categories(frame, categorical_profiles)
    is_task_ambiguous = target_name in categories and not task and not target_profile.is_categorical
    if is_task_ambiguous and not _are_integer_classes(categories[target_name]):
        del categories[target_name]

    def make_feature(name: str) -> Feature:
        input_format = InputFormat(time_kind=_TIME_KINDS_BY_TYPE.get(profiles[name].type_name))
        has_missing = profiles[name].n_present < n_rows
        return Feature(name, name, categories.get(name), has_missing=has_missing, input_format=input_format)

    notes = tuple(Note(f"Excluded {name!r}: {reason}.") for name, reason in exclusions.items())
    return SparkSchema(list(map(make_feature, usable_names)), make_feature(target_name), n_rows, notes)


def build_encoded_column(feature: Feature) -> str:
    """Return Spark SQL for the number or category code in the column of `feature`, with NULL for a missing value."""
    export_input = make_export_input(feature, feature.name)
    parsed = build_input_expression(_DIALECT, export_input, _DIALECT.quote_identifier(feature.name))
    return f"CAST({build_encoding_expression(_DIALECT, export_input, parsed)} AS DOUBLE)"


def _infer_column_types(frame: Any, names: Sequence[str], categorical_names: Collection[str]) -> dict[str, str]:
    """Return the Spark type of each of `names`, with "double" for a text column that holds only numbers.

    Spark reads a numeric column as text if it contains a token such as NA. A code such as 01 is not a number.
    """
    schema_types = {field.name: field.dataType.typeName() for field in frame.schema}
    column_types = {name: schema_types[name] for name in names}
    text_names = [name for name in names if column_types[name] in _TEXT_TYPES and name not in categorical_names]
    if not text_names:
        return column_types

    aggregates = []
    for name in text_names:
        column = _DIALECT.quote_identifier(name)
        is_missing = _DIALECT.is_any_token(f"trim({column})", SQL_NA_VALUES)
        is_non_numeric = f"try_cast({column} AS DOUBLE) IS NULL OR {column} RLIKE '^0[0-9]'"
        aggregates.append(f"count_if(NOT {is_missing} AND ({is_non_numeric}))")
    for name, n_non_numeric in zip(text_names, frame.selectExpr(*aggregates).first()):
        if not n_non_numeric:
            column_types[name] = "double"
    return column_types


def _profile_columns(
    frame: Any, column_types: dict[str, str], categorical_names: Collection[str]
) -> tuple[int, dict[str, _ColumnProfile]]:
    """Return the row count and a profile of each column with a supported type, from one pass."""
    expressions = {
        name: expression
        for name, type_name in column_types.items()
        if (expression := _build_value_expression(name, type_name))
    }
    aggregates = ["count(*)"]
    for expression in expressions.values():
        aggregates += [f"count({expression})", f"approx_count_distinct({expression})"]
    n_rows, *counts = frame.selectExpr(*aggregates).first()

    profiles = {}
    for (name, expression), n_present, n_distinct in zip(expressions.items(), counts[::2], counts[1::2]):
        is_categorical = column_types[name] in (*_TEXT_TYPES, "boolean") or name in categorical_names
        profiles[name] = _ColumnProfile(column_types[name], expression, is_categorical, n_present, n_distinct)
    return n_rows, profiles


def _build_value_expression(name: str, type_name: str) -> str | None:
    """Return the SQL for a column with NULL for missing values, or None if a tree cannot split on its type."""
    column = _DIALECT.quote_identifier(name)
    if type_name in _TEXT_TYPES:
        is_missing = _DIALECT.is_any_token(f"trim({column})", _TEXT_NA_VALUES)
        return f"CASE WHEN NOT {is_missing} THEN {_DIALECT.cast_to_text(column)} END"
    if type_name in _NUMERIC_TYPES:
        return build_encoded_column(Feature(name))
    if type_name in _TIME_KINDS_BY_TYPE or type_name == "boolean":
        return column
    return None


def _validate_target(name: str, profile: _ColumnProfile, task: str | None) -> None:
    if not profile.n_present:
        raise TreevizError(
            f"The target {name!r} is missing in every row, or the DataFrame is empty. Pass labeled rows."
        )
    if task == "regression" and profile.is_categorical:
        raise TreevizError(f"{format_parameter('task', task)} requires a numeric target; {name!r} is categorical.")
    if _can_be_classes(profile, task) and profile.n_distinct > MAX_CLASSES:
        raise TreevizError(
            f"The target {name!r} has about {profile.n_distinct:,} distinct values; classification supports at most "
            f"{MAX_CLASSES:,} classes. Choose another target."
        )


def _can_be_classes(profile: _ColumnProfile, task: str | None) -> bool:
    if task:
        return task != "regression"
    # The margin allows for the error of the approximate count.
    return profile.is_categorical or profile.n_distinct <= 2 * MAX_INFERRED_INTEGER_CLASSES


def _are_integer_classes(labels: Sequence[Label]) -> bool:
    return len(labels) <= MAX_INFERRED_INTEGER_CLASSES and all(type(label) is int for label in labels)


def _get_exclusion_reason(profile: _ColumnProfile, n_rows: int) -> str | None:
    max_categories = min(_MAX_CATEGORIES, max(_MAX_UNSCREENED_CATEGORIES, profile.n_present / 2))
    if profile.is_categorical and profile.n_distinct > max_categories:
        return f"it has about {profile.n_distinct:,} distinct values"
    has_missing = profile.n_present < n_rows
    if profile.n_distinct == 0 or (profile.n_distinct == 1 and not has_missing):
        return "it is constant"
    return None


def _collect_categories(frame: Any, profiles: dict[str, _ColumnProfile]) -> dict[str, tuple[Label, ...]]:
    """Return the sorted distinct values of each column in `profiles`, from one pass."""
    if not profiles:
        return {}
    value_sets = frame.selectExpr(*(f"collect_set({profile.expression})" for profile in profiles.values())).first()
    return {name: tuple(map(_to_category_label, sorted(values))) for name, values in zip(profiles, value_sets)}


def _to_category_label(value: Label) -> Label:
    return int(value) if isinstance(value, float) and value.is_integer() else value
