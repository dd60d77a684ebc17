"""The package installed outside the checkout, and run without Graphviz on PATH."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest

REPOSITORY_ROOT = Path(__file__).parents[2]


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_package_writes_every_format(source, working_directory):
    if source == "wheel":
        # `build` makes the wheel from the sdist, so both are tested.
        subprocess.run(
            [sys.executable, "-m", "build", "--outdir", working_directory / "dist", REPOSITORY_ROOT], check=True
        )
        package = next((working_directory / "dist").glob("*.whl"))
    else:
        package = f"git+{REPOSITORY_ROOT.as_uri()}"
    venv.create(working_directory / "venv", with_pip=True)
    scripts_directory = working_directory / "venv" / ("Scripts" if os.name == "nt" else "bin")
    subprocess.run(
        [scripts_directory / "python", "-m", "pip", "install", "--quiet", "--no-compile", package], check=True
    )

    output_names = [f"tree.{extension}" for extension in ("png", "svg", "pdf", "dot", "html", "txt", "json")]
    command = [scripts_directory / "treeviz", "fit", "patients.csv", "--target", "Drug", "--row", "0"]
    subprocess.run(
        [*command, *(f"--output={name}" for name in output_names)], check=True, env={"PATH": str(scripts_directory)}
    )
    for name in output_names:
        assert (working_directory / name).stat().st_size > 500, name
    assert "data-path" in (working_directory / "tree.html").read_text("utf-8")
