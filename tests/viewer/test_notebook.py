"""The display of trees in notebooks."""

import json
import os
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from playwright.sync_api import Error, expect
from support.tables import make_mixed_table

import treeviz

TIMEOUT_MS = 60_000


def test_mimebundle_has_the_explorer(drug_tree):
    assert list(drug_tree._repr_mimebundle_()) == ["image/svg+xml", "text/plain", "text/html"]


def test_mimebundle_of_a_very_large_tree_has_no_explorer():
    tree = treeviz.fit(np.arange(10_001.0)[:, None], np.arange(10_001.0), max_depth=None)
    assert "text/html" not in tree._repr_mimebundle_()


def write_executed_notebooks(directory, environment):
    """Write untrusted.ipynb and trusted.ipynb, each of which displays two trees."""
    import nbformat

    make_mixed_table(0).to_csv(directory / "mixed.csv", index=False)
    sources = ["import treeviz\ntreeviz.fit('patients.csv', 'Drug')", "treeviz.fit('mixed.csv', 'y', max_depth=2)"]
    untrusted_path = directory / "untrusted.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources))), untrusted_path)
    execute_command = [sys.executable, "-m", "nbconvert", "--execute", "--inplace", untrusted_path]
    subprocess.run(execute_command, check=True, env=environment)

    # A signature applies to all notebooks with the same content, so the trusted copy must differ.
    notebook = json.loads(untrusted_path.read_text("utf-8"))
    notebook["metadata"]["title"] = "trusted"
    trusted_path = directory / "trusted.ipynb"
    trusted_path.write_text(json.dumps(notebook))
    subprocess.run([sys.executable, "-m", "nbformat.sign", trusted_path], check=True, env=environment)


@pytest.fixture
def jupyterlab_url(working_directory):
    """Serve the executed notebooks with JupyterLab on a loopback port."""
    environment = os.environ | {"IPYTHONDIR": str(working_directory / "ipython")}
    for name in ("CONFIG", "DATA", "RUNTIME"):
        environment[f"JUPYTER_{name}_DIR"] = str(working_directory / name)
    write_executed_notebooks(working_directory, environment)

    with socket.create_server(("127.0.0.1", 0)) as temporary_socket:
        port = temporary_socket.getsockname()[1]
    flags = f"--no-browser --allow-root --ip=127.0.0.1 --port={port} --IdentityProvider.token=test --LabApp.news_url="
    flags += " --LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate --LabApp.extension_manager=readonly"
    command = [sys.executable, "-m", "jupyterlab", *flags.split()]
    server = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
    yield f"http://127.0.0.1:{port}/lab"
    server.terminate()
    server.wait(30)


def navigate_with_retries(page, url):
    """Open `url`, retrying while the server starts."""
    for _ in range(120):
        try:
            page.goto(url)
            return
        except Error:
            time.sleep(0.5)
    pytest.fail(f"Cannot connect to {url}.")


@pytest.mark.slow
def test_jupyterlab_shows_images_if_untrusted_and_explorers_if_trusted(browser, jupyterlab_url):
    with browser.new_page(viewport={"width": 1300, "height": 2400}) as page:
        navigate_with_retries(page, f"{jupyterlab_url}/workspaces/a/tree/untrusted.ipynb?token=test")
        images = page.locator(".jp-OutputArea img")
        expect(images).to_have_count(2, timeout=TIMEOUT_MS)
        assert images.first.evaluate("image => image.naturalWidth") > 400
        assert page.locator(".jp-OutputArea-output").first.inner_text().strip() == ""

        page.goto(f"{jupyterlab_url}/workspaces/b/tree/trusted.ipynb")
        expect(page.locator(".treeviz-figure[data-ready]")).to_have_count(2, timeout=TIMEOUT_MS)
        figure = page.locator(".treeviz-figure").first
        expect(figure.locator('[data-node="0"]')).to_be_in_viewport()
        # In a cell this narrow, the form starts closed.
        figure.get_by_text("Try a row").click()
        figure.get_by_role("textbox", name="Ratio").press_sequentially("20")
        expect(figure.locator(".treeviz-prediction")).to_contain_text("This row: drugY")
        # The keystrokes did not trigger JupyterLab's shortcuts.
        assert page.locator(".jp-CodeCell").count() == 2
