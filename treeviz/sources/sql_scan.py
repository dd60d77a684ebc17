"""The subquery that parses a database table as a model requires, on which every aggregation query is built."""

from collections.abc import Mapping, Sequence

import numpy as np

from treeviz._utils.arrays import FloatArray
from treeviz.exceptions import TreevizError, format_parameter, format_suggestion
from treeviz.export.inputs import ExportInput, InputKind, build_export_inputs, get_source_name, make_export_input
from treeviz.export.sql.dialects.base import Dialect, QueryStage, format_select_list
from treeviz.export.sql.inputs import build_encoding_expression, build_input_expression, has_padding
from treeviz.export.sql.query import build_input_stage
from treeviz.schema.features import Feature, Target
from treeviz.sources.backends.base import Backend, QueryResult
from treeviz.tabular.column_matching import match_columns
from treeviz.tabular.derived import get_input_features
from treeviz.tabular.inference.targets import add_unseen_classes, encode_targets
from treeviz.tabular.table import Table
from treeviz.tree.model import Model

# Quantization clips to this range, in which no engine overflows or underflows.
_MIN_QUANTIZED_VALUE = 1e-290
_MAX_QUANTIZED_VALUE = 1e300


class TableScan:
    """Builds and runs aggregation queries over the parsed features and targets of a table.

    Parameters
    ----------
    backend : Backend
        The table.
    model : Model
        The model whose features and targets are read.
    header : Table
        The columns to match to the model's features.
    target_columns : sequence of str
        The name of each target's column; empty to read no targets.

    Attributes
    ----------
    dialect : Dialect
        The backend's SQL dialect.
    targets : tuple of Target
        The targets that are read.
    target_aliases : list of str
        The name of each target in every subquery. A class label is text, and a regression target is a double.
    case_builder : CaseExpressionBuilder
        Builds expressions for the first stage of `build_subquery`.

    Raises
    ------
    TreevizError
        If the table has no column for a feature that the model splits on.
    """

    def __init__(self, backend: Backend, model: Model, header: Table, target_columns: Sequence[str]) -> None:
        self._backend = backend
        self.dialect = backend.dialect
        self.targets = model.model_targets if target_columns else ()
        if len(target_columns) != len(self.targets):
            raise TreevizError(
                f"{format_parameter('y', flag='--target')} must name one column per target; got "
                f"{len(target_columns)} for a model with {len(self.targets)}."
            )
        self.target_aliases = [f"y{target_index}" for target_index in range(len(self.targets))]

        self._inputs = _match_inputs(model, header)
        self._input_stage, self.case_builder = build_input_stage(self.dialect, self._inputs)
        self._feature_aliases = dict(zip(self._inputs, self._input_stage))
        for alias, target, column_name in zip(self.target_aliases, self.targets, target_columns):
            self._input_stage[alias] = _build_target_expression(self.dialect, target, column_name)
        self._validate_text_columns(self._find_numeric_columns(target_columns))

    def build_feature_expression(self, feature_index: int) -> str:
        """Return a first-stage expression for the number or category code of the feature at `feature_index`."""
        parsed = f"s.{self._feature_aliases[feature_index]}"
        encoded = build_encoding_expression(self.dialect, self._inputs[feature_index], parsed)
        return f"CAST({encoded} AS {self.dialect.real_type})"

    def build_subquery(self, *stages: QueryStage) -> str:
        """Return a FROM item with the alias ``s`` that has the targets and the columns of the last of `stages`."""
        # A select list cannot be empty.
        select_list = format_select_list(self._input_stage or {"placeholder": "0"})
        from_item = self.to_from_item(f"SELECT {select_list} FROM {self._backend.table_identifier} AS t")
        for stage in stages:
            if stage:
                select_list = ", ".join([*self.target_aliases, format_select_list(stage)])
                from_item = self.to_from_item(f"SELECT {select_list} FROM {from_item}")
        return from_item

    def to_from_item(self, query: str) -> str:
        """Return `query` as a materialized subquery with the alias ``s``."""
        return f"{self.dialect.materialize_subquery(query)} AS s"

    def execute_aggregation(
        self, group_keys: Sequence[str], aggregates: Sequence[str], from_clause: str, ctes: Sequence[str] = ()
    ) -> QueryResult:
        """Run a GROUP BY query.

        Parameters
        ----------
        group_keys : sequence of str
            The expressions to group by; empty for one group of all rows.
        aggregates : sequence of str
            Aggregate expressions.
        from_clause : str
            The SQL that follows FROM.
        ctes : sequence of str, optional
            Common table expressions. Their names must start with `INTERNAL_PREFIX`, or they could shadow the table.

        Returns
        -------
        list of tuple
            For each group, its keys, its row count and its aggregates.
        """
        expressions = [*group_keys, "COUNT(*)", *aggregates]
        select_list = ", ".join(f"{expression} AS c{index}" for index, expression in enumerate(expressions))
        query = f"SELECT {select_list} FROM {from_clause}"
        if ctes:
            query = f"WITH {', '.join(ctes)} {query}"
        if group_keys:
            query += f" GROUP BY {', '.join(str(position) for position in range(1, len(group_keys) + 1))}"
        return self._backend.execute_query(query)

    def encode_class_labels(
        self, label_columns: Sequence[Sequence[str | None]], *, allow_unseen: bool
    ) -> tuple[tuple[Target, ...], FloatArray]:
        """Return the targets, and the class codes of `label_columns`, which has one sequence of labels per target.

        With `allow_unseen`, a label that the model does not have is added to the returned targets as a new class.
        """
        table = Table([np.array(labels, object) for labels in label_columns])
        targets = add_unseen_classes(self.targets, table) if allow_unseen else self.targets
        return targets, encode_targets(targets, table)

    def _find_numeric_columns(self, target_columns: Sequence[str]) -> dict[str, str]:
        """Return the names of the columns that are parsed as numbers or timestamps, by alias."""
        column_names = {
            self._feature_aliases[feature_index]: export_input.column_name
            for feature_index, export_input in self._inputs.items()
            if export_input.kind not in (InputKind.TEXT_CATEGORY, InputKind.BOOLEAN_CATEGORY)
        }
        for alias, target, column_name in zip(self.target_aliases, self.targets, target_columns):
            if not target.classes:
                column_names[alias] = column_name
        return column_names

    def _validate_text_columns(self, numeric_columns: Mapping[str, str]) -> None:
        """Check in one extra pass that `numeric_columns` can be parsed, if the backend cannot recover from an error."""
        text_columns = self._backend.get_columns_to_validate()
        column_names = {alias: name for alias, name in numeric_columns.items() if name in text_columns}
        if not column_names:
            return
        aggregates = []
        for alias, name in column_names.items():
            is_invalid = f"TRY(({self._input_stage[alias]}) IS NULL) IS NULL"
            aggregates.append(f"MIN(CASE WHEN {is_invalid} THEN t.{self.dialect.quote_identifier(name)} END)")
        _, *invalid_values = self.execute_aggregation([], aggregates, f"{self._backend.table_identifier} AS t")[0]
        for name, invalid_value in zip(column_names.values(), invalid_values):
            if invalid_value is not None:
                raise TreevizError(
                    f"The database could not read the table: column {name!r} contains {invalid_value[:60]!r}, which "
                    "is not a valid number or date. Correct the value, or replace it with NULL."
                )


def format_values_cte(name: str, column_names: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Return a common table expression called `name`, with `column_names` and the literals in `rows`."""
    values = ", ".join(f"({', '.join(map(str, row))})" for row in rows)
    return f"{name}({', '.join(column_names)}) AS (VALUES {values})"


def build_quantization_expression(dialect: Dialect, number: str, n_bits: int) -> str:
    """Return an expression in `dialect` that truncates the nonnegative `number` to the first `n_bits` of its mantissa.

    It keeps one more bit, because the logarithm that yields the exponent is inexact.
    """
    format_number = dialect.format_number
    exponent = f"floor(ln({number}) * {format_number(1 / np.log(2))})"
    step = f"power({format_number(2)}, {exponent} - {n_bits + 1})"
    max_value = format_number(_MAX_QUANTIZED_VALUE)
    return (
        f"CASE WHEN {number} >= {max_value} THEN {max_value} "
        f"WHEN {number} > {format_number(_MIN_QUANTIZED_VALUE)} THEN floor({number} / {step}) * {step} "
        f"WHEN {number} >= 0 THEN 0 END"
    )


def _match_inputs(model: Model, header: Table) -> dict[int, ExportInput]:
    """Return the inputs of `model` by feature index, with the names of their columns in `header`."""
    features = get_input_features(model.features)
    rename = {
        get_source_name(feature): header.get_column_name(column_index)
        for feature, column_index in zip(features, match_columns(features, header))
        if column_index is not None
    }
    inputs = build_export_inputs(model, rename, all_categories=True)
    matched_columns = set(rename.values())
    for export_input in inputs.values():
        if export_input.column_name not in matched_columns:
            unmatched_columns = [name for name in header.names or () if name not in matched_columns]
            remedy = format_suggestion(export_input.column_name, unmatched_columns, "Add it to the table.")
            raise TreevizError(
                f"The table has no column {export_input.column_name!r}, which the model splits on. {remedy}"
            )
    return inputs


def _build_target_expression(dialect: Dialect, target: Target, column_name: str) -> str:
    column = f"t.{dialect.quote_identifier(column_name)}"
    if target.classes:
        # Labels are fetched as text, and matched to classes by the same code as labels in memory.
        return dialect.cast_to_text(column, keep_padding=has_padding(target.classes))
    feature = Feature(column_name, input_format=target.input_format)
    return build_input_expression(dialect, make_export_input(feature, column_name), column)
