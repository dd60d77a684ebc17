"""Rebuilds this directory and its index: python gallery/make.py

Each example is a function. Its docstring describes its pictures, and its body is both run and shown.
"""

import inspect
import os
import re
import shutil
import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import pyplot
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer, load_diabetes, load_digits, load_wine
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

import treeviz

INTRODUCTION = """# Gallery

`python gallery/make.py` makes every picture here from the lines beside it, and has their imports. `make_customers()`
and `make_outings()` generate their rows. The other data comes with scikit-learn: the UCI wine, breast cancer
(Wisconsin) and optical digits sets, and the diabetes set of Efron, Hastie, Johnstone and Tibshirani.
"""


def make_customers(n_samples=3000):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "plan": rng.choice(["monthly", "yearly", "family"], n_samples, p=[0.5, 0.3, 0.2]),
            "income": rng.lognormal(10.8, 0.35, n_samples).round(-3),
            "complaints": rng.poisson(1.2, n_samples),
        }
    )
    risk = 2.2 * (X.plan == "monthly") + 0.9 * X.complaints - 1.8 * (X.income > 52_000) - 2.4
    X.loc[rng.random(n_samples) < 0.08, "income"] = np.nan
    return X, pd.Series(np.where(risk > rng.logistic(0, 0.6, n_samples), "churns", "stays"), name="Churn")


def make_outings(n_samples=90):
    rng = np.random.default_rng(1)
    choices = {"sky": ["clear", "cloudy", "rain"], "wind": ["calm", "gusty"], "day": ["weekday", "weekend"]}
    rows = pd.DataFrame({name: rng.choice(categories, n_samples) for name, categories in choices.items()})
    is_outing = (rows.sky == "clear") & (rows.day == "weekend") | (rows.sky == "cloudy") & (rows.wind == "calm")
    return rows.assign(Outing=np.where(is_outing, "go", "stay in"))


def draw_decision_path():
    """A tree of six leaves that tells three wines apart, with one row's path in bold."""
    wine = load_wine(as_frame=True)
    rows = wine.frame.rename(columns={"od280/od315_of_diluted_wines": "OD280/OD315"})
    tree = treeviz.fit(rows, "target", class_names=["Barolo", "Grignolino", "Barbera"], max_leaf_nodes=6)
    treeviz.save(tree, "wine.png", row=rows.iloc[140], title="Wine cultivar")


def draw_regression():
    """A regression tree from left to right, with its test rows beside its training rows."""
    tree = treeviz.fit(load_diabetes(as_frame=True, scaled=False).frame, "target", max_leaf_nodes=5, test_size=0.3)
    treeviz.save(tree, "regression.png", theme="dark", orientation="left-right", title="Diabetes progression", dpi=120)


def draw_indented_layout():
    """The indented layout, on a slide: one row per node, with its rate and 95% interval."""
    tree = treeviz.fit(*make_customers(), pos_label="churns", max_leaf_nodes=10, test_size=0.3)
    treeviz.save(tree, "indented.png", layout="indented", size="slide")


def draw_fitted_model():
    """A small scikit-learn tree in shades of grey."""
    X, y = load_breast_cancer(as_frame=True, return_X_y=True)
    model = DecisionTreeClassifier(max_depth=2, random_state=0).fit(X, y)
    tree = treeviz.load(model, X, y, class_names=["malignant", "benign"])
    treeviz.save(tree, "print.png", theme="print", title="Tumours", dpi=120)


def draw_multiway_tree():
    """A tree with one branch for each category, and entropy on every node."""
    tree = treeviz.fit(make_outings(), "Outing", criterion="entropy", multiway=True, max_depth=None)
    treeviz.save(tree, "id3.png", dpi=120)


def draw_pruning():
    """A tree of depth 3, and the same tree with the branches that cross-validation pruned shown faintly."""
    X, y = load_breast_cancer(as_frame=True, return_X_y=True)
    tree = treeviz.fit(X, y, class_names=["malignant", "benign"], max_depth=3)
    options = {"charts": False, "dpi": 110}
    treeviz.save(tree, "unpruned.png", title="Before", **options)
    treeviz.save(treeviz.prune(tree, X, y, prune="cv"), "pruned.png", show_pruned=True, title="After", **options)


def draw_pipeline():
    """A tree that was fitted to scaled and one-hot encoded features, shown in the raw columns."""
    X, y = make_customers()
    numeric_steps = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    steps = make_column_transformer((OneHotEncoder(), ["plan"]), remainder=numeric_steps)
    pipeline = make_pipeline(steps, DecisionTreeClassifier(max_leaf_nodes=6)).fit(X, y)
    treeviz.save(pipeline, "pipeline.png", X=X, y=y, dpi=120)


def draw_boosted_model():
    """The summary of a boosted model, and its tree 20, whose leaves add to a score."""
    X, y = make_customers()
    model = HistGradientBoostingClassifier(max_leaf_nodes=5, max_iter=60).fit(X.astype({"plan": "category"}), y)
    treeviz.save(model, "overview.png", X=X, y=y, dpi=110)
    treeviz.save(model, "member.png", tree=20, title="Churn", dpi=110)


def draw_large_tree():
    """The top of a tree with over 60,000 nodes. Each collapsed subtree states its size."""
    digits, noise = load_digits(as_frame=True), np.random.default_rng(0).normal(0, 7, (1797 * 100, 64)).round()
    X, y = pd.concat([digits.data] * 100) + noise, np.tile(digits.target, 100)
    treeviz.save(treeviz.fit(X, y, max_depth=None), "huge.png", depth=3, title="Noisy digits", dpi=110)


def draw_unicode_names():
    """Russian, Korean, Japanese and Turkish in one tree. It needs a font with Korean and Japanese."""
    X, y = make_customers()
    X = X.replace({"monthly": "месяц", "yearly": "год", "family": "семья"})
    X.columns = ["Тариф", "소득", "苦情の数"]
    tree = treeviz.fit(X, y.map({"churns": "ayrılır", "stays": "kalır"}).rename("Müşteri"), max_leaf_nodes=5)
    treeviz.save(tree, "scripts.png", dpi=120)


def draw_manual_tree():
    """Two splits that lead to dog."""
    eyes = {"if": "eyes >= 3", "then": "spider", "else": "dog"}
    animals = {"target": "animal", "if": "legs >= 3", "then": eyes, "else": "penguin"}
    treeviz.save(animals, "animals.png", row={"legs": 4, "eyes": 2}, dpi=120)


def draw_diagnostic_plots():
    """Regions, gain against threshold, importance, leaves, pruning and a confusion matrix."""
    tree = treeviz.fit("sklearn:wine", "target", max_depth=3, test_size=0.4)
    figure, axes = pyplot.subplots(2, 3, figsize=(16, 8), layout="constrained")
    for kind, ax in zip(["regions", "gain", "importance", "leaves", "pruning", "confusion"], axes.flat):
        getattr(treeviz, f"plot_{kind}")(tree, ax=ax)
    figure.savefig("plots.png", dpi=90)


def write_report():
    """The top of a report, which is one file that works offline."""
    X, y = make_customers()
    treeviz.report(treeviz.fit(X, y, max_leaf_nodes=5, test_size=0.25), "report.html", rows=X[:1])


def capture_screenshot(page_name):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--no-sandbox"])
        browser_page = browser.new_page(viewport={"width": 1280, "height": 1350})
        browser_page.goto(Path(page_name).absolute().as_uri())
        browser_page.wait_for_selector("[data-ready]")
        browser_page.screenshot(path=Path(page_name).with_suffix(".png"))
    Path(page_name).unlink()


EXAMPLES = {
    "Three classes and a decision path": draw_decision_path,
    "Regression in the dark theme": draw_regression,
    "The indented layout": draw_indented_layout,
    "A fitted model in the print theme": draw_fitted_model,
    "ID3": draw_multiway_tree,
    "Before and after pruning": draw_pruning,
    "A decoded pipeline": draw_pipeline,
    "A boosted model and one of its trees": draw_boosted_model,
    "A large tree": draw_large_tree,
    "Names in other scripts": draw_unicode_names,
    "A manually specified tree": draw_manual_tree,
    "Diagnostic plots": draw_diagnostic_plots,
    "A report": write_report,
}


def build_section(title, example):
    example()
    code = textwrap.dedent(inspect.getsource(example).split('"""\n', 1)[1])
    description = example.__doc__
    pictures = [f"![{description}]({name})" for name in re.findall(r'"(\w+\.png)"', code)]
    for page_name in re.findall(r'"(\w+)\.html"', code):
        capture_screenshot(f"{page_name}.html")
        pictures.append(f"![{description}]({page_name}.png)")
    return "\n\n".join([f"## {title}", description, f"```python\n{code}```", *pictures]) + "\n"


def main(output_directory):
    os.chdir(output_directory)
    sections = [build_section(title, example) for title, example in EXAMPLES.items()]
    Path("README.md").write_text("\n".join([INTRODUCTION, *sections]), encoding="utf-8")


if __name__ == "__main__":
    main(Path(__file__).parent)
