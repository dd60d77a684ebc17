"""Run exported SQL and programs in real engines and interpreters.

Every test table is called ``t``, and has an extra column ``row_index`` with the row index, by which results are sorted.
"""

import json
import sqlite3
import subprocess
from contextlib import closing

import duckdb
import pandas as pd
import pyarrow as pa

SQL_TYPES = {"double": "DOUBLE PRECISION", "float": "REAL", "int64": "BIGINT", "bool": "BOOLEAN", "date32[day]": "DATE"}


class Database:
    """A DuckDB, SQLite or PostgreSQL connection. `rows` is the test table, in the form that treeviz accepts as X."""

    def __init__(self, dialect, connection):
        self.dialect = dialect
        self.connection = connection
        self.rows = (connection, "t")

    def create_table(self, frame, keep_nan=False, collation=""):
        """Replace the test table with `frame`, whose text columns get the clause `collation`. Return self."""
        table = to_arrow_table(frame, keep_nan)
        definitions = [
            f"{quote_identifier(field.name)} {get_sql_type(field.type, collation)}" for field in table.schema
        ]
        self.connection.execute("DROP TABLE IF EXISTS t")
        self.connection.execute(f"CREATE TABLE t ({', '.join(definitions)})")
        self._insert_rows(table)
        self.connection.commit()
        return self

    def _insert_rows(self, table):
        if self.dialect == "duckdb":
            self.connection.from_arrow(table).insert_into("t")
            return
        rows = list(zip(*(column.to_pylist() for column in table.columns)))
        if self.dialect == "sqlite":
            # SQLite stores dates as text.
            rows = [[str(value) if hasattr(value, "year") else value for value in row] for row in rows]
            self.connection.executemany(f"INSERT INTO t VALUES ({','.join('?' * table.num_columns)})", rows)
        else:
            with self.connection.cursor().copy("COPY t FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)

    def execute_query(self, query):
        """Return the result of `query` as a dataframe."""
        cursor = self.connection.execute(query)
        column_names = [description[0] for description in cursor.description]
        return sort_by_row_number(pd.DataFrame(cursor.fetchall(), columns=column_names))


class Spark:
    """A Spark session with the interface of `Database`."""

    dialect = "spark"

    def __init__(self, session):
        self.session = session
        self.rows = None

    def create_table(self, frame, keep_nan=False, collation=""):
        """Replace the test table with `frame`, whose text columns get the clause `collation`. Return self."""
        self.rows = self.session.createDataFrame(to_arrow_table(frame, keep_nan))
        if collation:
            expressions = [
                f"CAST(`{name}` AS STRING {collation}) AS `{name}`" if type_name == "string" else f"`{name}`"
                for name, type_name in self.rows.dtypes
            ]
            self.rows = self.rows.selectExpr(*expressions)
        self.rows.createOrReplaceTempView("t")
        return self

    def execute_query(self, query):
        """Return the result of `query` as a pandas dataframe."""
        result = self.session.sql(query)
        return sort_by_row_number(pd.DataFrame(map(tuple, result.collect()), columns=result.columns))


def open_in_memory_database(dialect):
    """Yield an empty DuckDB or SQLite `Database`, and close it afterwards."""
    connection = duckdb.connect() if dialect == "duckdb" else sqlite3.connect(":memory:")
    with closing(connection):
        yield Database(dialect, connection)


def to_arrow_table(frame, keep_nan):
    """Convert `frame`, and add the row index. A float NaN becomes NULL unless `keep_nan` is true."""
    columns = {}
    for name, values in frame.assign(row_index=range(len(frame))).items():
        if keep_nan and values.dtype.kind == "f":
            array = pa.array(values.to_numpy(), from_pandas=False)
        else:
            array = pa.array(values, from_pandas=True)
        columns[name] = array.dictionary_decode() if isinstance(array, pa.DictionaryArray) else array
    return pa.table(columns)


def get_sql_type(arrow_type, collation):
    type_name = str(arrow_type)
    if type_name in SQL_TYPES:
        return SQL_TYPES[type_name]
    return "TIMESTAMP" if "time" in type_name else f"TEXT {collation}"


def quote_identifier(name):
    return '"' + name.replace('"', '""') + '"'


def sort_by_row_number(frame):
    return frame.sort_values("row_index", ignore_index=True)


def to_records(frame):
    """Return the rows of `frame` as dicts, with None for missing values."""
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def run_python_export(source, frame, function_name="predict"):
    """Call a function of the exported module `source` on each row of `frame`."""
    namespace = {}
    exec(source, namespace)
    return [namespace[function_name](row) for row in frame.to_dict("records")]


def run_javascript_module(node, source, frame, directory, function_name="predict"):
    """Load `source` as a CommonJS module in `directory`, and call a function on each row of `frame`, as JSON."""
    (directory / "model.js").write_text(source, encoding="utf-8")
    results = f"JSON.parse(require('fs').readFileSync(0)).map((row) => require('./model.js').{function_name}(row))"
    process = subprocess.run(
        [node, "-e", f"console.log(JSON.stringify({results}))"],
        input=json.dumps(to_records(frame), default=str),
        cwd=directory,
        capture_output=True,
        text=True,
        check=True,
    )
    return json.loads(process.stdout)


def run_javascript_script(node, source, frame):
    """Run `source` as a script that predicts each row of `frame`, as literals: JSON has no Date, BigInt or Infinity."""
    objects = []
    for row in to_records(frame):
        properties = ", ".join(f"{json.dumps(name)}: {to_javascript_literal(value)}" for name, value in row.items())
        objects.append(f"{{{properties}}}")
    script = f"{source}\nconsole.log(JSON.stringify([{', '.join(objects)}].map(predict)));"
    return json.loads(subprocess.run([node], input=script.encode(), capture_output=True, check=True).stdout)


def to_javascript_literal(value):
    if isinstance(value, pd.Timestamp):
        return f"new Date({value.value // 10**6})"
    if isinstance(value, int) and abs(value) >= 2**53:
        return f"{value}n"
    return json.dumps(value)
