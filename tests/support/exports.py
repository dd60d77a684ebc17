"""Assertions that an exported query or program reproduces expected predictions."""

import numpy as np
import pandas as pd
from support.engines import run_javascript_script, run_python_export

import treeviz


def make_single_column_frame(values, dtype=None):
    """Return a dataframe with `values` in the column "key"."""
    return pd.DataFrame({"key": pd.Series(values, dtype=dtype)})


def predict_in_sql(engine, model, rows, **sql_options):
    """Load `rows` into `engine`, and return the predictions of the query exported from `model`."""
    query = treeviz.to_sql(model, dialect=engine.dialect, **sql_options)
    return engine.create_table(rows).execute_query(query).prediction


def assert_predictions_equal(actual, expected):
    """Compare floats with a tolerance, and class labels exactly."""
    if np.asarray(expected).dtype.kind == "f":
        np.testing.assert_allclose(np.array(actual, float), expected, rtol=1e-6, atol=1e-6)
    else:
        assert list(actual) == list(expected)


def assert_sql_predicts(engine, model, rows, expected):
    """Check both the query and the bare expression that are exported from `model`."""
    assert_predictions_equal(predict_in_sql(engine, model, rows), expected)
    expression = treeviz.to_sql(model, dialect=engine.dialect, expression=True)
    assert_predictions_equal(engine.execute_query(f"SELECT row_index, {expression} AS result FROM t").result, expected)


def assert_programs_predict(node, model, rows, expected):
    """Check both the Python and the JavaScript program that are exported from `model`."""
    assert_predictions_equal(run_python_export(treeviz.to_python(model), rows), expected)
    assert_predictions_equal(run_javascript_script(node, treeviz.to_javascript(model), rows), expected)
