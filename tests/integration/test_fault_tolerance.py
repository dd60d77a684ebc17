"""Behavior under a full disk, a closed pipe, a non-UTF-8 console and concurrent use."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from support.models import make_customers, select_numeric_columns

import treeviz
from treeviz.options.formats import FORMATS

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux resource limits and devices")


def run_in_subprocess(command_line, max_file_size=None, stdout=subprocess.PIPE, env=None):
    """Run the treeviz `command_line` in a new process, which may write at most `max_file_size` bytes to a file."""
    import resource

    def set_limits():
        if max_file_size is not None:
            resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, max_file_size))

    command = [sys.executable, "-m", "treeviz", *command_line.split()]
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=env, preexec_fn=set_limits, check=False)


def assert_one_line_error(result, expected_text):
    last_line = result.stderr.decode().splitlines()[-1]
    assert result.returncode == 1
    assert last_line.startswith("Error: ")
    assert expected_text in last_line
    assert b"Traceback" not in result.stderr


def read_directory(directory):
    return {path: path.read_bytes() for path in directory.iterdir()}


def test_failed_write_leaves_existing_files_unchanged(working_directory):
    for name in ("a.txt", "b.html"):
        Path(name).write_text("old")
    original_contents = read_directory(working_directory)
    result = run_in_subprocess("fit patients.csv --target Drug -o a.txt -o b.html", max_file_size=20_000)
    assert_one_line_error(result, "'b.html'")
    assert read_directory(working_directory) == original_contents


def test_full_standard_output_is_a_one_line_error(working_directory):
    with Path("/dev/full").open("w") as full_device:
        result = run_in_subprocess("fit patients.csv --target Drug", stdout=full_device)
    assert_one_line_error(result, "No space left")


def test_closed_pipe_exits_without_a_message(working_directory, drug_tree):
    treeviz.save(drug_tree, "tree.json")
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    result = run_in_subprocess("predict tree.json patients.csv", stdout=write_descriptor)
    os.close(write_descriptor)
    assert result.returncode != 0
    assert result.stderr == b""


def test_unwritable_directory_is_reported(working_directory, run_command):
    # Not even root can create a file in /proc.
    assert "Cannot write 'tree.png'" in run_command("fit patients.csv --target Drug -o /proc/tree.png").stderr


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_output_is_utf8_whatever_the_console_encoding(working_directory, encoding):
    ages = np.arange(40) * 7 % 40
    pd.DataFrame({"나이": ages, "Yaş": [0, 1] * 20, "y": ages * 1.5}).to_csv("t.csv", index=False)
    environment = os.environ | {
        "PYTHONIOENCODING": encoding,
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
        "LC_ALL": "C",
    }
    result = run_in_subprocess("fit t.csv --target y --max-depth 1 --cv 2 -o t.py --format text", env=environment)
    assert result.returncode == 0
    assert "나이 ≤ 19 " in result.stdout.decode()
    assert "나이" in Path("t.py").read_text("utf-8")
    assert_one_line_error(run_in_subprocess("fit t.csv --target Yas", env=environment), "Did you mean")


def test_concurrent_rendering_matches_serial_rendering():
    X, y = make_customers()
    X = X.rename(columns={"income": "Доход"})
    forest = RandomForestClassifier(6, max_depth=3, random_state=0).fit(select_numeric_columns(X), y)

    def make_tasks():
        # The models are new on each call, so that the threads race to fill their caches.
        models = treeviz.fit(X, y, max_depth=3), treeviz.load(forest, select_numeric_columns(X), y)
        tasks = []
        for name in ("png", "pdf", "svg", "html", "text", "sql", "python"):
            options = {"row": X.iloc[0]} if "row" in FORMATS[name].option_names else {}
            render = getattr(treeviz, f"to_{name}")
            tasks += [partial(render, model, **options) for model in models for _ in range(2)]
        return tasks

    original_interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            concurrent_outputs = list(pool.map(lambda task: task(), make_tasks()))
    finally:
        sys.setswitchinterval(original_interval)
    assert concurrent_outputs == [task() for task in make_tasks()]
