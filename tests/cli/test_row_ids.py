"""--row-id selects the same row as --row, in every command that takes one."""

from pathlib import Path

import pytest
from click.testing import CliRunner

from treeviz.cli.main import main

ROW_IDS = ["007", "7", "A17", "a17", "x=1", "twice", "twice", ""]


def run_command(command):
    return CliRunner().invoke(main, command.split(), catch_exceptions=False)


@pytest.fixture(autouse=True)
def write_customers(working_directory):
    lines = [f"{row_id},{10 * index + 1},{'yes' if index > 2 else 'no'}" for index, row_id in enumerate(ROW_IDS)]
    Path("customers.csv").write_text("\n".join(["customerID,tenure,churn", *lines]))
    assert not run_command("fit customers.csv --target churn --features tenure --max-depth 1 -o tree.json").exit_code


@pytest.mark.parametrize(
    "command",
    [
        "fit customers.csv --target churn --features tenure --max-depth 1",
        "draw tree.json --data customers.csv",
        "explain tree.json --data customers.csv",
    ],
)
@pytest.mark.parametrize("row_index", range(5))
def test_row_id_equals_row_index(command, row_index):
    result = run_command(f"{command} --row-id customerid={ROW_IDS[row_index]}")
    assert not result.exit_code, result.stderr
    assert result.stdout == run_command(f"{command} --row {row_index}").stdout


def test_report_names_the_row_by_its_id():
    assert not run_command("report customers.csv --target churn --row-id customerID=A17 -o report.html").exit_code
    assert "customerID=A17" in Path("report.html").read_text()


@pytest.mark.parametrize(
    ("flags", "expected_message"),
    [
        ("--data customers.csv --row-id customerID=B1", "matches no row"),
        ("--data customers.csv --row-id customerID=twice", "matches 2 rows: 5"),
        ("--data customers.csv --row-id customerID=", "has no value"),
        ("--data customers.csv --row-id A17", "Write COLUMN=VALUE"),
        ("--data customers.csv --row-id customer=A17", "no column 'customer'"),
        ("--data customers.csv --row-id customerID=A17 --row 1", "both select a row"),
        ("--row-id customerID=A17", "Add --data"),
    ],
)
def test_invalid_row_id_names_the_cause(flags, expected_message):
    result = run_command(f"explain tree.json {flags}")
    assert result.exit_code
    assert expected_message in result.stderr
