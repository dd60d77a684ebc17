"""The backend for a Spark DataFrame or session."""

from collections.abc import Sequence
from typing import Any

from treeviz.export.sql.dialects.spark import SparkDialect
from treeviz.sources.backends.base import Backend, QueryResult, generate_view_name, wrap_driver_errors

# The default name of MLlib's assembled input vector.
_VECTOR_COLUMN = "features"


class SparkBackend(Backend):
    """A table in Spark.

    Parameters
    ----------
    source : SparkSession or DataFrame
        A session if `table` is given, and otherwise a DataFrame.
    table : str, sequence of str, or None
        The name of a table in the session's catalog.
    """

    def __init__(self, source: Any, table: str | Sequence[str] | None) -> None:
        super().__init__(SparkDialect(), generate_view_name())
        frame = source
        if table is not None:
            table_name = self.dialect.format_table_name(table)
            with wrap_driver_errors():
                frame = source.table(table_name)
        self._frame = _expand_feature_vector(frame)

    def _fetch_column_names(self) -> Sequence[str]:
        return list(self._frame.columns)

    def _fetch_rows(self, query: str) -> QueryResult:
        session = self._frame.sparkSession
        self._frame.createOrReplaceTempView(self.table_identifier)
        try:
            return list(map(tuple, session.sql(query).collect()))
        finally:
            _drop_temporary_view(session, self.table_identifier)


def _drop_temporary_view(session: Any, view_name: str) -> None:
    if hasattr(session, "_jsparkSession"):
        # Unlike the public catalog method, this does not uncache the user's DataFrame.
        session._jsparkSession.sessionState().catalog().dropTempView(view_name)
    else:
        session.catalog.dropTempView(view_name)


def _expand_feature_vector(frame: Any) -> Any:
    """Add the elements of the assembled vector in `frame` as columns x0, x1, ..., for a model without its pipeline."""
    vector_fields = [
        field for field in frame.schema if field.name == _VECTOR_COLUMN and field.dataType.simpleString() == "vector"
    ]
    if not vector_fields:
        return frame
    from pyspark.ml.functions import vector_to_array

    n_features = vector_fields[0].metadata.get("ml_attr", {}).get("num_attrs")
    if not n_features:
        first_rows = frame.select(_VECTOR_COLUMN).dropna().take(1)
        n_features = first_rows[0][0].size if first_rows else 0
    column_names = [f"x{index}" for index in range(n_features)]
    if not set(frame.columns).isdisjoint(column_names):
        return frame
    elements = vector_to_array(frame[_VECTOR_COLUMN])
    return frame.withColumns({name: elements[index] for index, name in enumerate(column_names)})
