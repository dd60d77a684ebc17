"""Fixtures for external programs, browsers, databases and the command line."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import matplotlib
import pytest
from click.testing import CliRunner
from matplotlib import pyplot
from support.tables import make_patients

import treeviz
from treeviz.cli.main import main

matplotlib.use("agg")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter and reporter.stats.get("skipped")
    if skipped and os.environ.get("TREEVIZ_FORBID_SKIPS"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(autouse=True)
def close_figures():
    yield
    pyplot.close("all")


def require_executable(*names):
    path = next(filter(None, map(shutil.which, names)), None)
    return path or pytest.skip(f"the {names[0]} program is not installed")


@pytest.fixture(scope="session")
def dot_executable():
    return require_executable("dot")


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    path = require_executable("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--no-sandbox"])


@pytest.fixture(scope="module", params=["firefox", "webkit"])
def webdriver(request):
    """A Selenium driver for a browser other than Chromium."""
    from selenium import webdriver

    if request.param == "firefox":
        options = webdriver.FirefoxOptions()
        options.binary_location = require_executable("firefox-esr", "firefox")
        options.add_argument("-headless")
        with webdriver.Firefox(options, webdriver.FirefoxService(require_executable("geckodriver"))) as driver:
            yield driver
        return

    driver_path = require_executable("WebKitWebDriver")
    # WebKitGTK has no headless mode. Xvfb prints the number of the display that it takes.
    command = [require_executable("Xvfb"), "-displayfd", "1", "-screen", "0", "1400x1000x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as display_server:
        try:
            environment = os.environ | {"DISPLAY": f":{display_server.stdout.readline().strip()}"}
            with webdriver.WebKitGTK(service=webdriver.WebKitGTKService(driver_path, env=environment)) as driver:
                yield driver
        finally:
            display_server.terminate()


@pytest.fixture
def open_page(browser, tmp_path):
    """A function that opens HTML in the browser. The test fails on any console message or network request."""
    contexts, errors = [], []

    def open_html(html, **context_options):
        path = tmp_path / f"page{len(contexts)}.html"
        path.write_text(html, encoding="utf-8")
        contexts.append(browser.new_context(**{"viewport": {"width": 1400, "height": 1000}, **context_options}))
        page = contexts[-1].new_page()
        # The timeout only ends a test that hangs. A busy machine can be several times slower than an idle one.
        page.set_default_timeout(60_000)
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.on(
            "request",
            lambda request: request.url.startswith((path.as_uri(), "data:", "blob:")) or errors.append(request.url),
        )
        page.goto(path.as_uri())
        if context_options.get("java_script_enabled", True):
            page.wait_for_function("!document.querySelector('.treeviz-figure:has(.treeviz-data):not([data-ready])')")
        return page

    yield open_html
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def working_directory(tmp_path, monkeypatch):
    """A working directory that holds patients.csv."""
    monkeypatch.chdir(tmp_path)
    make_patients().to_csv("patients.csv", index=False)
    return tmp_path


@pytest.fixture
def run_command(working_directory):
    return lambda line: CliRunner().invoke(main, line, prog_name="treeviz", catch_exceptions=False)


@pytest.fixture(scope="session")
def drug_tree():
    return treeviz.fit(make_patients(), "Drug", criterion="entropy", max_depth=None)


@pytest.fixture(scope="session")
def node():
    return require_executable("node", "nodejs")


@pytest.fixture(scope="session")
def postgresql():
    """A connection to a private server, in a temporary directory, on loopback."""
    import psycopg

    initdb = Path(require_executable("initdb", *map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb"))))
    # PostgreSQL refuses to run as root.
    user = "postgres" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as working_directory, socket.socket() as probe_socket:
        probe_socket.bind(("127.0.0.1", 0))
        port = probe_socket.getsockname()[1]
        probe_socket.close()
        shutil.chown(working_directory, user or os.getuid())
        run_as_owner = partial(subprocess.run, user=user, cwd=working_directory, check=True, stdout=subprocess.DEVNULL)
        run_as_owner([initdb, "-D", "data", "-U", "tester", "-A", "trust", "-E", "UTF8", "--locale=C", "--no-sync"])
        pg_ctl = [initdb.with_name("pg_ctl"), "-D", "data", "-w", "-l", "log"]
        run_as_owner([*pg_ctl, "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "start"])
        try:
            with psycopg.connect(host="127.0.0.1", port=port, user="tester", dbname="postgres") as connection:
                collation_options = "provider = icu, locale = 'und-u-ks-level1-ka-shifted', deterministic = false"
                connection.execute(f"CREATE COLLATION blind ({collation_options})")
                connection.commit()
                yield connection
        finally:
            run_as_owner([*pg_ctl, "-m", "immediate", "stop"])


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    require_executable("java")
    from pyspark.sql import SparkSession

    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {"ui.enabled": False, "ui.showConsoleProgress": False, "sql.shuffle.partitions": 2}
    settings |= {"sql.warehouse.dir": tmp_path_factory.mktemp("spark"), "sql.session.timeZone": "UTC"}
    builder = SparkSession.builder.master("local[2]")
    session = builder.config(map={f"spark.{name}": str(value) for name, value in settings.items()}).getOrCreate()
    yield session
    session.stop()


@pytest.fixture(
    params=["duckdb", "sqlite", *(pytest.param(name, marks=pytest.mark.slow) for name in ("postgresql", "spark"))]
)
def engine(request):
    from support import engines

    if request.param == "spark":
        yield engines.Spark(request.getfixturevalue("spark"))
    elif request.param == "postgresql":
        database = engines.Database("postgresql", request.getfixturevalue("postgresql"))
        yield database
        database.connection.rollback()
    else:
        yield from engines.open_in_memory_database(request.param)
