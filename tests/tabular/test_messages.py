"""Errors spell parameters as keywords in Python and as flags on the command line."""

import io
import re

import pytest

import treeviz
from treeviz.exceptions import use_command_line_spelling

NUMERIC_ROWS = "".join(f"{index / 4},{index % 2}\n" for index in range(30))


@pytest.mark.parametrize(
    ("text", "params", "python_spelling", "command_line_spelling"),
    [
        ("x:y\n1:a\n2:b\n", {}, "set delimiter.", "set --delimiter."),
        ("x,y\n1,a\n2,b\n", {"sheet": "My data"}, "sheet='My data'", "--sheet 'My data'"),
        ("x,y\n1,a\n2,b\n", {"task": "regression"}, "task='classification'", "--task classification"),
        ("x,y\n12/31/45,a\n12/31/55,b\n", {}, "ignore='x'", "--ignore x"),
        ("x,y\n01/03/2024,a\n02/01/2024,b\n", {}, "date_order='dmy'", "--date-order dmy"),
        ("x;y\n1.200;a\n3.400;b\n", {}, "decimal='.' or decimal=','", "--decimal point or --decimal comma"),
        (f"x,y\n{NUMERIC_ROWS}no data,1\nlow,0\n", {}, "na=['no data', 'low']", "--na 'no data,low'"),
        (NUMERIC_ROWS, {}, "header=False or names", "--no-header or --names"),
        ("x,y\n1,a\n2,b\n", {"names": ["y"]}, "names={'OLD': 'NEW'}", "--names OLD=NEW"),
    ],
    ids=["delimiter", "sheet", "task", "ignore", "date_order", "decimal", "na", "header", "names"],
)
def test_parameter_is_spelled_for_interface(text, params, python_spelling, command_line_spelling):
    with pytest.raises(treeviz.TreevizError, match=re.escape(python_spelling)) as error_info:
        treeviz.fit(io.StringIO(text), "y", **params)
    assert "--" not in str(error_info.value)
    with use_command_line_spelling(), pytest.raises(treeviz.TreevizError, match=re.escape(command_line_spelling)):
        treeviz.fit(io.StringIO(text), "y", **params)
