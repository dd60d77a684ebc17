"""The functions that export a model as SQL or as a program."""

from collections.abc import Mapping
from typing import Unpack

from treeviz.api.arguments import collect_arguments, render_text
from treeviz.api.types import LoadKwargs, ModelLike, SamplesKwargs, TableName
from treeviz.options.export import DialectName


def to_sql(
    model: ModelLike,
    table: TableName = "t",
    dialect: DialectName = "duckdb",
    *,
    probabilities: bool = False,
    leaf: bool = False,
    where: int | None = None,
    expression: bool = False,
    rename: Mapping[str, str] | None = None,
    **load_kwargs: Unpack[SamplesKwargs],
) -> str:
    """Export a model as a SQL query that computes its predictions.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    table : str or sequence of str, default="t"
        The table to select from, as ``"schema.table"`` or a sequence of identifiers.
    dialect : {"duckdb", "sqlite", "postgresql", "spark"}, default="duckdb"
        The SQL dialect.
    probabilities : bool, default=False
        Add one probability column per class.
    leaf : bool, default=False
        Add the leaf id, with one column per tree for an ensemble.
    where : int, optional
        Node id. Select the rows that reach this node instead of predicting.
    expression : bool, default=False
        Return only the prediction expression, or the predicate for `where`.
    rename : mapping of str to str, optional
        Maps feature names to the input's column names.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Returns
    -------
    str
        The query, which selects the table's columns and `prediction`, or the expression.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> treeviz.to_sql(tree, "flowers", "postgresql", where=1).splitlines()[:2]
    ['SELECT *', 'FROM "flowers"']
    """
    return render_text("sql", model, collect_arguments(to_sql, locals()) | {"table": table, "dialect": dialect})


def to_python(
    model: ModelLike,
    *,
    rename: Mapping[str, str] | None = None,
    **load_kwargs: Unpack[LoadKwargs],
) -> str:
    """Export a model as a Python module that needs only the standard library.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    rename : mapping of str to str, optional
        Maps feature names to the input's column names.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Returns
    -------
    str
        The source of a module with `predict(row)`.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> module = {}
    >>> exec(treeviz.to_python(tree, rename={"petal length (cm)": "length"}), module)
    >>> module["predict"]({"length": 1.4})
    'setosa'
    """
    return render_text("python", model, collect_arguments(to_python, locals()))


def to_javascript(
    model: ModelLike,
    *,
    rename: Mapping[str, str] | None = None,
    **load_kwargs: Unpack[LoadKwargs],
) -> str:
    """Export a model as a script for a browser or for Node.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    rename : mapping of str to str, optional
        Maps feature names to the input's column names.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Returns
    -------
    str
        The source of a script with `predict(row)`.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> "function predict(" in treeviz.to_javascript(tree)
    True
    """
    return render_text("javascript", model, collect_arguments(to_javascript, locals()))
