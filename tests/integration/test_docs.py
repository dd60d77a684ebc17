"""Every example in the manual, the help and the gallery runs, and every link resolves."""

import re
import runpy
import shlex
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xgboost
from matplotlib import pyplot
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier
from support.tables import make_patients

import treeviz
from treeviz.cli.main import main

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path.read_text("utf-8") for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
HELP = "\n".join(command.help for command in (main, *main.commands.values()))


def find_code_blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


@pytest.fixture
def namespace(working_directory):
    """The files and variables that the examples use, with generated rows."""
    generator, n_rows = np.random.default_rng(0), 300
    X = pd.DataFrame({"Sex": generator.choice(["female", "male"], n_rows), "Pclass": generator.integers(1, 4, n_rows)})
    X["Age"], X["Fare"] = generator.integers(1, 70, n_rows), generator.uniform(5, 90, n_rows).round(2)
    y = pd.Series(np.where(X.Sex == "female", X.Pclass < 3, X.Age < 12) * 1, name="Survived")
    y[::25] = 1 - y[::25]
    rows = X.assign(Survived=y)
    rows.to_csv("titanic.csv", index=False)
    rows.to_parquet("titanic.parquet")
    X.to_csv("passengers.csv", index=False)
    for name in ("validation", "new", "next-month"):
        rows[::3].to_csv(f"{name}.csv", index=False)
    make_patients().rename(columns={"Ratio": "Na_to_K"}).to_csv("drugs.csv", index=False)
    pd.DataFrame({"sky": ["sun", "rain", "cloud"] * 4, "play": ["yes", "no", "yes"] * 4}).to_csv(
        "tennis.csv", index=False
    )
    tree = treeviz.fit(rows, "Survived", max_depth=2, class_names=["died", "survived"])
    xgboost.XGBClassifier(n_estimators=4, n_jobs=1).fit(X.iloc[:, 1:], y).save_model("xgboost.json")

    def fit_pipeline(model):
        return make_pipeline(make_column_transformer((OrdinalEncoder(), ["Sex"]), remainder="passthrough"), model).fit(
            X, y
        )

    forest = fit_pipeline(RandomForestClassifier(4, max_depth=2, random_state=0))
    with closing(sqlite3.connect(":memory:")) as connection:
        rows.to_sql("titanic", connection)
        rows[::3].to_sql("next_month", connection)
        yield {
            **{"treeviz": treeviz, "X": X, "y": y, "row": X.iloc[0], "tree": tree, "connection": connection},
            **{"X_train": X, "y_train": y, "X_test": X[::3], "y_test": y[::3], "forest": forest, "pipeline": forest},
            "model": fit_pipeline(DecisionTreeClassifier(max_depth=3, random_state=0)),
        }


@pytest.mark.parametrize("page", [name for name, text in PAGES.items() if find_code_blocks(text, "python")])
def test_python_examples(page, namespace):
    for code in find_code_blocks(PAGES[page], "python"):
        if "spark_frame" not in code:
            exec(code, dict(namespace))


@pytest.mark.slow
def test_the_spark_example(namespace, spark):
    (code,) = (code for text in PAGES.values() for code in find_code_blocks(text, "python") if "spark_frame" in code)
    exec(code, namespace := namespace | {"spark_frame": spark.read.parquet(str(Path("titanic.parquet").absolute()))})
    assert treeviz.evaluate(namespace["tree"]).test.accuracy > 0.8


def test_migration_guide_examples(namespace):
    calls = re.findall(r"`((?:tree = )?treeviz\..*?)`", PAGES["moving.md"])
    assert len(calls) > 20
    for call in calls:
        exec(call, namespace | {"ax": pyplot.subplots(figsize=(12, 6))[1]} if "ax" in call else namespace)


def test_commands_in_the_manual_and_the_help(namespace, run_command):
    text = "\n".join([HELP, *(code for text in PAGES.values() for code in find_code_blocks(text, "sh"))])
    lines = dict.fromkeys(re.findall(r"^ *treeviz (.*?)(?: > \S+)?$", text, re.MULTILINE))
    assert {line.split()[0] for line in lines} == main.commands.keys()
    for line in lines:
        treeviz.save(namespace["tree"], "tree.json")
        result = run_command(shlex.split(line))
        assert result.exit_code == 0, f"{line}: {result.stderr}"


def test_the_template_example(namespace):
    Path("ours.html").write_text(find_code_blocks(PAGES["pages.md"], "jinja")[0])
    assert "Reviewed by" in treeviz.report(namespace["tree"], template="ours.html")


def test_architecture_lists_every_package():
    packages = (path.parent.name for path in ROOT.glob("treeviz/*/__init__.py"))
    assert [name for name in packages if f"`{name}/`" not in PAGES["architecture.md"]] == []


def test_reference_pages_match_the_code():
    pages = runpy.run_path(str(ROOT / "docs/generate_reference.py"))["build_pages"]()
    for name, text in pages.items():
        assert PAGES[name] == text, "Run python docs/generate_reference.py"


def test_links_resolve():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), ROOT / "gallery/README.md"):
        prose = re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
        for name, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)(?!`)", prose):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if heading else [""]
            assert heading in [text.lower().replace(" ", "-") for text in headings], (page.name, name, heading)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*font")
def test_gallery_matches_its_script(working_directory):
    runpy.run_path(str(ROOT / "gallery/make.py"))["main"](working_directory)
    assert (working_directory / "README.md").read_text("utf-8") == (ROOT / "gallery/README.md").read_text("utf-8")
    assert {path.name for path in working_directory.glob("*.png")} == {path.name for path in ROOT.glob("gallery/*.png")}
