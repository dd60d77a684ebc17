"""The commands, run as a user runs them."""

import io
import json
import os
import signal
import subprocess
import sys

import pandas as pd
import pytest
from support.output_parsers import extract_svg_path_ids
from support.tables import make_mixed_table, make_patients

FIT_COMMAND = "fit patients.csv --target Drug --criterion entropy"
ROW_FLAGS = "--set Ratio=11 --set BP=HIGH --set Age=61"


@pytest.fixture
def run_with_saved_tree(run_command):
    assert run_command(f"{FIT_COMMAND} -o tree.json").exit_code == 0
    return run_command


def test_fit_writes_every_file_and_keeps_standard_output_clean(run_command, working_directory):
    result = run_command(
        f"{FIT_COMMAND} {ROW_FLAGS} "
        + " ".join(f"-o t.{extension}" for extension in ["png", "svg", "pdf", "dot", "html", "txt", "json"])
    )
    assert (result.exit_code, result.stdout) == (0, "")
    assert "200 rows" in result.stderr
    assert (working_directory / "t.png").read_bytes().startswith(b"\x89PNG")
    assert (
        extract_svg_path_ids((working_directory / "t.svg").read_text("utf-8"))
        == json.loads((working_directory / "t.json").read_text())["highlight"]["path"]
    )
    assert len(list(working_directory.iterdir())) == 8


def test_each_format_takes_its_own_flags(run_with_saved_tree, working_directory):
    assert run_with_saved_tree("draw tree.json -o t.sql --table people -o t.txt --ascii").exit_code == 0
    assert '"people"' in (working_directory / "t.sql").read_text("utf-8")
    assert (working_directory / "t.txt").read_text("utf-8").isascii()


def test_draw_reproduces_the_output_of_fit(run_with_saved_tree):
    assert (
        run_with_saved_tree(f"draw tree.json {ROW_FLAGS}").stdout
        == run_with_saved_tree(f"{FIT_COMMAND} {ROW_FLAGS}").stdout
        != ""
    )
    assert run_with_saved_tree("draw tree.json --format rules --class-names drugY=last").stdout.count("THEN last") == 1


def test_evaluate_needs_no_table_for_the_saved_scores(run_with_saved_tree):
    assert (
        run_with_saved_tree("evaluate tree.json").stdout
        == run_with_saved_tree("evaluate tree.json patients.csv").stdout
        != ""
    )


def test_draw_counts_reference_samples(run_with_saved_tree):
    make_patients().head(10).to_csv("few.csv", index=False)
    assert "given: 10 rows" in run_with_saved_tree("draw tree.json --data few.csv").stdout
    assert "given" not in run_with_saved_tree("draw tree.json --data patients.csv").stdout


def test_explain_takes_a_row_with_or_without_overrides(run_with_saved_tree):
    assert run_with_saved_tree("explain tree.json --data patients.csv --row 7").stdout.startswith(
        f"This row: {make_patients().Drug[7]},"
    )
    explanation = json.loads(
        run_with_saved_tree(f"explain tree.json --data patients.csv --row 7 {ROW_FLAGS.lower()} --format json").stdout
    )
    assert explanation["prediction"] == "drugB"
    assert [step["value"] for step in explanation["steps"]] == [11, "HIGH", 61]


def test_row_index_counts_rows_without_a_target(run_command):
    table = make_patients()
    table.loc[:2, "Drug"] = None
    table.to_csv("missing.csv", index=False)
    assert f"Ratio = {table.Ratio[5]} (" in run_command("fit missing.csv --target Drug --row 5").stdout


def test_predict_keeps_every_row_and_escapes_formulas(run_with_saved_tree):
    table = make_patients().assign(Note=["=1+1", "-1.5", "+", "@x"] * 50)
    table.to_csv("new.csv", index=False)
    predictions = pd.read_csv(io.StringIO(run_with_saved_tree("predict tree.json new.csv").stdout))
    assert predictions.prediction.tolist() == table.Drug.tolist()
    assert predictions.Ratio.tolist() == table.Ratio.tolist()
    assert predictions.Note[:4].tolist() == ["'=1+1", "-1.5", "+", "'@x"]
    predictions.to_csv("again.csv", index=False)
    assert "already has a column 'prediction'" in run_with_saved_tree("predict tree.json again.csv").stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit patient.csv --target Drug", "Did you mean 'patients.csv'?"),
        ("fit . --target Drug", "Cannot read '.'"),
        ("fit patients.csv --target Drg", "Did you mean 'Drug'?"),
        ("fit patients.csv", "Missing option '--target'"),
        (f"{FIT_COMMAND} --features Agee", "Did you mean 'Age'?"),
        (f"{FIT_COMMAND} --max-depth 0", "--max-depth must be an integer from 1"),
        (f"{FIT_COMMAND} --task regression", "criterion for classification"),
        (f"{FIT_COMMAND} --set Ratio=11", "no 'BP', which its path needs"),
        (f"{FIT_COMMAND} --set Ratioo=11", "Did you mean 'Ratio'?"),
        (f"{FIT_COMMAND} --set Ratio=high", "must contain numbers, but has 'high'"),
        (f"{FIT_COMMAND} --set BP=HIHG", "Its categories are 'HIGH', 'LOW', 'NORMAL'"),
        (f"{FIT_COMMAND} --row 200", "0 to 199"),
        (f"{FIT_COMMAND} -o tree.bmp", "End it with one of"),
        (f"{FIT_COMMAND} -o nowhere/t.png", "'nowhere' does not exist"),
        (f"{FIT_COMMAND} --dpi 2400 --fields id,counts,mix,rows,gain,impurity -o t.png", "too large for a PNG"),
        (f"{FIT_COMMAND} --dialect spark", "--dialect does not apply to svg output"),
        (f"{FIT_COMMAND} --cv 2 --prune cv --ccp-alpha 0.1", "--prune cv and --ccp-alpha 0.1"),
        ("draw patients.csv", "not a tree file"),
        ("draw tree.json -o tree.json", "also an input"),
        ("draw tree.json --row 1", "--data"),
    ],
)
def test_invalid_input_gives_one_line_and_modifies_no_file(run_with_saved_tree, working_directory, line, message):
    (working_directory / "kept.svg").write_text("earlier work")
    original_state = {path: path.read_bytes() for path in working_directory.iterdir()}
    result = run_with_saved_tree(f"{line} -o kept.svg")
    assert result.exit_code != 0
    assert result.stdout == ""
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert {path: path.read_bytes() for path in working_directory.iterdir()} == original_state


@pytest.mark.parametrize("command", ["", "fit", "draw", "explain", "predict"])
def test_help_shows_examples(run_command, command):
    assert f"  treeviz {command}" in run_command(f"{command} --help").stdout.split("Example")[1]


def get_imported_packages(*arguments):
    process = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "treeviz", *arguments], capture_output=True, text=True, check=True
    )
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in process.stderr.splitlines()}


def test_heavy_libraries_load_only_where_they_are_needed(run_with_saved_tree):
    assert "numpy" not in get_imported_packages("--version") | get_imported_packages("fit", "--help")
    packages = get_imported_packages("draw", "tree.json", "-o", "t.png")
    assert "numpy" in packages
    assert not packages & {"sklearn", "matplotlib", "pandas", "graphviz", "pydotplus", "jinja2"}


def test_fit_and_draw_do_not_import_scikit_learn(working_directory):
    packages = get_imported_packages(
        "fit", "patients.csv", "--target", "Drug", "--cv", "2", "--test-size", "0.3", "-o", "t.png"
    )
    assert "numpy" in packages
    assert not packages & {"sklearn", "scipy", "pandas", "matplotlib"}


def test_fit_reports_held_out_scores_and_labels_training_ones(run_command):
    assert "Training accuracy 1.000 (baseline: " in run_command(FIT_COMMAND).stderr
    report = run_command(f"{FIT_COMMAND} --test-size 0.4 --cv 5").stderr
    assert all(part in report for part in ("On 80 test rows", "precision", "Confusion matrix", "5 folds", "importance"))
    make_patients().head(30).to_csv("test.csv", index=False)
    assert "On 30 test rows" in run_command(f"{FIT_COMMAND} --test test.csv -o tree.json").stderr
    assert "On 30 given rows" in run_command("evaluate tree.json test.csv").stdout


def test_draw_prunes_and_sweep_tabulates(run_with_saved_tree):
    assert "pruned from 4 leaves" in run_with_saved_tree("draw tree.json --ccp-alpha 0.3 --show-pruned").stdout
    make_patients().assign(Drug="drugY").to_csv("same.csv", index=False)
    assert (
        "to 1 leaves on 200 validation samples"
        in run_with_saved_tree("draw tree.json --prune reduced_error --data same.csv").stderr
    )
    lines = run_with_saved_tree(
        "sweep patients.csv --target Drug --over max-depth --values 1,2,none"
    ).stdout.splitlines()
    assert [line.split()[:2] for line in lines[2:]] == [["1", "2"], ["2", "3"], ["None", "4"]]


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
def test_slow_work_shows_progress_on_a_terminal_and_ctrl_c_leaves_no_file(working_directory):
    import pty

    make_mixed_table(1, n_samples=3000).to_csv("large.csv", index=False)
    original_state, (controller, terminal) = set(working_directory.iterdir()), pty.openpty()
    command = [sys.executable, "-m", "treeviz", "fit", "large.csv", "--target", "y", "--cv", "900", "-o", "t.png"]
    with subprocess.Popen(
        command, stderr=terminal, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        os.close(terminal)
        output = os.read(controller, 1000)
        process.send_signal(signal.SIGINT)
    output += os.read(controller, 10_000)
    os.close(controller)
    assert output.startswith(b"\rFitting [")
    assert b"Traceback" not in output
    assert process.returncode != 0
    assert set(working_directory.iterdir()) == original_state
