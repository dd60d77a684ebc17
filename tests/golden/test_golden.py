"""Outputs stay as recorded. After an intended change, run `python tests/golden/record.py --update`."""

from pathlib import Path

import pytest
from golden.cases import make_portable_cases, make_text_outputs

EXPECTED_DIRECTORY = Path(__file__).parent / "expected"


@pytest.mark.parametrize("case_name", make_portable_cases())
def test_outputs_match_the_recorded_files(case_name):
    for file_name, render in make_text_outputs(make_portable_cases()[case_name]()).items():
        expected = (EXPECTED_DIRECTORY / case_name / file_name).read_text("utf-8")
        assert render() == expected, file_name
