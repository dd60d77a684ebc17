"""Outputs are complete or reported as failed, have the format of their extension, and never replace an input."""

import json
import os
import pickle
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import lightgbm
import numpy as np
import openpyxl
import pandas as pd
import pytest
import xgboost

import treeviz

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs FIFOs, terminals and resource limits")
COMMAND = [sys.executable, "-m", "treeviz"]


@pytest.fixture
def tree_path(working_directory, drug_tree):
    treeviz.save(drug_tree, "tree.json")
    return Path("tree.json")


def test_truncated_unbuffered_stdout_fails(tree_path):
    import resource

    with Path("out.csv").open("wb") as output:
        process = subprocess.run(
            [*COMMAND, "predict", "tree.json", "patients.csv"],
            stdout=output,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
        )
    assert process.returncode == 1
    assert b"File too large" in process.stderr


def test_fifo_is_written_and_not_replaced(tree_path, run_command):
    os.mkfifo("fifo")
    with ThreadPoolExecutor(1) as executor:
        content = executor.submit(Path("fifo").read_text)
        run_command("predict tree.json patients.csv -o fifo")
        assert content.result(timeout=10) == run_command("predict tree.json patients.csv").stdout
    assert stat.S_ISFIFO(Path("fifo").stat().st_mode)


def test_read_only_file_is_not_replaced(tree_path, run_command):
    Path("locked.svg").write_text("original")
    Path("locked.svg").chmod(0o444)
    assert "is read-only" in run_command("draw tree.json -o locked.svg").stderr
    assert Path("locked.svg").read_text() == "original"


def test_input_from_stdin_is_not_replaced(working_directory):
    path = Path("patients.csv").rename("input.txt")
    original = path.read_bytes()
    with path.open("rb") as stdin:
        process = subprocess.run(
            [*COMMAND, "fit", "-", "--target", "Drug", "-o", path], stdin=stdin, capture_output=True
        )
    assert b"also an input" in process.stderr
    assert path.read_bytes() == original


def test_input_of_an_earlier_fit_is_not_replaced(working_directory):
    path = Path("patients.csv").rename("input.txt")
    original = path.read_bytes()
    with pytest.raises(treeviz.TreevizError, match="also an input"):
        treeviz.save(treeviz.fit(path, "Drug"), path)
    assert path.read_bytes() == original


def test_tree_file_can_be_loaded_and_saved_under_the_same_name(working_directory, drug_tree):
    Path("saved.json").write_text(treeviz.to_json(drug_tree))
    treeviz.save(treeviz.prune(treeviz.load("saved.json"), ccp_alpha=10), "saved.json")
    assert treeviz.load("saved.json").n_nodes == 1


@pytest.mark.parametrize(
    ("extension", "read_table"),
    [
        ("csv", pd.read_csv),
        ("tsv", pd.read_table),
        ("csv.gz", pd.read_csv),
        ("parquet", pd.read_parquet),
        ("xlsx", partial(pd.read_excel, engine="openpyxl")),
    ],
)
def test_predictions_have_the_format_of_their_extension(tree_path, run_command, drug_tree, extension, read_table):
    assert run_command(f"predict tree.json patients.csv -o out.{extension}").exit_code == 0
    table = pd.read_csv("patients.csv")
    expected = table.assign(prediction=drug_tree.predict(table))
    pd.testing.assert_frame_equal(read_table(f"out.{extension}"), expected, check_dtype=False)


def test_unknown_table_extension_is_refused(tree_path, run_command):
    assert "extension '.png'" in run_command("predict tree.json patients.csv -o out.png").stderr


def test_workbook_keeps_formulas_and_codes_as_text(tree_path, run_command):
    pd.read_csv("patients.csv").assign(note="=1+1", code="007").to_csv("notes.csv", index=False)
    run_command("predict tree.json notes.csv -o out.xlsx")
    note, code = openpyxl.load_workbook("out.xlsx").active[2][-3:-1]
    assert (note.value, note.data_type, code.value) == ("=1+1", "s", "007")


def test_terminal_receives_no_control_characters(working_directory):
    Path("escape.csv").write_text("a,y\n" + "\x1b]0;TITLE\x07u,\x1b[31mred\nv,blue\n" * 5)
    treeviz.save(treeviz.fit("escape.csv", "y"), "tree.json")
    controller, terminal = os.openpty()
    subprocess.run([*COMMAND, "predict", "tree.json", "escape.csv"], stdout=terminal, stderr=terminal, check=True)
    output = os.read(controller, 10_000)
    os.close(controller)
    os.close(terminal)
    assert rb"\x1b[31mred" in output
    assert not set(output) & {0x1B, 0x07}


def test_pickled_tree_loads_and_reads_a_file_in_a_new_process(working_directory, drug_tree):
    Path("tree.pkl").write_bytes(pickle.dumps(drug_tree))
    assert treeviz.to_rules("tree.pkl", trust=True) == treeviz.to_rules(drug_tree)
    script = "import pickle; print(*pickle.load(open('tree.pkl', 'rb')).predict('patients.csv'))"
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert output.split() == pd.read_csv("patients.csv")["Drug"].tolist()


@pytest.mark.parametrize("dump_format", ["text", "json", "lightgbm"])
def test_dump_is_named_with_the_call_that_saves_a_model(working_directory, dump_format):
    X = np.arange(100.0)[:, None]
    if dump_format == "lightgbm":
        booster = lightgbm.LGBMRegressor(n_estimators=2, verbose=-1).fit(X, X[:, 0]).booster_
        Path("dump").write_text(json.dumps(booster.dump_model()))
    else:
        xgboost.XGBRegressor(n_estimators=2).fit(X, X[:, 0]).get_booster().dump_model("dump", dump_format=dump_format)
    with pytest.raises(treeviz.TreevizError, match=r"is a dump from .*save_model"):
        treeviz.load("dump")
